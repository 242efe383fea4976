import { type Kysely, sql } from "kysely";
import type { Outcome, Status } from "../recovery/outcome.js";
import type { Tables } from "./tables.js";

/** Upper bounds in seconds. They are stored, so a released bound is never removed. */
export const DURATION_BUCKETS = [0.1, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300, 600, 1800, 3600];

export type CounterName =
  | "runs"
  | "recovered_runs"
  | "empty_results"
  | "doubts"
  | "first_causes"
  | "budgets_exhausted"
  | "failures"
  | "recoveries"
  | "effective_remedies"
  | "turns"
  | "tokens"
  | "cost"
  | "duration_bucket"
  | "duration_sum";

export type CountedOutcome = Omit<Outcome, "messages" | "id" | "status"> & { status: Status | "paused" };

/** The run stopped for a reason that says nothing of how it would have ended. */
export const isInterrupted = (status: string): boolean => status === "cancelled" || status === "paused";

/** The kinds of doubt that a run succeeded with. An outcome that a caller made for version 0.1 has no list of them. */
export const standingDoubts = ({ status, doubts = [] }: CountedOutcome): string[] =>
  status === "succeeded" ? [...new Set(doubts.map(({ kind }) => kind))].sort() : [];

export interface CountedRun {
  kind: string;
  outcome: CountedOutcome;
  /** The outcome of the stretch that this one carried on. What it holds has been counted. */
  earlier?: CountedOutcome;
  isEmpty: boolean;
  /** The class whose budget ran out. */
  exhausted?: string;
  /** The run was read from a log, so `earlier` is the same ending as far as it was known then. */
  isReread?: boolean;
}

class CounterChange extends Map<string, number> {
  add(name: CounterName, labels: string[], amount = 1): void {
    const series = JSON.stringify([name, ...labels]);
    if (amount > 0 && Number.isFinite(amount)) this.set(series, (this.get(series) ?? 0) + amount);
  }
}

/** What a run has used and suffered since its first turn, however often it was resumed. */
function lifetimeTally(kind: string, { usage, errors, recoveries }: CountedOutcome): CounterChange {
  const tally = new CounterChange();
  tally.add("turns", [kind], usage.turns);
  tally.add("tokens", [kind, "input"], usage.inputTokens);
  tally.add("tokens", [kind, "output"], usage.outputTokens);
  tally.add("tokens", [kind, "cache_read"], usage.cacheReadTokens);
  tally.add("tokens", [kind, "cache_write"], usage.cacheWriteTokens);
  tally.add("cost", [kind], usage.cost ?? 0);
  for (const error of errors) tally.add("failures", [error.class], error.count);
  for (const { class: name, remedy, worked } of recoveries) {
    tally.add("failures", [name]);
    tally.add("recoveries", [name, remedy]);
    if (worked) tally.add("effective_remedies", [name, remedy]);
  }
  return tally;
}

function incrementsFor({ kind, outcome, earlier, isEmpty, exhausted, isReread }: CountedRun): [string, number][] {
  const { status, errors, recoveries, durationMs } = outcome;
  const tally = lifetimeTally(kind, outcome);
  for (const [series, counted] of earlier ? lifetimeTally(kind, earlier) : [])
    tally.set(series, (tally.get(series) ?? 0) - counted);
  const wasCounted = isReread && earlier && (!isInterrupted(earlier.status) || isInterrupted(status));
  if (status !== "paused" && !wasCounted) tally.add("runs", [kind, status]);
  if (!isInterrupted(status) && !wasCounted) {
    const seconds = durationMs / 1000;
    tally.add("duration_bucket", [kind, String(DURATION_BUCKETS.find((bound) => seconds <= bound) ?? "+Inf")]);
    tally.add("duration_sum", [kind], seconds);
    if (status === "succeeded" && recoveries.length) tally.add("recovered_runs", [kind]);
    if (errors[0]) tally.add("first_causes", [kind, errors[0].class]);
    if (exhausted) tally.add("budgets_exhausted", [exhausted]);
    for (const doubt of standingDoubts(outcome)) tally.add("doubts", [kind, doubt]);
    if (isEmpty) tally.add("empty_results", [kind]);
  }
  // In one order everywhere, so that two transactions cannot each hold a row that the other waits for.
  return [...tally].filter(([, amount]) => amount > 0).sort(([one], [other]) => (one < other ? -1 : 1));
}

/** Adds one ending or pause to the counters. It belongs in the transaction that stores the outcome. */
export async function countEnding(db: Kysely<Tables>, ending: CountedRun, now: number): Promise<void> {
  const increments = incrementsFor(ending);
  if (!increments.length) return;
  await db
    .insertInto("counters")
    .values(increments.map(([series, value]) => ({ series, value, first_seen: now })))
    .onConflict((conflict) => conflict.column("series").doUpdateSet({ value: sql`counters.value + excluded.value` }))
    .execute();
}

/** Every counter, oldest series first. */
export async function readCounters(db: Kysely<Tables>) {
  const rows = await db.selectFrom("counters").selectAll().orderBy("first_seen").orderBy("series").execute();
  return rows.map(({ series, value }) => {
    const [name, ...labels] = JSON.parse(series) as [CounterName, ...string[]];
    return { name, labels, value };
  });
}
