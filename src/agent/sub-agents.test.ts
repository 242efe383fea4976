import { expect, it } from "vitest";
import { call, classesOf, failing, play, playTask, save } from "../../test/support/desk.js";
import { PAUSE } from "./run-calls.js";
import { defineTool } from "./tool.js";

const CENT_A_TURN = { price: { input: 10, output: 0 } };
const paid = (step) => ({ ...step, usage: { inputTokens: 1000, outputTokens: 0 } });
const endless = (_, count) => paid(call("find", { words: "x".repeat(count) }));
const results = { find: ({ words }) => words };
const delegate = (execute) => ({
  tools: [defineTool({ name: "ask", input: { type: "object" }, execute: (_, parent) => execute(parent) })],
});
const asks = [paid(call("ask")), paid({ text: "All is well." }), paid({ text: '{"done": true}' })];

it("shares the limit on money with children and grandchildren that work side by side", async () => {
  const worker = (parent) => play(endless, { parent: { ...parent }, traits: CENT_A_TURN, results });
  const manager = (parent) => play(asks, { parent, traits: CENT_A_TURN, ...delegate(worker) });
  const team = delegate((parent) => Promise.all([worker(parent), manager(parent)]).then(() => "Asked."));
  const { outcome } = await play(asks, { ...team, traits: CENT_A_TURN, limits: { cost: 0.5 } });
  expect(classesOf(outcome.errors)).toEqual(["limit"]);
  expect([0.5, 0.51]).toContain(outcome.usage.cost);
  expect(outcome.usage.delegated.cost).toBeCloseTo(outcome.usage.cost - 0.01);
});

it("never passes the limit on turns", async () => {
  const team = delegate((parent) =>
    Promise.all([1, 2, 3, 4].map(() => play(endless, { parent, results }))).then(() => ""),
  );
  expect((await play(asks, { ...team, limits: { turns: 10 } })).outcome.usage.turns).toBe(10);
});

it("makes an error of a call whose child failed, whatever the tool returns", async () => {
  const child = (parent) => playTask([call("give_up", { reason: "No such port." })], { parent });
  const { outcome, told } = await playTask(
    asks,
    delegate(async (parent) => (await child(parent)).outcome.output),
  );
  expect(told(2)).toMatch(/Error: the sub-agent \w+ ended as failed: No such port/);
  expect(outcome.status).toBe("partial");
});

it.each([
  ["is cancelled", (cancel) => ({ signal: cancel.signal }), "cancelled"],
  ["is out of time", () => ({ limits: { time: 500 } }), "failed"],
])("stops its children when it %s, and counts what they used", async (_, optionsFor, status) => {
  const cancel = new AbortController();
  const children = [];
  const hangs = (_, count) => (count === 1 ? endless(_, count) : new Promise(() => cancel.abort()));
  const team = delegate((parent) => children[children.push(play(hangs, { parent })) - 1]);
  const { outcome } = await play(asks, { ...team, ...optionsFor(cancel) });
  expect([outcome.status, (await children[0]).outcome.status]).toEqual([status, "cancelled"]);
  expect(outcome.usage.inputTokens).toBe(2000);
});

it("lets no child outlive its call", async () => {
  const { told } = await play(
    asks,
    delegate((parent) => void play(() => new Promise(() => {}), { parent })),
  );
  expect(told(2)).toContain("ended as cancelled");
});

it("records the child in its parent's journal", async () => {
  const [begun, ended] = [[], []];
  const log = { event() {}, end: async ({ id }) => void ended.push(id) };
  const journal = { begin: (info) => begun.push(info) && log };
  await play(asks, {
    journal,
    id: "top",
    ...delegate((parent) => play(["High."], { parent, id: "child" }).then(() => "")),
  });
  expect([begun[1].parent, ended]).toEqual([{ id: "top", callId: "call00000" }, ["child", "top"]]);
});

it.each([
  ["has no price under a limit on money", {}, "needs a price"],
  ["pauses", { traits: CENT_A_TURN, approve: () => PAUSE }, "cannot pause"],
])("refuses a child that %s", async (_, options, message) => {
  const team = delegate((parent) => play(endless, { parent, ...options }));
  expect((await play(asks, { ...team, traits: CENT_A_TURN, limits: { cost: 1 } })).told(2)).toContain(message);
});

it("remembers what children used across a pause", async () => {
  const team = delegate((parent) => play([paid({ text: "High." })], { parent }).then(() => "High."));
  const first = await play([paid(call("ask")), paid(call("ask"))], {
    ...team,
    approve: ({ id }) => id === "call00000" || PAUSE,
  });
  const { outcome } = await play(["Done."], { ...team, approve: () => true, resume: first.outcome.checkpoint });
  expect(outcome.usage).toMatchObject({ turns: 5, delegated: { turns: 2, inputTokens: 2000 } });
});

it("does not take a prompt's word for a write that failed", async () => {
  const child = (parent) => play([save(), "Saved."], { parent, results: { save: failing("it is locked") } });
  const { outcome } = await playTask(
    asks,
    delegate(async (parent) => (await child(parent)).outcome.output),
  );
  expect(outcome.status).toBe("partial");
});

it("remembers what a child had used when the process died", async () => {
  const entries = [];
  const team = delegate((parent) => play(endless, { parent, results, limits: { turns: 3 } }).then(() => ""));
  await play(asks, { ...team, onCheckpoint: (entry) => void entries.push(entry) });
  const resume = entries.slice(
    0,
    entries.findIndex(({ type }) => type === "call_finished"),
  );
  expect((await play(["Sorry."], { ...team, resume })).outcome.usage.delegated.inputTokens).toBe(3000);
});
