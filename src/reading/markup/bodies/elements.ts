import type { Json, JsonObject } from "../../json.js";
import { addValue, type Cursor, checkDepth, unreadable } from "../cursor.js";
import type { Slot } from "../slot.js";

interface Element {
  key: string;
  content: string | Element[];
}

const OPENING_TAG = /<([^<>/\n][^<>\n]{0,200})>/y;

/** Reads nested elements that are named after their keys, up to the end of the call. */
export function readElements(cursor: Cursor, slot: Slot, { prefix, end }: { prefix: string; end: RegExp }): JsonObject {
  const elements = readChildren(cursor, prefix, 0);
  cursor.need(end, "the end of the call");
  return objectFrom(elements, slot);
}

/** Leaves the cursor behind the prefix of the parent's closing tag. */
function readChildren(cursor: Cursor, prefix: string, depth: number): Element[] {
  checkDepth(depth);
  const children: Element[] = [];
  for (;;) {
    if (cursor.until(prefix).trim()) throw unreadable("it has text between its elements");
    const key = cursor.take(OPENING_TAG)?.[1];
    if (key === undefined) return children;
    const start = cursor.at;
    const text = cursor.until(prefix);
    const isLeaf = !cursor.sees(OPENING_TAG);
    if (!isLeaf) cursor.at = start;
    children.push({ key, content: isLeaf ? text : readChildren(cursor, prefix, depth + 1) });
    if (cursor.need(/<\/([^<>\n]{1,201})>/y, "a closing tag")[1] !== key) throw unreadable(`\`${key}\` is not closed`);
  }
}

function objectFrom(elements: Element[], slot: Slot): JsonObject {
  const values: JsonObject = {};
  for (const { key, content } of elements) addValue(values, key, valueFrom(content, slot.property(key)));
  return values;
}

function valueFrom(content: Element["content"], slot: Slot): Json {
  const { types } = slot;
  if (typeof content === "string") {
    if (content.trim() || types.includes("string")) return slot.fromText(content);
    if (types.includes("array")) return [];
    return types.includes("object") ? {} : content;
  }
  const isList = types.length ? types.includes("array") : content.every(({ key }) => key === "item");
  return isList ? content.map((item, at) => valueFrom(item.content, slot.item(at))) : objectFrom(content, slot);
}
