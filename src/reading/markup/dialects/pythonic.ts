import type { Dialect } from "../dialect.js";
import { pattern } from "../patterns.js";

const body = { kind: "python" } as const;
const CALLEE = /[A-Za-z_][\w.-]*\(/;
const MARKER = /<\|(?:python_start|python_tag|tool_call_start)\|>|<function_calls>|<tool_call>/;

/** Calls written as Python. */
export const pythonicFamily: Dialect[] = [
  {
    name: "pythonic",
    opener: pattern`${MARKER}\s*(?=(?:\[\s*)?${CALLEE})`,
    body,
    closer: /<\|python_end\|>/,
    tokens: /<\|(?:python_start|python_end|tool_call_start)\|>/,
    // Llama 3.1 writes `name.call(…)`.
    nameNoise: /\.call$/,
  },
  { name: "pythonic", opener: pattern`(?=\[\s*${CALLEE})`, body, unmarked: "anywhere" },
  { name: "lfm2", opener: /<\|tool_call_start\|>\s*(?=(?:\[\s*)?\{)/, body: { kind: "calls" } },
];
