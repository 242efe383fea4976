import { type Kysely, sql } from "kysely";
import type { Tables } from "./tables.js";

/** Three times a tool's default timeout. A run that has been silent for longer has most likely lost its process. */
export const SILENCE_MS = 30 * 60_000;

/** The runs that have no ending. The index on `ended_at` finds them. */
export const unendedRuns = (db: Kysely<Tables>) => db.selectFrom("runs").where("ended_at", "is", null);

/** The condition is written out, because a database cannot match a parameter to a partial index. */
export const pausedRuns = (db: Kysely<Tables>) => db.selectFrom("runs").where(sql<boolean>`status = 'paused'`);

export async function countUnended(db: Kysely<Tables>, now: number): Promise<{ running: number; silent: number }> {
  const counts = await unendedRuns(db)
    .select(({ fn }) => [
      fn.countAll().as("all"),
      fn
        .countAll()
        .filterWhere("active_at", ">=", now - SILENCE_MS)
        .as("running"),
    ])
    .executeTakeFirstOrThrow();
  return { running: Number(counts.running), silent: Number(counts.all) - Number(counts.running) };
}
