import fc from "fast-check";
import { expect, it } from "vitest";
import { sizeOf } from "../conversation/estimate.js";
import { compact } from "./compaction.js";

const task = { role: "user", text: "Mend the net." };
const total = (messages) => messages.reduce((sum, message) => sum + sizeOf(message), 0);
const signed = { type: "reasoning", text: "Hm.", native: { wire: "anthropic", data: { signature: "s" } } };
const historyOf = (turns) => [
  task,
  ...turns.flatMap(([written, read], at) => [
    {
      role: "assistant",
      parts: [
        signed,
        { type: "call", id: `c${at}`, name: "save", arguments: { path: `p${at}`, body: "w".repeat(written) } },
      ],
    },
    { role: "tool", results: [{ id: `c${at}`, name: "save", content: "r".repeat(read), isError: false }] },
  ]),
];

it("shrinks, keeps the task and the pairs, drops signatures, and never edits arguments", () => {
  fc.assert(
    fc.property(fc.array(fc.tuple(fc.nat(20_000), fc.nat(20_000)), { minLength: 1, maxLength: 30 }), (turns) => {
      const history = historyOf(turns);
      fc.pre(total(history) > 5000);
      const compacted = compact(history, task, 0.5);
      expect(total(compacted)).toBeLessThan(total(history) * 0.86);
      expect(compacted[0]).toBe(task);
      expect(compacted.at(-1).role).not.toBe("assistant");
      for (const [at, message] of compacted.entries()) {
        if (message.role === "tool") expect(compacted[at - 1].parts).toMatchObject([{ id: message.results[0].id }]);
        if (message.role === "assistant")
          expect(message.parts).toEqual([history[1 + 2 * Number(message.parts[0].id.slice(1))].parts[1]]);
      }
    }),
  );
});

it("tells the model what the dropped turns did", () => {
  const compacted = compact(historyOf(Array(6).fill([10, 4000])), task, 0.5);
  expect(compacted[1].text).toContain('You called save: path "p0"');
});

it("gives up when the task itself is what does not fit", () => {
  const huge = { role: "user", text: "x".repeat(50_000) };
  expect(compact([huge, ...historyOf([[10, 10]]).slice(1)], huge, 0.5)).toBeUndefined();
});
