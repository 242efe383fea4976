import { expect, it } from "vitest";
import { call, classesOf, play } from "../../test/support/desk.js";

const tokensIn = (messages) => Math.ceil(JSON.stringify(messages).length / 4);

/** Reads `pages` pages on a server whose count of the history is `count`. Gives the first turn that was an overflow. */
async function firstOverflow(count, { pages = 12, words = 700, reasoning } = {}) {
  const script = ({ messages }, n) => ({
    ...(n > pages ? { text: "Done." } : call("find", { words: `page ${n}` })),
    reasoning,
    usage: { inputTokens: count(messages, n), outputTokens: reasoning ? 1500 : 20 },
  });
  const { events } = await play(script, { results: { find: (_, n) => `${n} ${"harbour dues ".repeat(words / 2)}` } });
  const failures = events.filter(({ type }) => type === "failure");
  expect(classesOf(failures.map(({ failure }) => failure)).filter((name) => name !== "context_overflow")).toEqual([]);
  return failures[0]?.turn;
}

it.each([
  [4096, 700],
  [3000, 400],
  [8192, 1500],
  [2048, 300],
])("sees a window of %i drop the start on the first turn that it does", async (window, words) => {
  let dropsAt = 0;
  const count = (messages, n) => {
    const kept = [...messages];
    while (kept.length > 1 && tokensIn(kept) > window) kept.shift();
    if (kept.length < messages.length) dropsAt ||= n;
    return tokensIn(kept);
  };
  expect(await firstOverflow(count, { words })).toBe(dropsAt);
  expect(dropsAt).toBeGreaterThan(2);
});

it.each([
  ["counts truly", tokensIn, {}],
  ["always reports one figure", () => 5000, {}],
  [
    "counts a little differently each time",
    (messages, n) => 40_000 + tokensIn(messages) + (n % 2) * 400,
    { words: 20 },
  ],
  [
    "keeps only the latest reasoning",
    (messages, n) => 3000 + tokensIn(messages) + (n === 2 ? 1500 : 0),
    { words: 100, reasoning: "Hm." },
  ],
])("sees nothing on a server that %s", async (_, count, options) => {
  expect(await firstOverflow(count, options)).toBeUndefined();
});
