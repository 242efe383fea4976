import type { JsonObject } from "../../../base/json.js";
import { skipSpace } from "../../loose-json.js";
import { type Cursor, cutOff, unreadable } from "../cursor.js";
import type { Dialect, Parameters } from "../dialect.js";
import { anyOf, cached, findFrom, matchAt, searchFor } from "../patterns.js";
import type { Slot } from "../slot.js";

export interface ParameterCall {
  dialect: Dialect;
  tags: Parameters;
  slot: Slot;
}

const FINAL_CLOSING_TAG = /<\/([^<>\n]{1,80})>\s{0,80}$/;
/** How far a real closer is looked for behind a tag that may be text. The bound keeps reading linear. */
const LOOK_AHEAD = 8192;
const STARTS_LINE = /(?<=\n[ \t]{0,80})/y;

const landmarksOf = cached(({ opener, body }: Dialect) => {
  const tags = body.kind === "parameters" ? [body.close, body.open, body.end] : [];
  return new RegExp(anyOf([...tags, opener]), "g");
});

/**
 * A value runs to its closer. Where that is missing, it stops at the call's next parameter or at the call's end, but
 * only if those cannot be the value's own text.
 */
export function readRawValue(cursor: Cursor, call: ParameterCall, key: string, earlier: JsonObject): string {
  const { text, at: start } = cursor;
  const { dialect, tags } = call;
  if (cursor.sees(tags.open)) throw unreadable(`\`${key}\` has no value`);
  const startsNextValue = nextValueTest(text, call, (next) => next === key || Object.hasOwn(earlier, next));
  let holdsCall = false;
  let hasLines = false;
  for (let from = start; ; ) {
    const found = findFrom(landmarksOf(dialect), text, from);
    if (!found) throw cutOff();
    const { index } = found;
    hasLines ||= text.slice(from, index).includes("\n");
    cursor.at = from = index + Math.max(1, found[0].length);
    if (matchAt(tags.close, text, index)) return text.slice(start, index);
    if (matchAt(tags.open, text, index)) {
      if (holdsCall) throw unreadable(`another call starts inside \`${key}\``);
      if ((hasLines && !matchAt(STARTS_LINE, text, index)) || !startsNextValue(index)) continue;
      cursor.at = index;
      return unclosed(text.slice(start, index), key, tags);
    }
    holdsCall ||= !matchAt(tags.end, text, index);
    if (holdsCall) continue;
    while (cursor.take(tags.end) || (dialect.closer && cursor.take(dialect.closer))) from = cursor.at;
    const next = skipSpace(text, from);
    const goesOn = startsNextValue(next);
    if (!goesOn && next < text.length && !seesNextCall(cursor, dialect)) continue;
    cursor.at = goesOn ? next : index;
    return unclosed(text.slice(start, index), key, tags);
  }
}

/** A tag inside a value starts the next one only if the tool takes that key and the call gives it nowhere else. */
function nextValueTest(text: string, { tags, slot }: ParameterCall, isGiven: (key: string) => boolean) {
  const keyAt = (at: number) => matchAt(tags.open, text, at)?.groups?.key?.trim();
  let afterCloser: { key: string | undefined } | undefined;
  return (at: number): boolean => {
    const key = keyAt(at);
    if (key === undefined || isGiven(key) || (slot.keys.length && !slot.declares(key))) return false;
    if (!afterCloser) {
      const closer = findFrom(searchFor(tags.close), text.slice(0, at + LOOK_AHEAD), at);
      afterCloser = { key: closer ? keyAt(skipSpace(text, closer.index + closer[0].length)) : undefined };
    }
    return afterCloser.key !== key;
  };
}

export function seesNextCall(cursor: Cursor, { opener, tokens }: Dialect): boolean {
  const { at } = cursor;
  if (tokens && !cursor.sees(opener)) cursor.take(tokens);
  const sees = cursor.sees(opener);
  cursor.at = at;
  return sees;
}

/** A closing tag at the end of an unclosed value may be its misspelt closer or its own last line. */
function unclosed(raw: string, key: string, { padded }: Parameters): string {
  const tag = FINAL_CLOSING_TAG.exec(raw.slice(-200));
  if (tag?.[1] === key && !raw.includes(`<${key}`)) return raw.slice(0, -tag[0].length);
  if (tag || !raw.trim()) throw unreadable(`\`${key}\` is not closed`);
  // The line break before the next tag is layout. A padded dialect drops it later.
  return padded ? raw : raw.replace(/\r?\n[ \t]{0,80}$/, "");
}
