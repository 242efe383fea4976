import { type Kysely, sql } from "kysely";
import type { RunRow, Tables } from "../journal/tables.js";
import { inScope, type ReviewScope } from "./scope.js";

const CONDITIONS = {
  succeeded: "status = 'succeeded' and recoveries = 0",
  recovered: "status = 'succeeded' and recoveries > 0",
  partial: "status = 'partial'",
  failed: "status = 'failed'",
  cancelled: "status = 'cancelled'",
  paused: "status = 'paused'",
  empty: "empty = 1",
  doubted: "doubts is not null",
};

export type RunFilter = keyof typeof CONDITIONS;
export const RUN_FILTERS = Object.keys(CONDITIONS) as RunFilter[];

export interface RunQuery {
  result?: RunFilter;
  /** Runs that met a failure of this class, mended or not. */
  class?: string;
  group?: string;
  /** Runs that succeeded with a doubt of this kind. */
  doubt?: string;
  /** Part of a label, or the start of an id. */
  text?: string;
  /** The id of the last run of the page before. */
  after?: string;
}

export interface ListedRun extends RunRow {
  /** The first cause, in its group's latest words. */
  cause?: string | null;
}

/** Newest first. Pages go by position and not by count, so runs that end meanwhile shift nothing. */
export async function listRuns(
  db: Kysely<Tables>,
  scope: ReviewScope,
  query: RunQuery,
  limit: number,
): Promise<ListedRun[]> {
  let runs = db.selectFrom("runs").selectAll("runs").where(inScope(scope, false));
  if (query.result) runs = runs.where(sql.raw<boolean>(CONDITIONS[query.result]));
  if (query.group) runs = runs.where("fingerprint", "=", query.group);
  if (query.doubt) runs = runs.where(sql<boolean>`',' || doubts || ',' like ${`%,${query.doubt},%`}`);
  if (query.class)
    runs = runs.where(
      sql<boolean>`exists (select 1 from treatments where run_id = runs.id and class = ${query.class})`,
    );
  if (query.text) {
    const text = query.text.replace(/[!%_]/g, "!$&");
    runs = runs.where(
      sql<boolean>`(id like ${`${text}%`} escape '!' or lower(label) like lower(${`%${text}%`}) escape '!')`,
    );
  }
  if (query.after)
    runs = runs.where(sql<boolean>`(ended_at, id) < (select ended_at, id from runs where id = ${query.after})`);
  return runs
    .select(sql<string | null>`(select message from failure_groups where fingerprint = runs.fingerprint)`.as("cause"))
    .orderBy("ended_at", "desc")
    .orderBy("id", "desc")
    .limit(limit)
    .execute();
}

/** The kinds and models that have runs in the period. */
export async function filterChoices(
  db: Kysely<Tables>,
  { from }: ReviewScope,
): Promise<Record<"kind" | "model", string[]>> {
  const rows = await db
    .selectFrom("runs")
    .select(["kind", "model"])
    .where(inScope({ from }))
    .groupBy(["ended_day", "kind", "model"])
    .execute();
  const distinct = (name: "kind" | "model") => [...new Set(rows.map((row) => row[name]))].sort();
  return { kind: distinct("kind"), model: distinct("model") };
}
