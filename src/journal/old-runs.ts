import { setTimeout as sleep } from "node:timers/promises";
import { type Expression, type Kysely, sql } from "kysely";
import { deleteUnusedMedia } from "./media.js";
import type { Tables } from "./tables.js";
import { SILENCE_MS } from "./unfinished.js";

/** Small enough that a run that ends meanwhile does not wait long for the database. */
const RUNS_A_TRANSACTION = 500;

/** SQLite has no queue of writers: one that waits only gets in if the lock is free when it next looks. */
const letOthersWrite = () => sleep(25);

/** Holds for a run that ended or fell silent before `cutoff`. A paused run is waiting, however long. */
export function wasOverBy(cutoff: number): Expression<boolean> {
  const silentBefore = Math.min(cutoff, Date.now() - SILENCE_MS);
  return sql`((ended_at < ${cutoff} and status <> 'paused') or (ended_at is null and active_at < ${silentBefore}))`;
}

/** Deletes the runs for which `condition` holds, and the media that only they used, a few at a time until `signal` aborts. */
export async function deleteRuns(db: Kysely<Tables>, condition: Expression<boolean>, signal?: AbortSignal) {
  const some = db.selectFrom("runs").select("id").where(condition).limit(RUNS_A_TRANSACTION);
  const step = db.deleteFrom("runs").where("id", "in", some);
  while (!signal?.aborted && (await step.executeTakeFirstOrThrow()).numDeletedRows > 0) await letOthersWrite();
  while (!signal?.aborted && (await deleteUnusedMedia(db))) await letOthersWrite();
}
