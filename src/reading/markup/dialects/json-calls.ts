import type { Dialect } from "../dialect.js";
import { pattern } from "../patterns.js";
import { JSON_FENCE, ROLE_TAG } from "./parts.js";

const body = { kind: "calls" } as const;

function marked(name: string, marker: RegExp, closer?: RegExp): Dialect {
  const tokens = closer ? pattern`${marker}|${closer}` : marker;
  return { name, opener: pattern`${marker}\s*${JSON_FENCE}?(?=[{[])`, body, closer, tokens };
}

const entry = (key: string) => pattern`["']${key}["']\s*:\s*`;
const ARGUMENTS = entry("(?:arguments|parameters|args|input)");
const LABEL = pattern`${entry("(?:id|type)")}["'][^"'\n]*["']\s*,\s*`;
const NAMED = pattern`${entry("name")}["'][^"'\n]+["']\s*,\s*${LABEL}?${ARGUMENTS}`;
const NESTED = pattern`${entry("(?:arguments|parameters|function)")}\{|${entry("tool_calls")}\[`;
/** Enough of a call object to tell it from other JSON, which must go on streaming. */
const CALL_OBJECT = pattern`(?:\[\s*)?\{\s*${LABEL}{0,2}(?:${NAMED}|${NESTED})`;

/** Calls written as JSON objects that hold both the name and the arguments. */
export const jsonCallsFamily: Dialect[] = [
  { name: "granite", opener: /(?:<tool_call>|<\|tool_call\|>)\s*(?=\[\s*\{)|<function_call>\s*(?=\{)/, body },
  marked("hermes", /<(?:\w+[:_|])?tool_call>/, /<\/(?:\w+[:_|])?tool_call>/),
  { name: "hermes", opener: pattern`<tools>\s*(?=${CALL_OBJECT})`, body, closer: /<\/tools>/ },
  { name: "hermes", opener: pattern`<${ROLE_TAG}\s*(?=${CALL_OBJECT})`, body, unmarked: "leading" },
  marked("jamba", /<tool_calls>/, /<\/tool_calls>(?:\s*<\/answer>)?/),
  marked("dots", /<(?:dots_)?function_calls?>/, /<\/(?:dots_)?function_calls?>/),
  marked("mistral_array", /\[TOOL_CALLS\]/),
  marked("llama_json", /<\|python_tag\|>/),
  marked("phi4", /<\|tool_calls?\|>/, /<\|\/tool_calls?\|>/),
  { name: "phi4", opener: /\bfunctools ?(?=\[\s*\{)/, body },
  marked("internlm", /<\|action_start\|>\s*<\|plugin\|>/, /<\|action_end\|>/),
  marked("gigachat3", /<\|function_call\|>|\bfunction call<\|role_sep\|>/),
  marked("cohere", /<\|START_ACTION\|>/, /<\|END_ACTION\|>/),
  marked("inkling", /(?:<\|message_model\|>[\w.-]*)?<\|content_invoke_tool_json\|>/),
  { ...marked("apertus", /<\|tools_prefix\|>/, /<\|tools_suffix\|>/), body: { ...body, keyed: true } },
  { name: "bare_json", opener: pattern`(?=${CALL_OBJECT})`, body, unmarked: "anywhere" },
  { name: "bare_json", opener: pattern`${JSON_FENCE}(?=${CALL_OBJECT})`, body, unmarked: "leading" },
];
