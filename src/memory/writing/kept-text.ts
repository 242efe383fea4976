/** An update gives a memory's whole new body. These keep it from losing what the model did not see, or did not copy. */

import { MASK } from "../../journal/mask-named.js";
import { redact } from "../../journal/redact.js";

const SET_APART =
  /\([^()\n]{1,120}\)|\[[^\][\n]{1,120}\]|<[^<>\n]{1,120}>|(?:\.{3}|…)[^\n.…]{1,120}|（[^）\n]{1,40}）/g;
/** Unlike "(the rest of the team uses npm)", a placeholder has no word of its own. */
const FILLER = new RegExp(
  `\\b(?:${"a all and above are as be before below body brevity content contents details else entries everything for from goes has have here in info information insert is it items keep left lines list memory note notes of points preferences remain remains rules sections stay stays text the this was".replaceAll(" ", "|")})\\b`,
  "g",
);
const EARLIER =
  /\b(?:existing|previous(?:ly)?|prior|original|earlier|old|current|other|remaining|remainder|rest|unchanged|same|omitted|kept|preserved|retained|no changes?|as (?:before|above|is))\b|(?:其余|其他|原有|原)(?:内容|部分)?(?:保持)?不变|同上|省略/g;

function isPlaceholder(text: string): boolean {
  const words = text.toLowerCase();
  const rest = words.replace(EARLIER, "");
  // One word may be a plain remark, as in "Node 22 (current)".
  const isPhrase = /unchanged|omitted|[\p{L}] +[\p{L}]|\p{sc=Han}/u.test(words);
  return (
    /^\W*(?:\.{3}|…)\W*$/.test(text) || (rest !== words && isPhrase && !/[\p{L}\p{N}]/u.test(rest.replace(FILLER, "")))
  );
}

/** The words in `body` that stand for text of `old` which it leaves out, such as "(existing content unchanged)". */
export function placeholderIn(body: string, old: string): string | undefined {
  if (old.split("\n").every((line) => body.includes(line.trim()))) return undefined;
  const sentences = body.split(/\n|(?<=\w[.!]) /).filter((text) => text.length <= 120);
  return [...(body.match(SET_APART) ?? []), ...sentences].find((text) => isPlaceholder(text) && !old.includes(text));
}

interface Secret {
  value: string;
  /** What stood before it on its line, as the model saw that. */
  label: string;
  lines: string;
}

const labelIn = (textBefore: string): string => textBefore.slice(textBefore.lastIndexOf("\n") + 1).trim();

function secretsIn(text: string, known: readonly string[]): Secret[] {
  const seen = redact(text, known).split(MASK);
  let from = seen[0]?.length ?? 0;
  return seen.slice(1).flatMap((next, at) => {
    const found = at === seen.length - 2 ? text.length - next.length : text.indexOf(next, from + 1);
    const [start, end] = [from, found < 0 ? text.length : found];
    from = end + next.length;
    const lines = text.slice(text.lastIndexOf("\n", start) + 1, `${text}\n`.indexOf("\n", end));
    const value = text.slice(start, end);
    return value === MASK ? [] : { value, label: labelIn(seen[at] ?? ""), lines };
  });
}

/**
 * Puts each secret of `old` back where `body` has its mask. Where that place is in doubt, or would show the secret to
 * the next model, its lines are kept at the end as they were.
 */
export function withSecretsOf(old: string, body: string, known: readonly string[]): string {
  const secrets = secretsIn(old, known);
  const parts = body.split(MASK);
  const masks = parts.slice(1).map(() => MASK);
  const joined = () => parts.map((part, at) => part + (masks[at] ?? "")).join("");
  const unplaced = secrets.filter(({ value, label }) => {
    const fits = (mask: string, at: number) => mask === MASK && labelIn(parts[at] ?? "").endsWith(label);
    const at = secrets.length === 1 && masks.length === 1 ? 0 : masks.findIndex(fits);
    if (at < 0) return true;
    const shownBefore = redact(joined(), known).split(value).length;
    masks[at] = value;
    if (redact(joined(), known).split(value).length <= shownBefore) return false;
    masks[at] = MASK;
    return true;
  });
  return [joined(), ...new Set(unplaced.map(({ lines }) => lines))].join("\n\n");
}
