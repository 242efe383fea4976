/** Where a value ends, in each way of writing one. Text may be a call's raw JSON, where a quote is `\"` and a line ends with `\n`. */

export interface SecretSpan {
  start: number;
  length: number;
}

/** A name in a text, and where the value that is given to it begins. */
export interface NamedValue {
  text: string;
  name: string;
  nameAt: number;
  at: number;
}

export type ValueReader = (place: NamedValue) => SecretSpan | undefined;

export function matchAt(pattern: RegExp, text: string, at: number): RegExpExecArray | null {
  pattern.lastIndex = at;
  return pattern.exec(text);
}

const REFERENCE = /\$[{(]|\$[A-Z_]+\b|\{\{|\[redacted\]/y;

/** Reads what a sticky pattern's last group holds, which must end the match. A reference to a secret is no secret. */
export const reader =
  (pattern: RegExp, harmless?: RegExp): ValueReader =>
  ({ text, at }) => {
    const value = matchAt(pattern, text, at)?.at(-1);
    if (!value) return undefined;
    const start = pattern.lastIndex - value.length;
    return matchAt(REFERENCE, text, start) || harmless?.test(value) ? undefined : { start, length: value.length };
  };

/** A raw string that is named as a token or a `PAT` is a lexer's pattern. */
export const QUOTED =
  /(?:[bu@]|(?<!(?:token|TOKEN|_PAT)\w{0,40} = )r)?(\\?["'])(?![\s,:)}\]])((?:(?!\1|\\n)[^\n]){3,500})(?=\1)/y;
export const WORD = /(?![=>]|[bru@]\\?["'])(?:[^\s"'`\\]|\\[^nrt"'\s]){1,4000}/y;

export const quoted = reader(QUOTED);
const phrase = reader(/[a-z\d]+(?: [a-zA-Z\d]+){1,30}(?=$|[\r\n]|\\[rn])/y);
const word = reader(WORD);
export const quotedOrWord: ValueReader = (place) => quoted(place) ?? word(place);

/** Also after a line's number or its file's name, and in a list, a diff or a comment. */
const LINE_START = /(?:^|\n|\\n|\d[:\t]|\w:(?! ))[ \t]*(?:[-+#][ \t]*)?$/;
const LINE_END = /[ \t]{0,80}(?:$|[\r\n]|\\[rn]|[ \t]#)/y;
const CODE = [
  /^[([{<]|^[\w.]+[([<](?:.*[)\]>])?$|^[a-z_.()[\]]+(?:[,;)]|\):)$/i,
  /^(?:self|this|os|env|process|config|settings|options|args|req|request)\??\.|^[a-z_.]+\.[a-z_]*(?:pass|token|key|secret)[a-z]*$/i,
  /^(?:str|string|bytes|number|bool|boolean|true|false|null|none|nil|undefined|required|optional|[|>][+-]?)$/i,
];

const textOf = ({ text }: NamedValue, { start, length }: SecretSpan): string => text.slice(start, start + length);
const isCode = (place: NamedValue, span: SecretSpan): boolean =>
  place.name.endsWith(textOf(place, span)) || CODE.some((pattern) => pattern.test(textOf(place, span)));

/** As in `password=value`, where a name in capitals is a variable's, and any other may be part of a program. */
export const unlessCode: ValueReader = (place) => {
  const span = word(place);
  return span && (place.name === place.name.toUpperCase() || !isCode(place, span)) ? span : undefined;
};

/** As in `password: value`, which is a setting only on a line of its own. */
export const restOfLine: ValueReader = (place) => {
  const { text, name, nameAt } = place;
  if (!LINE_START.test(text.slice(Math.max(0, nameAt - 80), nameAt))) return undefined;
  const span = (/pass/i.test(name) ? phrase(place) : undefined) ?? word(place);
  return span && !isCode(place, span) && matchAt(LINE_END, text, span.start + span.length) ? span : undefined;
};

const BLOCK_HEAD = /(?<=:[ \t]{1,40})[|>][+\d-]{0,2}[ \t]{0,80}(?:#[^\n\\]{0,200})?(?:\r|\\r)?(\n|\\n)/y;
/** A line's number, as a tool that reads or searches files puts it, and then the indent, with a diff's or a list's mark. */
const MARGIN = /(?: {0,8}\d{1,8}(?:\t|\\t)|(?:[\w./-]{1,200}[:-])?\d{1,8}[:-])?([+-]? *(?:- +)?)/y;
const BLANK = /\r?\n|(?:\\r)?\\n/y;
const BREAK = /\r?\n|$/g;
/** A quote that is not escaped begins or ends the whole text. */
const BREAK_IN_JSON = /(?:\\r)?\\n|(?<!\\)"|\n|$/g;

/** A YAML block after `|` or `>`: all the lines that are indented further than its key. */
export const block: ValueReader = ({ text, at }) => {
  const [head, newline] = matchAt(BLOCK_HEAD, text, at) ?? [];
  if (!head) return undefined;
  const lineBreak = newline === "\n" ? BREAK : BREAK_IN_JSON;
  const before = text.slice(Math.max(0, at - 400), at).split(lineBreak);
  const depth = matchAt(MARGIN, before.at(-1) ?? "", 0)?.[1]?.length ?? 0;
  let span: SecretSpan | undefined;
  for (let line = at + head.length; line < text.length; ) {
    const [margin = "", indent = ""] = matchAt(MARGIN, text, line) ?? [];
    const first = line + margin.length;
    const isOutside = indent.length <= depth && !matchAt(BLANK, text, first);
    if (isOutside || (!span && matchAt(REFERENCE, text, first))) break;
    const found = matchAt(lineBreak, text, first);
    const [ending, end] = [found?.[0] ?? "", found?.index ?? text.length];
    const start = span?.start ?? first;
    if (first < end) span = { start, length: end - start };
    if (ending === '"') break;
    line = end + ending.length;
  }
  return span;
};
