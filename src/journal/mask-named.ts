/** Masks what is given to a secret's name, whatever it looks like. */
import { isSecretSetting, isSecretVariable } from "./secret-names.js";
import { SPELLINGS } from "./secret-spellings.js";
import { matchAt, type SecretSpan } from "./secret-values.js";

export const MASK = "[redacted]";

/** Finds the end of a name first, which is quick, and only then looks back for all of it. */
const NAME =
  /(?:key|token|secret|pass|pw|credential|auth|pat(?![a-z]))\w{0,40}(?=[ \t\r\n\\"':=?>[\](<,])(?<=([\w.-]{1,80}))/gi;
/** `PWD` is a password in a connection string, and elsewhere the working folder. */
const PASSWORD_AS_PWD = /(?:=|\\?["']?(?::| =) ?\\?["'])(?!\\?["']?(?:[/~.$%]|[A-Z]:[\\/]))/y;

export function maskNamed(text: string): string {
  let [masked, from] = ["", 0];
  for (const { 0: found, 1: written = "", index } of text.matchAll(NAME)) {
    if (index < from) continue;
    const end = index + found.length;
    // The letter of an escape such as `\n` is no part of the name.
    const name = text[end - written.length - 1] === "\\" ? written.slice(1) : written;
    const span = isSecretName(text, name, end) ? valueAfter(text, name, end) : undefined;
    if (span) [masked, from] = [masked + text.slice(from, span.start) + MASK, span.start + span.length];
  }
  return masked + text.slice(from);
}

function isSecretName(text: string, name: string, end: number): boolean {
  if (name.toLowerCase() === "pwd") return matchAt(PASSWORD_AS_PWD, text, end) !== null;
  // Test runners print `PASS: name`.
  const isVariable = name === name.toUpperCase() && (name.includes("_") || text[end] === "=");
  return isSecretSetting(name) || (isVariable && isSecretVariable(name));
}

function valueAfter(text: string, name: string, end: number): SecretSpan | undefined {
  const nameAt = end - name.length;
  for (const spelling of SPELLINGS) {
    const between = matchAt(spelling.between, text, end);
    if (!between || !matchAt(spelling.name, text, nameAt)) continue;
    for (const read of spelling.values) {
      const span = read({ text, name, nameAt, at: end + between[0].length });
      if (span) return span;
    }
  }
  return undefined;
}
