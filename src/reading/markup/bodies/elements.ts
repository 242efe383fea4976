import { type Json, type JsonObject, setOwn } from "../../../base/json.js";
import { type Cursor, checkDepth, unreadable } from "../cursor.js";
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
  cursor.isClosed = true;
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

/** An element that is repeated makes a list. */
function objectFrom(elements: Element[], slot: Slot): JsonObject {
  const byKey = new Map<string, Element[]>();
  for (const element of elements) {
    const namesakes = byKey.get(element.key) ?? [];
    namesakes.push(element);
    byKey.set(element.key, namesakes);
  }
  const values: JsonObject = {};
  for (const [key, [first, ...repeats]] of byKey) {
    if (!first) continue;
    const place = slot.property(key);
    setOwn(values, key, repeats.length ? listFrom([first, ...repeats], place) : valueFrom(first.content, place));
  }
  return values;
}

const listFrom = (items: Element[], slot: Slot): Json[] =>
  items.map(({ content }, at) => valueFrom(content, slot.item(at)));

function valueFrom(content: Element["content"], slot: Slot): Json {
  const { types } = slot;
  if (typeof content === "string") {
    if (content.trim() || types.includes("string")) return slot.fromText(content);
    if (types.includes("array")) return [];
    return types.includes("object") ? {} : content;
  }
  const isList = types.length ? types.includes("array") : content.every(({ key }) => key === "item");
  return isList ? listFrom(content, slot) : objectFrom(content, slot);
}
