import { clip } from "../../base/clip.js";
import { type Json, type JsonObject, MAX_DEPTH, setOwn } from "../../base/json.js";
import { scanValue, skipSpace } from "../loose-json.js";
import { matchAt } from "./patterns.js";

/** A call as its body spells it, before its name is resolved. */
export interface SpelledCall {
  name: string;
  arguments: JsonObject;
  /** Keys of a call object that stand outside its arguments. */
  strays?: string[];
}

/** Leaves a body from any depth. It never escapes the markup reader, which turns it into a problem. */
export class BrokenCall extends Error {
  constructor(
    readonly kind: "cut_off" | "unreadable",
    detail: string,
  ) {
    super(detail);
  }
}

export const unreadable = (detail: string) => new BrokenCall("unreadable", detail);
export const cutOff = () => new BrokenCall("cut_off", "the text ends inside the call");

const LAST_WORD = /(?:<[^<>\n]{0,200}|[\w.+-]{0,200})\s{0,200}$/y;

/** A position in the body of a call, with the steps that every kind of body shares. */
export class Cursor {
  /** The name of the call being read, once it is known. */
  tool: string | undefined;
  /** True once the body has taken a tag that ends the call. */
  isClosed = false;

  constructor(
    readonly text: string,
    public at: number,
  ) {}

  /** The next character that is not white space. */
  peek(): string | undefined {
    this.at = skipSpace(this.text, this.at);
    return this.text[this.at];
  }

  sees(expected: RegExp): boolean {
    return matchAt(expected, this.text, skipSpace(this.text, this.at)) !== null;
  }

  /** Steps over white space and a match, or stays where it is. */
  take(expected: RegExp): RegExpExecArray | null {
    const found = matchAt(expected, this.text, skipSpace(this.text, this.at));
    if (found) this.at = found.index + found[0].length;
    return found;
  }

  need(expected: RegExp, what: string): RegExpExecArray {
    const found = this.take(expected);
    if (!found) throw this.expected(what);
    return found;
  }

  expected(what: string): BrokenCall {
    if (this.peek() === undefined || this.sees(LAST_WORD)) return cutOff();
    return unreadable(`expected ${what} at ${JSON.stringify(clip(this.text.slice(this.at, this.at + 40), 30))}`);
  }

  /** The text up to a delimiter, which is stepped over. */
  until(delimiter: string): string {
    const end = this.text.indexOf(delimiter, this.at);
    if (end < 0) throw cutOff();
    const passed = this.text.slice(this.at, end);
    this.at = end + delimiter.length;
    return passed;
  }

  json(): Json {
    const scan = scanValue(this.text, this.at);
    if (scan.kind === "open") throw cutOff();
    if (scan.kind === "invalid") throw unreadable(`its JSON is not valid: ${scan.reason}`);
    this.at = scan.end;
    return scan.value;
  }

  /** Reads members with commas between them, from an opening bracket to its closer. */
  members(closer: string, depth: number, readMember: () => void): void {
    checkDepth(depth);
    this.at++;
    while (this.peek() !== closer) {
      readMember();
      if (this.peek() !== closer) this.need(/,/y, `"," or "${closer}"`);
    }
    this.at++;
  }
}

export function checkDepth(depth: number): void {
  if (depth >= MAX_DEPTH) throw unreadable(`it is nested more than ${MAX_DEPTH} levels deep`);
}

/** Two different values for one key have no single meaning. */
export function addValue(values: JsonObject, key: string, value: Json): void {
  if (Object.hasOwn(values, key) && values[key] !== value) throw unreadable(`\`${clip(key, 60)}\` is given twice`);
  setOwn(values, key, value);
}
