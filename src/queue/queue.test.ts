// One contract for both stores and both ways of delivery. The model is scripted.
import fc from "fast-check";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { describePostgres, query, scratchDatabase } from "../../test/support/postgres.js";
import { scratchFolder } from "../../test/support/scratch.js";
import { newRunId } from "../agent/recorder.js";
import { runAgent } from "../agent/run-agent.js";
import { defineTool } from "../agent/tool.js";
import { UsageError } from "../base/errors.js";
import { openJournal } from "../journal/journal.js";
import { THIS_PROCESS } from "../journal/owner.js";
import { scriptedModel } from "../providers/scripted.js";
import { outcomeWithoutRun } from "../recovery/outcome.js";
import { addBatch, chargeBatch, pauseBatch } from "./batches.js";
import { bullDelivery } from "./bullmq.js";
import { cancelJobs, resumeBatches, retryJobs } from "./control.js";
import { tableDelivery } from "./delivery.js";
import { payloadOf } from "./job.js";
import { claimJob, NO_LEASE, updateHeld } from "./leases.js";
import { OrphanWatch } from "./orphans.js";
import { runPool } from "./pool.js";
import { queueDepth, reportBatch } from "./reports.js";
import { queueDb } from "./tables.js";

const job = (task, rest = {}) => ({
  id: newRunId(),
  kind: "test",
  task,
  payload: { version: 1 },
  portable: true,
  ...rest,
});
const failure = ({ runId }) => ({ outcome: outcomeWithoutRun(runId, { class: "refusal", message: "no" }) });
const success = (context, details) => ({
  outcome: { ...failure(context).outcome, status: "succeeded", errors: [] },
  details,
});
const usage = { inputTokens: 90, outputTokens: 10 };
const step = (n) => ({ calls: [{ name: "work", arguments: { n } }], usage });
const turnOf = ({ messages }) => messages.filter(({ role }) => role === "assistant").length;
const eventually = (check) => vi.waitFor(check, { timeout: 30_000, interval: 20 });

/** A handler that runs an agent with one tool. */
const agent =
  (model, execute = ({ n }) => n) =>
  async (context) => ({
    outcome: await runAgent({
      ...context.agent(model),
      prompt: context.job.task,
      tools: [defineTool({ name: "work", input: { type: "object" }, execute })],
      policy: { provider_transient: { budget: 0 } },
    }),
  });

function contract(makeStore, isBull) {
  async function open() {
    const store = await makeStore();
    const journal = await openJournal({ home: scratchFolder(), store });
    onTestFinished(() => journal.close());
    const db = queueDb(journal);
    const serve = async (handler, options = {}) => {
      const { leaseMs = 30_000 } = options;
      const delivery = isBull ? await bullDelivery(db, { store, leaseMs, onError: () => {} }) : undefined;
      await runPool({ journal, handler, parallel: 4, delivery, ...options }).finally(() => delivery?.close());
    };
    const tasks = async (batch) => (await reportBatch(journal, batch)).tasks;
    const statuses = async (batch) => (await tasks(batch)).map(({ status }) => status);
    const expire = () => db.updateTable("jobs").set({ lease_until: 0 }).where("state", "=", "running").execute();
    return { store, journal, db, serve, tasks, statuses, expire };
  }

  it("runs a singled-out job, its steps and its dependants, and wakes nothing else in a paused batch", async () => {
    const { journal, db, serve, statuses } = await open();
    const [first, other] = [job("first"), job("other")];
    const jobs = [first, other, job("after", { needs: [first.id] }), job("both", { needs: [first.id, other.id] })];
    const batch = await addBatch(journal, jobs);
    const stop = new AbortController();
    await serve(async (context) => stop.abort() ?? failure(context), { parallel: 1, signal: stop.signal });
    await pauseBatch(db, batch, { class: "provider_fatal", message: "a bad key" });

    const ran = [];
    const works = agent(scriptedModel((request) => (turnOf(request) ? "Done." : step(1))));
    const handler = async (context) => {
      ran.push(context.job.task);
      return { ...(await works(context)), steps: context.job.id === first.id ? [job("step")] : [] };
    };
    await retryJobs(journal, ["first"], { only: true });
    await runPool({ journal, handler, parallel: 4, scope: [batch], only: true });
    await serve(handler);
    expect(ran.sort()).toEqual(["after", "first", "step"]);
    expect(await statuses(batch)).toEqual(["succeeded", "paused", "succeeded", "queued"]);
  });

  it("gives a singled-out job one of its batch's places, and none of a limit that is spent", async () => {
    const { journal, db } = await open();
    const batch = await addBatch(journal, [job("first"), job("second")], { limits: { tokens: 100 } });
    await cancelJobs(journal, ["first"]);
    const [own, guest] = [false, true].map((only) => tableDelivery(db, { scope: [batch], only, parallel: 1 }, 30_000));
    const putBack = (lease) => updateHeld(db, lease, { state: "queued", ...NO_LEASE });
    const second = await own.take();
    await retryJobs(journal, ["first"], { only: true });
    expect(await guest.take()).toBeUndefined();
    await putBack(second);
    const [first, ...more] = (await Promise.all([guest.take(), own.take()])).filter(Boolean);
    expect([first.task, more, await own.take()]).toEqual(["first", [], undefined]);

    await chargeBatch(db, batch, 100);
    await expect(retryJobs(journal, ["second"], { only: true })).rejects.toThrow("--batch-tokens MORE");
  });

  it("gives each job to one of several pools, and a lane to one job at a time", async () => {
    const { journal, serve, statuses } = await open();
    const jobs = Array.from({ length: 24 }, (_, at) => job(`t${at}`, at % 4 ? {} : { lane: "one" }));
    const batch = await addBatch(journal, jobs);
    const seen = [];
    const lane = { now: 0, most: 0 };
    const handler = async (context) => {
      seen.push(context.job.task);
      if (context.job.lane) lane.most = Math.max(lane.most, ++lane.now);
      if (!context.job.lane) return success(context);
      // By the time that the last job has been claimed, the pools have passed over the rest of the lane.
      await vi.waitFor(() => expect(seen).toContain("t23"), { interval: 5, timeout: 30_000 });
      lane.now--;
      return success(context);
    };
    await Promise.all([serve(handler), serve(handler), serve(handler)]);
    expect(seen.sort()).toEqual(jobs.map(({ task }) => task).sort());
    expect(lane.most).toBe(1);
    expect(new Set(await statuses(batch))).toEqual(new Set(["succeeded"]));
  });

  it("starts a job as soon as a place is free", async () => {
    const { journal, serve } = await open();
    await addBatch(
      journal,
      ["slow", "a", "b", "c"].map((task) => job(task)),
    );
    const done = [];
    const handler = async (context) => {
      if (context.job.task === "slow") await eventually(() => expect(done).toHaveLength(3));
      done.push(context.job.task);
      return success(context);
    };
    await serve(handler, { parallel: 2 });
    expect(done).toEqual(["a", "b", "c", "slow"]);
  });

  it("runs a job only after all that it needs, blocks it otherwise, and frees it on a retry", async () => {
    const { journal, serve, statuses } = await open();
    const nodes = fc.array(fc.record({ needs: fc.array(fc.nat(), { maxLength: 3 }), fails: fc.boolean() }), {
      minLength: 2,
      maxLength: 7,
    });
    const property = fc.asyncProperty(nodes, async (graph) => {
      const jobs = graph.map((_, at) => job(String(at)));
      const needs = graph.map((node, at) => (at ? [...new Set(node.needs.map((need) => need % at))].sort() : []));
      const batch = await addBatch(
        journal,
        jobs.map((one, at) => ({ ...one, needs: needs[at].map((need) => jobs[need].id) })),
      );
      const failing = new Set(graph.flatMap(({ fails }, at) => (fails ? at : [])));
      for (;;) {
        await serve(async (context) => {
          const at = Number(context.job.task);
          expect(context.prerequisites.map(({ details }) => details.at)).toEqual(needs[at]);
          return failing.has(at) ? failure(context) : success(context, { at });
        });
        const expected = [];
        for (const [at, list] of needs.entries())
          expected.push(
            list.some((need) => expected[need] !== "succeeded") ? "blocked" : failing.has(at) ? "failed" : "succeeded",
          );
        expect(await statuses(batch)).toEqual(expected);
        if (!expected.includes("failed")) return;
        failing.delete(expected.indexOf("failed"));
        await retryJobs(journal, [jobs[expected.indexOf("failed")].id]);
      }
    });
    await fc.assert(property, { numRuns: isBull ? 2 : 8 });
  });

  it("never stores a run with errors as done", async () => {
    const { journal, db, serve, statuses } = await open();
    const jobs = [job("lies"), job("throws")];
    const batch = await addBatch(journal, jobs);
    await serve(async (context) => {
      if (context.job.task === "throws") throw new Error("the disk is full");
      return { outcome: { ...failure(context).outcome, status: "succeeded" } };
    });
    expect(await statuses(batch)).toEqual(["partial", "failed"]);
    expect((await journal.readRun(jobs[0].id)).run.status).toBe("partial");
    expect((await journal.readRun(jobs[1].id)).outcome.errors[0].message).toBe("the disk is full");
    await expect(db.updateTable("jobs").set({ state: "succeeded" }).execute()).rejects.toThrow(
      /no_success_with_errors/,
    );
  });

  it("stores nothing from an owner that lost its lease", async () => {
    const { journal, db, serve, tasks } = await open();
    const batch = await addBatch(journal, [job("a")]);
    const warnings = [];
    const late = async (context) => {
      await db
        .updateTable("jobs")
        .set({ lease_owner: JSON.stringify({ ...THIS_PROCESS, started: "0", pid: 2 ** 30 }) })
        .execute();
      await new OrphanWatch(journal).reclaim();
      await serve(async (second) => success(second, { by: "second" }));
      return { ...failure(context), details: { by: "first" } };
    };
    await serve(late, { parallel: 1, onEvent: (_, event) => event.type === "warning" && warnings.push(event.message) });
    const [task] = await tasks(batch);
    expect(task).toMatchObject({ status: "succeeded", details: { by: "second" } });
    expect(await journal.readRun(task.id)).toMatchObject({ run: { status: "succeeded" }, details: { by: "second" } });
    expect(warnings).toEqual([expect.stringContaining("has passed to another process")]);
  });

  it("dead-letters a job that keeps losing its worker", async () => {
    const { journal, db, tasks, expire } = await open();
    const poison = job("poison");
    const batch = await addBatch(journal, [poison, job("next", { needs: [poison.id] })]);
    let claims = 0;
    const watch = new OrphanWatch(journal);
    for (; await claimJob(db, poison.id, 10); claims++) {
      await expire();
      await vi.waitFor(async () => expect(await watch.reclaim()).toBe(false), { interval: 10, timeout: 10_000 });
    }
    expect(claims).toBe(5);
    expect(await tasks(batch)).toMatchObject([
      { state: "dead", status: "failed" },
      { status: "blocked", blockedBy: ["poison"] },
    ]);
  });

  it("retries an outage from the turn that failed, up to a bound", async () => {
    const { journal, db, serve, tasks } = await open();
    const batch = await addBatch(journal, [job("a")], { retries: 2 });
    let isDown = true;
    const down = { fault: { kind: "transient", message: "HTTP 503" } };
    const model = scriptedModel((request) => (turnOf(request) === 0 ? step(1) : isDown ? down : "Done."));
    const work = vi.fn(() => "ok");
    const skipWait = (_, { type }) => type === "ended" && db.updateTable("jobs").set({ not_before: 0 }).execute();
    await serve(agent(model, work), { onEvent: skipWait });
    expect(await tasks(batch)).toMatchObject([{ state: "dead", errors: [{ class: "provider_transient", count: 3 }] }]);
    isDown = false;
    await retryJobs(journal, ["a"]);
    await serve(agent(model, work));
    const [task] = await tasks(batch);
    expect(task).toMatchObject({ status: "succeeded", usage: { turns: 2, requests: 5 } });
    expect(model.requests.map(turnOf)).toEqual([0, 1, 1, 1, 1]);
    expect(work).toHaveBeenCalledOnce();
    expect(await journal.readCheckpoint(task.id)).toEqual([]);
  });

  it.each(["auth", "quota"])("pauses the batch on a fault of the kind %s", async (kind) => {
    const { journal, serve, statuses } = await open();
    const batch = await addBatch(
      journal,
      ["a", "b", "c"].map((task) => job(task)),
    );
    const model = scriptedModel((request, count) =>
      count === 2 ? { fault: { kind, message: "refused" } } : turnOf(request) ? "Done." : step(1),
    );
    await serve(agent(model), { parallel: 1 });
    expect(await statuses(batch)).toEqual(["paused", "paused", "paused"]);
    expect((await reportBatch(journal, batch)).pause).toMatchObject({ class: "provider_fatal", kind });
    expect(await resumeBatches(journal)).toEqual({ resumed: [batch], attended: [] });
    await serve(agent(model), { parallel: 1 });
    expect(await statuses(batch)).toEqual(["succeeded", "succeeded", "succeeded"]);
    expect(model.requests.map(turnOf)).toEqual([0, 1, 1, 0, 1, 0, 1]);
  });

  it.each([
    ["tokens", 300],
    ["cost", 0.0003],
  ])("stops at the batch's limit of %s, and goes on under a higher one", async (field, amount) => {
    const { journal, serve, statuses } = await open();
    const batch = await addBatch(
      journal,
      ["a", "b", "c"].map((task) => job(task)),
      { limits: { [field]: amount * 0.99 } },
    );
    const model = scriptedModel((request) => (turnOf(request) ? { text: "Done.", usage } : step(1)), {
      price: { input: 1, output: 1 },
    });
    await serve(agent(model), { parallel: 1 });
    expect(model.requests).toHaveLength(3);
    expect(await statuses(batch)).toEqual(["succeeded", "paused", "paused"]);
    expect((await reportBatch(journal, batch)).pause).toMatchObject({ class: "limit", field });
    await resumeBatches(journal);
    await serve(agent(model));
    expect(model.requests).toHaveLength(3);
    await resumeBatches(journal, undefined, { batchLimits: { [field]: amount * 10 } });
    await serve(agent(model));
    expect(await statuses(batch)).toEqual(["succeeded", "succeeded", "succeeded"]);
    expect(model.requests).toHaveLength(6);
  });

  it("pauses when the machine fails three jobs in a row, and saves their work with no further request", async () => {
    const { journal, serve, tasks, statuses } = await open();
    const first = job("a");
    const batch = await addBatch(journal, [
      first,
      ...[..."bcdef"].map((task) => job(task)),
      job("g", { needs: [first.id] }),
    ]);
    const model = scriptedModel(() => ({ text: "Done.", usage }));
    const saving = (canSave) => async (context) => {
      const result = await agent(model)(context);
      if (!canSave(context.job.task)) throw new Error("no space left on device");
      return result;
    };
    await serve(
      saving((task) => task === "b"),
      { parallel: 1 },
    );
    expect(await statuses(batch)).toEqual(["failed", "succeeded", "failed", "failed", "failed", "paused", "blocked"]);
    expect((await tasks(batch))[0].usage.turns).toBe(1);
    await resumeBatches(journal);
    await serve(saving(() => true));
    expect(new Set(await statuses(batch))).toEqual(new Set(["succeeded"]));
    expect(model.requests).toHaveLength(7);
  });

  it("interrupts a batch at its deadline", async () => {
    const { journal, serve } = await open();
    const batch = await addBatch(journal, [job("a")], { limits: { time: 200 } });
    await serve(agent(scriptedModel(() => new Promise(() => {}))));
    expect(await reportBatch(journal, batch)).toMatchObject({
      pause: { field: "time" },
      tasks: [{ status: "paused" }],
    });
  });

  it("cancels a running job and a queued one, and leaves the rest", async () => {
    const { journal, serve, statuses } = await open();
    const first = job("a");
    const batch = await addBatch(journal, [first, job("b"), job("c", { needs: [first.id] }), job("d")]);
    const model = scriptedModel(({ messages }) =>
      messages[0].text === "a" ? cancelJobs(journal, ["a", "b"]).then(() => new Promise(() => {})) : "Done.",
    );
    await serve(agent(model), { parallel: 1 });
    expect(await statuses(batch)).toEqual(["cancelled", "cancelled", "blocked", "succeeded"]);
    expect(await journal.readCheckpoint(first.id)).toEqual([]);
    expect((await queueDepth(journal)).jobs).toMatchObject({ cancelled: 2, blocked: 1, succeeded: 1, queued: 0 });
    await expect(retryJobs(journal, ["c"])).rejects.toThrow("c is blocked");
    await expect(retryJobs(journal, ["d"])).rejects.toThrow("d has succeeded");
    await expect(retryJobs(journal, ["e"])).rejects.toThrow("there is no job, task or batch e");
  });

  it("leaves a job from a newer release in the queue", async () => {
    const { journal, serve, statuses } = await open();
    const batch = await addBatch(journal, [job("a", { payload: { version: 2 } })]);
    await expect(serve(async (context) => payloadOf(context, 1))).rejects.toThrow(UsageError);
    expect(await statuses(batch)).toEqual(["queued"]);
  });

  return open;
}

describe("the queue on SQLite", () => {
  const open = contract(async () => undefined, false);
  const HOUR = 3_600_000;

  function stepClock(ms) {
    const { now } = Date;
    const spy = vi.spyOn(Date, "now").mockImplementation(() => now() + ms);
    onTestFinished(() => spy.mockRestore());
  }

  it.each([HOUR, -HOUR])("keeps its leases, deadline and waits when the clock steps by %i ms", async (ms) => {
    const { journal, serve, tasks } = await open();
    const batch = await addBatch(journal, [job("a")], { limits: { time: HOUR / 2 }, retries: 1 });
    const model = scriptedModel(async (_, count) => {
      if (count === 1) return { fault: { kind: "rate_limit", message: "slow down", retryAfterMs: 200 } };
      await new OrphanWatch(journal).reclaim();
      return count === 2 ? step(1) : "Done.";
    });
    const onEvent = (_, { type, fate }) => type === "ended" && fate?.retryInMs && stepClock(ms);
    await serve(agent(model), { onEvent });
    expect(await tasks(batch)).toMatchObject([{ status: "succeeded", usage: { requests: 3 } }]);
  });

  it("takes a job from a live owner only once it is seen to be silent, whatever the clock says", async () => {
    const { journal, db, statuses } = await open();
    const only = job("a");
    const batch = await addBatch(journal, [only]);
    const watch = new OrphanWatch(journal);
    let elapsed = 0;
    const spy = vi.spyOn(performance, "now").mockImplementation(() => elapsed);
    onTestFinished(() => spy.mockRestore());
    await claimJob(db, only.id, 100);
    await db
      .updateTable("jobs")
      .set({ lease_until: Date.now() - HOUR })
      .execute();
    await watch.reclaim();
    elapsed += 110;
    await db
      .updateTable("jobs")
      .set({ lease_until: Date.now() + HOUR })
      .execute();
    await watch.reclaim();
    expect(await statuses(batch)).toEqual(["running"]);
    elapsed += 110;
    await watch.reclaim();
    expect(await statuses(batch)).toEqual(["queued"]);
  });
});
describePostgres("the queue on PostgreSQL", () => void contract(scratchDatabase, false));
describePostgres("the queue on PostgreSQL through BullMQ", () => {
  const open = contract(scratchDatabase, true);

  it("outlives the loss of its connections", async () => {
    const { store, journal, serve, statuses } = await open();
    const batch = await addBatch(journal, [job("a"), job("b")]);
    const others =
      "select pg_terminate_backend(pid) from pg_stat_activity where datname = current_database() and pid <> pg_backend_pid()";
    const model = scriptedModel(async (request, count) => {
      if (count === 1) await query(store, others);
      return turnOf(request) ? "Done." : step(1);
    });
    await serve(agent(model), { parallel: 1, leaseMs: 3000 });
    expect(await statuses(batch)).toEqual(["succeeded", "succeeded"]);
  });
});
