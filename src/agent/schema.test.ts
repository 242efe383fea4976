import { describe, expect, it } from "vitest";
import { z } from "zod";
import { explainIssues } from "../recovery/issues.js";
import { scriptedModel } from "../testing/index.js";
import { runAgent } from "./run-agent.js";
import { compileSchema } from "./schema.js";

/** The lines that a model is given. */
async function told(schema, value) {
  const { json, validate } = compileSchema(schema, "it");
  const issues = await validate(value);
  if (!issues.length) return [];
  const lines = explainIssues("it", issues, value, json).detail.split("\n");
  return lines.filter((line) => line.startsWith("- ")).map((line) => line.slice(2));
}

const comment = z.object({ kind: z.literal("comment"), text: z.string() });
const remove = z.object({ kind: z.literal("delete"), line: z.int(), force: z.boolean().optional() });
const place = z.union([z.string(), z.object({ lat: z.number(), lon: z.number() }), z.object({ port: z.string() })]);
const move = z.object({ kind: z.literal("move"), to: place });

const plain = (schema, reused) => ({ ...z.toJSONSchema(schema, { io: "input", reused }) });

describe.each([
  ["a Zod union", (schema) => schema, z.union([comment, remove, move])],
  ["anyOf", plain, z.union([comment, remove, move])],
  ["oneOf", plain, z.discriminatedUnion("kind", [comment, remove, move])],
  ["references", (schema) => plain(schema, "ref"), z.union([comment, remove, move])],
])("%s", (_, convert, edit) => {
  const schema = convert(z.object({ edits: z.array(edit), last: edit.optional() }));
  it.each([
    [{ kind: "delete", line: "3" }, ["`edits[0].line` must be integer"]],
    [{ kind: "delete", text: "x" }, ["`edits[0].line` (integer) is required and is missing"]],
    [{ kind: "erase", line: 3 }, ['`edits[0].kind` must be one of "comment","delete","move"']],
    [{ line: 3 }, ["`edits[0].kind` (one of comment | delete | move) is required and is missing"]],
    [{ kind: "move", to: { lat: 51 } }, ["`edits[0].to.lon` (number) is required and is missing"]],
    [{ kind: "move", to: 5 }, ["`edits[0].to` must be string or object"]],
    [7, ["`edits[0]` must be object"]],
  ])("explains %j", async (value, lines) => {
    expect(await told(schema, { edits: [value] })).toEqual(lines);
  });

  it("chooses a branch for each item, and none where the value shows none", async () => {
    const edits = [{ kind: "comment" }, { kind: "comment", text: "" }, { kind: "move", to: {} }];
    expect(await told(schema, { edits })).toEqual([
      "`edits[0].text` (string) is required and is missing",
      "`edits[2].to` fits none of its forms: either `edits[2].to.lat` is required and `edits[2].to.lon` is required, or `edits[2].to.port` is required",
    ]);
  });
});

it("lists the tags of a discriminated union, and explains a union inside one", async () => {
  const edit = z.discriminatedUnion("kind", [comment, move]);
  expect(await told(edit, { kind: "erase" })).toEqual(['`kind` must be one of "comment","move"']);
  expect(await told(edit, {})).toEqual(["`kind` (one of comment | move) is required and is missing"]);
  expect(await told(edit, { kind: "move", to: { port: 1 } })).toEqual(["`to.port` must be string"]);
});

it("keeps an author's own words for a union", async () => {
  const size = z.union([z.number(), z.literal("auto")], { error: "give pixels" });
  expect(await told(z.object({ size }), { size: true })).toEqual([
    '`size` must be number or one of "auto"',
    "`size` is not valid: give pixels",
  ]);
});

it("finds the branch in a wide union", async () => {
  const anyOf = Array.from({ length: 200 }, (_, at) => ({
    properties: { kind: { const: at }, [`key${at}`]: { type: "string" } },
    required: ["kind", `key${at}`],
  }));
  expect(await told({ anyOf }, { kind: 199 })).toEqual(["`key199` (string) is required and is missing"]);
});

it("explains a union in an output to the model", async () => {
  const model = scriptedModel(['{"kind": "delete"}', '{"kind": "delete", "line": 3}']);
  const outcome = await runAgent({ model, prompt: "Edit.", output: z.union([comment, remove]) });
  expect(outcome).toMatchObject({ status: "succeeded", recoveries: [{ message: "the answer lacks `line`" }] });
});

it.each([
  [{ type: "string", nullable: true }, null, []],
  [{ type: "string", format: "email" }, "nobody", []],
  [{ properties: { toString: { type: "string" } } }, {}, []],
  [{ required: ["valueOf"] }, {}, ["`valueOf` is required and is missing"]],
  [{ properties: { a: "string", b: { type: "string" } } }, { a: 1, b: 1 }, ["`b` must be string"]],
  [{ additionalProperties: false }, { "a/b": 1 }, ["`a/b` is not a known key"]],
  [{ items: [{ type: "string" }] }, [1], ["`[0]` must be string"]],
  [{ pattern: "^\\p{Lu}" }, "é", ['the value must match pattern "^\\p{Lu}"']],
  [
    JSON.parse('{"if": {"required": ["a"]}, "then": {"required": ["b"]}}'),
    { a: 1 },
    ["`b` is required and is missing"],
  ],
  [{ oneOf: [{ type: "number" }, { minimum: 0 }] }, 1, ["the value must match exactly one schema in oneOf"]],
  [{ $defs: { unused: { $ref: "#/nowhere" } } }, 1, []],
])("%j judges %j", async (schema, value, lines) => {
  const before = JSON.stringify(schema);
  expect(await told(schema, value)).toEqual(lines);
  expect(JSON.stringify(schema)).toBe(before);
});

it.each([
  [{ properties: { a: { type: "str" } } }, '"str" is not a type'],
  [{ properties: { a: { required: true } } }, '"required" must be array, and is boolean'],
  [{ items: { $ref: "#/$defs/absent" } }, "can't resolve reference #/$defs/absent"],
  [{ $ref: "#/$defs/a", $defs: { a: { pattern: "(" } } }, "Invalid regular expression"],
  [{ items: { $ref: "http://json-schema.org/draft-07/schema#" } }, "can't resolve reference"],
  [{ enum: [] }, '"enum" must not be empty'],
])("%j is refused", (schema, reason) => {
  expect(() => compileSchema(schema, "it")).toThrow(reason);
});
