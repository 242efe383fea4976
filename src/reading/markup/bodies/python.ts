import { type Json, type JsonObject, own } from "../../../base/json.js";
import { addValue, type Cursor, cutOff, type SpelledCall, unreadable } from "../cursor.js";
import { findFrom, matchAt } from "../patterns.js";

const CALLEE = /([A-Za-z_][\w.-]{0,200})[ \t]{0,8}(?=\()/y;
const NEXT_CALL = new RegExp(`[,;]?\\s{0,80}(?=${CALLEE.source})`, "y");
const KEYWORD = /([\p{L}_][\p{L}\p{N}_-]{0,200})\s{0,80}=/uy;
const QUOTE = /([rRuU]?)("""|'''|"|')/y;
const NUMBER = /[+-]?(?:\d[\d_]*(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?/y;
const CONSTANTS: Record<string, Json> = { True: true, False: false, None: null, true: true, false: false, null: null };
const STRING_STOPS = /["'\\]/g;
const ESCAPE = /x[\da-fA-F]{2}|u[\da-fA-F]{4}|U00(?:0[\da-fA-F]|10)[\da-fA-F]{4}|[0-7]{1,3}/y;
const SIMPLE_ESCAPES: Record<string, string> = {
  ...{ n: "\n", r: "\r", t: "\t", b: "\b", f: "\f", v: "\v", a: "\x07" },
  ...{ "\\": "\\", "'": "'", '"': '"', "\n": "" },
};

/** Reads a list of calls, or calls one after another. Only literals are read; nothing is evaluated. */
export function readPythonCalls(cursor: Cursor): SpelledCall[] {
  const calls: SpelledCall[] = [];
  const readRun = () => {
    do calls.push(readPythonCall(cursor));
    while (cursor.take(NEXT_CALL));
  };
  if (cursor.peek() === "[") cursor.members("]", 0, readRun);
  else {
    readRun();
    cursor.take(/[,;]/y);
  }
  return calls;
}

export function readPythonCall(cursor: Cursor): SpelledCall {
  const [, name = ""] = cursor.need(CALLEE, "a call");
  cursor.tool = name;
  const values: JsonObject = {};
  cursor.members(")", 0, () => {
    const [, key = ""] = cursor.need(KEYWORD, "a keyword argument");
    addValue(values, key, readLiteral(cursor, 1));
  });
  return { name, arguments: values };
}

function readLiteral(cursor: Cursor, depth: number): Json {
  const first = cursor.peek();
  if (first === "{") return readDictionary(cursor, depth);
  if (first === "[" || first === "(") return readSequence(cursor, first === "[" ? "]" : ")", depth);
  if (cursor.sees(QUOTE)) return readStrings(cursor);
  const digits = cursor.take(NUMBER)?.[0].replaceAll("_", "");
  if (digits === undefined) {
    return own(CONSTANTS, cursor.need(/(?:[Tt]rue|[Ff]alse|None|null)\b/y, "a literal")[0]) ?? null;
  }
  const isExact = /[.eE]/.test(digits) ? Number.isFinite(Number(digits)) : Number.isSafeInteger(Number(digits));
  // As text, a number too large to hold keeps its digits.
  return isExact ? Number(digits) : digits;
}

function readSequence(cursor: Cursor, closer: string, depth: number): Json {
  const items: Json[] = [];
  let isGrouping = false;
  cursor.members(closer, depth, () => {
    items.push(readLiteral(cursor, depth + 1));
    isGrouping = items.length === 1 && cursor.peek() === ")";
  });
  return isGrouping ? (items[0] ?? null) : items;
}

function readDictionary(cursor: Cursor, depth: number): JsonObject {
  const entries: JsonObject = {};
  cursor.members("}", depth, () => {
    const key = readLiteral(cursor, depth + 1);
    if (typeof key === "object") throw unreadable("a key is neither text nor a number");
    cursor.need(/:/y, '":"');
    addValue(entries, String(key), readLiteral(cursor, depth + 1));
  });
  return entries;
}

/** Python joins strings that stand side by side. */
function readStrings(cursor: Cursor): string {
  let value = "";
  for (let open = cursor.take(QUOTE); open; open = cursor.take(QUOTE)) {
    value += readString(cursor, open[2] ?? "", open[1]?.toLowerCase() === "r");
  }
  return value;
}

function readString(cursor: Cursor, quote: string, isRaw: boolean): string {
  const { text } = cursor;
  let value = "";
  for (;;) {
    const stop = findFrom(STRING_STOPS, text, cursor.at);
    if (!stop) throw cutOff();
    value += text.slice(cursor.at, stop.index);
    const isEnd = text.startsWith(quote, stop.index);
    cursor.at = stop.index + (isEnd ? quote.length : 1);
    if (isEnd) return value;
    if (stop[0] !== "\\") value += stop[0];
    else value += isRaw ? `\\${text.charAt(cursor.at++)}` : readEscape(cursor);
  }
}

function readEscape(cursor: Cursor): string {
  const simple = own(SIMPLE_ESCAPES, cursor.text.charAt(cursor.at));
  if (simple !== undefined) {
    cursor.at++;
    return simple;
  }
  const code = matchAt(ESCAPE, cursor.text, cursor.at)?.[0];
  if (!code) return "\\";
  cursor.at += code.length;
  return String.fromCodePoint(/^\d/.test(code) ? Number.parseInt(code, 8) : Number.parseInt(code.slice(1), 16));
}
