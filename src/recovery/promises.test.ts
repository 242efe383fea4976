import fc from "fast-check";
import { afterAll, describe, expect, it } from "vitest";
import { call, dsmlCall, FACTS, failing, NOTE, play, playTask, save, withoutBody } from "../../test/support/desk.js";
import { expectPaired } from "../../test/support/histories.js";
import { PAUSE } from "../agent/run-calls.js";
import { scriptedModel } from "../providers/scripted.js";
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
  fallbacks: fc.nat(2),
  pauses: fc.boolean(),
});

const SIGNED = { type: "reasoning", text: "", native: { wire: "anthropic", data: { signature: "signed" } } };

/**
 * The models repeat their behaviours for ever, so only unloop can end the run. With `pauses`, every write waits for
 * approval once, and the run is resumed from its checkpoint as JSON.
 */
async function playOut({ names, structured, turns, forcedCalls, isTask, fallbacks, pauses }) {
  const requests = [];
  const modelAt = (index) => {
    const script = () => {
      const name = names[(requests.length - 1) % names.length];
      return (BEHAVIOURS[name] ?? RARE[name])(requests.length);
    };
    const price = { input: 10 ** index, output: 10 ** index };
    const model = scriptedModel(script, { forcedCalls, price });
    const send = async (request, options) => {
      requests.push({ ...request, messages: [...request.messages], index, stretch });
      const result = await model.send(request, options);
      const usage = { inputTokens: 1000, outputTokens: 0 };
      const signed = { ...SIGNED, text: `model ${index}` };
      return result.parts?.some(({ type }) => type === "call")
        ? { ...result, usage, parts: [signed, ...result.parts] }
        : { ...result, ...(result.parts && { usage }) };
    };
    return { ...model, id: `model ${index}`, send };
  };
  const [model, ...others] = Array.from({ length: fallbacks + 1 }, (_, index) => modelAt(index));
  const [approved, events, ran] = [new Set(), [], []];
  let [stretch, resume] = [0, undefined];
  for (; ; stretch++) {
    const played = await (isTask ? playTask : play)([], {
      model,
      fallbacks: others,
      resume,
      output: structured ? FACTS : undefined,
      limits: { turns },
      results: {
        find: () => "a long result. ".repeat(100),
        save: ({ path }) => (path === "locked" ? failing("it is locked")() : "Saved."),
      },
      approve: ({ id, name, arguments: { path } }) =>
        pauses && name === "save" && !approved.has(id) ? PAUSE : path !== "secret",
    });
    const { outcome } = played;
    events.push(...played.events);
    ran.push(...played.ran);
    if (outcome.status !== "paused") return { outcome, events, ran, requests };
    expectPaired(outcome.messages);
    for (const { id } of outcome.pending) {
      expect(events.filter((event) => event.call?.id === id)).toEqual([]);
      approved.add(id);
    }
    resume = JSON.parse(JSON.stringify(outcome.checkpoint));
  }
}

/** Each promise is held against the same seeded runs, so each of them is played once. */
const played = new Map();
function playOnce(run) {
  const key = JSON.stringify(run);
  if (!played.has(key)) played.set(key, playOut(run));
  return played.get(key);
}
afterAll(() => played.clear());

const holds = (check) =>
  fc.assert(
    fc.asyncProperty(runs, async (run) => check(await playOnce(run), run)),
    { numRuns: 500 },
  );
const failuresIn = (events) => events.filter((event) => event.type === "failure");

describe("over random sequences of replies, changes of model and pauses", () => {
  it("1: every run ends within its budgets, with a true status", () =>
    holds(({ outcome, requests, events }, { turns, structured }) => {
      expect(outcome.usage.turns).toBeLessThanOrEqual(turns);
      expect(outcome.usage.requests).toBe(requests.length);
      const answers = events.filter(({ type }) => type === "reply" || type === "fault");
      const paid = answers.map(({ reply }, at) =>
        reply?.usage ? 10 ** requests[at].index / 1000 : (answers[at].cost ?? 0),
      );
      expect(outcome.usage.cost).toBeCloseTo(
        paid.reduce((sum, cost) => sum + cost, 0),
        9,
      );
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
    holds(({ ran, events }) => {
      const started = events.flatMap((event) => event.call?.id ?? []);
      expect(new Set(started).size).toBe(started.length);
      for (const { values } of ran) expect(values.body ?? values.words).toMatch(/^whole/);
    }));

  it("4: a class spends only its own budget", () =>
    holds(({ events }) => {
      let seen = {};
      for (const { type, failure, remedy, remaining } of events) {
        if (type === "model_changed") seen = {};
        if (type !== "failure") continue;
        seen[failure.class] = (seen[failure.class] ?? 0) + 1;
        const { budget } = defaultPolicy[failure.class];
        if (remedy && remedy !== "fallback") expect(remaining).toBeGreaterThanOrEqual(budget - seen[failure.class]);
        // A history that cannot be made smaller leaves only the next model.
        else if (failure.class !== "context_overflow") expect(seen[failure.class]).toBeGreaterThan(budget);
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
        const ofThisModel = failuresIn(before.slice(before.findLastIndex(({ type }) => type === "model_changed") + 1));
        const causes = ofThisModel.filter(({ failure }) => failure.class === plan.purpose.cause);
        // A summary is no remedy for a mistake, so it need not wait for a second one.
        expect(causes.length).toBeGreaterThan(plan.purpose.kind === "summary" ? 0 : 1);
        const previous = asked.slice(0, at).findLast((event) => event.plan.purpose.kind !== "summary");
        expect(failuresIn(before.slice(before.indexOf(previous)))).not.toEqual([]);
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
      const steps = events.filter(({ type }) => ["request", "compacted", "model_changed"].includes(type));
      const rewrites = steps.flatMap((event, at) => {
        if (event.type !== "request") return [];
        return [event.plan.purpose.kind === "summary" ? "summary" : (steps[at - 1]?.type ?? "request")];
      });
      for (const [at, { messages, tools, index, stretch }] of requests.entries()) {
        const { messages: earlier = [], ...previous } = requests[at - 1] ?? requests[0];
        const sent = JSON.stringify(messages);
        expect(messages.at(-1).role).not.toBe("assistant");
        expect(sent).not.toMatch(new RegExp(`model [^${index}]`));
        if (stretch === previous.stretch) expect(tools).toBe(previous.tools);
        else expect(JSON.stringify(tools)).toBe(JSON.stringify(previous.tools));
        if (rewrites[at] === "model_changed") expect(sent).not.toMatch(/Tools are off|Nobody is here/);
        if (rewrites[at] === "compacted") expect(sent).not.toContain("signed");
        if (rewrites[at] !== "request") expectPaired(messages);
        else if (stretch !== previous.stretch) expect(sent.startsWith(JSON.stringify(earlier).slice(0, -1))).toBe(true);
        else expect(earlier.every((message, place) => message === messages[place])).toBe(true);
      }
      for (const messages of [requests.at(-1).messages, outcome.messages]) expectPaired(messages);
    }));

  it("8: a task does not succeed on a failed write or an unconfirmed doubt, and may always give up", () =>
    holds(({ outcome, events, requests }, { isTask }) => {
      const isSummary = (turn) =>
        events.findLast((event) => event.plan && event.turn === turn).plan.purpose.kind === "summary";
      const replies = events
        .filter(({ type, turn }) => type === "reply" && !isSummary(turn))
        .map(({ reply }) => reply.parts.at(-1));
      if (!isTask) return void expect(JSON.stringify(requests.at(-1).messages)).not.toContain("give_up with");
      const stopsAt = replies.findIndex((part) => part?.name === "give_up");
      if (stopsAt >= 0) expect([replies.length - 1, outcome.errors.at(-1).class]).toEqual([stopsAt, "gave_up"]);
      if (outcome.status !== "succeeded") return;
      expect(events.findLast(({ result }) => result?.name === "save")?.result.isError).not.toBe(true);
      if (/Which port|could not/.test(outcome.output)) expect(replies.at(-1).text).toBe('{"done": true}');
    }));
});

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
