import fc from "fast-check";
import { expect, it } from "vitest";
import { call, classesOf, desk, play, remediesOf, save, withoutBody } from "../../test/support/desk.js";
import { resultOf, scriptedModel } from "../providers/scripted.js";
import { defaultPolicy } from "../recovery/policy.js";
import { handOff } from "./hand-off.js";

const find = (words) => call("find", { words });
const historyOf = (rounds) => [
  { role: "user", text: "Do the work." },
  ...rounds.flatMap(([words, content, isError = false], n) => [
    { role: "assistant", parts: [{ type: "call", id: `c${n}`, name: "find", arguments: { words } }] },
    { role: "tool", results: [{ id: `c${n}`, name: "find", content, isError }] },
  ]),
];

async function ask(script, rounds = [], rules = {}) {
  const model = scriptedModel(script);
  const options = { id: "run", model, tools: desk().tools, rules, policy: defaultPolicy };
  return { ...(await handOff({ ...options, messages: historyOf(rounds) })), requests: model.requests };
}

it("hands on a valid call that leaves a rejected one undone, and calls that no success", async () => {
  const { outcome, answer } = await ask([withoutBody(), find("a")]);
  expect(answer.parts).toMatchObject([{ name: "find" }]);
  expect([outcome.status, classesOf(outcome.errors), outcome.recoveries]).toEqual([
    "partial",
    ["invalid_arguments"],
    [],
  ]);
  expect(remediesOf((await ask([withoutBody(), save()])).outcome)).toEqual(["invalid_arguments precise_error"]);
});

it("takes a warning for a recovery only when the model makes another call", async () => {
  const stuck = Array(3).fill(["a", "nothing"]);
  for (const [reply, remedies] of [
    [find("b"), ["no_progress warn"]],
    [find("a"), []],
    ["No luck.", []],
  ]) {
    const { outcome } = await ask([reply], stuck);
    expect([outcome.status, remediesOf(outcome)]).toEqual(["succeeded", remedies]);
  }
});

it.each([
  [true, "user"],
  [false, "tool"],
])("warns of rounds of many calls only if they repeat (%s)", async (repeats, lastRole) => {
  const rounds = [0, 1, 2].flatMap((turn) => {
    const words = (n) => `${repeats ? "a" : "abc"[turn]}${"x".repeat(n)}`;
    const [, ...pairs] = historyOf(Array.from({ length: 30 }, (_, n) => [words(n), words(n)]));
    return [
      { role: "assistant", parts: pairs.flatMap(({ parts = [] }) => parts) },
      { role: "tool", results: pairs.flatMap(({ results = [] }) => results) },
    ];
  });
  const model = scriptedModel(["Done."]);
  const messages = [...historyOf([]), ...rounds];
  await handOff({ id: "run", model, tools: desk().tools, rules: {}, policy: defaultPolicy, messages });
  expect(model.requests[0].messages.at(-1).role).toBe(lastRole);
});

it("lists doubts, from the client's history too, and asks about none", async () => {
  const { outcome, requests } = await ask(["I could not find it."], [["a", "offline", true]]);
  expect(outcome).toMatchObject({ status: "succeeded", doubts: [{ kind: "failed_call" }, { kind: "admitted" }] });
  expect(requests).toHaveLength(1);
});

it("warns and stops on the same turn as a run that owns its history", async () => {
  const round = fc.tuple(fc.constantFrom("a", "b", "c", "d"), fc.constantFrom("ebb", "flow"), fc.boolean());
  const endings = new Set();
  const agrees = async (rounds) => {
    const results = {
      find: (_, n) => (rounds[n - 1][2] ? Promise.reject(new Error(rounds[n - 1][1])) : rounds[n - 1][1]),
    };
    const own = await play([...rounds.map(([words]) => find(words)), "Done."], { results });
    const played = rounds
      .slice(0, own.ran.length)
      .map(([words, text, isError]) => [words, isError ? `Error: ${text}` : text, isError]);
    const { requests } = await ask(["Done."], played);
    const lastOf = (request) => request?.messages.at(-1).text ?? request?.messages.at(-1).role;
    expect(lastOf(requests[0])).toBe(lastOf(own.requests[own.ran.length]));
    endings.add(lastOf(requests[0])?.slice(0, 4));
  };
  await fc.assert(fc.asyncProperty(fc.array(round, { minLength: 1, maxLength: 50, size: "max" }), agrees), {
    numRuns: 80,
  });
  expect(endings.size).toBeGreaterThan(3);
});

it.each([
  { calls: [{ name: "save", arguments: '{"a": "b' }] },
  { text: '<invoke name="save">\n<parameter name="a">b' },
])("never lets a cut call stand with cut text", async (cut) => {
  const { outcome } = await ask([{ ...cut, finish: "length" }, save()], [], { cutTextStands: true });
  expect(outcome.recoveries).toMatchObject([{ class: "cut_off" }]);
});

const askOnce = (reply, rules, text = "Go.") => {
  const model = { ...scriptedModel([], { maxTokens: 100, maxTokensCeiling: 100 }), send: async () => reply };
  return handOff({ id: "run", model, tools: [], rules, messages: [{ role: "user", text }], policy: defaultPolicy });
};

it.each([
  [true, "succeeded"],
  [false, "partial"],
])("with passedCap %s, output at the cap has %s", async (passedCap, status) => {
  const reply = resultOf({ text: "Done.", usage: { inputTokens: 5, outputTokens: 100 } });
  expect((await askOnce({ ...reply, passedCap }, { cutTextStands: true })).outcome.status).toBe(status);
});

it.each([
  [true, "succeeded"],
  [false, "partial"],
])("with prunesHistory %s, a history that was barely read has %s", async (prunesHistory, status) => {
  const reply = resultOf({ text: "Done.", usage: { inputTokens: 2000, outputTokens: 2 } });
  expect((await askOnce(reply, { prunesHistory }, "word ".repeat(20_000))).outcome.status).toBe(status);
});
