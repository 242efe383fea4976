import type { Kysely } from "kysely";
import type { Tables } from "../journal/tables.js";
import { runningJobs } from "../queue/leases.js";
import { standingJobs } from "../queue/reports.js";
import { type JobRow, queueDb } from "../queue/tables.js";
import type { Failure, RunError } from "../recovery/outcome.js";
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
  const alive = running.flatMap(({ lease, isOrphan }) => (isOrphan ? [] : lease));
  const served = new Set(alive.map(({ batch_id }) => batch_id));
  const servedWhole = new Set(alive.flatMap(({ batch_id, singled_out_in }) => (singled_out_in ? [] : batch_id)));
  const orphaned = new Set(running.map(({ lease }) => lease.batch_id));
  const unfinished = await queue
    .selectFrom("jobs")
    .innerJoin("batches", "batches.id", "batch_id")
    .select(["batches.id", "pause", "stopped_at", "batches.created_at as since", "hold_until"])
    .select([figure("count(*)").as("jobs"), figure("count(singled_out_in)").as("singledOut")])
    .select(figure("max(case when not_before > queued_at then not_before else queued_at end)").as("due"))
    .where("state", "in", ["queued", "running"])
    .groupBy(["batches.id", "pause", "stopped_at", "batches.created_at", "hold_until"])
    .execute();
  return unfinished.flatMap(({ id, jobs, singledOut, since, pause, stopped_at, due, hold_until }) => {
    if (servedWhole.has(id)) return [];
    const stranded = (reason: string, left = jobs) => ({ id, jobs: left, since, reason });
    const held = jobs - singledOut;
    if (pause && held) return stranded(`paused: ${(JSON.parse(pause) as Failure).message}`, held);
    if (stopped_at && held) return stranded("it was stopped", held);
    if (served.has(id)) return [];
    if (orphaned.has(id)) return stranded("its process has gone");
    // Behind the jobs of another batch, they are only waiting their turn.
    return !served.size && Math.max(due, hold_until) < now - UNSERVED_MS
      ? stranded("nothing is serving the queue")
      : [];
  });
}

export const isRetryable = ({ state }: JobRow): boolean => ["partial", "failed", "dead", "cancelled"].includes(state);

/** A job among the others of its task. */
export interface TaskState {
  job: JobRow;
  own: JobRow;
  steps: JobRow[];
  /** The first that has not succeeded, or else the task's own. */
  current: JobRow;
  /** What `current` last ended with. */
  errors: RunError[];
  /** `current` is running in a process that has gone. */
  isInterrupted: boolean;
}

export async function taskOf(db: Kysely<Tables>, id: string | null): Promise<TaskState | undefined> {
  const queue = queueDb({ db });
  const jobs = queue.selectFrom("jobs").selectAll();
  const job = id === null ? undefined : await jobs.where("id", "=", id).executeTakeFirst();
  if (!job) return undefined;
  const own = job.step_of ? await jobs.where("id", "=", job.step_of).executeTakeFirstOrThrow() : job;
  const steps = standingJobs(
    await jobs.where("step_of", "=", own.id).orderBy("position").orderBy("created_at").execute(),
  );
  const current = [own, ...steps].find(({ state }) => state !== "succeeded") ?? own;
  const body = await queue
    .selectFrom("job_bodies")
    .select("result")
    .where("job_id", "=", current.id)
    .executeTakeFirst();
  const running = await runningJobs(queue, [own.batch_id]);
  const isInterrupted = running.some(({ lease, isOrphan }) => isOrphan && lease.id === current.id);
  return { job, own, steps, current, errors: JSON.parse(body?.result ?? "{}").errors ?? [], isInterrupted };
}
