import type { Dialect } from "../dialect.js";
import { pattern } from "../patterns.js";
import { NAME, NAME_IN_TAG, ROLE_TAG } from "./parts.js";

/** K2 Horizon and IQuest put a prefix on each tag, and Hunyuan a suffix. */
const tag = (name: string) => pattern`(?:ifm\||iquest_)?${name}(?::\w+)?>`;

const CALL = tag("tool_call");
const KEY = tag("(?:arg|param)_key");
const VALUE = tag("(?:arg|param)_value");
const TYPE = pattern`\s*<${tag("arg_type")}[^<>]*</${tag("arg_type")}`;
const GAP = /(?:\s|\\n)*/;
const keyThenValue = (key: RegExp) => pattern`${key}</${KEY}${TYPE}?(?:${GAP}<${VALUE}|\n?)`;

export const glm = {
  name: "glm",
  body: {
    kind: "parameters",
    open: pattern`<${KEY}${keyThenValue(/(?<key>[^<>]+)/)}`,
    damagedOpen: pattern`(?:<${CALL})?${keyThenValue(/(?<key>[\w.-]+)/)}`,
    close: pattern`</${VALUE}`,
    end: pattern`</${CALL}`,
  },
  // GLM-4 starts a new message for each call.
  closer: pattern`</${tag("tool_calls?")}|</${ROLE_TAG}|<\|assistant\|>`,
  tokens: pattern`</?${tag("(?:tool_calls?|tool_sep|arg_key|arg_value)")}`,
} satisfies Partial<Dialect>;

const AFTER_NAME = pattern`${GAP}(?:(?:<${tag("tool_sep")}|</${VALUE})\s*)?`;
const BODY = pattern`<${KEY}|</${CALL}|\{|(?:<${CALL})?[\w.-]+</${KEY}`;

/** Calls written as a bare name, then a tag for each key and each value. */
export const keyValueFamily: Dialect[] = [
  // With its first `<arg_key>` lost, the name runs into the key.
  { ...glm, opener: pattern`<${CALL}\s*(?<fused>[\w.:/-]+)(?=</${KEY})` },
  { ...glm, opener: pattern`<${CALL}\s*${NAME_IN_TAG}${AFTER_NAME}(?=${BODY})` },
  { ...glm, opener: pattern`<${ROLE_TAG}\s*${NAME}${GAP}(?=<${KEY})` },
  // With no key tag to vouch for it, this may be a line of a transcript.
  { ...glm, opener: pattern`<${ROLE_TAG}\s*${NAME}\s*(?=\{|</${ROLE_TAG})`, unmarked: "leading" },
  {
    name: "solar_open2",
    opener: pattern`<\|tool_call:start\|>${NAME}(?=\s*<\|tool_)`,
    body: {
      kind: "parameters",
      open: /<\|tool_arg:start\|>(?<key>[^<>\n]+)<\|tool_arg:value\|>/,
      close: /<\|tool_arg:end\|>/,
      end: /<\|tool_call:end\|>/,
    },
    tokens: /<\|tool_(?:call|arg):\w+\|>/,
  },
];
