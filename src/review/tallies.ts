import type { Kysely } from "kysely";
import { isInterrupted } from "../journal/counters.js";
import { NO_MODEL, type Tables } from "../journal/tables.js";
import { addCosts, entryOf, figure, inScope, isCounted, type ReviewScope } from "./scope.js";

/** No run is in two of these: `succeeded` met no failure at all, and `recovered` succeeded after one. */
export const RESULTS = ["succeeded", "recovered", "partial", "failed"] as const;
export type Result = (typeof RESULTS)[number];

export interface RunCounts extends Record<Result, number> {
  /** The four results together. Cancelled and paused runs are not among them, but what they spent is counted. */
  runs: number;
  cancelled: number;
  paused: number;
  empty: number;
  tokens: number;
  cost: number | null;
  /** Runs whose model has no known price. */
  unpriced: number;
}

export interface Tallies {
  all: RunCounts;
  byKind: Map<string, RunCounts>;
  byModel: Map<string, RunCounts>;
}

const emptyTally = (): RunCounts => ({
  ...{ runs: 0, succeeded: 0, recovered: 0, partial: 0, failed: 0, cancelled: 0, paused: 0, empty: 0 },
  ...{ tokens: 0, cost: null, unpriced: 0 },
});

export const resultOf = ({ status, recoveries }: { status: string; recoveries: number }): string =>
  status === "succeeded" && recoveries ? "recovered" : status;

export const RECOVERED_COUNT = "sum(case when status = 'succeeded' and recoveries > 0 then 1 else 0 end)";

export async function tallyRuns(db: Kysely<Tables>, scope: ReviewScope): Promise<Tallies> {
  const rows = await db
    .selectFrom("runs")
    .select(["kind", "model", "status"])
    .select([
      figure("count(*)").as("runs"),
      figure(RECOVERED_COUNT).as("recovered"),
      figure("sum(empty)").as("empty"),
      figure("sum(input_tokens + output_tokens)").as("tokens"),
      figure("sum(cost)").$castTo<number | null>().as("cost"),
      figure("count(cost)").as("priced"),
    ])
    .where(inScope(scope))
    .groupBy(["ended_day", "kind", "model", "status"])
    .having(isCounted(scope))
    .execute();
  const tallies: Tallies = { all: emptyTally(), byKind: new Map(), byModel: new Map() };
  for (const { kind, model, status, runs, recovered, empty, tokens, cost, priced } of rows) {
    if (status === "running") continue;
    for (const tally of [
      tallies.all,
      entryOf(tallies.byKind, kind, emptyTally),
      ...(model === NO_MODEL ? [] : [entryOf(tallies.byModel, model, emptyTally)]),
    ]) {
      if (!isInterrupted(status)) tally.runs += runs;
      tally[status] += runs - recovered;
      tally.recovered += recovered;
      tally.empty += empty;
      tally.tokens += tokens;
      tally.cost = addCosts(tally.cost, cost);
      if (tokens) tally.unpriced += runs - priced;
    }
  }
  for (const { first, successor, tokens, cost } of await spentByFallbacks(db, scope)) {
    const from = entryOf(tallies.byModel, first, emptyTally);
    const to = entryOf(tallies.byModel, successor, emptyTally);
    // The events of a run that started over hold more turns than its row does.
    const moved = { tokens: Math.min(tokens, from.tokens), cost: Math.min(cost ?? 0, from.cost ?? 0) };
    from.tokens -= moved.tokens;
    to.tokens += moved.tokens;
    if (cost === null || from.cost === null) continue;
    from.cost = Number((from.cost - moved.cost).toFixed(12));
    to.cost = addCosts(to.cost, moved.cost);
  }
  return tallies;
}

/** A run's row has all of its spend under its first model. This is the share of the models that took over. */
function spentByFallbacks(db: Kysely<Tables>, { model, ...scope }: ReviewScope) {
  const takeovers = db.selectFrom("treatments").selectAll().where("successor", "is not", null).where(inScope(scope));
  return db
    .selectFrom(takeovers.as("taken"))
    .innerJoin("runs", "id", "run_id")
    .select(["runs.model as first", "successor", figure("sum(tokens)").as("tokens")])
    .select(figure("sum(case when runs.cost is not null then taken.cost end)").$castTo<number | null>().as("cost"))
    .where((is) => is.and({ "runs.model": model || undefined }))
    .groupBy(["runs.model", "successor"])
    .$narrowType<{ successor: string }>()
    .execute();
}
