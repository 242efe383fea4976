import type { Json } from "../base/json.js";
import { scanValue, skipSpace } from "./loose-json.js";

export type EmbeddedJson =
  /** `around` is the text before and after the value. */
  | { kind: "value"; value: Json; mends: string[]; around: string }
  | { kind: "none" }
  | { kind: "open" }
  | { kind: "invalid"; reason: string };

/** JSON that is presented as the answer stands between lines, fences or sentences, or follows a colon. */
const PRESENTED = /(?:^|:|[.!] |```\w{0,8})[ \t]{0,80}(?=[{[])/gm;
const STANDS_ALONE = /[ \t.]*(?:```|\r?\n|$|(?<= )\p{Lu})/uy;
const LOOKS_LIKE_JSON = /\[?\s{0,80}\{\s{0,80}["']/y;

/** Finds the one JSON value that a reply presents. JSON that a sentence merely mentions is no answer. */
export function findJson(text: string): EmbeddedJson {
  const whole = scanValue(text);
  if (whole.kind === "value" && skipSpace(text, whole.end) === text.length) {
    return { kind: "value", value: whole.value, mends: whole.mends, around: "" };
  }
  const found: { value: Json; mends: string[]; start: number; end: number }[] = [];
  for (let from = 0; ; ) {
    PRESENTED.lastIndex = from;
    if (!PRESENTED.test(text)) break;
    const start = PRESENTED.lastIndex;
    const scan = scanValue(text, start);
    if (scan.kind === "value") {
      if (matchesAt(STANDS_ALONE, text, scan.end)) found.push({ ...scan, start });
      from = scan.end;
    } else if (scan.kind === "open" || matchesAt(LOOKS_LIKE_JSON, text, start)) {
      return scan;
    } else {
      from = Math.max(scan.at, start + 1);
    }
  }
  const [first] = found;
  if (!first) return { kind: "none" };
  if (new Set(found.map(({ value }) => JSON.stringify(value))).size > 1) {
    return { kind: "invalid", reason: "the reply holds more than one JSON value" };
  }
  const around = `${text.slice(0, first.start)}\n${text.slice(first.end)}`;
  return { kind: "value", value: first.value, mends: [...first.mends, "text around the JSON"], around };
}

function matchesAt(pattern: RegExp, text: string, at: number): boolean {
  pattern.lastIndex = at;
  return pattern.test(text);
}
