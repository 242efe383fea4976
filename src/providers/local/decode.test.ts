import fc from "fast-check";
import { expect, test } from "vitest";
import { partsOf } from "./decode.js";
import { turnsOf } from "./prompt.js";

const CALL = '<tool_call>\n{"name": "read", "arguments": {"id": 12345678901234567890}}\n</tool_call>';

test("a call that the prompt wrote is read back as it was", () => {
  const text = fc.oneof(fc.string(), fc.constantFrom("</tool_call>", "```", "<think>", ",\n "));
  const values = fc.dictionary(fc.string(), fc.oneof(text, fc.jsonValue({ maxDepth: 2 })));
  fc.assert(
    fc.property(values, (given) => {
      const messages = [{ role: "assistant", parts: [{ type: "call", id: "a", name: "write", arguments: given }] }];
      const [{ pieces }] = turnsOf({ messages, tools: [], choice: "auto" });
      const [call, ...others] = partsOf(pieces.map((piece) => piece.markup ?? piece).join(""), true);
      expect(others).toEqual([]);
      expect(JSON.stringify(JSON.parse(call.raw))).toBe(JSON.stringify(given));
    }),
  );
});

test("a call keeps the text before it, and every digit", () => {
  expect(partsOf(`Looking.\n${CALL}`, true)).toEqual([
    { type: "text", text: "Looking." },
    { type: "call", name: "read", raw: '{"id": 12345678901234567890}' },
  ]);
});

test.each([
  ["quoted in a line", `Write ${CALL}`],
  ["in a code fence", `\`\`\`\n${CALL}`],
  ["with broken JSON", "<tool_call>{'name': 'read'}</tool_call>"],
  ["with a third key", '<tool_call>{"name": "read", "arguments": {}, "id": {}}</tool_call>'],
  ["that is open", CALL.slice(0, -12).trim()],
])("a call %s stays text", (_, text) => {
  expect(partsOf(text, true)).toEqual([{ type: "text", text }]);
});

test("a call stays text when tools are off, and stays reasoning inside reasoning", () => {
  expect(partsOf(CALL, false)).toEqual([{ type: "text", text: CALL }]);
  expect(partsOf(`<think>\n${CALL}`, true)).toEqual([{ type: "reasoning", text: CALL }]);
});
