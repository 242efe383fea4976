/**
 * One way of spelling a call. Patterns are used by their source alone: flags are ignored, `*` and `+` stop at 128
 * repeats, and the only look-around allowed is a `(?=…)` that ends the pattern.
 */
export interface Dialect {
  name: string;
  /** Starts one call. Its group `name` holds the tool's name, unless the body does. */
  opener: RegExp;
  body: Body;
  /** Tokens that may follow the body. */
  closer?: RegExp;
  /** Tokens that only this markup uses, such as a wrapper. One that leads to no call is a broken attempt. */
  tokens?: RegExp;
  /** What a server may leave stuck to the name. It is removed only when the name as written means no tool. */
  nameNoise?: RegExp;
  /** True when a namespace in the name stands for a tool of the model's own, so that it must not be dropped. */
  exactName?: boolean;
  /**
   * For an opener that ordinary text can match, whose calls count only as the whole reply. With `leading`, it is not
   * even looked for after prose.
   */
  unmarked?: "anywhere" | "leading";
}

export type Body =
  /** One JSON object of arguments. */
  | { kind: "arguments" }
  /** JSON objects that each hold a name and arguments; with `keyed`, the name is the object's only key. */
  | { kind: "calls"; keyed?: boolean }
  /** Python calls with keyword arguments. */
  | { kind: "python" }
  /** Gemma's braces: bare keys, and strings between two delimiters. */
  | { kind: "delimited" }
  /** Nested elements that are named after their keys, each tag behind `prefix`. */
  | { kind: "elements"; prefix: string; end: RegExp }
  | Parameters;

/** Raw values between tags. */
export interface Parameters {
  kind: "parameters";
  /** Starts a value. Group `key` names it. Group `type` says text if it is `string` or `true`, and otherwise JSON. */
  open: RegExp;
  /** A damaged `open`, accepted between values and never looked for inside one. */
  damagedOpen?: RegExp;
  close: RegExp;
  /** Ends the call. */
  end: RegExp;
  /** True when the template writes one newline on each side of a value. */
  padded?: boolean;
  /** True when the template wraps some values in a CDATA section. */
  cdata?: boolean;
}
