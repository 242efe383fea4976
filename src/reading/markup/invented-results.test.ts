import { expect, it } from "vitest";
import { SPELLINGS, TOOLS } from "../../../test/support/spellings.js";
import { readMarkup } from "./read-markup.js";

const read = (text, reasoning = "") => readMarkup({ text, reasoning }, TOOLS);

const PING = { name: "ping", arguments: {} };
const ping = SPELLINGS.hermes([PING]);
const save = SPELLINGS.hermes([{ name: "save", arguments: { path: "link.txt", body: "up" } }]);
const RESULT = "<tool_response>up</tool_response>";

const TAGGED = [
  RESULT,
  '<tool_result name="ping">\nup\n</tool_result>',
  "<function_results>\n<result>up</result>\n</function_results>",
  "<|tool_response>response:ping{}<tool_response|>",
  '[TOOL_RESULTS]{"content": "up"}[/TOOL_RESULTS]',
  "<｜tool▁outputs▁begin｜><｜tool▁output▁begin｜>up<｜tool▁output▁end｜>",
  "<|START_TOOL_RESULT|>[]<|END_TOOL_RESULT|>",
  "<|start|>functions.ping to=assistant<|channel|>commentary<|message|>up<|end|>",
  "<|start_header_id|>ipython<|end_header_id|>\nup",
];
const LABELLED = ["Observation: up", "**Tool result:** up", "functions.ping to=assistant up", "<tool_response> is up"];

it.each([...TAGGED, ...LABELLED])("ends the reply at %j after a call", (result) => {
  expect(read(`Checking.\n${ping}\n${result}\nThe link is up.\n${save}`)).toEqual({
    calls: [{ ...PING, dialect: "hermes" }],
    text: "Checking.",
    answer: "Checking.",
    inventsResult: true,
  });
});

it.each(TAGGED)("reports %j in a reply with no call", (text) => {
  expect(read(text)).toMatchObject({ calls: [], inventsResult: true });
});

it.each([
  ...LABELLED,
  `It printed \`${RESULT}\`.`,
  "Results go in <tool_response> tags.",
  `<think>${RESULT}</think>It is up.`,
])("sees no result in %j", (text) => {
  expect(read(text).inventsResult).toBeUndefined();
});

it("reads on past a result in a value or in a fence", () => {
  const call = { name: "save", arguments: { path: "log", body: `${RESULT}\nObservation: up` } };
  const reading = read(`${SPELLINGS.qwen_xml([call])}\nIt had:\n\`\`\`\n${call.arguments.body}\n\`\`\`\n${ping}`);
  expect(reading.calls).toMatchObject([call, PING]);
  expect(reading.inventsResult).toBeUndefined();
});

it("takes a last token that asks for the result for the end of the call", () => {
  const reading = read(`${SPELLINGS.gemma4([PING])}<|tool_response>`);
  expect(reading).toEqual({ calls: [{ ...PING, dialect: "gemma4" }], text: "", answer: "" });
});

it("asks again when the call before the result cannot run", () => {
  const reading = read(`Action: ping\nAction Input: {}\nObservation: up\nFinal Answer: it is up.`);
  expect(reading).toMatchObject({ problem: { tool: "ping" }, inventsResult: true });
  expect(reading.answer).not.toContain("up");
});

it("runs no call that only a result comes before", () => {
  expect(read(`${RESULT}\n${save}`)).toMatchObject({ calls: [], problem: { tool: "save" }, inventsResult: true });
});

it("runs only the first call of reasoning that goes on from a result", () => {
  expect(read("", `${ping}\n${RESULT}\n${save}`).calls).toMatchObject([PING]);
});
