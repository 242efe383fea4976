import { describe, expect, it } from "vitest";
import { SPELLINGS, TOOLS } from "../../../test/support/spellings.js";
import { readMarkup } from "./read-markup.js";

const argumentsIn = (text, tools = TOOLS) => readMarkup({ text }, tools).calls.map((call) => call.arguments);

const VALUES = { topic: "neap", count: 3 };
const BODY = JSON.stringify(VALUES);
const whole = (dialect) => SPELLINGS[dialect]([{ name: "find_notes", arguments: VALUES }]);
const damaged = (dialect, from, to = "") => {
  const text = whole(dialect).replace(from, to);
  if (text === whole(dialect)) throw new Error(`${from} is not in ${dialect}`);
  return text;
};

it.each(
  Object.entries({
    "dsml with no wrapper": damaged("dsml", /<\/?｜DSML｜tool_calls>/g),
    "dsml with the other version's closer": damaged("dsml", /tool_calls>$/, "function_calls>"),
    "dsml with a misspelt wrapper": damaged("dsml", /tool_calls/g, "toolcalls"),
    "dsml with spaced bars and tool_use": damaged("dsml", /｜/g, " | ").replaceAll("tool_calls", "tool_use"),
    "dsml with spaced and doubled bars": damaged("dsml", /｜/g, " | | "),
    "dsml with double lines": damaged("dsml", /｜/g, "‖"),
    "dsml V4.1 with doubled bars": damaged("dsml, V4.1", /｜/g, "｜｜"),
    "dsml without its token": damaged("dsml", /｜DSML｜/g),
    "dsml with a value left open": damaged("dsml", "</｜DSML｜parameter>"),
    "dsml with no closers at the end": damaged("dsml", /<\/｜DSML｜invoke>.*/s),
    "dsml around JSON": `<｜DSML｜invoke name="find_notes">\n${BODY}\n</｜DSML｜invoke>`,
    "deepseek_v3 in ASCII": damaged("deepseek_v3", /｜/g, "|").replaceAll("▁", "_"),
    "deepseek_v31 in ASCII": damaged("deepseek_v31", /｜/g, "|").replaceAll("▁", "_"),
    "invoke_xml with single quotes": damaged("invoke_xml", /"/g, "'"),
    "invoke_xml with no quotes": damaged("invoke_xml", /"/g),
    "invoke_xml closed by its key": damaged("invoke_xml", "</parameter>", "</topic>"),
    "hermes with no opener": `Looking.\n${damaged("hermes", "<tool_call>")}`,
    "hermes with no closer": damaged("hermes", "</tool_call>"),
    "hermes in tools tags": damaged("hermes", /tool_call/g, "tools"),
    "hermes with a spare brace": damaged("hermes", "}}", "}}}"),
    "hermes with a fence inside": damaged("hermes", /\{.*\}/, "```json\n$&\n```"),
    "hermes with encoded arguments": damaged("hermes", BODY, JSON.stringify(BODY)),
    "qwen_xml with no opener": damaged("qwen_xml", "<tool_call>"),
    "qwen_xml with a value left open": damaged("qwen_xml", "</parameter>\n"),
    "qwen_xml with the function closing a value": damaged("qwen_xml", /<\/parameter>/g, "</function>"),
    "qwen_xml with no framing": damaged("qwen_xml", /\n/g),
    "qwen_xml with no bracket after the name": damaged("qwen_xml", "find_notes>", "find_notes"),
    "glm with no arg_value": damaged("glm", "<arg_value>"),
    "glm 4.5 with no arg_value": damaged("glm, 4.5", "<arg_value>"),
    "glm with no first arg_key": damaged("glm", "<arg_key>"),
    "glm 4.5 with no first arg_key": damaged("glm, 4.5", "<arg_key>"),
    "glm with a stray closer": damaged("glm", "find_notes", "$&</arg_value>"),
    "glm with an opener for arg_key": damaged("glm", "<arg_key>", "<tool_call>"),
    "glm with escaped line breaks": damaged("glm, 4.5", /\n/g, "\\n"),
    "kimi_k2 with no prefix": damaged("kimi_k2", "functions."),
    "kimi_k2 with a rewritten id": damaged("kimi_k2", "functions.find_notes:0", "functions_find_notes_7"),
    "mistral_args with no ARGS": damaged("mistral_args", "[ARGS]"),
    "mistral_args with no marker": damaged("mistral_args", "[TOOL_CALLS]"),
    "mistral_array with single quotes and prose": `${damaged("mistral_array", /"/g, "'")} That should do.`,
    "llama_function with = for >": damaged("llama_function", ">", "="),
    "llama_function with no >": damaged("llama_function", ">"),
    "pythonic echoed": `${whole("pythonic, LFM2")}${damaged("pythonic, LFM2", "<|tool_call_start|>")}`,
    "harmony with the recipient first": `<|start|>assistant to=functions.find_notes<|channel|>commentary json<|message|>${BODY}`,
    "harmony with a channel on the name": damaged("harmony", "find_notes ", "find_notes<|channel|>commentary"),
    "harmony with only a recipient": `to=functions.find_notes ${BODY}`,
    "harmony with words fused": `assistantcommentary to=functions.find_notesjson${BODY}`,
    "harmony with junk": `to=functions.find_notes 天天彩票json\n${BODY}`,
    "gemma4 with extra closers": `${whole("gemma4")}<tool_call|><tool_call|>`,
    "gemma4 closed by the turn": damaged("gemma4", "<tool_call|>", "<turn|>"),
    "gemma4 opened by call": damaged("gemma4", "<|tool_call>call:", "<call>"),
    "gemma4 with a bare opener": damaged("gemma4", "<|tool_call>"),
    "phi4 with plural tokens": `<|tool_calls|>[{"name": "find_notes", "parameters": ${BODY}}]<|/tool_calls|>`,
    "a name, then JSON after a space": `find_notes ${BODY}`,
    "a name, then fenced JSON": `find_notes\r\n\`\`\`json\n${BODY}\n\`\`\``,
    "bare Python after reasoning": "<think>Look.</think>\nfind_notes(\n  topic='neap',\n  count=3,\n)\n",
    "glm with no opener": damaged("glm, 4.5", "<tool_call>"),
    "glm in role tags": `Looking.\n${damaged("glm", /tool_call/g, "assistant")}`,
    "glm closed by a role tag": damaged("glm", "</tool_call>", "</user>"),
    "a name and JSON in role tags": `<user>find_notes\n${BODY}</user>`,
    "hermes in role tags": damaged("hermes", /tool_call/g, "assistant"),
    "invoke_xml with a token after the name": damaged("invoke_xml", "find_notes", "$&<|eom|>"),
    "qwen_xml with a channel after the name": damaged("qwen_xml", "find_notes", "$&<|channel|>commentary"),
    "hermes with a token after the name": damaged("hermes", "find_notes", "$&<|message|>"),
    "Muse after reasoning with no end": `to=self<|message|>Say "so.<|start|>assistant ${whole("invoke_xml, Muse")}Wait.`,
    "harmony after reasoning with no end": `<|channel|>analysis<|message|>Hm.<|start|>assistant${whole("harmony")}Wait.`,
    "hermes left open and written again": damaged("hermes", "</tool_call>") + whole("hermes"),
    "glm left open after one value and written again": damaged("glm", /<arg_key>count.*/) + whole("glm"),
    "glm left open after the name and written again": `<tool_call>find_notes\n${whole("glm")}`,
    "hermes broken off in a value and written again": damaged("hermes", /ap".*/s) + whole("hermes"),
    "the API's envelope": JSON.stringify({
      tool_calls: [{ id: "1", type: "function", function: { name: "find_notes", arguments: BODY } }],
    }),
  }),
)("reads %s", (_, text) => {
  expect(argumentsIn(text)).toEqual([VALUES]);
});

it.each(Object.entries(SPELLINGS))("keeps two equal calls that are both whole in %s", (_, spell) => {
  const call = { name: "find_notes", arguments: VALUES };
  expect(argumentsIn(spell([call, call]))).toEqual([VALUES, VALUES]);
  expect(argumentsIn(`${spell([call])}\n${spell([call])}`)).toEqual([VALUES, VALUES]);
});

it("keeps a call that was left open when the next one differs", () => {
  const text = damaged("hermes", "</tool_call>") + damaged("hermes", "neap", "spring");
  expect(argumentsIn(text)).toEqual([VALUES, { ...VALUES, topic: "spring" }]);
});

it.each([
  `[TOOL_CALLS][{"name": "find_notes", "arguments": ${BODY}}\n{"name": "ping", "arguments": {}}]`,
  `[{"name": "find_notes", "arguments": ${BODY}}{"name": "ping", "arguments": {}},]`,
  "[find_notes(topic='neap', count=3) ping()]",
])("reads a list with no comma between its calls: %s", (text) => {
  expect(argumentsIn(text)).toEqual([VALUES, {}]);
});

describe("a raw value", () => {
  it.each([
    "A line.\n<parameter=colour>\nAnother.",
    "A line.\n<parameter=path>\nAnother.",
    "Write\nit as <parameter=path> here.",
    "<function>\n</function>\nmore",
  ])("keeps text that resembles its own tags: %j", (body) => {
    for (const values of [
      { path: "a", body },
      { body, path: "a" },
    ]) {
      expect(argumentsIn(SPELLINGS.qwen_xml([{ name: "save", arguments: values }]))).toEqual([values]);
    }
  });

  it.each([
    [{ type: "string" }, "1.50", "1.50"],
    [{ type: "string" }, "null", "null"],
    [{}, "42", "42"],
    [{ type: "integer" }, " 007\n", 7],
    [{ type: "integer" }, "12345678901234567890", "12345678901234567890"],
    [{ type: "integer" }, "many", "many"],
    [{ type: "boolean" }, "False", false],
    [{ type: "object" }, "{'a': None}", { a: null }],
    [{ type: ["string", "null"] }, "null", null],
    [{ type: ["string", "null"] }, "None", "None"],
    [{ anyOf: [{ type: "string" }, { type: "number" }] }, "1.5", 1.5],
    [{ anyOf: [{ type: "string" }, { type: "number" }] }, "1.50", "1.50"],
  ])("is typed by %j: %j", (schema, raw, value) => {
    const tools = [{ name: "set", schema: { properties: { to: { $ref: "#/$defs/to" } }, $defs: { to: schema } } }];
    expect(argumentsIn(SPELLINGS.glm([{ name: "set", arguments: { to: raw } }]), tools)).toEqual([{ to: value }]);
  });
});

it.each([
  [String.raw`'\d\x41\101\u00e9\U0001F30A\n'`, "\\dAAé🌊\n"],
  [String.raw`r'a\nb'`, "a\\nb"],
  [`"""one\n"two" """`, 'one\n"two" '],
  [`'a' "b"`, "ab"],
  ["(1, -2.5, (3), None,)", [1, -2.5, 3, null]],
])("reads the Python literal %s", (literal, body) => {
  expect(argumentsIn(`[save(body=${literal})]`)).toEqual([{ body }]);
});

it.each(Object.entries(SPELLINGS))("keeps __proto__ as data in %s", (_, spell) => {
  const [values] = argumentsIn(spell([{ name: "save", arguments: JSON.parse('{"__proto__": "x"}') }]));
  expect(Object.entries(values)).toEqual([["__proto__", "x"]]);
  expect(Object.getPrototypeOf(values)).toBe(Object.prototype);
});
