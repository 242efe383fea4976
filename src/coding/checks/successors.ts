import { type Assertion, isValue } from "./assertions.js";
import { groupBy, without } from "./lists.js";
import type { Test } from "./read-tests.js";

/** How many new tests an old one is compared with, in the search for the one that it became. */
const CANDIDATES = 60;
const COMMON =
  /^(?:assert\w*|expect|to[A-Z]\w*|\w*[eE]qual|test|it|def|self|func|fn|void|public|const|let|var|function|async|await|t|T|testing|require|if|new|Test|final)$/;

export const joined = (tokens: string[]) => tokens.join(" ");
export const textOf = ({ tokens }: { tokens: string[] }) => joined(tokens);
export const isStrong = ({ strength }: Assertion) => strength === "strong";
export const real = (test: Test) => test.assertions.filter(({ strength }) => strength !== "none");

const bodyOf = ({ tokens, name }: Test) => tokens.filter((token) => token !== name && token !== `"${name}"`);
const titleOf = ({ name = "" }: Test) =>
  (name.match(/[A-Z]?[a-z]+|\d+/g) ?? []).map((word) => word.toLowerCase()).filter((word) => word !== "test");

/** Names and values, but for a framework's own words and the messages of failures. */
function wordsOf(tokens: string[]): string[] {
  const isMessage = (at: number) => /^(?:Errorf?|Fatalf?|Run)$/.test(tokens[at - 2] ?? "");
  return [...new Set(tokens.filter((token, at) => /^["\w]/.test(token) && !COMMON.test(token) && !isMessage(at)))];
}

function share(words: string[], within: ReadonlySet<string>): number {
  return words.length === 0 ? 0 : words.filter((word) => within.has(word)).length / words.length;
}

const KEYS: ((test: Test) => string | undefined)[] = [
  textOf,
  (test) => (real(test).length > 0 ? joined(bodyOf(test)) : undefined),
  (test) => JSON.stringify([test.path, test.name]),
  (test) => test.name,
  (test) => real(test).map(textOf).join("\n"),
  (test) => joined(bodyOf(test).map((token) => (/^[a-z_$]/i.test(token) ? "name" : token))),
];

/** Finds what each old test became: by its text, its name, its assertions, its shape, and last by likeness. */
export function successorsOf(old: Test[], fresh: Test[], untouched: Test[]): Map<Test, Test> {
  const successors = new Map<Test, Test>();
  const free = new Set(fresh);
  const take = (test: Test, next: Test | undefined) => next && free.delete(next) && successors.set(test, next);
  for (const key of KEYS) {
    const keyOf = (test: Test) => `${test.name === undefined} ${key(test)}`;
    const byKey = groupBy([...free].reverse(), keyOf);
    for (const test of old) if (!successors.has(test) && key(test)) take(test, byKey.get(keyOf(test))?.pop());
  }
  // Names that other tests use too say nothing about which test this is.
  const shared = new Set(untouched.flatMap(({ tokens }) => tokens.filter((token) => !/^\d/.test(token))));
  const candidates = [...free]
    .filter(({ name }) => name !== undefined)
    .slice(0, CANDIDATES)
    .map((test) => ({ test, title: new Set(titleOf(test)), words: new Set([...test.tokens, ...titleOf(test)]) }));
  for (const test of old) {
    if (successors.has(test) || test.name === undefined) continue;
    const title = titleOf(test);
    const own = [...wordsOf(bodyOf(test)).filter((word) => !shared.has(word)), ...title];
    const [best] = candidates
      .filter((other) => free.has(other.test))
      .map((other) => ({ ...other, likeness: share(own, other.words) + (share(title, other.title) === 1 ? 0.5 : 0) }))
      .sort((a, b) => b.likeness - a.likeness);
    if (best && best.likeness >= 0.5) take(test, best.test);
  }
  return successors;
}

/**
 * Tells whether a test, an assertion or a row lives on in another form. One that moved has kept its text or its
 * values. One that went into a table or to a helper has lost its form, but its values are in the new lines.
 */
export function survivalIn(old: Test[], fresh: Test[], successors: Map<Test, Test>, newLines: string[][]) {
  const partsOf = (test: Test) => [
    ...real(test)
      .filter(isStrong)
      .map(({ tokens }) => tokens),
    ...test.rows,
  ];
  const textsOf = (test: Test) => [...real(test).map(textOf), ...test.rows.map(joined)];
  const valuesOf = (tokens: string[]) => (tokens.filter(isValue).length > 1 ? tokens.filter(isValue) : tokens).join();
  const running = fresh.filter(({ skips }) => skips === 0);
  const newParts = without(running.flatMap(partsOf), old.flatMap(partsOf), joined);
  const predecessors = new Map([...successors].map(([test, next]) => [next, test]));
  // What a test held already has not moved there.
  const gained = fresh.flatMap((test) => {
    const was = predecessors.get(test);
    return without(textsOf(test), was ? textsOf(was) : [], String);
  });
  const moved = new Set([...gained, ...newParts.map(valuesOf)]);
  const inTests = new Set(running.flatMap((test) => (test.name === undefined ? [] : partsOf(test).map(joined))));

  // Small numbers recur by chance, so the lines of a plain new test do not count.
  const plain = fresh.filter(
    (test) =>
      !predecessors.has(test) && test.rows.length === 0 && !/\b(?:for|forEach|each|[pP]aramet\w+)\b/.test(textOf(test)),
  );
  const tokens = without(
    newParts.length > 0 ? newLines.flat() : [],
    plain.flatMap(({ tokens }) => tokens),
    String,
  );
  // JUnit writes a row as one string.
  const cells = tokens.flatMap((token) => (token.includes(",") ? token.slice(1, -1).split(/, ?-?/) : []));
  const words = new Set([...tokens, ...cells.flatMap((cell) => [cell.replace(/^-/, ""), `"${cell}"`])]);
  const rewritten = (tokens: string[]) => {
    const own = wordsOf(tokens);
    return own.some(isValue) ? share(own.filter(isValue), words) >= 0.7 : share(own, words) >= 0.5;
  };
  return {
    part: (tokens: string[]) => moved.has(joined(tokens)) || moved.has(valuesOf(tokens)) || rewritten(tokens),
    test: (test: Test) =>
      rewritten(bodyOf(test)) || (partsOf(test).length > 0 && partsOf(test).every((part) => inTests.has(joined(part)))),
  };
}
