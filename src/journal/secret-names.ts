/** Which names say that their value is a secret. */
import { existsSync } from "node:fs";

const MIN_LENGTH = 8;
/** Also at the end of a longer word, as in `PGPASSWORD`. */
const PASSWORD = "[A-Z]*(?:PASSWORD|PASSWD|PASSPHRASE)S?|(?:PG|DB|SSH)PASS";
const KINDS_OF_KEY = "API|ACCESS|SECRET|PRIVATE|SIGNING|ENCRYPTION|MASTER|LICENSE|AUTH|APP|SSH|DEPLOY|CLIENT|HMAC|JWT";
const SURE = `${PASSWORD}|(?:${KINDS_OF_KEY})_?KEYS?|[A-Z]*(?:TOKEN|SECRET)`;
const SHORT = "(?<=_)(?:PASS|PWD|PW)";
/** Tests and proxies also have settings that are named with `PASS`. */
const LIKELY = "KEY|SECRETS|CREDENTIALS?|PASS(?!_(?:THROUGH|THRU|RATE|COUNT|THRESHOLD))|(?<=_)(?:AUTH|PAT)$";

const VARIABLE = new RegExp(String.raw`(?:^|_)(?:${SURE}|${LIKELY}|(?<=_)PWD?)\d*(?:_|$)`);
const SETTING = new RegExp(String.raw`(?:^|_)(?:${SURE}|${SHORT}|SECRET_KEY_BASE)\d*$`);

const wordsOf = (name: string): string =>
  name
    .replace(/([a-z])([A-Z])/g, "$1_$2")
    .replace(/[.-]/g, "_")
    .toUpperCase();

/** `GIT_CONFIG_KEY_0` holds the name of a setting. */
export const isSecretVariable = (name: string): boolean =>
  !name.startsWith("GIT_CONFIG_") && VARIABLE.test(wordsOf(name));

/** Stricter, for names in code and in settings, where a `key` or a `tokenCount` is seldom a secret. */
export const isSecretSetting = (name: string): boolean => SETTING.test(wordsOf(name));

/** The password in a URL such as `postgres://app:PASSWORD@host`, as it is written there. */
export const passwordIn = (url: string): string | undefined => /^[\w+:.-]+:\/\/[^\s:/?#@]*:([^\s/?#]+)@/.exec(url)?.[1];

/** A short word or number would be masked in ordinary text too. */
const isDistinct = (value: string): boolean =>
  value.length >= MIN_LENGTH || (value.length >= 6 && /[a-z]/i.test(value) && /[^a-z]/i.test(value));

const isPath = (name: string, value: string): boolean =>
  value.startsWith("/") && (/_(?:FILE|PATH|DIR)$/i.test(name) || existsSync(value));

/** The values in the environment that are secrets, whatever they look like, and as JSON and URLs would spell them. */
export function environmentSecrets(): string[] {
  const values = Object.entries(process.env).flatMap(([name, value = ""]) => [
    isSecretVariable(name) && !isPath(name, value) ? value.trim() : "",
    passwordIn(value) ?? "",
  ]);
  const spellings = (value: string) => [value, JSON.stringify(value).slice(1, -1), encodeURIComponent(value)];
  return [...new Set(values.filter(isDistinct).flatMap(spellings))];
}
