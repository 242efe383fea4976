import type { Json, JsonObject } from "../../../base/json.js";
import { addValue, type Cursor } from "../cursor.js";
import type { Parameters } from "../dialect.js";
import type { Slot } from "../slot.js";
import { readJsonArguments } from "./json.js";
import { type ParameterCall, readRawValue, seesNextCall } from "./raw-value.js";

/** Some servers leave the line breaks between tags escaped. */
const ESCAPED_BREAKS = /(?:\\n){1,4}/y;
const HALF_A_CLOSER = /<\/[^<>\n]{0,40}$/y;

/** Reads raw values up to the end of the call. That end may be missing, so long as every value is closed. */
export function readParameters(cursor: Cursor, call: ParameterCall): JsonObject {
  const { dialect, tags, slot } = call;
  if (cursor.sees(/\{/y)) return readJsonArguments(cursor);
  const values: JsonObject = {};
  for (let count = 0; ; count++) {
    cursor.take(ESCAPED_BREAKS);
    const open = cursor.take(tags.open) ?? (tags.damagedOpen && cursor.take(tags.damagedOpen));
    if (!open) {
      cursor.isClosed = cursor.take(tags.end) !== null;
      if (cursor.isClosed || (dialect.closer && cursor.sees(dialect.closer))) return values;
      if (count && (cursor.take(/$/y) || cursor.take(HALF_A_CLOSER) || seesNextCall(cursor, dialect))) return values;
      throw cursor.expected("a parameter or the end of the call");
    }
    const key = open.groups?.key?.trim() ?? "";
    const raw = readCdata(cursor, tags) ?? unpadded(readRawValue(cursor, call, key, values), tags);
    addValue(values, key, typed(raw, open.groups?.type, slot.property(key)));
  }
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
