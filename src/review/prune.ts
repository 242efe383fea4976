import { setTimeout as sleep } from "node:timers/promises";
import { type Kysely, SqliteAdapter, sql } from "kysely";
import type { Tables } from "../journal/tables.js";
import { countUnended, SILENCE_MS } from "../journal/unfinished.js";
import { queueDb } from "../queue/tables.js";
import { figure } from "./scope.js";

export interface Pruned {
  runs: number;
  batches: number;
  groups: number;
}

/** Small enough that a run that ends meanwhile does not wait long for the database. */
const RUNS_A_TRANSACTION = 500;

/**
 * Deletes the runs that ended or fell silent before `cutoff`, and the batches that were over by then. Counters stay. So
 * do the runs that a job will carry on, and marked groups, which must still be known when they come back.
 */
export async function prune(db: Kysely<Tables>, cutoff: number, isDryRun: boolean): Promise<Pruned> {
  const silentBefore = Math.min(cutoff, Date.now() - SILENCE_MS);
  const queue = queueDb({ db });
  const unfinishedJobs = queue.selectFrom("jobs").select("run_id").where("state", "in", ["queued", "running"]);
  const oldBatches = queue
    .selectFrom("batches")
    .where(sql<boolean>`not exists (select 1 from jobs where batch_id = batches.id
      and (state in ('queued', 'running') or coalesce(ended_at, created_at) >= ${cutoff}))`);
  const oldRuns = queue
    .selectFrom("runs")
    .where("id", "not in", unfinishedJobs)
    .where(sql<boolean>`(ended_at < ${cutoff} or (ended_at is null and active_at < ${silentBefore}))`);
  const oldGroups = db.selectFrom("failure_groups").where("last_seen", "<", cutoff).where("mark", "=", "open");
  const count = figure("count(*)").as("count");
  const pruned = {
    runs: (await oldRuns.select(count).executeTakeFirstOrThrow()).count,
    batches: (await oldBatches.select(count).executeTakeFirstOrThrow()).count,
    groups: (await oldGroups.select(count).executeTakeFirstOrThrow()).count,
  };
  if (isDryRun) return pruned;
  const batch = db.deleteFrom("runs").where("id", "in", oldRuns.select("id").limit(RUNS_A_TRANSACTION));
  while ((await batch.executeTakeFirstOrThrow()).numDeletedRows > 0) await letOthersWrite();
  await queue.deleteFrom("batches").where("id", "in", oldBatches.select("id")).execute();
  await db.deleteFrom("failure_groups").where("fingerprint", "in", oldGroups.select("fingerprint")).execute();
  if (pruned.runs || pruned.batches) await returnSpace(db);
  return pruned;
}

/** SQLite has no queue of writers: one that waits only gets in if the lock is free when it next looks. */
const letOthersWrite = () => sleep(25);

/** Rewriting the file holds up every writer, so while runs are under way the free pages are left to be used again. */
async function returnSpace(db: Kysely<Tables>): Promise<void> {
  if (!(db.getExecutor().adapter instanceof SqliteAdapter) || (await countUnended(db, Date.now())).running) return;
  await sql`vacuum`.execute(db);
  await sql`pragma wal_checkpoint(truncate)`.execute(db);
}
