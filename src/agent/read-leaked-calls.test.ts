import { expect, it } from "vitest";
import { SPELLINGS, TOOLS } from "../../test/support/spellings.js";
import { readLeakedCalls } from "./read-leaked-calls.js";

const SAVE = { name: "save", arguments: { path: "a.txt", body: "hello" } };

it("gives calls that fit their schemas, with their slips mended", () => {
  const text = `Looking.\n${SPELLINGS.hermes([{ name: "Find-Notes", arguments: { Topic: "tides", count: "2" } }])}`;
  expect(readLeakedCalls({ text, reasoning: null }, TOOLS)).toEqual({
    calls: [{ name: "find_notes", arguments: { topic: "tides", count: 2 } }],
    rejected: [],
    text: "Looking.",
  });
});

it.each([
  { properties: SAVE.arguments },
  { type: "object", properties: SAVE.arguments },
  { parameters: { properties: JSON.stringify(SAVE.arguments) } },
])("takes the arguments out of %j", (values) => {
  const text = SPELLINGS.llama_function([{ name: "save", arguments: values }]);
  expect(readLeakedCalls({ text }, TOOLS).calls).toEqual([SAVE]);
});

it("keeps a parameter that is named like an envelope", () => {
  const call = { name: "style", arguments: { properties: { colour: "red" } } };
  const tools = [{ name: "style", schema: { properties: { properties: { type: "object" }, colour: {} } } }];
  expect(readLeakedCalls({ text: SPELLINGS.hermes([call]) }, tools).calls).toEqual([call]);
});

it("reports a call that may be an example, and a result that no tool gave", () => {
  const text = `Voici l'appel :\n\`\`\`\n${SPELLINGS.hermes([SAVE])}\n\`\`\``;
  expect(readLeakedCalls({ text }, TOOLS)).toEqual({ calls: [], rejected: [], text, unrunCall: { tool: "save" } });
  expect(readLeakedCalls({ text: "<tool_result>4</tool_result>" }, TOOLS).inventsResult).toBe(true);
});

it("rejects a call that lacks a required value", () => {
  const text = SPELLINGS.dsml([{ name: "save", arguments: { path: "a.txt" } }]);
  expect(readLeakedCalls({ text }, TOOLS)).toMatchObject({
    calls: [],
    rejected: [{ name: "save", reason: expect.stringContaining("body") }],
  });
});

it("rejects a call of a tool whose rescue is off", () => {
  const tools = TOOLS.map((tool) => ({ ...tool, rescue: false }));
  expect(readLeakedCalls({ text: SPELLINGS.dsml([SAVE]) }, tools)).toMatchObject({ calls: [], rejected: [SAVE] });
});

it("does not turn the number 1.0 in reasoning into the text 1", () => {
  const reasoning = '<tool_call>{"name": "save", "arguments": {"path": "VERSION", "body": 1.0}}</tool_call>';
  expect(readLeakedCalls({ reasoning }, TOOLS)).toMatchObject({ calls: [], rejected: [{ name: "save" }] });
});
