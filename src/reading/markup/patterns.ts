/** Every repeat is bounded, so trying a pattern at each position of a hostile text stays linear. */
const MAX_REPEATS = 128;

const SYNTAX =
  /\\u[\da-fA-F]{4}|\\x[\da-fA-F]{2}|\\.|\[(?:\\.|[^\]\\])*\]|\((?:\?(?:<\w+>|[:=]))?|\{\d+(?:,\d*)?\}|./gs;
const BOUNDED = new Map([
  ["*", `{0,${MAX_REPEATS}}`],
  ["+", `{1,${MAX_REPEATS}}`],
]);

/** A pattern put together from others. A string is taken as pattern source. */
export function pattern(source: TemplateStringsArray, ...parts: (RegExp | string)[]): RegExp {
  return new RegExp(String.raw(source, ...parts.map((part) => `(?:${typeof part === "string" ? part : part.source})`)));
}

/** The source of a pattern that matches what any of these does, and captures nothing. */
export const anyOf = (patterns: readonly RegExp[]): string =>
  alternatives(patterns, (piece) => (piece.startsWith("(") && piece !== "(?=" ? "(?:" : piece));

/** As `anyOf`, but it also matches when the text ends part of the way through. */
export const anyStartOf = (patterns: readonly RegExp[]): string =>
  alternatives(patterns, (piece) => {
    if (piece.startsWith("(")) return "(?:";
    return /^(?:[)|?]|\{\d.*)$/.test(piece) ? piece : `(?:${piece}|$)`;
  });

function alternatives(patterns: readonly RegExp[], change: (piece: string) => string): string {
  const sources = new Set(patterns.map(({ source }) => source));
  return `(?:${[...sources].map((source) => rewrite(source, change)).join("|")})`;
}

const rewrite = (source: string, change = (piece: string) => piece): string =>
  source.replace(SYNTAX, (piece) => change(BOUNDED.get(piece) ?? piece));

/** Makes each thing once for as long as its key lives. */
export function cached<K extends object, V>(make: (key: K) => V): (key: K) => V {
  const made = new WeakMap<K, V>();
  return (key) => {
    const value = made.get(key) ?? make(key);
    made.set(key, value);
    return value;
  };
}

const anchored = cached((declared: RegExp) => new RegExp(rewrite(declared.source), "y"));

/** Matches at exactly this position. A sticky pattern is used as it is, without a bound on its repeats. */
export function matchAt(expected: RegExp, text: string, at: number): RegExpExecArray | null {
  const sticky = expected.sticky ? expected : anchored(expected);
  sticky.lastIndex = at;
  return sticky.exec(text);
}

/** A declared pattern in the form that `findFrom` takes. */
export const searchFor = cached((declared: RegExp) => new RegExp(rewrite(declared.source), "g"));

/** The first match of a global pattern from this position on. */
export function findFrom(global: RegExp, text: string, from: number): RegExpExecArray | null {
  global.lastIndex = from;
  return global.exec(text);
}
