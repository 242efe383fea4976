import type { Kysely } from "kysely";
import type { RunRow, Tables } from "../journal/tables.js";
import { runningJobs } from "../queue/leases.js";
import { type JobRow, queueDb } from "../queue/tables.js";
import type { Failure } from "../recovery/outcome.js";
import { figure } from "./scope.js";

/** A batch with jobs left that nothing is working on. */
export interface StrandedBatch {
  id: string;
  jobs: number;
  reason: string;
  since: number;
}

/** Longer than a process takes to go from one job to the next. */
const UNSERVED_MS = 60_000;

export async function strandedBatches(db: Kysely<Tables>, now: number): Promise<StrandedBatch[]> {
  const queue = queueDb({ db });
  const running = await runningJobs(queue, undefined);
  const served = new Set(running.flatMap(({ lease, isOrphan }) => (isOrphan ? [] : lease.batch_id)));
  const orphaned = new Set(running.map(({ lease }) => lease.batch_id));
  const unfinished = await queue
    .selectFrom("jobs")
    .innerJoin("batches", "batches.id", "batch_id")
    .select(["batches.id", "pause", "batches.created_at as since", "hold_until", figure("count(*)").as("jobs")])
    .select(figure("max(case when not_before > queued_at then not_before else queued_at end)").as("due"))
    .where("state", "in", ["queued", "running"])
    .groupBy(["batches.id", "pause", "batches.created_at", "hold_until"])
    .execute();
  return unfinished.flatMap(({ id, jobs, since, pause, due, hold_until }) => {
    if (served.has(id)) return [];
    const stranded = (reason: string) => ({ id, jobs, since, reason });
    if (pause) return stranded(`paused: ${(JSON.parse(pause) as Failure).message}`);
    if (orphaned.has(id)) return stranded("its process has gone");
    // Behind the jobs of another batch, they are only waiting their turn.
    return !served.size && Math.max(due, hold_until) < now - UNSERVED_MS
      ? stranded("nothing is serving the queue")
      : [];
  });
}

const RETRYABLE: JobRow["state"][] = ["partial", "failed", "dead", "cancelled"];

/** The job that this run belongs to, and whether this is the run that a retry would replace. */
export async function jobOf(db: Kysely<Tables>, { id, job_id }: RunRow) {
  const jobs = queueDb({ db }).selectFrom("jobs").select(["id", "state", "run_id"]);
  const job = job_id ? await jobs.where("id", "=", job_id).executeTakeFirst() : undefined;
  return job && { ...job, canRetry: job.run_id === id && RETRYABLE.includes(job.state) };
}
