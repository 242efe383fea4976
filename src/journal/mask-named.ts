/** Masks what is given to a secret's name, whatever it looks like: in quotes, as `NAME=value`, or on a line of its own. */
import { isSecretSetting, isSecretVariable } from "./secret-names.js";

export const MASK = "[redacted]";

/** Finds the end of a name first, which is quick, and only then looks back for all of it. */
const NAMED =
  /(?:key|token|secret|pass|pw|credential|auth|pat)\w{0,40}(?:\\?["'])?([ \t]{0,20}[:=][ \t]{0,20})(?<=([\w.-]{1,80})\\?["']?\1)/gi;

// Text may be a call's raw JSON, where a quote is `\"` and a line ends with `\n`.
const QUOTED_VALUE = /(\\?["'])(?![\s,:)}\]])((?:(?!\1|\\n)[^\n]){3,500})(?=\1)/y;
const BARE_VALUE = /(?![=>])(?:[^\s"'`\\]|\\[^nrt"'\s]){1,4000}/y;
const PHRASE = /[a-z\d]+(?: [a-z\d]+){1,30}(?=$|[\r\n]|\\[rn])/y;
/** Also after a line's number or its file's name, and in a list, a diff or a comment. */
const LINE_START = /(?:^|\n|\\n|\d[:\t]|\w:(?! ))[ \t]*(?:[-+#][ \t]*)?$/;
const LINE_END = /[ \t]{0,80}(?:$|[\r\n]|\\[rn]|[ \t]#)/y;

const REFERENCE = /^(?:\$[{(]|\$[A-Z_]+\b|\{\{|\[redacted\])/;
const CODE = [
  /^[([{<]|^[\w.]+[([<](?:.*[)\]>])?$|^[a-z_.()[\]]+[,;)]$/i,
  /^(?:self|this|os|env|process|config|settings|options|args|req|request)\??\.|^[a-z_.]+\.[a-z_]*(?:pass|token|key|secret)[a-z]*$/i,
  /^(?:str|string|bytes|number|bool|boolean|true|false|null|none|nil|undefined|required|optional|[|>][+-]?)$/i,
];

function matchAt(pattern: RegExp, text: string, at: number): RegExpExecArray | null {
  pattern.lastIndex = at;
  return pattern.exec(text);
}

export function maskNamed(text: string): string {
  let [masked, from] = ["", 0];
  for (const { 0: found, 1: sign = "", 2: written = "", index } of text.matchAll(NAMED)) {
    if (index < from) continue;
    const start = text.lastIndexOf(written, index);
    const nameAt = text[start - 1] === "\\" ? start + 1 : start;
    const name = written.slice(nameAt - start);
    const span = secretAt(text, { name, nameAt, sign, at: index + found.length });
    if (span) [masked, from] = [masked + text.slice(from, span.start) + MASK, span.start + span.length];
  }
  return masked + text.slice(from);
}

interface NamedValue {
  name: string;
  nameAt: number;
  /** With the space around it. */
  sign: string;
  /** Where the value begins. */
  at: number;
}

function secretAt(text: string, { name, nameAt, sign, at }: NamedValue): { start: number; length: number } | undefined {
  // Test runners print `PASS: name`.
  const isVariable = name === name.toUpperCase() && (name.includes("_") || sign === "=");
  if (!isSecretSetting(name) && !(isVariable && isSecretVariable(name))) return undefined;
  const [, quote = "", quoted] = matchAt(QUOTED_VALUE, text, at) ?? [];
  if (quoted) return REFERENCE.test(quoted) ? undefined : { start: at + quote.length, length: quoted.length };
  const startsLine = LINE_START.test(text.slice(Math.max(0, nameAt - 80), nameAt));
  const phrase = startsLine && sign !== "=" && /pass/i.test(name) ? matchAt(PHRASE, text, at) : null;
  const [value] = phrase ?? matchAt(BARE_VALUE, text, at) ?? [];
  if (!value || REFERENCE.test(value)) return undefined;
  const isCode = name.endsWith(value) || CODE.some((pattern) => pattern.test(value));
  const isSecret =
    sign === "=" ? isVariable || !isCode : !isCode && startsLine && matchAt(LINE_END, text, at + value.length);
  return isSecret ? { start: at, length: value.length } : undefined;
}
