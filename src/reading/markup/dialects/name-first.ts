import type { Dialect } from "../dialect.js";
import { anyStartOf, pattern } from "../patterns.js";
import { glm } from "./key-value.js";
import { JSON_FENCE, NAME } from "./parts.js";

/** Python with keyword arguments or none. `search(x)` is ordinary code. */
export const barePython: Dialect = {
  name: "pythonic",
  opener: /(?=[\w.-]+\(\s*(?:\)|\w+\s*=))/,
  body: { kind: "python" },
  unmarked: "leading",
};

/** Calls that start with nothing but an offered tool's name. They are looked for only where no prose came before. */
export const NAME_FIRST_DIALECTS: readonly Dialect[] = [
  // What is left of a Gemma, Mistral or GLM call when a server strips the special tokens.
  { name: "gemma4", opener: pattern`${NAME}(?:\[ARGS\])?(?=\{)`, body: { kind: "delimited" }, unmarked: "leading" },
  { ...glm, opener: pattern`${NAME}\s*(?=<arg_key>)`, unmarked: "leading" },
  {
    name: "name_json",
    opener: pattern`${NAME}\s+${JSON_FENCE}?(?=\{\s*["'}])`,
    body: { kind: "arguments" },
    unmarked: "leading",
  },
  barePython,
];

/** Matches where the text ends before it shows whether one of these starts. */
export const UNFINISHED_NAME_FIRST = new RegExp(`${anyStartOf(NAME_FIRST_DIALECTS.map(({ opener }) => opener))}$`, "y");
