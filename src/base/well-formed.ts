import { isObject } from "./json.js";

/**
 * A value with U+FFFD for each half of a character in it, such as a tool leaves when it cuts a text inside an emoji.
 * Providers refuse a whole request for one. A value that has none is returned as it is, not copied.
 */
export function wellFormed<Value>(value: Value): Value {
  if (typeof value === "string") return value.toWellFormed() as Value;
  if (Array.isArray(value)) {
    const items = value.map(wellFormed);
    return items.every((item, at) => item === value[at]) ? value : (items as Value);
  }
  // Bytes, URLs and other instances decide for themselves how they are sent.
  if (!isObject(value) || ![Object.prototype, null].includes(Object.getPrototypeOf(value))) return value;
  const entries = Object.entries(value);
  const mended = wellFormed(entries);
  return mended === entries ? value : (Object.fromEntries(mended) as Value);
}

/** `JSON.stringify` escapes only the halves, so the rare text with one shows itself. */
export function wellFormedJson(value: unknown): string {
  const json = JSON.stringify(value);
  return json.includes("\\ud") ? JSON.stringify(wellFormed(value)) : json;
}
