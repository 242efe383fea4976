import { type Kysely, SqliteAdapter, sql } from "kysely";
import { deleteRuns, wasOverBy } from "../journal/old-runs.js";
import type { Tables } from "../journal/tables.js";
import { countUnended, pausedRuns } from "../journal/unfinished.js";
import { queueDb } from "../queue/tables.js";
import { figure } from "./scope.js";

export interface Pruned {
  runs: number;
  batches: number;
  groups: number;
}

/**
 * Deletes the runs that ended or fell silent before `cutoff`, and the batches that were over by then. Counters stay. So
 * do the runs that a job will carry on, and marked groups, which must still be known when they come back. Paused runs
 * and their sub-agents stay unless `withPaused`.
 */
export async function prune(
  db: Kysely<Tables>,
  cutoff: number,
  isDryRun: boolean,
  withPaused = false,
): Promise<Pruned> {
  const queue = queueDb({ db });
  const unfinishedJobs = queue.selectFrom("jobs").select("run_id").where("state", "in", ["queued", "running"]);
  const oldBatches = queue
    .selectFrom("batches")
    .where(sql<boolean>`not exists (select 1 from jobs where batch_id = batches.id
      and (state in ('queued', 'running') or coalesce(ended_at, created_at) >= ${cutoff}))`);
  const isOver = withPaused
    ? sql`(${wasOverBy(cutoff)} or ended_at < ${cutoff})`
    : sql`${wasOverBy(cutoff)} and (parent_id is null or parent_id not in ${pausedRuns(db).select("id")})`;
  const isOld = sql<boolean>`id not in ${unfinishedJobs} and ${isOver}`;
  const oldRuns = db.selectFrom("runs").where(isOld);
  const oldGroups = db.selectFrom("failure_groups").where("last_seen", "<", cutoff).where("mark", "=", "open");
  const count = figure("count(*)").as("count");
  const pruned = {
    runs: (await oldRuns.select(count).executeTakeFirstOrThrow()).count,
    batches: (await oldBatches.select(count).executeTakeFirstOrThrow()).count,
    groups: (await oldGroups.select(count).executeTakeFirstOrThrow()).count,
  };
  if (isDryRun) return pruned;
  await deleteRuns(db, isOld);
  await queue.deleteFrom("batches").where("id", "in", oldBatches.select("id")).execute();
  await db.deleteFrom("failure_groups").where("fingerprint", "in", oldGroups.select("fingerprint")).execute();
  if (pruned.runs || pruned.batches) await returnSpace(db);
  return pruned;
}

/** Rewriting the file holds up every writer, so while runs are under way the free pages are left to be used again. */
async function returnSpace(db: Kysely<Tables>): Promise<void> {
  if (!(db.getExecutor().adapter instanceof SqliteAdapter) || (await countUnended(db, Date.now())).running) return;
  await sql`vacuum`.execute(db);
  await sql`pragma wal_checkpoint(truncate)`.execute(db);
}
