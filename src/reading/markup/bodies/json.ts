import { asString, isObject, type Json, type JsonObject } from "../../../base/json.js";
import { readArguments } from "../../arguments.js";
import { type Cursor, type SpelledCall, unreadable } from "../cursor.js";

const NAME_KEYS = ["name", "tool_name", "tool", "function"];
const ARGUMENT_KEYS = ["arguments", "parameters", "args", "input"];
const BOOKKEEPING_KEYS = ["id", "type", "index", "tool_call_id", "call_id"];
const NAME_IN_HEAD = /["'](?:tool_)?name["']\s*:\s*["']([^"'\n]+)["']/;
const NEXT_OBJECT = /[;,]?\s{0,80}(?=\{\s{0,80}["'])/y;
const SPARE_SEMICOLON = /;/y;
const SPARE_BRACKETS = /[}\];]{1,3}(?=\s{0,80}(?:<|```|$))/y;

/** Reads the one object that holds a call's arguments. */
export function readJsonArguments(cursor: Cursor): JsonObject {
  if (!cursor.sees(/[{"]/y)) throw cursor.expected("a JSON object");
  const values = argumentsFrom(cursor.json());
  if (cursor.sees(/\{\s{0,80}["']/y)) throw unreadable("it has two objects of arguments");
  checkEnd(cursor);
  return values;
}

/** Reads call objects, alone, in a row or in an array. Nothing, when the JSON is data such as a tool's definition. */
export function readJsonCalls(cursor: Cursor, form: { keyed?: boolean; unmarked: boolean }): SpelledCall[] | undefined {
  cursor.tool = NAME_IN_HEAD.exec(cursor.text.slice(cursor.at, cursor.at + 300))?.[1];
  const values: Json[] = [];
  do values.push(cursor.peek() === "[" ? readList(cursor) : cursor.json());
  while (cursor.take(NEXT_OBJECT));
  const entries = values.flat().flatMap(withoutEnvelope);
  if (entries.some(isDefinition) || (form.unmarked && !entries.every(isPlainlyCall))) return undefined;
  if (!entries.length) throw unreadable("its list of calls is empty");
  // Without a marker, a further bracket means that the object is part of a larger value.
  checkEnd(cursor, !form.unmarked);
  return entries.map(form.keyed ? keyedCall : namedCall);
}

function readList(cursor: Cursor): Json[] {
  const items: Json[] = [];
  cursor.members("]", 0, () => {
    do items.push(cursor.json());
    while (cursor.take(NEXT_OBJECT));
  });
  return items;
}

/** A stray quote or bracket can close a value early, and then the rest of that value follows. */
export function checkEnd(cursor: Cursor, allowsSpareBrackets = true): void {
  cursor.take(allowsSpareBrackets ? SPARE_BRACKETS : SPARE_SEMICOLON);
  if (cursor.sees(/[}\]]|,\s{0,80}["']|(?<!\s)["\\\w]{1,80}["}]/y))
    throw unreadable("more of it follows its last bracket");
}

function withoutEnvelope(value: Json): Json[] {
  if (!isObject(value)) return [value];
  const entries = Array.isArray(value.tool_calls) ? value.tool_calls : [value];
  return entries.map((entry) => (isObject(entry) && isObject(entry.function) ? entry.function : entry));
}

function isDefinition(entry: Json): boolean {
  if (!isObject(entry) || !isObject(entry.parameters)) return false;
  return "description" in entry || (entry.parameters.type === "object" && isObject(entry.parameters.properties));
}

const otherKeys = (entry: JsonObject): string[] =>
  Object.keys(entry).filter((key) => ![NAME_KEYS, ARGUMENT_KEYS, BOOKKEEPING_KEYS].some((keys) => keys.includes(key)));

const nameOf = (entry: JsonObject) => NAME_KEYS.map((key) => asString(entry[key])).find(Boolean);

function isPlainlyCall(entry: Json): boolean {
  if (!isObject(entry) || typeof entry.name !== "string" || otherKeys(entry).length) return false;
  return ARGUMENT_KEYS.some((key) => isObject(entry[key]) || asString(entry[key])?.startsWith("{"));
}

function namedCall(entry: Json): SpelledCall {
  const name = isObject(entry) && nameOf(entry);
  if (!name) throw unreadable("it names no tool");
  const strays = otherKeys(entry);
  const [values, ...rivals] = ARGUMENT_KEYS.map((key) => entry[key]).filter((value) => value !== undefined);
  if (values === undefined && strays.length) throw unreadable("it has values outside its arguments");
  if (rivals.length) throw unreadable("it has two objects of arguments");
  return { name, arguments: argumentsFrom(values ?? null), strays };
}

function keyedCall(entry: Json): SpelledCall {
  const [only, ...others] = isObject(entry) ? Object.entries(entry) : [];
  return only && !others.length ? { name: only[0], arguments: argumentsFrom(only[1]) } : namedCall(entry);
}

function argumentsFrom(value: Json): JsonObject {
  if (value === null || isObject(value)) return value ?? {};
  const reading = typeof value === "string" ? readArguments(value) : undefined;
  const [values, ...others] = reading?.kind === "objects" ? reading.objects : [];
  if (!values || others.length) throw unreadable("its arguments are not one JSON object");
  return values;
}
