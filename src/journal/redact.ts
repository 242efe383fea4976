import { asString, type JsonObject } from "../base/json.js";
import { MASK, maskNamed } from "./mask-named.js";
import { environmentSecrets, isSecretSetting, isSecretVariable } from "./secret-names.js";

export { environmentSecrets };

const TOKENS = [
  /\b(?:sk|rk)[-_][\w-]{20,}/,
  /\b(?:gh[pousr]_|github_pat_|glpat-|gsk_|hf_|npm_|pplx-|xai-|xox[abeprs]-)[\w-]{20,}/,
  /\b(?:AKIA|ASIA)[A-Z\d]{16}(?![A-Za-z\d])/,
  /\bAIza[\w-]{35}/,
  /(?<![\w-])eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{8,}/,
  /-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,8}-----[\s\S]*?(?:-----END [A-Z ]{0,50}-----|$)/,
];
/** In JSON text, a line starts after the letter of an escape. In Markdown, a word may start after `_`. */
const WORD_START = /(?:\b|(?<=\\[nrt]|\b__?))/.source;
const TOKEN = new RegExp(TOKENS.map(({ source }) => source.replace(/^\\b/, WORD_START)).join("|"), "g");
const SECRET_NAME = /api[_-]?key|secret(?:[_-]?(?:access[_-]?)?key)?|token|passw(?:or)?d|passphrase|private[_-]?key/
  .source;
/** A value with a digit in it, so that `token = readToken()` in source code stays readable. */
const ASSIGNED = new RegExp(
  `((?:${SECRET_NAME})\\\\?["']?(?: ?[:=] ?| is )\\\\?["']?)(?=[^\\s"'\\\\,;()]{0,200}\\d)[^\\s"'\\\\,;()]{6,}`,
  "gi",
);
const QUOTED_PASSWORD = /(passw(?:or)?d["']? ?[:=] ?["'])[^\s"']{4,}(?=["'])/gi;
/** `**Password:** x`, or a row of a table. */
const IN_MARKDOWN = new RegExp(
  `((?:${SECRET_NAME.replace("api[_-]?key", "api[ _-]?key")})(?::(?:\\*\\*|__)|(?:\\*\\*|__):|(?:\\*\\*)? {0,40}\\|) {1,40}\`?)(?=[^\\s\`|\\\\]{0,200}\\d)[^\\s\`|\\\\]{6,}`,
  "gi",
);
const LABEL = `(?:${SECRET_NAME}|(?:api|access|secret|private|licen[sc]e) key|passwort|kennwort|mot de passe|contraseña|senha|пароль|密[码碼钥]|パスワード|비밀번호)`;
const WITH_DIGIT = /(?=[\w!#$%&*+./=?@^~-]{0,200}\d)[\w!#$%&*+./=?@^~-]{6,}/.source;
/** As a person writes one down: `API key: x`. A value on the next line must be alone there, unlike a line of code. */
const IN_NOTES = new RegExp(
  `(${LABEL}[^\\S\\n]?[:：](?:[^\\S\\r\\n]{0,4}\`?|\\r?\\n(?=\\S{1,200}$)))${WITH_DIGIT}`,
  "gim",
);
const IN_HEADER = /\b((?:Bearer|Basic) )(?=[\w.+/=-]{0,200}[\d=])[\w.+/=-]{12,}/g;
const BASIC = /\b(basic )([a-z\d+/]{4,2000}=*)/gi;
/** Up to the last `@` before the path. The user's name may hold one too. */
const IN_URL = /(:\/\/[^\s:/]{0,100}:)[^\s/@]{1,200}(?:@[^\s/@"'<>,\\]{0,200}){0,5}(?=@)/g;
/** A password with a `/` in it is no valid one, so it is told from a port and a path, as in `host:80/@scope`, by its looks. */
const IN_LOOSE_URL =
  /(:\/\/(?<!file:\/\/)[\w.%+-]{0,100}:)(?!\d{1,5}[/?#]|[$%{<[]|port\/)(?:[^\s@"'`<>,\\]|@(?![\w-]{1,60}[.:][\w.:-]{1,200}[/?])){1,200}(?=(?<!\/)@[\w[])/gi;
const IN_CURL = /(\bcurl\b[^\n]{0,200}? (?:-u ?|--user[ =])\\?["']?[^\s:"']{0,100}:)(?![$<{])[^\s"'`\\]{1,200}/g;
/** For most programs `-p` is a port or a path. MySQL's takes its password with no space, and asks for one otherwise. */
const AFTER_P =
  /(\b(?:(?:mysql|mariadb)[\w-]{0,10} (?:[^\n;|&]{0,200}? )?-p|sshpass (?:-[^p\s]\S{0,50} ){0,3}-p ?))(?!\\?["']?[$<{])(?:\\?"[^"\n]{1,200}"|'[^'\n]{1,200}'|[^\s"'`\\]{1,200})/g;
/** Any cookie may be a session's, whatever its name. */
const COOKIES = /(\bcookie\\?["']?: ?\\?["']?[\w.-]{1,100}=)(?![$<{])[^\r\n"'`\\]{1,4096}/gi;
const SECRET_KEY = new RegExp(`(?:${SECRET_NAME}|authorization)$`, "i");
const MIN_TEXT_LENGTH = 6;

/** Masks keys, tokens and passwords by their shape or their name, and each of `known` wherever it stands. */
export function redact(text: string, known: readonly string[] = []): string {
  if (text.length < MIN_TEXT_LENGTH) return text;
  // The longest goes first, or one secret inside another would leave the rest of it to be read.
  const present = known.filter((secret) => text.includes(secret)).sort((one, other) => other.length - one.length);
  const masked = present.reduce((rest, secret) => rest.replaceAll(secret, MASK), text).replace(TOKEN, MASK);
  return [ASSIGNED, QUOTED_PASSWORD, IN_MARKDOWN, IN_NOTES, IN_HEADER, IN_LOOSE_URL, IN_URL, IN_CURL, AFTER_P, COOKIES]
    .reduce((rest, pattern) => rest.replace(pattern, `$1${MASK}`), maskNamed(masked))
    .replace(BASIC, (whole, scheme: string, encoded: string) => (isLogin(encoded) ? scheme + MASK : whole));
}

/** As `redact`, for text that may be JSON. Its escaped line breaks are read as real ones, which many patterns need. */
export function redactEscaped(text: string, known: readonly string[]): string {
  const masked = redact(text, known);
  if (!masked.includes("\\n")) return masked;
  const lines = masked.replace(/\\[\\n]/g, (written) => (written === "\\n" ? "\n" : written));
  const remasked = redact(lines);
  return remasked === lines ? masked : remasked;
}

/** Whether base64 holds `user:password`. It may be all letters, like the word after "basic" in a sentence. */
const isLogin = (encoded: string): boolean =>
  /^[^\p{Cc}\uFFFD:]*:[^\p{Cc}\uFFFD]*$/u.test(Buffer.from(encoded, "base64").toString());

/** Text to make a name of, with a space in place of each secret. */
export const withoutSecrets = (text: string, known: readonly string[]): string =>
  redact(text, known).replaceAll(MASK, " ");

/** Where unloop's own records hold its names and ids. They are useless unless they are exact. */
const OWN_NAME = new RegExp(
  [
    /^\.(?:run\.)?(?:id|kind|type|status|format)$/,
    /^\.model\.(?:provider|id)$/,
    /^(?:\.(?:fallback|errors|recoveries|recovery))?\.model$/,
    /^(?:\.details)?\.(?:branch|commits|mergedInto|workspace|files|evidence|transcript|result|changes\.(?:id|path|op))$/,
    /^(?:\.run)?(?:\.(?:errors|recoveries|doubts|failure|recovery))?\.(?:class|kind|remedy)$/,
  ]
    .map(({ source }) => source)
    .join("|"),
);
const MAX_PATH_LENGTH = 40;

function maskedJson(value: unknown, known: readonly string[], isKept: (path: string) => boolean): string {
  const paths = new Map<unknown, string>();
  return JSON.stringify(value, function (this: unknown, key, child: unknown) {
    if (typeof child === "bigint") return String(child);
    const above = paths.get(this);
    const path =
      above === undefined ? "" : Array.isArray(this) || above.length > MAX_PATH_LENGTH ? above : `${above}.${key}`;
    if (typeof child === "object") paths.set(child, path);
    if (typeof child !== "string" || isKept(path)) return child;
    const name = key === "value" ? asString((this as JsonObject).name) : key;
    return child && isSecretKey(name ?? key) ? MASK : redact(child, known);
  });
}

const isSecretKey = (key: string): boolean =>
  SECRET_KEY.test(key) ||
  (/key|pass|pw/i.test(key) && (isSecretSetting(key) || (/^[A-Z\d]+_\w+$/.test(key) && isSecretVariable(key))));

/** JSON text of one of unloop's records. Each string is masked before it is escaped, so the JSON stays valid. */
export const redactedJson = (record: unknown, known: readonly string[] = []): string =>
  maskedJson(record, known, (path) => OWN_NAME.test(path));

/** As `redactedJson`, for a value whose keys a model or a tool chose. */
export const redactedContent = (value: unknown, known: readonly string[]): string =>
  maskedJson(value, known, () => false);
