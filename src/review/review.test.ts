import { expect, it } from "vitest";
import { describeEachStore } from "../../test/support/postgres.js";
import { pageText, servePage } from "../../test/support/review-page.js";
import {
  BAD_CALL,
  calls,
  DELEGATES,
  delegate,
  GOOD_CALL,
  modelNamed,
  replaceFile,
  runScript,
  runWithSummary,
  SCRIPTS,
  says,
  scratchJournal,
  storeRun,
} from "../../test/support/runs.js";
import { PAUSE } from "../agent/run-calls.js";
import { metricsText } from "../telemetry/metrics.js";
import { markGroups } from "./groups.js";
import { prune } from "./prune.js";
import { outline } from "./report/outline.js";
import { buildReview } from "./review.js";
import { listRuns } from "./run-list.js";
import { hasRisen } from "./signals.js";
import { turnsOf } from "./turns.js";

const DAY = 86_400_000;
const reviewOf = ({ db }, filters = {}, now = Date.now() + 1) => buildReview(db, { sinceMs: DAY, ...filters }, now);

describeEachStore("the review of scripted runs", (emptyStore) => {
  async function journalWith(...scripts) {
    const journal = await scratchJournal({ store: await emptyStore() });
    for (const name of scripts) await runScript(journal, SCRIPTS[name]);
    return journal;
  }

  it("counts results, and groups failures by their first cause", async () => {
    const journal = await journalWith("healthy", "recovered", "stuck", "abandoned", "badKey");
    await runScript(journal, SCRIPTS.stuck, { modelId: "other", limits: { turns: 4 } });
    const { totals, groups, models, remedies } = await reviewOf(journal);

    expect(totals).toEqual({ succeeded: 1, recovered: 1, partial: 1, failed: 3 });
    const well = groups.find((group) => group.field === "content");
    expect(well).toMatchObject({ class: "invalid_arguments", tool: "replace_file", state: "new", source: "model" });
    expect(well.title).toMatch(/^`replace_file` lacks `content`/);
    expect(well.models.map(({ model }) => model).sort()).toEqual(["other", "scripted"]);
    expect(groups.map((group) => group.class)).not.toContain("limit");
    expect(groups.filter(({ source }) => source !== "model")).toMatchObject([{ class: "provider_fatal", count: 1 }]);
    expect(groups.reduce((sum, { count }) => sum + count, 0)).toBe(4);
    expect(models.map(({ model, runs }) => [model, runs])).toEqual([
      ["scripted", 5],
      ["other", 1],
    ]);
    const templates = remedies.find(({ model, remedy }) => model === "scripted" && remedy === "template_turn");
    expect(templates.worked).toBe(1);
    expect(templates.tried).toBeGreaterThan(1);
    expect((await reviewOf(journal, { model: "other" })).totals.failed).toBe(1);
  });

  it("holds a period against the one before it", async () => {
    const { current, previous, groups } = await reviewOf(await journalWith("stuck"), {}, Date.now() + 1.5 * DAY);
    expect([current.runs, previous.failed, groups]).toEqual([0, 1, []]);
  });

  it("brings a resolved group back as regressed, and leaves a muted one quiet", async () => {
    const journal = await journalWith("stuck", "badKey");
    const [resolved, muted] = (await reviewOf(journal)).groups.map(({ fingerprint }) => fingerprint);
    await markGroups(journal.db, [resolved], "resolved");
    await markGroups(journal.db, [muted], "muted");
    await runScript(journal, SCRIPTS.badKey);
    expect((await reviewOf(journal)).needsAttention).toBe(false);

    await runScript(journal, SCRIPTS.stuck);
    expect(await reviewOf(journal)).toMatchObject({
      needsAttention: true,
      groups: [
        { fingerprint: resolved, state: "regressed", count: 2 },
        { fingerprint: muted, state: "muted", count: 2 },
      ],
    });
  });

  it("shows the runs that succeeded with a doubt, and raises no alarm for a question", async () => {
    const journal = await journalWith("healthy");
    await runScript(journal, ["Which folder is it in?"]);
    expect(await reviewOf(journal)).toMatchObject({
      needsAttention: false,
      signals: [{ type: "doubts", doubt: "asked", count: 1 }],
    });
    const task = { prompt: undefined, task: "Write a.txt" };
    const { id } = await runScript(journal, ["I could not do it. Which folder?", '{"done": true}'], task);
    await runScript(journal, () => "I could not do it.", task);
    const { needsAttention, signals, groups } = await reviewOf(journal);
    expect(needsAttention).toBe(true);
    expect(signals.map(({ doubt, count }) => `${doubt} ${count}`)).toEqual(["admitted 1", "unbacked 1", "asked 2"]);
    expect(groups).toMatchObject([{ class: "unfinished", field: "admitted", count: 1 }]);
    expect(await listRuns(journal.db, { from: 0 }, { doubt: "admitted" }, 10)).toMatchObject([{ id }]);
    expect((await journal.readRun(id)).outcome.doubts).toHaveLength(3);
    expect(await metricsText(journal)).toContain('unloop_doubts_total{kind="agent",doubt="asked"} 2');
  });

  it("shows what looks fine and is not", async () => {
    const journal = await journalWith();
    for (let count = 0; count < 5; count++) await storeRun(journal, { kind: "extract", details: { empty: true } });
    const id = await storeRun(journal);
    await journal.db
      .updateTable("runs")
      .set({ status: "running", ended_at: null, ended_day: null, active_at: Date.now() - DAY / 2 })
      .where("id", "=", id)
      .execute();
    await runScript(journal, () => {
      throw new TypeError("nobody foresaw this");
    });
    const { signals } = await reviewOf(journal);
    expect(signals.map(({ type, count }) => [type, count])).toEqual([
      ["empty_results", 5],
      ["unfinished", 1],
      ["unclassified", 1],
    ]);
  });

  it("prunes runs, and no counter falls", async () => {
    const journal = await journalWith("healthy", "stuck");
    const before = await metricsText(journal);
    expect(await prune(journal.db, Date.now() - DAY, false)).toMatchObject({ runs: 0 });
    expect(await prune(journal.db, Date.now() + 1, false)).toMatchObject({ runs: 2, groups: 1 });
    expect(await journal.db.selectFrom("events").select("seq").execute()).toEqual([]);
    expect(await metricsText(journal)).toBe(before);
  });

  it("says which model rescued what, and books each remedy to the model that got it", async () => {
    const journal = await journalWith();
    const policy = { invalid_arguments: { budget: 1, remedies: ["precise_error"] } };
    const strong = (script) => modelNamed("strong", script, { price: { input: 50, output: 500 } });
    const run = (...fallbacks) => runScript(journal, () => BAD_CALL, { modelId: "cheap", policy, fallbacks });
    const { id } = await run(strong([BAD_CALL, GOOD_CALL, says("Done.")]));
    await run(strong(SCRIPTS.badKey), modelNamed("last", SCRIPTS.healthy));
    await run(strong(() => BAD_CALL));
    const review = await reviewOf(journal);

    expect(review.models.map(({ model, runs, cost }) => [model, runs, cost.toFixed(2)]).sort()).toEqual([
      ["cheap", 3, "0.06"],
      ["last", 0, "0.02"],
      ["strong", 0, "0.50"],
    ]);
    expect(review.fallbacks).toMatchObject([
      {
        class: "invalid_arguments",
        model: "cheap",
        successor: "strong",
        tried: 3,
        rescued: 1,
        turns: 5,
        cost: expect.closeTo(0.5),
      },
      { class: "provider_fatal", model: "strong", successor: "last", tried: 1, rescued: 1, turns: 2, cost: 0.02 },
    ]);
    expect(
      review.remedies.map(({ model, remedy, worked, tried }) => `${model} ${remedy} ${worked}/${tried}`).sort(),
    ).toEqual(["cheap fallback 1/3", "cheap precise_error 0/3", "strong fallback 1/1", "strong precise_error 1/2"]);
    expect((await reviewOf(journal, { model: "last" })).fallbacks).toMatchObject([{ model: "strong" }]);
    expect(outline(review, false).at(-2).rows[0]).toEqual([
      "invalid_arguments",
      "cheap",
      "strong",
      "1 of 3",
      "5",
      "$0.50",
    ]);
    expect(await pageText(journal, "")).toMatch(/strong took over from cheap invalid_arguments .*1 of 3 5 \$0\.50/);
    expect(await pageText(journal, `runs/${id}`)).toMatch(
      / 2 Replace_file.* cheap .*scripted:strong took over.* 3 .* strong /i,
    );
  });

  it("keeps a paused run waiting, and counts it once when it has ended", async () => {
    const journal = await journalWith();
    const options = {
      tools: [replaceFile(), delegate([says("Part.")])],
      approve: ({ name }) => name === "delegate" || PAUSE,
    };
    const { id, checkpoint } = await runScript(journal, [calls({}, "delegate"), GOOD_CALL], options);
    await runScript(journal, [], { ...options, resume: checkpoint });
    await journal.db
      .updateTable("runs")
      .set({ active_at: Date.now() - DAY / 2 })
      .execute();

    expect(await reviewOf(journal)).toMatchObject({
      needsAttention: false,
      current: { runs: 1, paused: 1, cost: 0.03 },
    });
    expect(await metricsText(journal)).toMatch(/unfinished_runs\{state="silent"\} 0\n.*"paused"\} 1/);
    expect(await pageText(journal, "live")).toContain("Waiting for approval State Run Turn Paused Paused Write a.txt");
    expect(await pageText(journal, `runs/${id}`)).toMatch(/Waiting for approval since .* call replace_file .*a\.txt/);
    expect(await prune(journal.db, Date.now() + 1, false)).toMatchObject({ runs: 0 });
    expect(await prune(journal.db, Date.now() + 1, true, true)).toMatchObject({ runs: 2 });
    expect((await journal.readRun(id)).outcome).not.toHaveProperty("checkpoint");

    await runScript(journal, [says("Done.")], { ...options, resume: checkpoint, approve: () => true });
    expect((await reviewOf(journal)).current).toMatchObject({ succeeded: 2, paused: 0, tokens: 4400, cost: 0.04 });
    expect((await metricsText(journal)).match(/^unloop_(?:runs|turns|cost_dollars)_total.* (?!0$).*/gm)).toEqual([
      'unloop_runs_total{kind="agent",status="succeeded"} 2',
      'unloop_turns_total{kind="agent"} 4',
      expect.stringMatching(/^unloop_cost_dollars_total.* 0\.0(?:4|39999)/),
    ]);
    expect(turnsOf((await journal.readRun(id)).events).map(({ number }) => number)).toEqual([1, 2, 3]);
  });

  it("serves every page", async () => {
    const journal = await journalWith("recovered", "stuck");
    const [{ fingerprint, runs }] = (await reviewOf(journal)).groups;
    const url = await servePage(journal);
    const paths = ["", `groups/${fingerprint}`, "runs?q=write", `runs/${runs[0]}`, "live", "remedies", "metrics"];
    const statuses = await Promise.all(paths.map(async (path) => (await fetch(new URL(path, url))).status));
    expect(statuses).toEqual(paths.map(() => 200));
  });
});

it("does not count a takeover until the run has ended", async () => {
  const journal = await scratchJournal();
  const options = { fallbacks: [modelNamed("strong", SCRIPTS.healthy)], approve: () => PAUSE };
  const { id, checkpoint } = await runScript(journal, SCRIPTS.badKey, options);
  expect((await reviewOf(journal)).fallbacks).toEqual([]);
  await runScript(journal, [], { ...options, resume: checkpoint, approve: () => true });
  expect((await reviewOf(journal)).fallbacks).toMatchObject([{ tried: 1, rescued: 1, turns: 2 }]);
  expect(await pageText(journal, `runs/${id}`)).toContain("scripted → strong");
});

it("charges a summary to the compaction", async () => {
  const journal = await scratchJournal();
  const { id } = await runWithSummary(journal);
  expect((await reviewOf(journal)).remedies).toMatchObject([{ remedy: "compact", worked: 1, turns: 1, cost: 0.01 }]);
  expect(await pageText(journal, `runs/${id}`)).toMatch(/Summary The first files.*summary took the place/);
});

it("counts a run's own cost beside a sub-agent that has no price, also when its caller ends it", async () => {
  const journal = await scratchJournal();
  const log = journal.begin({ id: "outer", kind: "coding", provider: "scripted", model: "scripted" });
  const model = modelNamed("free", [says("Part.")], { price: undefined });
  await log.end(await runScript(log.withoutEnding, DELEGATES, { id: "outer", tools: [delegate([], { model })] }));
  expect((await reviewOf(journal)).current).toMatchObject({ runs: 2, tokens: 3300, cost: 0.02, unpriced: 1 });
  expect((await journal.readRun("outer")).request.prompt).toBe("Write a.txt");
});

it.each([
  [[30, 100], [5, 100], true],
  [[7, 100], [5, 100], false],
  [[2, 2], [0, 100], false],
  [[30, 100], [0, 0], false],
])("says whether %j has risen from %j: %s", (now, earlier, expected) => {
  expect(hasRisen(now, earlier)).toBe(expected);
});
