import type { Dialect } from "../dialect.js";
import { pattern } from "../patterns.js";
import { JSON_FENCE, NAME } from "./parts.js";

const CHANNEL = /<\|channel\|>\w+ ?/;
const SPEAKER = /(?:<\|start\|>assistant ?)?/;
const STRIPPED_HEAD = /\b(?:assistant ?)?(?:(?:commentary|analysis) ?)?/;
const TO = pattern`(?:${SPEAKER}${CHANNEL}?|${STRIPPED_HEAD})to=`;
const FUNCTION = /functions\.(?<name>[\w.:/-]+)/;
/** The rest of a header: the channel and the content type, in any order. */
const TO_MESSAGE = /(?:[ <][^{}\n]{0,80}?)?<\|message\|>\s*/;
/** With the tokens stripped, junk can stand before the content type. */
const TO_JSON = pattern`(?:[^\w.:/{}\n-][^{}\n]{0,80}?(?:json|code))?\s*${JSON_FENCE}?(?=\{)`;

const harmony = {
  name: "harmony",
  body: { kind: "arguments" },
  closer: /<\|call\|>(?:commentary)?/,
  // A header with a content type and no recipient is a call that has lost its name. Muse has a header before its invokes.
  tokens: pattern`<\|call\|>|<\|channel\|>commentary ?(?:<\|constrain\|>)?json|${TO}(?:${FUNCTION}(?:<\|message\|>)?|[\w.:/-]+<\|message\|>)`,
  nameNoise: /(?<=[a-z\d])(?:commentary|analysis|json)+$/,
} satisfies Partial<Dialect>;

/** Calls written as a message to a recipient. */
export const harmonyFamily: Dialect[] = [
  {
    name: "beam",
    opener: pattern`${TO}${NAME}<\|channel\|>analysis <\|constrain\|>xml<\|message\|>`,
    body: {
      kind: "parameters",
      open: /<rfl:parameter name="(?<key>[^"<>\n]+)">/,
      close: /<\/rfl:parameter>/,
      end: /<\|(?:end|call)\|>/,
      padded: true,
    },
  },
  { ...harmony, opener: pattern`${TO}${FUNCTION}(?:${TO_MESSAGE}(?=[{"]|<\|call)|${TO_JSON})` },
  // `browser.search` is the model's built-in tool, whatever else is called `search`.
  { ...harmony, opener: pattern`${TO}${NAME}[ <][^{}\n]{0,80}?<\|message\|>\s*(?=\{)`, exactName: true },
];
