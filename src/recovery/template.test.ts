import { describe, expect, it } from "vitest";
import { z } from "zod";
import { call, play } from "../../test/support/desk.js";
import { defineTool } from "../agent/tool.js";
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

describe("a union", () => {
  const change = z.discriminatedUnion("op", [
    z.object({ op: z.literal("drop"), id: z.string() }),
    z.object({ op: z.literal("note"), id: z.string(), text: z.string() }),
    z.object({ op: z.literal("move"), id: z.string(), to: z.string() }),
  ]);
  const TEXT = "<<fill in: string>>";
  const drawn = (schema, written) => JSON.parse(outputTemplate(z.toJSONSchema(schema), written));

  it("keeps the branch that the model chose, at any depth", () => {
    expect(drawn(change, { op: "note", id: "7" })).toEqual({ op: "note", id: TEXT, text: TEXT });
    const written = { changes: [{ op: "move" }, { op: "note" }, { op: "move" }] };
    expect(drawn(z.object({ changes: z.array(change) }), written).changes).toEqual([
      { op: "move", id: TEXT, to: TEXT },
      { op: "note", id: TEXT, text: TEXT },
    ]);
  });

  it.each([[undefined], [{ id: "7" }], [{ op: "nite", id: "7", text: "Hi" }]])("chooses no tag after %j", (written) => {
    expect(drawn(change, written)).toMatchObject({
      op: expect.stringMatching(/^<<fill in: .*drop.*note.*move/),
      id: TEXT,
    });
    expect(drawn(z.array(change), written && [written])).toEqual([drawn(change, written)]);
  });

  it("goes by the keys where there is no tag", () => {
    const place = z.union([z.object({ town: z.string() }), z.object({ north: z.string(), east: z.string() })]);
    expect(drawn(place, { north: "51" })).toEqual({ north: TEXT, east: TEXT });
  });

  it("is shown with the same branch after a reply that held no values", async () => {
    const tools = [defineTool({ name: "change", input: change, execute: () => "Changed." })];
    const slip = call("change", { op: "note", id: "7" });
    const { requests } = await play([slip, slip, "Hm.", "Hm."], { tools });
    const shown = requests.slice(2, 4).map(({ messages }) => /"op": "(\w+)"/.exec(messages.at(-1).text)?.[1]);
    expect(shown).toEqual(["note", "note"]);
  });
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
