import { expect, it, onTestFinished } from "vitest";
import { scratchFolder } from "../../test/support/scratch.js";
import { runAgent } from "../agent/run-agent.js";
import { openJournal } from "../journal/journal.js";
import { scriptedModel } from "../providers/scripted.js";
import { addBatch, readBatch } from "./batches.js";
import { runPool } from "./pool.js";
import { reportBatch } from "./reports.js";
import { fateOf } from "./settle.js";
import { queueDb } from "./tables.js";

const faulty = (fault) => ({ ...scriptedModel([]), send: async () => ({ type: "fault", message: "No.", ...fault }) });
const working = () => {
  const model = scriptedModel(() => ({ text: "Done.", usage: { inputTokens: 1e6, outputTokens: 0 } }));
  return { ...model, id: "strong", traits: { price: { input: 1, output: 1 } } };
};

async function serve(first, settings) {
  const journal = await openJournal({ home: scratchFolder() });
  onTestFinished(() => journal.close());
  const jobs = ["a", "b", "c"].map((task) => ({ kind: "test", task, payload: { version: 1 } }));
  const id = await addBatch(journal, jobs, settings);
  const handler = async (context) => ({
    outcome: await runAgent({ ...context.agent(first, [working()]), prompt: "Go." }),
  });
  await runPool({ journal, handler, parallel: 1 });
  return { ...(await reportBatch(journal, id)), row: await readBatch(queueDb(journal), id) };
}

it.each([{ kind: "quota" }, { kind: "rate_limit", retryAfterMs: 3_600_000 }])(
  "neither pauses nor holds a batch whose first model has the fault %j",
  async (fault) => {
    const { tasks, row } = await serve(faulty(fault));
    expect(tasks.map(({ status, fallback }) => `${status} ${fallback.model}`)).toEqual(
      Array(3).fill("succeeded strong"),
    );
    expect(row).toMatchObject({ pause: null, hold_until: 0, cost: 3 });
  },
);

it("holds a fallback to the batch's limit on money", async () => {
  const { tasks, pause } = await serve(faulty({ kind: "quota" }), { limits: { cost: 2 } });
  expect([tasks.map(({ status }) => status), pause.field]).toEqual([["succeeded", "succeeded", "paused"], "cost"]);
});

it("waits for a model that is only down before it pauses for one that is out of quota", () => {
  const [quota, down] = [
    { class: "provider_fatal", kind: "quota" },
    { class: "provider_transient", kind: "transient" },
  ];
  const fate = (errors, retries = 0) =>
    fateOf({ status: "failed", errors, usage: { turns: 0 } }, { retries }, { retries: 2, pauses: true });
  for (const [first, second] of [
    [quota, down],
    [down, quota],
  ]) {
    const errors = [first, { ...second, model: "strong" }];
    expect(fate(errors)).toEqual({ state: "queued", carriesOn: true, retryInMs: 2000 });
    expect(fate(errors, 2).pause).toMatchObject(quota);
  }
  expect(fate([down, quota]).pause).toBe(quota);
});
