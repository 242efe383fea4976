import { expect, test } from "vitest";
import { z } from "zod";
import { explodes } from "./schema-size.js";

const times = (count, make) => Array.from({ length: count }, (_, at) => make(at));
const variant = (at) => ({ type: "object", properties: { kind: { const: at }, value: { type: "string" } } });

test("a tree and a wide union are ordinary schemas", () => {
  const tree = z.object({ name: z.string().nullable(), children: z.lazy(() => z.array(tree).nullable()) });
  expect(explodes(z.toJSONSchema(tree))).toBe(false);
  expect(explodes({ properties: { step: { anyOf: times(200, variant) } } })).toBe(false);
});

test.each([
  [
    "references that double",
    {
      $ref: "#/d/0",
      d: times(40, (at) => ({ properties: { a: { $ref: `#/d/${at + 1}` }, b: { $ref: `#/d/${at + 1}` } } })),
    },
  ],
  ["a product of unions", { allOf: times(12, () => ({ anyOf: times(4, variant) })) }],
  ["a schema that is made of itself", { allOf: [{ $ref: "#" }], anyOf: times(400, variant) }],
  ["a chain deeper than the stack", { $ref: "#/d/0", d: times(9000, (at) => ({ items: { $ref: `#/d/${at + 1}` } })) }],
])("%s explodes", (_, schema) => {
  expect(explodes(schema)).toBe(true);
});
