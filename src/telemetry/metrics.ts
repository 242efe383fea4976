import { Counter, Gauge, type Metric, Registry } from "prom-client";
import { type CounterName, DURATION_BUCKETS, readCounters } from "../journal/counters.js";
import type { Journal } from "../journal/journal.js";
import { defaultPolicy } from "../recovery/policy.js";
import { currentState } from "./gauges.js";
import { BoundedLabels, KNOWN_VALUES, type LabelName } from "./labels.js";

export const METRICS_CONTENT_TYPE = Registry.PROMETHEUS_CONTENT_TYPE;

type Stored = Awaited<ReturnType<typeof readCounters>>;

const COUNTERS: Record<
  Exclude<CounterName, `duration_${string}`>,
  [labels: LabelName[], help: string, name?: string]
> = {
  runs: [["kind", "status"], "Endings of runs. A cancelled run that is resumed ends twice."],
  recovered_runs: [["kind"], "Runs that succeeded after at least one failure."],
  empty_results: [["kind"], "Runs that succeeded with nothing to give."],
  doubts: [["kind", "doubt"], "Runs that succeeded with a doubt of this kind."],
  first_causes: [["kind", "class"], "Partial and failed runs, by the class of their first cause."],
  budgets_exhausted: [["class"], "Runs that ended because this class had no remedy left."],
  failures: [["class"], "Failures, whether or not they were mended."],
  recoveries: [["class", "remedy"], "Failures that were mended in the end, by the remedy that each got."],
  effective_remedies: [["class", "remedy"], "Recoveries after whose remedy the failure did not come again."],
  turns: [["kind"], "Replies from the model."],
  tokens: [["kind", "type"], "Tokens. Input includes cache_read and cache_write."],
  cost: [["kind"], "US dollars spent on models whose price is known.", "cost_dollars"],
};

/** A journal's metrics as Prometheus text. They come from its database, so every process that shares it is in them. */
export async function metricsText(journal: Journal): Promise<string> {
  const stored = await readCounters(journal.db);
  const registry = new Registry();
  const labels = new BoundedLabels();
  const counters = new Map(
    Object.entries(COUNTERS).map(([key, [labelNames, help, name = key]]) => {
      const counter = new Counter<string>({ name: `unloop_${name}_total`, help, labelNames, registers: [registry] });
      for (const values of expectedSeries(labelNames)) counter.labels(...values).inc(0);
      return [key, { counter, labelNames }];
    }),
  );
  for (const row of stored) {
    const { counter, labelNames = ["kind" as const] } = counters.get(row.name) ?? {};
    const values = labelNames.map((name, at) => labels.bounded(name, row.labels[at] ?? ""));
    counter?.labels(...values).inc(row.value);
  }
  registry.registerMetric(durations(stored, labels));
  for (const { name, help, label, values } of await currentState(journal)) {
    const gauge = new Gauge<string>({
      name: `unloop_${name}`,
      help,
      labelNames: label ? [label] : [],
      registers: [registry],
    });
    for (const [key, value] of Object.entries(values)) gauge.set(label ? { [label]: key } : {}, value);
  }
  return registry.metrics();
}

/** These start at 0, because `increase()` cannot see the first event of a series that did not exist before it. */
function expectedSeries(names: LabelName[]): string[][] {
  if (names.includes("remedy"))
    return [
      ...Object.entries(defaultPolicy).flatMap(([name, { remedies }]) => remedies.map((remedy) => [name, remedy])),
      ...["invalid_arguments", "invalid_output", "unknown_tool"].map((name) => [name, "repair"]),
      ["leaked_markup", "rescue"],
    ];
  return names.reduce<string[][]>(
    (series, name) => series.flatMap((values) => KNOWN_VALUES[name].map((value) => [...values, value])),
    [[]],
  );
}

/** prom-client's histogram takes observations one by one, so the stored totals go in through its collector interface. */
function durations(stored: Stored, labels: BoundedLabels): Metric {
  const name = "unloop_run_duration_seconds";
  const rows = stored
    .filter((row) => row.name.startsWith("duration_"))
    .map(({ labels: [kind = "", bound], value }) => ({ kind: labels.bounded("kind", kind), bound, value }));
  const values = [...new Set(rows.map(({ kind }) => kind))].flatMap((kind) => {
    const sum = (isIn: (bound: string | undefined) => boolean) =>
      rows.reduce((total, row) => total + (row.kind === kind && isIn(row.bound) ? row.value : 0), 0);
    const count = sum((bound) => bound !== undefined);
    return [
      ...DURATION_BUCKETS.map((le) => ({
        metricName: `${name}_bucket`,
        labels: { kind, le },
        value: sum((bound) => Number(bound) <= le),
      })),
      { metricName: `${name}_bucket`, labels: { kind, le: "+Inf" }, value: count },
      { metricName: `${name}_sum`, labels: { kind }, value: sum((bound) => bound === undefined) },
      { metricName: `${name}_count`, labels: { kind }, value: count },
    ];
  });
  const help = "How long runs took, less those that were cancelled.";
  return { name, get: async () => ({ name, help, type: "histogram", values }) } as unknown as Metric;
}
