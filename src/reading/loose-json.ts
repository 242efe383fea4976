import { type Json, type JsonObject, MAX_DEPTH, own, setOwn } from "../base/json.js";

/**
 * `open`: the text ended inside the value. Nothing is ever closed, filled in or skipped on the model's behalf, which is
 * why this is no general repair library: those turn `{"a": }` into null and a cut string into a whole one.
 */
export type Scan =
  | { kind: "value"; value: Json; end: number; mends: string[] }
  | { kind: "open" }
  | { kind: "invalid"; at: number; reason: string };

type Stop = Exclude<Scan, { kind: "value" }>;

/** Reads one value from `start`, accepting only those departures from JSON that have a single meaning. */
export function scanValue(text: string, start = 0): Scan {
  const scanner = new Scanner(text, start);
  const value = scanner.value(0);
  if (scanner.stop) return scanner.stop;
  return { kind: "value", value, end: scanner.at, mends: [...scanner.mends] };
}

export function skipSpace(text: string, from: number): number {
  let at = from;
  while (text[at] === " " || text[at] === "\n" || text[at] === "\r" || text[at] === "\t") at++;
  return at;
}

const NUMBER = /-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?/y;
const WORD = /[A-Za-z_$][\w$-]*/y;
const UNFINISHED_TAIL = /(?:[-+.eE]{1,2}|[A-Za-z]{1,4})$/y;
const STRING_STOPS = { '"': /["\\\n\r\t]/g, "'": /['\\\n\r\t]/g };
const WORDS: Record<string, Json> = { true: true, false: false, null: null, True: true, False: false, None: null };
const CONTROL_ESCAPES: Record<string, string> = { n: "\n", r: "\r", t: "\t", b: "\b", f: "\f" };

class Scanner {
  readonly mends = new Set<string>();
  stop: Stop | undefined;

  constructor(
    private readonly text: string,
    public at: number,
  ) {}

  value(depth: number): Json {
    const first = this.peek();
    if (first === '"' || first === "'") return this.string(first);
    if (first !== "{" && first !== "[") return this.scalar();
    if (depth >= MAX_DEPTH) return this.refuse(`it is nested more than ${MAX_DEPTH} levels deep`);
    if (first === "[") {
      const items: Json[] = [];
      this.members("]", () => items.push(this.value(depth + 1)));
      return items;
    }
    const object: JsonObject = {};
    this.members("}", () => {
      const key = this.key();
      if (this.stop) return;
      const [earlier, value] = [own(object, key), this.value(depth + 1)];
      // A model that corrects itself may mean the second, and one that adds a remark the first.
      if (earlier !== undefined && JSON.stringify(earlier) !== JSON.stringify(value))
        this.refuse(`the key ${JSON.stringify(key.slice(0, 40))} is given twice, with different values`);
      setOwn(object, key, value);
    });
    return object;
  }

  private members(closer: string, readMember: () => void): void {
    this.at++;
    while (this.peek() !== closer) {
      readMember();
      if (this.stop) return;
      if (this.peek() === closer) break;
      if (this.peek() !== ",") return void this.expected(`"," or "${closer}"`);
      this.at++;
      if (this.peek() === closer) this.mends.add("a trailing comma");
    }
    this.at++;
  }

  private key(): string {
    const first = this.peek();
    const quoted = first === '"' || first === "'";
    const key = quoted ? this.string(first) : this.match(WORD);
    if (this.stop) return "";
    if (key === undefined) return this.expected("a key");
    if (!quoted) this.mends.add("a key without quotes");
    if (this.peek() !== ":") return this.expected('":"');
    this.at++;
    return key;
  }

  private scalar(): Json {
    const number = this.match(NUMBER);
    if (number !== undefined) return Number(number);
    const start = this.at;
    const word = this.match(WORD) ?? "";
    const value = own(WORDS, word);
    if (value === undefined) {
      this.at = start;
      return this.expected("a value");
    }
    if (word !== word.toLowerCase()) this.mends.add("Python literals");
    return value;
  }

  private string(quote: '"' | "'"): string {
    if (quote === "'") this.mends.add("single quotes");
    const stops = STRING_STOPS[quote];
    const escapes = { control: false, unknown: false };
    let value = "";
    this.at++;
    for (;;) {
      stops.lastIndex = this.at;
      if (!stops.test(this.text)) return this.halt({ kind: "open" });
      const found = this.text.charAt(stops.lastIndex - 1);
      value += this.text.slice(this.at, stops.lastIndex - 1);
      this.at = stops.lastIndex;
      if (found === quote) break;
      if (found !== "\\") this.mends.add("raw line breaks or tabs in a string");
      value += found === "\\" ? this.escape(escapes) : found;
    }
    // In "C:\new\dir" the stray \d shows that \n may not mean a line break either.
    if (escapes.control && escapes.unknown) return this.refuse("a string holds a backslash that is not escaped");
    if (escapes.unknown) this.mends.add("a backslash that was not escaped");
    return value;
  }

  private escape(seen: { control: boolean; unknown: boolean }): string {
    const letter = this.text.charAt(this.at++);
    const control = own(CONTROL_ESCAPES, letter);
    if (control) {
      seen.control = true;
      return control;
    }
    if ("\"'\\/".includes(letter)) return letter;
    const digits = this.text.slice(this.at, this.at + 4);
    if (letter === "u" && /^[\da-f]{4}$/i.test(digits)) {
      this.at += 4;
      return String.fromCharCode(Number.parseInt(digits, 16));
    }
    seen.unknown = true;
    return `\\${letter}`;
  }

  private peek(): string | undefined {
    this.at = skipSpace(this.text, this.at);
    return this.text[this.at];
  }

  private match(pattern: RegExp): string | undefined {
    pattern.lastIndex = this.at;
    const found = pattern.exec(this.text)?.[0];
    this.at += found?.length ?? 0;
    return found;
  }

  private expected(what: string): string {
    const start = this.at;
    if (start >= this.text.length || this.match(UNFINISHED_TAIL)) return this.halt({ kind: "open" });
    return this.refuse(`expected ${what} at ${JSON.stringify(this.text.slice(start, start + 20))}`);
  }

  private refuse(reason: string): string {
    return this.halt({ kind: "invalid", at: this.at, reason });
  }

  private halt(stop: Stop): string {
    this.stop ??= stop;
    return "";
  }
}
