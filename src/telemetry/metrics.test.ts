import fc from "fast-check";
import { expect, it } from "vitest";
import { BAD_CALL, GOOD_FILL, runScript, SCRIPTS, says, scratchJournal, storeRun } from "../../test/support/runs.js";
import { metricsText } from "./metrics.js";

async function samples(journal) {
  const lines = (await metricsText(journal)).split("\n").filter((line) => line && !line.startsWith("#"));
  return Object.fromEntries(
    lines.map((line) => [line.slice(0, line.lastIndexOf(" ")), Number(line.split(" ").at(-1))]),
  );
}

it("counts runs, failures, remedies and spending, for every journal on the same database", async () => {
  const one = await scratchJournal();
  const other = await scratchJournal({ home: one.home });
  await runScript(one, SCRIPTS.healthy);
  await runScript(other, SCRIPTS.recovered);
  await runScript(one, SCRIPTS.stuck);
  await storeRun(other, { kind: "extract", details: { empty: true }, durationMs: 7000 });
  expect(await samples(await scratchJournal({ home: one.home }))).toMatchObject({
    'unloop_runs_total{kind="agent",status="succeeded"}': 2,
    'unloop_runs_total{kind="agent",status="failed"}': 1,
    'unloop_runs_total{kind="coding",status="failed"}': 0,
    'unloop_recovered_runs_total{kind="agent"}': 1,
    'unloop_failures_total{class="invalid_arguments"}': 8,
    'unloop_failures_total{class="forced_empty"}': 0,
    'unloop_recoveries_total{class="invalid_arguments",remedy="precise_error"}': 1,
    'unloop_effective_remedies_total{class="invalid_arguments",remedy="precise_error"}': 0,
    'unloop_effective_remedies_total{class="invalid_arguments",remedy="template_turn"}': 1,
    'unloop_budgets_exhausted_total{class="invalid_arguments"}': 1,
    'unloop_empty_results_total{kind="extract"}': 1,
    'unloop_tokens_total{kind="agent",type="input"}': 13_000,
    'unloop_cost_dollars_total{kind="agent"}': expect.closeTo(0.13),
    'unloop_run_duration_seconds_bucket{kind="extract",le="5"}': 0,
    'unloop_run_duration_seconds_bucket{kind="extract",le="10"}': 1,
    'unloop_run_duration_seconds_bucket{kind="extract",le="+Inf"}': 1,
    'unloop_run_duration_seconds_sum{kind="extract"}': 7,
    'unloop_run_duration_seconds_count{kind="agent"}': 3,
  });
});

it("tells the first cause from the budget that ran out", async () => {
  const journal = await scratchJournal();
  await runScript(journal, SCRIPTS.stuck, { limits: { turns: 3 } });
  expect(await samples(journal)).toMatchObject({
    'unloop_first_causes_total{kind="agent",class="invalid_arguments"}': 1,
    'unloop_budgets_exhausted_total{class="invalid_arguments"}': 0,
    'unloop_budgets_exhausted_total{class="limit"}': 1,
  });
});

it("counts a run's work once, wherever it is cancelled and resumed", async () => {
  const script = [BAD_CALL, BAD_CALL, GOOD_FILL, BAD_CALL, BAD_CALL, GOOD_FILL, says("Done.")];
  const work = async (journal) =>
    Object.entries(await samples(journal))
      .filter(([series]) => !/cancelled|duration/.test(series))
      .map(([series, value]) => [series, value.toFixed(9)]);
  const straight = await scratchJournal();
  await runScript(straight, script);
  await fc.assert(
    fc.asyncProperty(fc.subarray([1, 2, 3, 4, 5, 6], { minLength: 1 }), async (stops) => {
      const journal = await scratchJournal();
      const entries = [];
      let turn = 0;
      for (const stop of [...stops, Infinity]) {
        const controller = new AbortController();
        const onCheckpoint = (entry) => {
          entries.push(entry);
          if (entry.state?.usage.turns >= stop) controller.abort();
        };
        const resume = entries.length ? [...entries] : undefined;
        await runScript(journal, () => script[turn++], { id: "same", signal: controller.signal, onCheckpoint, resume });
      }
      expect(await work(journal)).toEqual(await work(straight));
      expect((await samples(journal))['unloop_runs_total{kind="agent",status="cancelled"}']).toBe(stops.length);
    }),
    { numRuns: 6 },
  );
});

it("counts all of a run that starts over under an id that was used", async () => {
  const journal = await scratchJournal();
  for (const script of [SCRIPTS.badKey, SCRIPTS.badKey, SCRIPTS.healthy, SCRIPTS.healthy])
    await runScript(journal, script, { id: "same" });
  expect(await samples(journal)).toMatchObject({
    'unloop_failures_total{class="provider_fatal"}': 2,
    'unloop_turns_total{kind="agent"}': 4,
  });
});

it("bounds the values of a label that users name", async () => {
  const journal = await scratchJournal();
  await storeRun(journal, { kind: 'quote" } 1' });
  for (let at = 10; at < 40; at++) await storeRun(journal, { kind: `kind${at}`, model: `model${at}` });
  const all = await samples(journal);
  expect(Object.keys(all).filter((series) => /^unloop_runs_total\{kind="kind/.test(series))).toHaveLength(20);
  expect(all['unloop_runs_total{kind="other",status="succeeded"}']).toBe(11);
  expect(Object.keys(all).join()).not.toMatch(/quote|model/);
});
