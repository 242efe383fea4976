import { type Kysely, sql } from "kysely";
import { clip } from "../../base/clip.js";
import { plainLine } from "../../base/plain-text.js";
import { searchText } from "../search-text.js";
import type { Tables } from "../tables.js";

const FAILED_STEPS = `from jobs as step join jobs as task on task.id = step.step_of
  where step.state in ('partial', 'failed', 'dead') and task.state = 'succeeded'`;

/** Release 0.1 left the run of a task succeeded when its merge failed. */
export const restateTasks = `update runs set status = 'partial',
    cause = (select max(failed.cause) from runs as failed
      where failed.id in (select step.run_id ${FAILED_STEPS} and task.run_id = runs.id))
    where status = 'succeeded' and id in (select task.run_id ${FAILED_STEPS})`;

export const statements = [
  "alter table batches add column stopped_at double precision",
  "alter table jobs add column activity text",
  "alter table jobs add column singled_out_in text",
  "create index singled_out_jobs on jobs (singled_out_in) where singled_out_in is not null",
  "create index steps_of_jobs on jobs (step_of) where step_of is not null",
  "alter table runs add column owner text",
  "alter table runs add column cause text",
  "alter table runs add column search_text text",
  `create table past_failures (
    run_id text not null references runs (id) on delete cascade,
    fingerprint text not null,
    status text not null,
    ended_at double precision not null,
    primary key (run_id, fingerprint)
  )`,
  "create index past_failures_by_end on past_failures (ended_at)",
  describeRuns,
  restateTasks,
];

const RUNS_A_QUERY = 500;

/** SQL that suits both databases can neither read JSON nor fold accents. */
async function describeRuns(db: Kysely<Tables>): Promise<void> {
  for (let after: string | undefined = ""; after !== undefined; ) {
    const rows: { id: string; label: string | null; outcome: string | null; details: string | null }[] = await db
      .selectFrom("runs")
      .leftJoin("run_bodies", "run_id", "id")
      .select(["id", "label"])
      .select(sql<string | null>`case when fingerprint is not null then outcome end`.as("outcome"))
      .select(sql<string | null>`case when job_id is not null then details end`.as("details"))
      .where("id", ">", after)
      .orderBy("id")
      .limit(RUNS_A_QUERY)
      .execute();
    for (const { id, label, outcome, details } of rows) {
      const message: string | undefined = JSON.parse(outcome ?? "{}").errors?.[0]?.message;
      const cause = message ? clip(plainLine(message), 400) : null;
      const search_text = searchText(label, cause, JSON.parse(details ?? "{}").branch);
      if (search_text) await db.updateTable("runs").set({ cause, search_text }).where("id", "=", id).execute();
    }
    after = rows.at(-1)?.id;
  }
}
