import type { Dialect } from "../dialect.js";
import { pattern } from "../patterns.js";
import { NAME_IN_TAG } from "./parts.js";

const HEAD = pattern`<function ?= ?["']?${NAME_IN_TAG}["']? ?`;

/** Calls that start with `<function=NAME>`. */
export const functionTagFamily: Dialect[] = [
  {
    name: "llama_function",
    opener: pattern`${HEAD}[>=]?\s*(?=\{)`,
    body: { kind: "arguments" },
    closer: />?<\/function>/,
  },
  {
    name: "qwen_xml",
    opener: pattern`${HEAD}(?:>|\s*(?=<parameter))`,
    body: {
      kind: "parameters",
      open: /<parameter ?= ?["']?(?<key>[^"'<>\n]+)["']?>/,
      close: /<\/parameter>/,
      end: /<\/function>/,
      padded: true,
    },
    closer: /<\/function>|<\/(?:seed:)?tool_call>/,
    tokens: /<\/?(?:seed:)?tool_call>|<function=|<parameter=[^<>\n]+>/,
  },
];
