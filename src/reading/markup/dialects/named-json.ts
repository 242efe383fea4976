import type { Dialect } from "../dialect.js";
import { pattern } from "../patterns.js";
import { BAR, JSON_FENCE, NAME } from "./parts.js";

const body = { kind: "arguments" } as const;
const token = (words: string) => pattern`< ?${BAR}{1,2} ?${words.replaceAll(" ", "[▁_ ]")} ?${BAR}{1,2} ?>`;

const BEGIN = token("tool call begin");
const SEPARATOR = token("tool sep");
const sections = {
  body,
  closer: token("tool (?:calls? (?:section )?end|sep)"),
  // Step 3 puts an invoke where DeepSeek V3 has the name.
  tokens: pattern`${BEGIN}function${SEPARATOR}|${token("tool (?:calls? (?:section |argument )?(?:begin|end)|sep)")}`,
};

const plamo = (name: string) => pattern`<\|plamo:${name}:plamo\|>`;
const PLAMO_ARGUMENTS = pattern`${plamo("begin_tool_arguments")}(?:<\|plamo:constrain\|>json)?(?:<\|plamo:msg\|>)?`;

/** Calls whose name stands between special tokens, before a JSON object of arguments. */
export const namedJsonFamily: Dialect[] = [
  { ...sections, name: "deepseek_v3", opener: pattern`${BEGIN}\s*function${SEPARATOR}\s*${NAME}\s*${JSON_FENCE}?` },
  {
    ...sections,
    name: "deepseek_v31",
    opener: pattern`${BEGIN}\s*${NAME}\s*${SEPARATOR}\s*${JSON_FENCE}?(?=[{"]|${sections.closer})`,
  },
  {
    ...sections,
    name: "kimi_k2",
    opener: pattern`${BEGIN}\s*${NAME}\s*(?:${token("tool call argument begin")}\s*|(?=\{))`,
    nameNoise: /^functions_|(?<=^functions_.*)_\d+$/,
  },
  {
    name: "mistral_args",
    opener: pattern`\[TOOL_CALLS\]\s*${NAME}(?:\[CALL_ID\]\w+)?\s*(?:\[ARGS\]\s*|(?=\{))`,
    body,
    tokens: /\[TOOL_CALLS\]|\[ARGS\](?=\{)/,
  },
  {
    name: "plamo3",
    opener: pattern`${plamo("begin_tool_name")}\s*${NAME}\s*${plamo("end_tool_name")}\s*${PLAMO_ARGUMENTS}`,
    body,
    closer: pattern`${plamo(String.raw`end_tool_\w+`)}|<\|plamo:tag\|>`,
    tokens: plamo(String.raw`(?:begin|end)_tool_\w+`),
  },
];
