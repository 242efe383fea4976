import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { call, dsmlCall, FACTS, failing, NOTE, play, playTask, save, withoutBody } from "../../test/support/desk.js";
import { initialState, step } from "./machine.js";
import { defaultPolicy } from "./policy.js";

const fault = (kind) => () => ({ fault: { kind, message: kind } });
const whole = (n) => ({ path: `file${n}`, body: `whole ${n}` });

/** Only values that begin with "whole" were ever finished by the model. */
const BEHAVIOURS = {
  write: (n) => save(whole(n)),
  read: (n) => call("find", { words: `whole ${n}` }),
  same: () => call("find", { words: "whole" }),
  pair: (n) => ({
    calls: [
      { name: "save", arguments: whole(n), id: "same" },
      { name: "save", arguments: { path: "p" }, id: "same" },
    ],
  }),
  leaked: (n) => dsmlCall("save", whole(n)),
  fill: (n) => JSON.stringify({ name: "save", arguments: whole(n) }),
  placeholder: () => JSON.stringify({ path: "p", body: "<<fill in: string>>" }),
  missing: withoutBody,
  garbled: () => save('{"path": "p", "body": }'),
  open: () => save('{"path": "p", "body": "hal'),
  atCap: () => save({ path: "p", body: "hal" }, { finish: "length" }),
  cutLeak: () => dsmlCall("save", { path: "p", body: "half" }).split("lf<")[0],
  stranger: () => call("publish.now!", NOTE),
  blank: () => "",
  thought: () => ({ reasoning: "Hm." }),
  babble: () => "and so on, ".repeat(1000),
  prose: () => "All is well.",
  facts: () => '{"facts": [{"subject": "tide", "claim": "high"}]}',
  failedWrite: (n) => save({ path: "locked", body: `whole ${n}` }),
  refusedWrite: (n) => save({ path: "secret", body: `whole ${n}` }),
  asks: () => "Which port?",
  admits: () => "I could not do it.",
  confirms: () => '{"done": true}',
  noFacts: () => '{"facts": []}',
  wrongFacts: () => '{"facts": [{}]}',
  odd: () => ({ text: "Half of", finish: "unknown" }),
  busy: fault("transient"),
  full: fault("overflow"),
};
const RARE = {
  refusal: () => ({ finish: "refusal" }),
  badKey: fault("auth"),
  givesUp: () => call("give_up", { reason: "whole" }),
};

const behaviours = fc.array(
  fc.oneof(
    { weight: 30, arbitrary: fc.constantFrom(...Object.keys(BEHAVIOURS)) },
    fc.constantFrom(...Object.keys(RARE)),
  ),
  { minLength: 1, maxLength: 12 },
);
const runs = fc.record({
  names: behaviours,
  structured: fc.boolean(),
  turns: fc.integer({ min: 1, max: 30 }),
  forcedCalls: fc.boolean(),
  isTask: fc.boolean(),
});

/** The model repeats its behaviours for ever, so only unloop can end the run. */
function playOut({ names, structured, turns, forcedCalls, isTask }) {
  const script = (_, n) => {
    const name = names[(n - 1) % names.length];
    return (BEHAVIOURS[name] ?? RARE[name])(n);
  };
  return (isTask ? playTask : play)(script, {
    output: structured ? FACTS : undefined,
    limits: { turns },
    traits: { forcedCalls },
    results: {
      find: () => "a long result. ".repeat(100),
      save: ({ path }) => (path === "locked" ? failing("it is locked")() : "Saved."),
    },
    approve: ({ arguments: { path } }) => path !== "secret",
  });
}

const holds = (check) =>
  fc.assert(
    fc.asyncProperty(runs, async (run) => check(await playOut(run), run)),
    { numRuns: 300 },
  );
const failuresIn = (events) => events.filter((event) => event.type === "failure");

describe("over random sequences of replies", () => {
  it("1: every run ends within its budgets, with a true status", () =>
    holds(({ outcome, requests, events }, { turns, structured }) => {
      expect(outcome.usage.turns).toBeLessThanOrEqual(turns);
      expect(outcome.usage.requests).toBe(requests.length);
      if (outcome.status !== "succeeded") return;
      expect(events.findLast((event) => event.type === "reply").reply.finish).toBe("stop");
      expect(structured ? outcome.output.facts : outcome.output).toEqual(
        structured ? expect.any(Array) : expect.stringMatching(/\S/),
      );
      const lastRejected = events.findLastIndex(({ failure }) => failure?.class === "invalid_arguments");
      const lastWrite = events.findLastIndex(({ result }) => result?.name === "save" && !result.refused);
      expect(lastRejected).toBeLessThanOrEqual(lastWrite);
    }));

  it("2: every failure reaches the outcome, and a run with errors never succeeds", () =>
    holds(({ outcome, events }) => {
      expect(outcome.errors.length === 0).toBe(outcome.status === "succeeded");
      // Only a warning or a closing turn can prove to have been a false alarm.
      const counts = ({ class: name }) => !["no_progress", "tool_errors", "unfinished"].includes(name);
      const treated = outcome.recoveries
        .filter(({ remedy }) => remedy !== "repair" && remedy !== "rescue")
        .filter(counts);
      const unmended = outcome.errors.filter(counts).reduce((sum, error) => sum + error.count, 0);
      expect(treated.length + unmended).toBe(failuresIn(events).filter(({ failure }) => counts(failure)).length);
      const turns = outcome.errors.map((error) => error.turn);
      expect(turns).toEqual(turns.toSorted((a, b) => a - b));
    }));

  it("2: a failed call or a loop is mended only by a call that runs, and never by an answer", () =>
    holds(({ outcome, events }) => {
      const needsCall = ["invalid_arguments", "abandoned_call", "no_progress", "tool_errors"];
      for (const { class: name, remedy, turn } of outcome.recoveries) {
        if (remedy === "repair" || !needsCall.includes(name)) continue;
        expect(events.some((event) => event.result && !event.result.refused && event.turn > turn)).toBe(true);
      }
    }));

  it("3: no call runs whose ending or value was invented", () =>
    holds(({ ran }) => {
      for (const { values } of ran) expect(values.body ?? values.words).toMatch(/^whole/);
    }));

  it("4: a class spends only its own budget", () =>
    holds(({ events }) => {
      const seen = {};
      for (const { failure, remedy, remaining } of failuresIn(events)) {
        seen[failure.class] = (seen[failure.class] ?? 0) + 1;
        const { budget } = defaultPolicy[failure.class];
        if (remedy) expect(remaining).toBeGreaterThanOrEqual(budget - seen[failure.class]);
        else expect(seen[failure.class]).toBeGreaterThan(budget);
      }
    }));

  it("4: progress refills a budget", () =>
    fc.assert(
      fc.asyncProperty(
        fc.array(fc.constantFrom("blank", "busy", "stranger", "missing", "open", "babble", "odd"), { maxLength: 25 }),
        async (slips) => {
          const { outcome } = await play([
            ...slips.flatMap((name, n) => [BEHAVIOURS[name](n), BEHAVIOURS.write(n)]),
            "Done.",
          ]);
          expect(outcome.status).toBe("succeeded");
          expect(outcome.recoveries).toHaveLength(slips.length);
        },
      ),
      { numRuns: 40 },
    ));

  it("5: tools go off only after repeated failures, for one reply, for a stated purpose", () =>
    holds(({ events, requests }) => {
      const asked = events.filter((event) => event.type === "request");
      for (const [at, { plan }] of asked.entries()) {
        if (plan.choice !== "none" && plan.choice !== "omit") continue;
        const before = events.slice(0, events.indexOf(asked[at]));
        expect(failuresIn(before).filter(({ failure }) => failure.class === plan.purpose.cause).length).toBeGreaterThan(
          1,
        );
        expect(failuresIn(before.slice(before.indexOf(asked[at - 1])))).not.toEqual([]);
        expect(JSON.stringify(requests[at].messages)).toContain("Tools are off for this one turn");
      }
    }));

  it("6: a healthy run pays no request and has no value changed", () => {
    const calls = fc.oneof(
      fc.record({
        name: fc.constant("save"),
        values: fc.record(
          { path: fc.string(), body: fc.oneof(fc.json(), fc.string({ unit: "binary" })) },
          { noNullPrototype: true },
        ),
      }),
      fc.record({ name: fc.constant("find"), values: fc.constant({ words: "the next page" }) }),
    );
    return fc.assert(
      fc.asyncProperty(fc.array(fc.array(calls, { minLength: 1, maxLength: 3 }), { maxLength: 20 }), async (turns) => {
        const script = turns.map((turn) => ({ calls: turn.map(({ name, values }) => ({ name, arguments: values })) }));
        const numbered = (_, count) => `page ${count}`;
        const { outcome, ran, requests } = await play([...script, "Done."], {
          results: { find: numbered, save: numbered },
        });
        expect(outcome).toMatchObject({ status: "succeeded", output: "Done.", recoveries: [] });
        expect(requests).toHaveLength(turns.length + 1);
        expect(ran).toEqual(turns.flat());
        expect(outcome.messages.filter((message) => message.role === "user")).toHaveLength(1);
      }),
    );
  });

  it("7: history stays valid and append-only, with the same tools", () =>
    holds(({ requests, events, outcome }) => {
      const compactions = events.filter((event) => event.type === "request" || event.type === "compacted");
      const rewritten = compactions.flatMap((event, at) =>
        event.type === "request" ? [compactions[at - 1]?.type === "compacted"] : [],
      );
      for (const [at, { messages, tools }] of requests.entries()) {
        expect(tools).toBe(requests[0].tools);
        expect(messages.at(-1).role).not.toBe("assistant");
        const earlier = requests[at - 1]?.messages ?? [];
        if (!rewritten[at]) expect(earlier.every((message, index) => message === messages[index])).toBe(true);
      }
      for (const messages of [requests.at(-1).messages, outcome.messages]) expectPaired(messages);
    }));

  it("8: a task does not succeed on a failed write or an unconfirmed doubt, and may always give up", () =>
    holds(({ outcome, events, requests }, { isTask }) => {
      const replies = events.filter(({ type }) => type === "reply").map(({ reply }) => reply.parts.at(-1));
      if (!isTask) return void expect(JSON.stringify(requests.at(-1).messages)).not.toContain("give_up with");
      const stopsAt = replies.findIndex((part) => part?.name === "give_up");
      if (stopsAt >= 0) expect([replies.length - 1, outcome.errors.at(-1).class]).toEqual([stopsAt, "gave_up"]);
      if (outcome.status !== "succeeded") return;
      expect(events.findLast(({ result }) => result?.name === "save")?.result.isError).not.toBe(true);
      if (/Which port|could not/.test(outcome.output)) expect(replies.at(-1).text).toBe('{"done": true}');
    }));
});

function expectPaired(messages) {
  const callsIn = (message) => message?.parts?.filter((part) => part.type === "call") ?? [];
  const ids = messages.flatMap(callsIn).map(({ id }) => id);
  expect(new Set(ids).size).toBe(ids.length);
  for (const [at, message] of [...messages, undefined].entries()) {
    expect(message?.results?.map(({ id }) => id) ?? []).toEqual(callsIn(messages[at - 1]).map(({ id }) => id));
    for (const made of callsIn(message))
      expect(made).toMatchObject({ name: expect.stringMatching(/^[\w-]+$/), arguments: {} });
  }
}

it("steps without changing its input, and alike after a trip through JSON", () => {
  const frozen = (value) => {
    if (typeof value === "object" && value) for (const child of Object.values(Object.freeze(value))) frozen(child);
    return value;
  };
  const findings = fc
    .constantFrom(...Object.keys(defaultPolicy))
    .map((name) => ({ class: name, message: name, template: "{}", tool: "save" }));
  const tokens = { inputTokens: 5, outputTokens: 5 };
  fc.assert(
    fc.property(
      fc.array(findings, { maxLength: 10 }),
      fc.double({ min: 0, max: 0.99, noNaN: true }),
      (found, random) => {
        const model = { maxTokens: 100, forcedCalls: true };
        let state = initialState({
          policy: structuredClone(defaultPolicy),
          limits: {},
          model,
          toolNames: ["save"],
          expects: "output",
          checksAnswer: false,
          handsOff: false,
        });
        for (const [at, finding] of found.entries()) {
          const event = { type: "reply", verdict: { kind: "failure", finding }, tokens, at, random };
          const result = step(frozen(state), event);
          expect(step(JSON.parse(JSON.stringify(state)), event)).toEqual(result);
          state = result.state;
        }
      },
    ),
  );
});
