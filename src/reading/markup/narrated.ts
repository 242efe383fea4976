import { isObject, type JsonObject } from "../../base/json.js";
import { scanValue } from "../loose-json.js";
import { requiredOf, shapesOf, type ToolSpec } from "../schema.js";
import { readPythonCall } from "./bodies/python.js";
import { BrokenCall, Cursor } from "./cursor.js";
import { barePython } from "./dialects/name-first.js";
import { findFrom, matchAt } from "./patterns.js";
import { MAX_REREADS } from "./read-call.js";
import { Slot } from "./slot.js";
import type { Span } from "./spans.js";

/** Something that looks like a whole call of an offered tool, and is not run. */
export interface WrittenCall extends Span {
  tool: string;
  /** `code` could be part of any program, `loose` only resembles a call, and the end of a `broken` one is unknown. */
  form: "markup" | "narrated" | "code" | "loose" | "broken";
}

/** Looking for where arguments start, and only then for a name, costs plain text next to nothing. */
const ARGUMENTS = /\((?=\s{0,80}(?:[)"']|\w{1,80} ?=))|\{(?=\s{0,80}(?:["'}]|\w{1,80}:))|Action Input:(?!\s{0,8}[{`])/g;
const CALLEE = /(?<=(?<![\w.-]|\b(?:def|function|fn|func) )((?:functions\.|tools\.|default_api\.)?([\w-]{1,128})))/y;
const ACTION = /(?<=Action: {0,4}`?(([\w.-]{1,128})`?\s{1,8}))Action Input:[^\n]{0,2000}/y;
/** How far a narrated call's name can stand from its arguments. */
const NAME_REACH = 160;
const JOINING_WORDS =
  /\b(?:tool|function|with|using|the|these|following|Action|input|arguments|args|parameters|params|json)\b|[\s`'"*,:=(.]/gi;
const ENDS_SENTENCE = /[.!?] +\S|[{}]/;
const NAME_AS_VALUE = /(?<=(\{\s{0,80}["']\w{1,20}["']: ?["']))/y;
const CLOSING_BRACKET = /\s{0,80}[)}\]]/y;

const ARGUMENTS_HERE = new RegExp(ARGUMENTS.source, "y");

/** `indexOf` passes over plain text many times faster than a pattern does. */
export function mayHoldArguments(text: string): boolean {
  for (const sign of ["(", "{", "Action Input:"]) {
    for (let at = text.indexOf(sign); at >= 0; at = text.indexOf(sign, at + 1)) {
      if (matchAt(ARGUMENTS_HERE, text, at)) return true;
    }
  }
  return false;
}

/** Finds calls that are in no dialect's markup: Python without a list, and a name that words join to its arguments. */
export function findNarrated(text: string, tools: readonly ToolSpec[]): WrittenCall[] {
  if (!mayHoldArguments(text)) return [];
  const found: WrittenCall[] = [];
  let failures = 0;
  for (let from = 0; failures < MAX_REREADS; ) {
    const start = findFrom(ARGUMENTS, text, from);
    if (!start) break;
    const read = start[0] === "(" ? pythonAt : start[0] === "{" ? objectAt : actionAt;
    const call = read(text, start.index, tools);
    if (call === "failed") failures++;
    else if (call) found.push(call);
    from = typeof call === "object" ? call.end : start.index + 1;
  }
  return found;
}

/** `failed` when the arguments were read in vain, which may have been to the end of the text. */
type Finding = WrittenCall | "failed" | undefined;

function pythonAt(text: string, at: number, tools: readonly ToolSpec[]): Finding {
  const [, callee = "", name] = matchAt(CALLEE, text, at) ?? [];
  const tool = tools.find((offered) => offered.name === name);
  if (!tool) return undefined;
  const place = { tool: tool.name, start: at - callee.length };
  if (!matchAt(barePython.opener, text, place.start)) {
    const only = scanValue(text, at + 1);
    return only.kind === "value" && text[only.end] === ")" ? { ...place, end: only.end + 1, form: "loose" } : "failed";
  }
  const cursor = new Cursor(text, place.start);
  try {
    const values = readPythonCall(cursor).arguments;
    if (fits(values, tool)) return { ...place, end: cursor.at, form: "code" };
    return Object.keys(values).length ? "failed" : undefined;
  } catch (error) {
    if (error instanceof BrokenCall) return "failed";
    throw error;
  }
}

function objectAt(text: string, at: number, tools: readonly ToolSpec[]): Finding {
  const from = Math.max(0, at - NAME_REACH);
  const before = text.slice(from, at);
  const [named] = tools
    .map((tool) => ({ tool, index: lastWordIndex(before, tool.name) }))
    .filter(({ index }) => index >= 0)
    .sort((first, second) => second.index - first.index);
  if (!named) return undefined;
  const { tool, index } = named;
  const between = before.slice(index + tool.name.length);
  if (ENDS_SENTENCE.test(between)) return undefined;
  const scan = scanValue(text, at);
  if (scan.kind !== "value" || !isObject(scan.value) || !fits(scan.value, tool)) return "failed";
  const head = matchAt(NAME_AS_VALUE, text, from + index)?.[1] ?? "";
  // An object with a `name` is the business of `bare_json`, which tells a call from a tool's definition.
  if (/["']name["']/.test(head)) return "failed";
  const tail = head || between === "(" ? (matchAt(CLOSING_BRACKET, text, scan.end)?.[0] ?? "") : "";
  const form = head || between.replace(JOINING_WORDS, "") ? "loose" : between === "(" ? "code" : "narrated";
  return { tool: tool.name, start: from + index - head.length, end: scan.end + tail.length, form };
}

function actionAt(text: string, at: number, tools: readonly ToolSpec[]): Finding {
  const [input = "", head = "", name] = matchAt(ACTION, text, at) ?? [];
  const tool = tools.find((offered) => offered.name === name);
  return tool && { tool: tool.name, start: at - head.length, end: at + input.length, form: "narrated" };
}

function lastWordIndex(text: string, word: string): number {
  const index = word ? text.lastIndexOf(word) : -1;
  return index < 0 || /[\w-]/.test(text.charAt(index - 1) + text.charAt(index + word.length)) ? -1 : index;
}

/** Whether values could be this tool's, and not those of a function that only shares its name. */
function fits(values: JsonObject, { schema }: ToolSpec): boolean {
  const keys = Object.keys(values);
  if (!keys.length) return shapesOf(schema, schema).some((shape) => !requiredOf(shape).length);
  const slot = Slot.of(schema);
  return !slot.keys.length || keys.some((key) => slot.declares(key));
}
