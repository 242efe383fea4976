import type { Dialect } from "../dialect.js";
import { pattern } from "../patterns.js";
import { BAR, NAME_IN_TAG } from "./parts.js";

/** MiniCPM's tokenizer can drop the space before an attribute, or leave it as `Ġ`. */
const nameIs = (value: RegExp) => pattern`[\sĠ]*name ?= ?["']? ?${value} ?["']?`;
const KEY = /(?<key>[^"'<>\n]+)/;
const WRAPPER = /(?:function|tool)_?(?:calls?|use)|calls/;

const branded = (brand: string) => pattern` ?(?:${BAR} ?){1,2}${brand} ?(?:${BAR} ?){1,2}`;

function invokes(name: string, prefix: RegExp, tokens: RegExp): Dialect[] {
  const head = pattern`<${prefix}invoke${nameIs(NAME_IN_TAG)}\s*`;
  const end = pattern`</${prefix}invoke ?>`;
  const shared = {
    name,
    tokens,
    closer: pattern`${end}|</${prefix}${WRAPPER}>|</(?:\w+:tool_call|dots_function_call)>`,
  };
  const tags = {
    kind: "parameters",
    open: pattern`<${prefix}parameter${nameIs(KEY)}(?:\s+string=["']?(?<type>true|false)["']?)?\s*>`,
    close: pattern`</${prefix}parameter ?>`,
  } as const;
  return [
    { ...shared, opener: pattern`${head}>`, body: { ...tags, end } },
    { ...shared, opener: pattern`${head}(?=/>)`, body: { ...tags, end: /\/>/ } },
  ];
}

const brandedInvokes = (name: string, brand: string) =>
  invokes(name, branded(brand), pattern`</?${branded(brand)}(?:\w+(?: [^<>\n]*)?>)?|</?｜+${brand}|｜${brand}｜`);

const WRAPPERS = /<\/?(?:\w+:|dots_)?(?:function|tool)_calls?>/;
const MINIMAX = "]<]minimax[>[";
const MINIMAX_TAG = /\]<\]minimax\[>\[\s*/;

/** Calls written as an element with a `name` attribute. */
export const invokeFamily: Dialect[] = [
  ...brandedInvokes("dsml", "DSML"),
  ...brandedInvokes("gcml", "GCML"),
  ...invokes("invoke_xml", /\w+:/, WRAPPERS),
  ...invokes("invoke_xml", /(?:antml:)?/, WRAPPERS),
  {
    name: "minicpm5",
    opener: pattern`<function${nameIs(NAME_IN_TAG)}>(?=\s*(?:<param|</function>))`,
    body: {
      kind: "parameters",
      open: pattern`<param${nameIs(KEY)}>`,
      close: /<\/param>/,
      end: /<\/function>/,
      cdata: true,
    },
  },
  {
    name: "minimax_m3",
    opener: pattern`${MINIMAX_TAG}<invoke${nameIs(NAME_IN_TAG)}>`,
    body: { kind: "elements", prefix: MINIMAX, end: /<\/invoke>/ },
    closer: pattern`${MINIMAX_TAG}</tool_call>`,
    tokens: pattern`${MINIMAX_TAG}(?:</?\w+>)?`,
  },
  {
    name: "kimi_k3",
    opener: pattern`<\|open\|> ?call tool="${NAME_IN_TAG}"(?: index="\w*")? ?<\|sep\|>`,
    body: {
      kind: "parameters",
      open: pattern`<\|open\|> ?argument key="${KEY}"(?: type="(?<type>\w+)")? ?<\|sep\|>`,
      close: /<\|close\|> ?argument ?<\|sep\|>/,
      end: /<\|close\|> ?call ?<\|sep\|>/,
    },
    closer: /<\|close\|> ?(?:tools|message) ?<\|sep\|>/,
    tokens: /<\|(?:open|close)\|> ?(?:tools|call|argument)(?: ?<\|sep\|>)?/,
  },
];
