// promtool evaluates the shipped rules over the metrics of scripted runs, so a renamed metric or label fails here.
import { spawnSync } from "node:child_process";
import { join, resolve } from "node:path";
import { describe, expect, it } from "vitest";
import { z } from "zod";
import { runScript, SCRIPTS, says, scratchJournal, storeRun } from "../../test/support/runs.js";
import { scratchFolder } from "../../test/support/scratch.js";
import { metricsText } from "./metrics.js";

const promtool = (words, input) => spawnSync("promtool", words, { input, encoding: "utf8" });
const isSkipped = Boolean(promtool(["--version"]).error) && !process.env.CI;
if (isSkipped) process.stderr.write('Skipped "the alert rules": they need promtool\n');

/** Prometheus's view of a day on which `act` happens every ten minutes. */
async function expectAlerts(act, names) {
  const journal = await scratchJournal();
  await act(journal);
  const text = await metricsText(journal);
  expect(promtool(["check", "metrics"], text)).toMatchObject({ status: 0 });
  const input_series = [...text.matchAll(/^(unloop_\S+) (\S+)$/gm)].map(([, series, value]) => ({
    series,
    values: series.includes("_total") ? `0+${value / 2}x48` : `${value}+0x48`,
  }));
  const exp_samples = names.map((name) => ({ labels: `{alertname="${name}"}`, value: 1 }));
  const firing = { expr: 'max by (alertname) (ALERTS{alertstate="firing"})', eval_time: "4h", exp_samples };
  const tests = [{ interval: "5m", input_series, promql_expr_test: [firing] }];
  const file = { rule_files: [resolve("monitoring/alerts.yml")], evaluation_interval: "5m", tests };
  const { status, stdout, stderr } = promtool([
    ...["test", "rules"],
    join(scratchFolder({ "test.yml": JSON.stringify(file) }), "test.yml"),
  ]);
  expect(status, stdout + stderr).toBe(0);
}

describe.skipIf(isSkipped)("the alert rules", () => {
  it("stay quiet while runs are healthy", () => expectAlerts((journal) => runScript(journal, SCRIPTS.healthy), []));

  it("fire on a model that repeats a broken call", () =>
    expectAlerts((journal) => runScript(journal, SCRIPTS.stuck), ["UnloopBudgetsExhausted", "UnloopRunsFailing"]));

  it("fire on an empty result that was forced", () => {
    const script = ({ choice }, count) => says(choice === "auto" ? `I should search, take ${count}.` : '{"found": []}');
    const output = z.object({ found: z.array(z.string()) });
    return expectAlerts(
      (journal) => runScript(journal, script, { output }),
      ["UnloopBudgetsExhausted", "UnloopForcedEmpty", "UnloopRunsFailing"],
    );
  });

  it("fire when every extraction succeeds with nothing", () =>
    expectAlerts(
      (journal) => storeRun(journal, { kind: "extract", details: { empty: true } }),
      ["UnloopResultsEmpty"],
    ));
});
