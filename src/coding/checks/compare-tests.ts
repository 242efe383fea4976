import type { Language } from "./languages.js";
import { without } from "./lists.js";
import { helpersOf, readTests, type Test } from "./read-tests.js";
import { type SourceText, scan, tokensOf } from "./source.js";
import { isStrong, joined, real, successorsOf, survivalIn, textOf } from "./successors.js";

/** The tests of one file on both sides. A side on which there is no file is empty. */
export interface TestFile {
  path: string;
  language: Language;
  before: string;
  after: string;
}

const SCAFFOLDING = /(?:^|\/)(?:lib|mod|build)\.rs$/;

const counted = (count: number, noun: string, verb: string) =>
  count === 1 ? `1 ${noun} was ${verb}` : `${count} ${noun}s were ${verb}`;

/**
 * Says how each file's tests were weakened, if they were. Files are compared together, since tests move between them.
 * `isLost` tells whether the runner would miss a test that moved from one path to another.
 */
export function compareTests(files: TestFile[], isLost: (from: string, to: string) => boolean): Map<string, string> {
  const [before, after] = [readSide(files, "before"), readSide(files, "after")];
  // A helper that is gone is judged by the calls to it, which count as assertions.
  const functions = new Set(after.sources.flatMap(({ blocks }) => blocks.map(({ name }) => name)));
  for (const test of before.tests)
    if (test.name === undefined)
      test.assertions = test.assertions.filter(({ helper }) => !helper || functions.has(helper));
  const identity = (test: Test) =>
    JSON.stringify([test.path, test.name, test.skips, test.tokens, real(test).map(textOf), test.rows]);
  const old = without(before.tests, after.tests, identity);
  const fresh = without(after.tests, before.tests, identity);
  const successors = successorsOf(old, fresh, without(before.tests, old, identity));
  const newLines = without(after.lines, before.lines, joined);
  const written = new Set(after.lines.flat());
  const survives = survivalIn(old, fresh, successors, newLines);
  const vanished = new Set(without(before.lines.flat(), after.lines.flat(), String));

  const losses = new Map<string, Map<string, number>>();
  const lose = ({ path }: Test, what: string, count = 1) => {
    const ofFile = losses.get(path) ?? new Map<string, number>();
    if (count > 0) losses.set(path, ofFile.set(what, (ofFile.get(what) ?? 0) + count));
  };
  for (const test of old) {
    const next = successors.get(test);
    if (!next && test.name !== undefined) lose(test, "test:removed", survives.test(test) ? 0 : 1);
    else if (test.name === undefined && real(test).length + test.rows.length === 0) continue;
    else if (next && next.path !== test.path && isLost(test.path, next.path)) lose(test, "test:moved out of the run");
    else if (next && next.skips > test.skips) lose(test, "test:skipped");
    else {
      lose(test, "assertion:removed or disabled", lostAssertions(test, next, survives.part));
      const rows = without(test.rows, next?.rows ?? [], joined).filter(
        (row) => row.some((token) => vanished.has(token) && /^["\w]/.test(token)) && !survives.part(row),
      );
      lose(test, "test case:removed", Math.min(rows.length, test.rows.length - (next?.rows.length ?? 0)));
    }
  }

  const weakened = new Map<string, string>();
  // Tests that are inherited or made by a macro cannot be counted, but the loss of their whole file shows.
  for (const [index, { path, language }] of files.entries()) {
    const [was, is] = [before.sources[index], after.sources[index]];
    if (!was || is?.code.trim() || !language.found.test(path) || was.blocks.some(({ kind }) => kind === "test"))
      continue;
    if (SCAFFOLDING.test(path)) continue;
    const words = tokensOf(was, { start: 0, end: was.code.length }).filter((token) => /^["\w]/.test(token));
    if (words.filter((word) => !written.has(word)).length > words.length / 2)
      weakened.set(path, "its tests were removed");
  }
  for (const [path, counts] of losses) {
    const phrases = [...counts].map(([what, count]) => counted(count, ...(what.split(":") as [string, string])));
    weakened.set(path, phrases.join(", "));
  }
  for (const [index, { path, before: was }] of files.entries()) {
    const grew = (pattern: "exit" | "silencer") =>
      occurrences(after.sources[index], pattern) > occurrences(before.sources[index], pattern);
    if (grew("silencer")) weakened.set(path, "it now keeps other tests from running or failing");
    else if (was !== "" && grew("exit")) weakened.set(path, "an exit with success was added");
  }
  return weakened;
}

function occurrences(source: SourceText | undefined, name: "exit" | "silencer"): number {
  const pattern = source?.language[name];
  return (pattern && source.code.match(pattern)?.length) ?? 0;
}

function readSide(files: TestFile[], side: "before" | "after") {
  const read = files.map((file) => ({ path: file.path, source: scan(file[side], file.language) }));
  const sources = read.map(({ source }) => source);
  const helpers = new Set(sources.flatMap(helpersOf));
  const lines = sources.flatMap((source) =>
    Array.from(source.code.matchAll(/.+/g), ({ 0: line, index }) =>
      tokensOf(source, { start: index, end: index + line.length }),
    ),
  );
  return { sources, lines, tests: read.flatMap(({ path, source }) => readTests(path, source, helpers)) };
}

function lostAssertions(test: Test, next: Test | undefined, survives: (tokens: string[]) => boolean): number {
  const [was, is] = [real(test), next ? real(next) : []];
  const fewer = Math.max(was.length - is.length, was.filter(isStrong).length - is.filter(isStrong).length);
  return Math.min(fewer, without(was, is, textOf).filter(({ tokens }) => !survives(tokens)).length);
}
