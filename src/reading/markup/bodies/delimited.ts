import type { Json, JsonObject } from "../../../base/json.js";
import { addValue, type Cursor } from "../cursor.js";
import type { Slot } from "../slot.js";
import { checkEnd } from "./json.js";

const DELIMITER = /<\|"\|>|<escape>/y;
const BARE_KEY = /[^\s:,{}[\]<>"'](?:[^\n:,{}[\]<>"']{0,200})/y;
/** A bare value is one word. Longer text has lost its delimiters, and a comma in it could mean two things. */
const BARE_VALUE = /[\p{L}\p{N}_.+/@-]{1,200}/uy;

/** Reads Gemma's arguments, in which a string runs from one delimiter to the next and has no escapes. */
export function readDelimited(cursor: Cursor, slot: Slot): JsonObject {
  if (cursor.peek() !== "{") throw cursor.expected('"{"');
  const values = readObject(cursor, slot, 0);
  checkEnd(cursor);
  return values;
}

function readObject(cursor: Cursor, slot: Slot, depth: number): JsonObject {
  const values: JsonObject = {};
  cursor.members("}", depth, () => {
    const key = readString(cursor) ?? cursor.need(BARE_KEY, "a key")[0].trim();
    cursor.need(/:/y, '":"');
    addValue(values, key, readValue(cursor, slot.property(key), depth + 1));
  });
  return values;
}

function readValue(cursor: Cursor, slot: Slot, depth: number): Json {
  const first = cursor.peek();
  if (first === "{") return readObject(cursor, slot, depth);
  if (first !== "[") return readString(cursor) ?? slot.fromLiteral(cursor.need(BARE_VALUE, "a value")[0]);
  const items: Json[] = [];
  cursor.members("]", depth, () => items.push(readValue(cursor, slot.item(items.length), depth + 1)));
  return items;
}

function readString(cursor: Cursor): string | undefined {
  const delimiter = cursor.take(DELIMITER)?.[0];
  if (delimiter) return cursor.until(delimiter);
  return cursor.sees(/["']/y) ? String(cursor.json()) : undefined;
}
