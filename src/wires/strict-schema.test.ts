import { expect, it } from "vitest";
import { z } from "zod";
import { ANTHROPIC_RULES, OPENAI_RULES, plainSchema, strictSchemas } from "./strict-schema.js";

const tool = (schema) => ({ name: "t", schema: z.toJSONSchema(schema, { io: "input" }) });

it("closes objects, and moves bounds into the description", () => {
  const tools = [tool(z.object({ count: z.int().min(1), note: z.string().optional() }))];
  const count = { type: "integer", description: "(minimum: 1)" };
  expect(strictSchemas(tools, ANTHROPIC_RULES)).toEqual([
    {
      type: "object",
      properties: { count, note: { type: "string" } },
      required: ["count"],
      additionalProperties: false,
    },
  ]);
  expect(strictSchemas(tools, OPENAI_RULES)).toMatchObject([
    { properties: { note: { anyOf: [{ type: "string" }, { type: "null" }] } }, required: ["count", "note"] },
  ]);
});

it("is not chosen where it would forbid a valid call", () => {
  const schemas = [
    z.object({ map: z.record(z.string(), z.string()) }),
    z.object({ anything: z.unknown() }),
    z.looseObject({ a: z.string() }),
  ];
  expect(strictSchemas(schemas.map(tool), ANTHROPIC_RULES)).toEqual([undefined, undefined, undefined]);
});

it("stays within the limits of one request", () => {
  const optional = tool(z.object({ a: z.string(), b: z.string() }).partial());
  expect(strictSchemas(Array(15).fill(optional), ANTHROPIC_RULES).filter(Boolean)).toHaveLength(12);
  expect(
    strictSchemas(Array(25).fill(tool(z.object({ a: z.string() }))), ANTHROPIC_RULES).filter(Boolean),
  ).toHaveLength(20);
});

it("sends no combinator at the root, which providers refuse", () => {
  const union = z.union([z.object({ op: z.literal("a"), x: z.string() }), z.object({ op: z.literal("b") })]);
  const plain = plainSchema(tool(union));
  expect(plain).toMatchObject({
    type: "object",
    required: ["op"],
    properties: { x: { type: "string" }, op: { anyOf: [{ const: "a" }, { const: "b" }] } },
  });
  expect(plain.anyOf).toBeUndefined();
});
