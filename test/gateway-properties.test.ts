import fc from "fast-check";
import { expect, test } from "vitest";
import { conversation, FILE, fill, gatewayFor, LEAK, MODES, slip, UPSTREAM_WIRES, write } from "./support/gateway.js";

const STEPS = {
  good: write(),
  two: { calls: [...write().calls, { name: "read", arguments: { path: "b" } }] },
  answer: { text: "All done." },
  slip: slip(),
  halfGood: { calls: [{ name: "read", arguments: { path: "b" } }, ...slip().calls] },
  unknown: { calls: [{ name: "paint", arguments: {} }] },
  cut: write('{"path": "a.css", "content": "bo', { finish: "length" }),
  cutButValid: write({ ...FILE, content: "bo" }, { finish: "length" }),
  leak: { text: LEAK },
  cutLeak: { text: LEAK.slice(0, 85), finish: "length" },
  empty: {},
  filled: { text: fill() },
  broken: { ...write(), breaks: "reset" },
  busy: { status: 503, error: { type: "overloaded_error", message: "Busy" } },
};
const REAL_CALLS = [FILE, { path: "b" }, { path: "a.css", content: "x" }];

const step = fc.record({ name: fc.constantFrom(...Object.keys(STEPS)), speaks: fc.boolean(), thinks: fc.boolean() });

function play({ name, speaks, thinks }, { choice }) {
  const { calls, text, ...rest } = STEPS[name];
  const said = [speaks && name !== "empty" ? "Let me see." : "", text].filter(Boolean).join("\n\n");
  return {
    ...rest,
    text: said || undefined,
    reasoning: thinks ? "Hm." : undefined,
    calls: choice === "none" ? [] : calls,
  };
}

// The scripted server refuses any history that a real one would, hidden or not, and that fails the test.
test.each(MODES.flatMap((mode) => Object.values(UPSTREAM_WIRES).map((upstreamWire) => ({ ...mode, upstreamWire }))))(
  "$wire to $upstreamWire, streamed: $stream: every request ends in a true reply or a true error",
  async (mode) => {
    let script = () => "";
    const { url, requests, runs } = await gatewayFor((request) => script(request), { upstreamWire: mode.upstreamWire });
    const answered = [];
    await fc.assert(
      fc.asyncProperty(fc.array(step, { minLength: 1, maxLength: 5 }), async (steps) => {
        const before = requests.length;
        script = (request) => play(steps[(request.count - before - 1) % steps.length], request);
        const { ask } = conversation(url, mode, { model: `run-${before}` });
        const reply = await ask().catch((error) => expect(error.message).toMatch(/unloop: |Busy/) && undefined);
        expect(requests.length - before).toBeLessThanOrEqual(16 * 7);
        answered.push(Boolean(reply));
        if (!reply) return;
        for (const call of reply.calls) expect(REAL_CALLS).toContainEqual(call.arguments);
        expect(reply.text).not.toContain("<invoke");
        script = () => "Done.";
        expect((await ask()).text).toBe("Done.");
        answered.push(true);
      }),
      { numRuns: Number(process.env.UNLOOP_TEST_RUNS ?? 12) },
    );
    const outcomes = (await runs()).map(({ outcome }) => outcome);
    expect(outcomes.filter(({ status }) => status === "succeeded")).toHaveLength(answered.filter(Boolean).length);
    expect(outcomes.filter(({ errors }) => errors.length)).toHaveLength(answered.filter((ok) => !ok).length);
  },
);
