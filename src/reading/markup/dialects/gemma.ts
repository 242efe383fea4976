import type { Dialect } from "../dialect.js";
import { pattern } from "../patterns.js";
import { NAME } from "./parts.js";

const body = { kind: "delimited" } as const;

/** Calls written as `call:NAME{…}`. */
export const gemmaFamily: Dialect[] = [
  {
    name: "gemma4",
    opener: pattern`(?:(?:<\|tool_call>|<call>)\s*(?:call:|:)? ?|\bcall:)${NAME} ?(?=\{)`,
    body,
    closer: /<tool_call\|>|<turn\|>|<\/call>/,
    tokens: /<\|tool_call>|<tool_call\|>/,
  },
  {
    name: "functiongemma",
    opener: pattern`<start_function_call>\s*call:${NAME} ?(?=\{)`,
    body,
    closer: /<end_function_call>/,
    tokens: /<(?:start|end)_function_call>/,
  },
];
