import { expect, it } from "vitest";
import { z } from "zod";
import { callTemplate, outputTemplate, placeholderIn } from "./template.js";

const skeletonFor = (schema) => JSON.parse(outputTemplate(z.toJSONSchema(schema)));

it("draws nested objects, arrays, tuples, enums and optional values", () => {
  const schema = z.object({
    steps: z.array(z.object({ kind: z.enum(["add", "drop"]), at: z.tuple([z.int(), z.boolean()]) })),
    version: z.literal(2),
    note: z.string().nullable().optional(),
  });
  expect(skeletonFor(schema)).toEqual({
    steps: [{ kind: "<<fill in: one of add | drop>>", at: ["<<fill in: integer>>", "<<fill in: boolean>>"] }],
    version: 2,
    note: "<<fill in: string or null; optional, delete if unused>>",
  });
});

it("shows each alternative of a list of tagged objects", () => {
  const change = z.discriminatedUnion("op", [
    z.object({ op: z.literal("add"), text: z.string() }),
    z.object({ op: z.literal("drop") }),
  ]);
  expect(skeletonFor(z.array(change))).toEqual([{ op: "add", text: "<<fill in: string>>" }, { op: "drop" }]);
});

it("ends on a recursive schema, and still marks what is to be filled", () => {
  const tree = z.object({
    name: z.string(),
    get children() {
      return z.array(tree);
    },
  });
  const template = callTemplate({ name: "plant", schema: z.toJSONSchema(tree) });
  expect(template.length).toBeLessThan(1000);
  expect(placeholderIn(JSON.parse(template).arguments)).toBe("name");
});

it.each(["<p>Hello</p>", "<br>", "[1, 2]", '{"content": 1}', "a << b >> c", ""])(
  "takes %j for a real value",
  (content) => {
    expect(placeholderIn({ content })).toBeUndefined();
  },
);
