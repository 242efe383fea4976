// What docs/review.md promises of marks, periods, pruning, search and tasks, on both stores.
import { spawnSync } from "node:child_process";
import { sql } from "kysely";
import { expect, it } from "vitest";
import { describeEachStore } from "../../test/support/postgres.js";
import { pageText } from "../../test/support/review-page.js";
import {
  GOOD_CALL,
  modelNamed,
  replaceFile,
  runScript,
  SCRIPTS,
  says,
  scratchJournal,
  storeRun,
} from "../../test/support/runs.js";
import { newRunId } from "../agent/recorder.js";
import { runAgent } from "../agent/run-agent.js";
import { restateTasks } from "../journal/migrations/007-live-tasks.js";
import { THIS_PROCESS } from "../journal/owner.js";
import { addBatch } from "../queue/batches.js";
import { retryJobs } from "../queue/control.js";
import { runPool } from "../queue/pool.js";
import { outcomeWithoutRun } from "../recovery/outcome.js";
import { spend } from "./format.js";
import { markGroups } from "./groups.js";
import { prune } from "./prune.js";
import { buildReview } from "./review.js";
import { listRuns } from "./run-list.js";

const [HOUR, DAY] = [3_600_000, 86_400_000];
const reviewOf = ({ db }, filters = {}, laterMs = 1) =>
  buildReview(db, { sinceMs: DAY, ...filters }, Date.now() + laterMs);
const failed = (message, rest = {}) => ({ errors: [{ class: "refusal", message }], ...rest });
const costing = (cost, inputTokens = 1000) => ({ usage: { cost, inputTokens } });
const job = (task, rest = {}) => ({ id: newRunId(), kind: "coding", task, payload: { version: 1 }, ...rest });
const work = (context, script) =>
  runAgent({
    ...context.agent(modelNamed("scripted", script)),
    prompt: "Write",
    tools: [replaceFile()],
    policy: { provider_transient: { budget: 0 } },
  });

describeEachStore("the review's promises", (emptyStore) => {
  const open = async () => scratchJournal({ store: await emptyStore() });

  it("orders groups by state and waste, ends a mute on time, and keeps to its filters", async () => {
    const journal = await open();
    await storeRun(journal, failed("cheap", costing(0.1)));
    await storeRun(journal, failed("cheap", costing(undefined, 2000)));
    await storeRun(journal, failed("dear", { ...costing(3), kind: "extract" }));
    await storeRun(journal, { ...failed("stopped", costing(1)), status: "cancelled" });
    const states = async (...given) =>
      (await reviewOf(journal, ...given)).groups.map(({ title, state }) => `${title} ${state}`);
    const { groups, current } = await reviewOf(journal);
    expect(await states()).toEqual(["dear new", "cheap new"]);
    expect([current.runs, current.cost, spend(groups[1])]).toEqual([3, 4.1, "$0.10 + 2k tokens"]);
    expect(await states({ kind: "extract" })).toEqual(["dear new"]);
    expect(await pageText(journal, "/?sort=runs")).toMatch(/Cheap.*Dear/);

    await markGroups(journal.db, [groups[0].fingerprint], "muted", HOUR);
    expect(await states({}, HOUR / 2)).toEqual(["cheap new", "dear muted"]);
    expect(await states({}, 2 * HOUR)).toEqual(["dear new", "cheap new"]);

    await journal.db.updateTable("failure_groups").set({ first_seen: 0 }).execute();
    const underWay = journal.begin({ id: "under-way", kind: "agent", provider: "scripted", model: "scripted" });
    await markGroups(journal.db, [groups[1].fingerprint], "resolved");
    await journal.db
      .updateTable("failure_groups")
      .set({ marked_at: Date.now() + 1 })
      .execute();
    await underWay.end(outcomeWithoutRun("under-way", failed("cheap").errors[0]));
    expect(await states({}, 2 * HOUR)).toEqual(["dear ongoing", "cheap resolved"]);
  });

  it("prunes nothing in a dry run, and never a marked group or what an unfinished job needs", async () => {
    const journal = await open();
    await storeRun(journal, failed("marked"));
    await markGroups(journal.db, [(await reviewOf(journal)).groups[0].fingerprint], "resolved");
    await storeRun(journal, failed("open"));
    const [done, waiting] = [job("done"), job("waiting")];
    await addBatch(journal, [done]);
    await runPool({ journal, parallel: 1, handler: async ({ runId }) => ({ outcome: outcomeWithoutRun(runId) }) });
    await addBatch(journal, [waiting]);
    await storeRun(journal, { id: waiting.id });
    const count = async (table) => (await journal.db.selectFrom(table).selectAll().execute()).length;
    const left = () => Promise.all(["runs", "batches", "failure_groups"].map(count));

    const counted = await prune(journal.db, Date.now() + 1, true);
    expect([counted, await left()]).toEqual([{ runs: 3, batches: 1, groups: 1 }, [4, 2, 2]]);
    expect([await prune(journal.db, Date.now() + 1, false), await left()]).toEqual([counted, [1, 1, 1]]);
    expect((await journal.readRun(waiting.id)).run.id).toBe(waiting.id);
  });

  it("gives each run its own cause, finds it by any of its words, and pages both ways", async () => {
    const journal = await open();
    await storeRun(journal, failed("line 12 is wrong", { id: "r1", label: "Écrire le Résumé" }));
    await storeRun(journal, failed("line 99 is wrong", { id: "r2", details: { branch: "unloop/dates" } }));
    await storeRun(journal, { id: "r3", label: "Cover 100% of the Parser" });
    const found = async (query, limit = 9) =>
      (await listRuns(journal.db, { from: 0 }, query, limit)).map(({ id }) => id).join();
    const searches = ["resume ECRIRE", "wrong 99", "unloop/dates", "parser cover", "%", "resume parser"];
    expect(await Promise.all(searches.map((text) => found({ text })))).toEqual(["r1", "r2", "r2", "r3", "r3", ""]);
    expect([await found({ after: "r3" }, 1), await found({ before: "r1" }, 1)]).toEqual(["r2", "r2"]);
    expect(await pageText(journal, "/runs")).toMatch(/Line 99 is wrong.*Line 12 is wrong/);
  });

  it("calls a task partial until its merge succeeds, and leads to the task that it blocked", async () => {
    const journal = await open();
    const task = job("parser");
    const merge = job("parser", { kind: "merge", needs: [task.id], stepOf: task.id });
    const batch = await addBatch(journal, [task, merge, job("docs", { needs: [merge.id] })]);
    const serve = (failure) => {
      const handler = async (context) => ({
        outcome:
          context.job.kind === "merge"
            ? outcomeWithoutRun(context.runId, failure)
            : await work(context, SCRIPTS.healthy),
      });
      return runPool({ journal, parallel: 1, handler });
    };
    await serve({ class: "verify_failed", message: "once merged, it fails", detail: "expected 3, got 4" });
    expect(await reviewOf(journal)).toMatchObject({
      totals: { succeeded: 0, partial: 1, failed: 0 },
      models: [{ model: "scripted", runs: 1 }],
      groups: [{ title: "once merged, it fails", models: [] }],
      signals: [{ type: "blocked", count: 1 }],
    });
    expect(await listRuns(journal.db, { from: 0 }, { text: `${batch} merged` }, 9)).toMatchObject([{ id: task.id }]);
    expect(await pageText(journal, `/runs/${task.id}`)).toMatch(/Partial .*Retry.*its merge failed.*expected 3, got 4/);
    expect(await pageText(journal, "/live?status=blocked")).toMatch(/Blocked docs .*needs parser/);

    const { run } = await journal.readRun(task.id);
    await journal.db.updateTable("runs").set({ status: "succeeded", cause: null }).where("id", "=", task.id).execute();
    await sql.raw(restateTasks).execute(journal.db);
    expect((await journal.readRun(task.id)).run, "as migrated from release 0.1").toEqual(run);

    await retryJobs(journal, ["parser"], { only: true });
    await serve();
    expect((await reviewOf(journal)).totals).toMatchObject({ succeeded: 2, partial: 0 });
  });

  it("keeps a failure in its group when its run is carried on", async () => {
    const journal = await open();
    const task = job("parser");
    await addBatch(journal, [task]);
    const serve = (script) =>
      runPool({ journal, parallel: 1, handler: async (context) => ({ outcome: await work(context, script) }) });
    await serve([GOOD_CALL, { fault: { kind: "rate_limit", message: "HTTP 429: slow down" } }]);
    await retryJobs(journal, [task.id]);
    await serve([says("Done.")]);
    const { totals, groups } = await reviewOf(journal);
    expect(totals).toMatchObject({ succeeded: 1, partial: 0, failed: 0 });
    expect(groups).toMatchObject([{ class: "provider_transient", count: 1, carriedOn: 1, tokens: 0, runs: [task.id] }]);
    expect(await listRuns(journal.db, { from: 0 }, { group: groups[0].fingerprint }, 9)).toMatchObject([
      { id: task.id },
    ]);
  });

  it("calls a run interrupted once its process has gone, and no failed command a success", async () => {
    const journal = await open();
    const fails = {
      ...replaceFile(() => Promise.reject(new Error("exit code 2\nno such file"))),
      errorsAreResults: true,
    };
    const { id } = await runScript(journal, SCRIPTS.healthy, { tools: [fails] });
    const runIn = async (pid) => {
      const owner = JSON.stringify({ ...THIS_PROCESS, pid });
      await journal.db.updateTable("runs").set({ status: "running", ended_at: null, owner }).execute();
      return pageText(journal, `/runs/${id}`);
    };
    expect(await runIn(process.pid)).toMatch(/Running agent run.* 1 replace_file a.txt exit code 2 /);
    expect(await runIn(spawnSync("true").pid)).toContain("Interrupted agent run");
  });
});
