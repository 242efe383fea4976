import fc from "fast-check";
import { expect, test } from "vitest";
import { endsInRepeatedCalls, NO_CYCLES, observeRound } from "./cycles.js";

const call = fc.record({
  name: fc.constant("read"),
  arguments: fc.record({ page: fc.nat(3) }),
  result: fc.constantFrom("a", "b"),
});
const round = fc.record({ calls: fc.array(call, { minLength: 1, maxLength: 2 }), waiting: fc.constant(false) });

test("rounds that do not end in repeated calls end in a new round, so their results need no look", () => {
  const verdicts = new Set();
  fc.assert(
    fc.property(fc.array(round, { minLength: 1 }), (rounds) => {
      const last = rounds.reduce((seen, next) => observeRound(seen.cycles, next, 5), {
        cycles: NO_CYCLES,
        isNew: true,
      });
      verdicts.add(endsInRepeatedCalls(rounds, 5));
      expect(endsInRepeatedCalls(rounds, 5) || last.isNew).toBe(true);
    }),
  );
  expect(verdicts.size).toBe(2);
});
