import { isObject, isTooDeep, type Json, type JsonObject, parseJson } from "../base/json.js";
import { scanValue, skipSpace } from "./loose-json.js";
import { typeOf } from "./schema.js";

export type ArgumentsReading =
  /** More than one object means that a server glued parallel calls together. */
  { kind: "objects"; objects: JsonObject[]; mends: string[] } | { kind: "open" } | { kind: "invalid"; reason: string };

/** Reads the argument text of a structured call. */
export function readArguments(raw: string, timesDecoded = 0): ArgumentsReading {
  const strict = parseJson(raw);
  if (isObject(strict) && !isTooDeep(strict)) return { kind: "objects", objects: [strict], mends: [] };
  if (strict === null || !raw.trim()) return { kind: "objects", objects: [{}], mends: [] };
  if (typeof strict === "string" && timesDecoded < 2) {
    const inner = readArguments(strict, timesDecoded + 1);
    return inner.kind === "objects" ? { ...inner, mends: ["arguments encoded twice", ...inner.mends] } : inner;
  }
  const fenced = withoutFence(raw);
  const reading = readSequence(fenced ?? raw);
  if (reading.kind === "objects" && fenced !== undefined) reading.mends.push("a code fence around the arguments");
  return reading;
}

function withoutFence(raw: string): string | undefined {
  const text = raw.trim();
  const opener = /^```\w*/.exec(text)?.[0];
  return opener && text.endsWith("```") ? text.slice(opener.length, -3) : undefined;
}

/** One brace too many, or the end tokens of the model's markup. */
const LEFTOVER = /^(?:\}|(?:<[/|｜][^<>"]{1,40}>\s{0,4}){1,4})\s*$/;

function readSequence(text: string): ArgumentsReading {
  const values: Json[] = [];
  const mends = new Set<string>();
  for (let at = skipSpace(text, 0); at < text.length; ) {
    if (values.length && text[at] !== "{") {
      if (LEFTOVER.test(text.slice(at))) {
        mends.add("a spare closer after the arguments");
        break;
      }
      return { kind: "invalid", reason: `unexpected ${JSON.stringify(text.slice(at, at + 20))} after the object` };
    }
    const scan = scanValue(text, at);
    if (scan.kind === "open" && !/^[{["']/.test(text.charAt(at))) break;
    if (scan.kind !== "value") return scan;
    values.push(scan.value);
    for (const mend of scan.mends) mends.add(mend);
    at = skipSpace(text, scan.end);
  }
  if (!values.length || !values.every(isObject)) {
    return { kind: "invalid", reason: `expected an object, not ${typeOf(values[0] ?? text)}` };
  }
  if (values.length > 1) mends.add("arguments of several calls glued together");
  return { kind: "objects", objects: values, mends: [...mends] };
}
