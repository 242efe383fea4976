import { type Assertion, assertionsOf } from "./assertions.js";
import { anyOf } from "./languages.js";
import { type CodeBlock, innermost, lineBefore, type SourceText, tokensOf } from "./source.js";

export interface Test {
  path: string;
  /** Undefined for what a file holds outside its tests: helpers, hooks, or the whole of a plain script. */
  name?: string;
  tokens: string[];
  assertions: Assertion[];
  /** The rows of its tables of cases. */
  rows: string[][];
  /** How many markers and early returns keep it from running to its end. */
  skips: number;
}

const TABLE = anyOf(
  /\.(?:each|for)\(\s{0,40}\[|\bparametrize\(\s{0,40}(?:"~*"|[([][^()[\]]{0,200}[)\]]),\s{0,40}[[(]/,
  /\bfor\b[^\n;]{1,80} (?:of|in) &?\[|@(?:Csv|Value)SourceText\((?:\w+ ?= ?)?\{|\]struct ?\{/,
  /(?:[cC]ases|CASES|[tT]ests|TESTS|table|examples|scenarios)(?:: [^=\n]{1,80})? :?= (?:&|vec!)?(?:\[\]\w+\{|\[(?!\]))/,
);
const BARE_RETURN =
  /\breturn(?: (?:true|True|None|null|undefined|Ok\(\(\)\)|done\(\)|t\.end\(\)))? {0,80}(?=[;}\r\n])/g;
const SET_UP = /^(?:set_?up|before)/i;

/** The names of the functions that assert. */
export function helpersOf(source: SourceText): string[] {
  return assertionsOf(source).flatMap(({ helper, strength }) => (helper && strength !== "none" ? [helper] : []));
}

/** A file's tests, after one entry for all that lies outside them. */
export function readTests(path: string, source: SourceText, helpers: ReadonlySet<string>): Test[] {
  const { blocks } = source;
  const spans = testBlocks(blocks);
  const rest: Test = { path, tokens: [], assertions: [], rows: [], skips: 0 };
  const tests = new Map<CodeBlock | undefined, Test>([[undefined, rest]]);
  const skips = skipsOf(source, blocks);
  for (const [index, block] of spans.entries()) {
    const tokens = tokensOf(source, { ...block, end: Math.min(block.end, spans[index + 1]?.start ?? block.end) });
    tests.set(block, { path, name: block.name, tokens, assertions: [], rows: [], skips: skips.get(block) ?? 0 });
  }
  if (spans.length === 0) rest.skips = skips.get(undefined) ?? 0;
  let around = innermost(spans);
  for (const assertion of assertionsOf(source, helpers)) tests.get(around(assertion.at))?.assertions.push(assertion);
  around = innermost(spans);
  for (const { at, tokens } of rowsOf(source)) tests.get(around(at))?.rows.push(tokens);
  around = innermost(spans);
  for (const { index } of source.code.matchAll(BARE_RETURN)) {
    const test = tests.get(around(index));
    if (test && test !== rest && returnsEarly(source, index, test.assertions)) test.skips++;
  }
  return [...tests.values()];
}

/** Only a call makes a test inside a test: a function that is declared there is never collected. */
function testBlocks(blocks: CodeBlock[]): CodeBlock[] {
  let end = 0;
  return blocks.filter((block) => {
    if (block.kind !== "test" || (block.start < end && block.head.includes(" "))) return false;
    end = Math.max(end, block.end);
    return true;
  });
}

/** The markers that apply to each block: its own, and those of the groups and the file around it. */
function skipsOf({ code, language }: SourceText, blocks: CodeBlock[]): Map<CodeBlock | undefined, number> {
  const scopes = blocks.filter(
    ({ kind, name, head }) => kind !== "function" || !(SET_UP.test(name) || /@Before/.test(head)),
  );
  const counts = new Map<CodeBlock | undefined, number>();
  const around = innermost(scopes);
  for (const { index } of code.matchAll(language.skip)) {
    const scope = around(index);
    counts.set(scope, (counts.get(scope) ?? 0) + 1);
  }
  const open: CodeBlock[] = [];
  for (const block of scopes) {
    while ((open.at(-1)?.end ?? Number.POSITIVE_INFINITY) <= block.start) open.pop();
    counts.set(block, (counts.get(block) ?? 0) + (counts.get(open.at(-1)) ?? 0));
    open.push(block);
  }
  return counts;
}

/** A return is early if it is no deeper than the test's last assertion, or is all that an `if` at that depth does. */
function returnsEarly({ code }: SourceText, at: number, assertions: Assertion[]): boolean {
  const last = assertions.at(-1)?.at ?? 0;
  if (last < at) return false;
  const own = lineBefore(code, at);
  const above = lineBefore(code, Math.max(0, at - own.length - 1));
  const line = own.trim() === "" && /^\s*if\b/.test(above) ? above : own;
  const depth = (text: string) => text.length - text.trimStart().length;
  const inClosure = /\b(?:func|function)\b|=>/.test(line) && !/\b(?:test|it|Test\w*)\(/.test(line);
  return !inClosure && depth(line) <= depth(lineBefore(code, last));
}

function rowsOf(source: SourceText): { at: number; tokens: string[] }[] {
  const { code, partner } = source;
  const rows = [];
  let end = 0;
  for (const { 0: match, index } of code.matchAll(TABLE)) {
    if (index < end) continue;
    const last = index + match.length - 1;
    // In Go, the rows follow the braces that declare their fields.
    const open = match.includes("]struct") ? (partner[last] ?? 0) + 1 : last;
    end = Math.max(end, partner[open] ?? 0);
    for (let at = Math.max(open, last) + 1; at < end; ) {
      let stop = at;
      while (stop < end && code[stop] !== ",") stop = Math.max(stop, partner[stop] ?? 0) + 1;
      const tokens = tokensOf(source, { start: at, end: stop });
      if (tokens.length > 0) rows.push({ at, tokens });
      at = stop + 1;
    }
  }
  return rows;
}
