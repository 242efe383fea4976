import type { Json, JsonObject } from "../../json.js";
import { skipSpace } from "../../loose-json.js";
import { addValue, type Cursor, cutOff, unreadable } from "../cursor.js";
import type { Dialect, Parameters } from "../dialect.js";
import { anyOf, cached, findFrom, matchAt } from "../patterns.js";
import type { Slot } from "../slot.js";
import { readJsonArguments } from "./json.js";

export interface ParameterCall {
  dialect: Dialect;
  tags: Parameters;
  slot: Slot;
}

/** Some servers leave the line breaks between tags escaped. */
const ESCAPED_BREAKS = /(?:\\n){1,4}/y;
const HALF_A_CLOSER = /<\/[^<>\n]{0,40}$/y;
const FINAL_CLOSING_TAG = /<\/([^<>\n]{1,80})>\s{0,80}$/;

/** Reads raw values up to the end of the call. That end may be missing, so long as every value is closed. */
export function readParameters(cursor: Cursor, call: ParameterCall): JsonObject {
  const { dialect, tags, slot } = call;
  if (cursor.sees(/\{/y)) return readJsonArguments(cursor);
  const values: JsonObject = {};
  for (let count = 0; ; count++) {
    cursor.take(ESCAPED_BREAKS);
    const open = cursor.take(tags.open) ?? (tags.damagedOpen && cursor.take(tags.damagedOpen));
    if (!open) {
      if (cursor.take(tags.end) || (dialect.closer && cursor.sees(dialect.closer))) return values;
      if (count && (cursor.take(/$/y) || cursor.take(HALF_A_CLOSER) || seesNextCall(cursor, dialect))) return values;
      throw cursor.expected("a parameter or the end of the call");
    }
    const key = open.groups?.key?.trim() ?? "";
    const raw = readCdata(cursor, tags) ?? unpadded(readValue(cursor, call, key, values), tags);
    addValue(values, key, typed(raw, open.groups?.type, slot.property(key)));
  }
}

function seesNextCall(cursor: Cursor, { opener, tokens }: Dialect): boolean {
  const { at } = cursor;
  if (tokens && !cursor.sees(opener)) cursor.take(tokens);
  const sees = cursor.sees(opener);
  cursor.at = at;
  return sees;
}

function typed(raw: string, type: string | undefined, slot: Slot): Json {
  if (type === undefined) return slot.fromText(raw);
  return type === "true" || type === "string" ? raw : slot.fromLiteral(raw);
}

function unpadded(raw: string, { padded }: Parameters): string {
  if (!padded) return raw;
  const padding = raw.startsWith("\r\n") ? "\r\n" : "\n";
  const rest = raw.startsWith(padding) ? raw.slice(padding.length) : raw;
  return rest.endsWith(padding) ? rest.slice(0, -padding.length) : rest;
}

function readCdata(cursor: Cursor, tags: Parameters): string | undefined {
  if (!tags.cdata || !cursor.sees(/<!\[CDATA\[/y)) return undefined;
  let raw = "";
  while (cursor.take(/<!\[CDATA\[/y)) raw += cursor.until("]]>");
  cursor.need(tags.close, "the end of the value");
  return raw;
}

const landmarksOf = cached(({ opener, body }: Dialect) => {
  const tags = body.kind === "parameters" ? [body.close, body.open, body.end] : [];
  return new RegExp(anyOf([...tags, opener]), "g");
});

/**
 * A value runs to its closer. Where that is missing, it stops at the call's next parameter or at the call's end, but
 * only if those cannot be the value's own text.
 */
function readValue(cursor: Cursor, call: ParameterCall, key: string, earlier: JsonObject): string {
  const { text, at: start } = cursor;
  const { dialect, tags, slot } = call;
  const startsNextValue = (at: number) => {
    const next = matchAt(tags.open, text, at)?.groups?.key?.trim();
    if (next === undefined || next === key || Object.hasOwn(earlier, next)) return false;
    return slot.declares(next) || !slot.keys.length;
  };
  let holdsCall = false;
  for (let from = start; ; ) {
    const found = findFrom(landmarksOf(dialect), text, from);
    if (!found) throw cutOff();
    const { index } = found;
    from = index + Math.max(1, found[0].length);
    if (matchAt(tags.close, text, index)) {
      cursor.at = from;
      return text.slice(start, index);
    }
    if (matchAt(tags.open, text, index)) {
      if (holdsCall) throw unreadable(`another call starts inside \`${key}\``);
      if (!startsNextValue(index)) continue;
      cursor.at = index;
      return unclosed(text.slice(start, index), key, tags);
    }
    holdsCall ||= !matchAt(tags.end, text, index);
    if (holdsCall) continue;
    cursor.at = from;
    while (cursor.take(tags.end) || (dialect.closer && cursor.take(dialect.closer))) from = cursor.at;
    const next = skipSpace(text, from);
    const goesOn = startsNextValue(next);
    if (!goesOn && next < text.length && !seesNextCall(cursor, dialect)) continue;
    cursor.at = goesOn ? next : index;
    return unclosed(text.slice(start, index), key, tags);
  }
}

/** A closing tag at the end of an unclosed value may be its misspelt closer or its own last line. */
function unclosed(raw: string, key: string, { padded }: Parameters): string {
  const tag = FINAL_CLOSING_TAG.exec(raw.slice(-200));
  if (tag?.[1] === key && !raw.includes(`<${key}`)) return raw.slice(0, -tag[0].length);
  if (tag || !raw.trim()) throw unreadable(`\`${key}\` is not closed`);
  // The line break before the next tag is layout. A padded dialect drops it later.
  return padded ? raw : raw.replace(/\r?\n[ \t]{0,80}$/, "");
}
