const MASK = "[redacted]";

const TOKENS = [
  /\b(?:sk|rk)[-_][\w-]{20,}/,
  /\b(?:gh[pousr]_|github_pat_|glpat-|gsk_|hf_|npm_|xai-|xox[abeprs]-)[\w-]{20,}/,
  /\b(?:AKIA|ASIA)[A-Z\d]{16}\b/,
  /\bAIza[\w-]{35}/,
  /(?<![\w-])eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{8,}/,
  /-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,8}-----[\s\S]*?(?:-----END [A-Z ]{0,50}-----|$)/,
];
const TOKEN = new RegExp(TOKENS.map(({ source }) => source).join("|"), "g");
const SECRET_NAME = /api[_-]?key|secret(?:[_-]?(?:access[_-]?)?key)?|token|passw(?:or)?d|passphrase|private[_-]?key/
  .source;
/** A value with a digit in it, so that `token = readToken()` in source code stays readable. */
const ASSIGNED = new RegExp(
  `((?:${SECRET_NAME})\\\\?["']?(?: ?[:=] ?| is )\\\\?["']?)(?=[^\\s"'\\\\,;()]{0,200}\\d)[^\\s"'\\\\,;()]{6,}`,
  "gi",
);
const QUOTED_PASSWORD = /(passw(?:or)?d["']? ?[:=] ?["'])[^\s"']{4,}(?=["'])/gi;
const IN_HEADER = /\b((?:Bearer|Basic) )(?=[\w.+/=-]{0,200}[\d=])[\w.+/=-]{12,}/g;
const IN_URL = /(:\/\/[^\s:/@]{0,100}:)[^\s/@]{1,200}(?=@)/g;
const SECRET_KEY = new RegExp(`(?:${SECRET_NAME}|authorization)$`, "i");
const SECRET_VARIABLE = /(?:^|_)(?:API_?KEY|KEY|TOKEN|SECRET|PASSWORD|PASSWD|CREDENTIALS?)(?:_|$)/i;
const MIN_SECRET_LENGTH = 8;

export const isSecretVariable = (name: string): boolean => SECRET_VARIABLE.test(name);

/** The values in the environment that are secrets, whatever they look like. */
export const environmentSecrets = (): string[] =>
  Object.entries(process.env).flatMap(([name, value = ""]) =>
    isSecretVariable(name) && value.length >= MIN_SECRET_LENGTH && !value.startsWith("/") ? value : [],
  );

/** Masks keys, tokens and passwords by their shape or their name, and each of `known` wherever it stands. */
export function redact(text: string, known: readonly string[] = []): string {
  if (text.length < MIN_SECRET_LENGTH) return text;
  const masked = known.reduce((rest, secret) => rest.replaceAll(secret, MASK), text).replace(TOKEN, MASK);
  return [ASSIGNED, QUOTED_PASSWORD, IN_HEADER, IN_URL].reduce(
    (rest, pattern) => rest.replace(pattern, `$1${MASK}`),
    masked,
  );
}

/** JSON text of a value with its secrets masked. Each string is masked before it is escaped, so the JSON stays valid. */
export const redactedJson = (value: unknown, known: readonly string[] = []): string =>
  JSON.stringify(value, (key, child: unknown) => {
    if (typeof child === "bigint") return String(child);
    if (typeof child !== "string") return child;
    return child && SECRET_KEY.test(key) ? MASK : redact(child, known);
  });
