// A run that is carried on keeps its id and gets a new ending. The failure that it had ended with stays in its group.
import { type Kysely, sql } from "kysely";
import type { Tables } from "./tables.js";

/** Call it before the run goes on. */
export async function keepFailure(db: Kysely<Tables>, runId: string): Promise<void> {
  await sql`insert into past_failures (run_id, fingerprint, status, ended_at)
    select id, fingerprint, status, ended_at from runs where id = ${runId} and fingerprint is not null
    on conflict (run_id, fingerprint) do update set status = excluded.status, ended_at = excluded.ended_at`.execute(db);
}

/** Those of runs that are no longer in that group by their own ending, so that no run counts twice in one. */
export const pastFailures = (db: Kysely<Tables>) =>
  db.selectFrom(
    db
      .selectFrom("past_failures as past")
      .innerJoin("runs", "runs.id", "run_id")
      .select(["runs.id", "kind", "model", "past.fingerprint", "past.status", "past.ended_at"])
      .where(sql<boolean>`coalesce(runs.fingerprint, '') <> past.fingerprint`)
      .as("failures"),
  );
