/** An update gives a memory's whole new body. These keep it from losing what the model did not see, or did not copy. */

import { MASK } from "../../journal/mask-named.js";
import { redact } from "../../journal/redact.js";
import { SENTENCE_BREAK } from "../../recovery/wording.js";

const SET_APART =
  /\([^()\n]{1,120}\)|\[[^\][\n]{1,120}\]|\{\{[^{}\n]{1,120}\}\}|<[^<>\n]{1,120}>|(?:\.{3}|…)[^\n.…]{1,120}|（[^）\n]{1,40}）/g;
/** Unlike "(the rest of the team uses npm)", a placeholder has no word of its own. */
const FILLER = new RegExp(
  `\\b(?:${"a all and above are as be before below body brevity code content contents details else entries everything for from goes has have here in info information insert is it items keep left lines list memory note notes of points preferences remain remains rules sections stay stays text the this was".replaceAll(" ", "|")})\\b`,
  "g",
);
const EARLIER =
  /\b(?:existing|previous(?:ly)?|prior|original|earlier|old|current|other|remaining|remainder|rest|unchanged|same|omitted|kept|preserved|retained|no changes?|as (?:before|above|is))\b|(?:其余|其他|原有|原)(?:内容|部分)?(?:保持)?不变|同上|省略/g;

/** A body that only says what is to be added. */
const CARRIES_ON =
  /^(?:\.{3}|…|(?:append|add(?:ed|ition)?|also|plus)\s*:|(?:the )?same as (?:before|above)|(?:in addition to|besides) (?:the |what is )?(?:existing|previous|above|stored)|\{\{\w+\}\})/i;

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
  const [opening] = CARRIES_ON.exec(body) ?? [];
  if (opening && !old.startsWith(opening)) return opening;
  const sentences = body.split(/\n|(?<=\w[.!]) /).filter((text) => text.length <= 120);
  return [...(body.match(SET_APART) ?? []), ...sentences].find((text) => isPlaceholder(text) && !old.includes(text));
}

const sentencesOf = (text: string): string[] =>
  text
    .split(SENTENCE_BREAK)
    .map((sentence) => sentence.trim().replace(/^[-*] +|[.。]$/g, ""))
    .filter(Boolean);

/** By whole sentences, since "Never use pnpm" holds "use pnpm", and "500" holds "5". */
export function keepsAllOf(old: string, body: string): boolean {
  const kept = new Set(sentencesOf(body));
  return sentencesOf(old).every((sentence) => kept.has(sentence));
}

interface Secret {
  value: string;
  /** The text between it and the secret before, as the model saw that. */
  before: string;
  /** Its lines, after the one above them, which may say what it is for. */
  lines: string[];
}

/** The last `count` lines that have words, of which the first is the one that the text ends in, even if blank. */
function labelOf(before: string, count: number): string {
  const lines = before.split("\n").map((line) => line.trim());
  const own = lines.pop();
  return [...lines.filter(Boolean), own].slice(-count).join("\n");
}

function secretsIn(text: string, known: readonly string[]): Secret[] {
  const seen = redact(text, known).split(MASK);
  let from = seen[0]?.length ?? 0;
  return seen.slice(1).flatMap((next, at) => {
    const found = at === seen.length - 2 ? text.length - next.length : text.indexOf(next, from + 1);
    const [start, end] = [from, found < 0 ? text.length : found];
    from = end + next.length;
    const lineStart = text.lastIndexOf("\n", start) + 1;
    const above = labelOf(text.slice(0, lineStart), 2).trim();
    const lines = [above, text.slice(lineStart, `${text}\n`.indexOf("\n", end))];
    const value = text.slice(start, end);
    return value === MASK ? [] : { value, before: seen[at] ?? "", lines };
  });
}

/** The one mask that has the secret's label, when no other secret has it. Lines above are added until that is so. */
function placeOf(secret: Secret, secrets: Secret[], masks: string[]): number | undefined {
  if (secrets.length === 1 && masks.length === 1) return 0;
  for (const count of [1, 2, 3, 4]) {
    const label = labelOf(secret.before, count);
    const hasLabel = (before: string) => labelOf(before, count).endsWith(label);
    const isOwn = secrets.filter(({ before }) => hasLabel(before)).length === 1;
    if (isOwn && masks.filter(hasLabel).length === 1) return masks.findIndex(hasLabel);
  }
  return undefined;
}

/**
 * Puts each secret of `old` back where `body` has its mask. Where that place is in doubt, or would show the secret to
 * the next model, its lines are kept at the end as they were.
 */
export function withSecretsOf(old: string, body: string, known: readonly string[]): string {
  const secrets = secretsIn(old, known);
  const parts = body.split(MASK);
  const isUnchanged = redact(old, known)
    .split(MASK)
    .slice(0, -1)
    .every((part, at) => parts[at] === part);
  const values = parts.slice(1).map(() => MASK);
  const joined = () => parts.map((part, at) => part + (values[at] ?? "")).join("");
  const unplaced = secrets.filter((secret, order) => {
    const isInOrder = isUnchanged && !old.includes(MASK);
    const at = isInOrder ? order : placeOf(secret, secrets, parts.slice(0, -1));
    if (at === undefined || values[at] !== MASK) return true;
    const timesShown = () => redact(joined(), known).split(secret.value).length;
    const before = timesShown();
    values[at] = secret.value;
    if (timesShown() <= before) return false;
    values[at] = MASK;
    return true;
  });
  const kept = unplaced.map(({ lines }) => (secrets.length > 1 ? lines : lines.slice(1)).join("\n").trim());
  return [joined(), ...new Set(kept)].join("\n\n");
}
