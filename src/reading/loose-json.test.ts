import fc from "fast-check";
import { expect, it } from "vitest";
import { readArguments } from "./arguments.js";
import { findJson } from "./embedded-json.js";
import { fitValue } from "./fit.js";
import { scanValue } from "./loose-json.js";

const objects = fc.dictionary(fc.string(), fc.jsonValue({ maxDepth: 3 })).map((value) => JSON.stringify(value));

it("reads all JSON as JSON.parse does", () => {
  fc.assert(
    fc.property(fc.json({ stringUnit: "binary" }), (text) => {
      expect(scanValue(text)).toEqual({ kind: "value", value: JSON.parse(text), end: text.length, mends: [] });
    }),
  );
});

it("finds every proper prefix of an object open", () => {
  fc.assert(
    fc.property(objects, (text) => {
      for (let end = 1; end < text.length; end++) expect(readArguments(text.slice(0, end)).kind).toBe("open");
    }),
    { numRuns: 50 },
  );
});

it("never throws on arbitrary text", () => {
  const noise = fc.string({ unit: fc.constantFrom(..."{}[]\"'\\:, \n1.eutrnl`".split("")), maxLength: 60 });
  fc.assert(
    fc.property(noise, (text) => {
      expect([readArguments(text).kind, findJson(text).kind]).toEqual([expect.any(String), expect.any(String)]);
    }),
    { numRuns: 2000 },
  );
});

it("leaves any value alone under a schema that takes it", () => {
  const anything = { anyOf: ["string", "number", "boolean", "null", "array", "object"].map((type) => ({ type })) };
  fc.assert(
    fc.property(objects, (text) => {
      const { value, mends } = fitValue(JSON.parse(text), { type: "object", additionalProperties: anything });
      expect([JSON.stringify(value), mends]).toEqual([text, []]);
    }),
  );
});

it("fits through references, unions and enums", () => {
  const step = (op, more) => ({ type: "object", properties: { op: { const: op }, ...more } });
  const schema = {
    $defs: {
      step: {
        oneOf: [
          step("wait", { ms: { type: "integer" } }),
          step("say", { ms: { type: "string" }, tone: { enum: ["soft"] } }),
        ],
      },
    },
    type: "array",
    items: { $ref: "#/$defs/step" },
  };
  const written = [
    { op: "wait", ms: "5" },
    { op: "say", ms: "5", tone: "Soft" },
  ];
  expect(fitValue(written, schema).value).toEqual([
    { op: "wait", ms: 5 },
    { op: "say", ms: "5", tone: "soft" },
  ]);
});
