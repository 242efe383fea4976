import type { JsonObject } from "../base/json.js";
import type { Journal } from "../journal/journal.js";
import { type Failure, NO_USAGE, type Outcome, type Status } from "../recovery/outcome.js";
import { totalUsage } from "../recovery/spending.js";
import type { StoredResult } from "./job.js";
import {
  type BatchRow,
  JOB_STATES,
  type JobRow,
  type JobState,
  type QueueDb,
  queueDb,
  UNSUCCESSFUL,
  unindexed,
} from "./tables.js";

/** One task of a batch: its job, and the later steps that complete it. */
export interface TaskReport extends Pick<Outcome, "errors" | "recoveries" | "doubts" | "usage" | "fallback"> {
  /** The id of its latest run. */
  id: string;
  job: string;
  batch: string;
  kind: string;
  task: string;
  status: Status | "blocked" | "paused" | "queued" | "running" | "interrupted";
  /** The state of the first of its jobs that has not succeeded. */
  state: JobState;
  /** The tasks that it needs and that did not succeed. */
  blockedBy?: string[];
  details: JsonObject;
  steps?: Pick<TaskReport, "id" | "kind" | "state" | "fallback" | "details">[];
}

export interface BatchReport {
  id: string;
  createdAt: number;
  /** Why the tasks that are left cannot run. */
  pause?: Failure;
  tasks: TaskReport[];
}

type ReportedJob = Pick<
  JobRow,
  "id" | "run_id" | "batch_id" | "kind" | "task" | "state" | "step_of" | "singled_out_in"
> & { result?: string | null };

export async function reportBatch(journal: Journal, id: string): Promise<BatchReport> {
  const db = queueDb(journal);
  const batch = await db.selectFrom("batches").selectAll().where("id", "=", id).executeTakeFirstOrThrow();
  const rows = await db
    .selectFrom("jobs")
    .innerJoin("job_bodies", "job_id", "id")
    .selectAll("jobs")
    .select("result")
    .where("batch_id", "=", id)
    .orderBy("position")
    .orderBy("created_at")
    .execute();
  const pause = pauseOf(batch, rows);
  return { id, createdAt: batch.created_at, pause, tasks: tasksOf(rows, pause, await blockersIn(db, id)) };
}

const isHeldByPause = ({ state, singled_out_in }: ReportedJob): boolean => state === "queued" && !singled_out_in;

export const pauseOf = ({ pause }: BatchRow, jobs: ReportedJob[]): Failure | undefined =>
  pause && jobs.some(isHeldByPause) ? JSON.parse(pause) : undefined;

/** A task that is run again adds its steps again, and an earlier one's failure is then over. Give the oldest first. */
export function standingJobs<Job extends Pick<JobRow, "id" | "step_of" | "kind" | "state">>(jobs: Job[]): Job[] {
  const latest = new Map(jobs.map(({ id, step_of, kind }) => [`${step_of} ${kind}`, id]));
  return jobs.filter(
    ({ id, step_of, kind, state }) => !step_of || state !== "failed" || latest.get(`${step_of} ${kind}`) === id,
  );
}

/** A step must come after its task's own job. */
export function tasksOf(
  rows: ReportedJob[],
  pause: Failure | undefined,
  blockers?: Map<string, string[]>,
): TaskReport[] {
  const tasks = new Map<string, TaskReport>();
  for (const { result, ...job } of standingJobs(rows)) {
    const own = reportJob(job, result ? JSON.parse(result) : undefined, pause);
    const first = tasks.get(job.step_of ?? "");
    if (first) tasks.set(first.job, withStep(first, own));
    else tasks.set(job.id, { ...own, blockedBy: blockers?.get(job.id) });
  }
  return [...tasks.values()];
}

function reportJob(job: ReportedJob, result: StoredResult | undefined, pause: Failure | undefined): TaskReport {
  const { errors = [], recoveries = [], doubts = [], usage = { ...NO_USAGE }, details = {} } = result ?? {};
  const { id, run_id, batch_id, kind, task, state } = job;
  const isPaused = isHeldByPause(job) && pause !== undefined;
  const status = isPaused ? "paused" : state === "dead" ? "failed" : state;
  const causes = isPaused && !errors.length ? [{ ...pause, turn: usage.turns, count: 1 }] : errors;
  return {
    id: run_id,
    job: id,
    batch: batch_id,
    kind,
    task,
    status,
    state,
    errors: causes,
    recoveries,
    doubts,
    usage,
    fallback: result?.fallback,
    details,
  };
}

function withStep(task: TaskReport, step: TaskReport): TaskReport {
  const { id, kind, state, fallback, details } = step;
  const joined = {
    ...task,
    steps: [...(task.steps ?? []), { id, kind, state, fallback, details }],
    recoveries: [...task.recoveries, ...step.recoveries],
    doubts: [...task.doubts, ...step.doubts],
    usage: totalUsage([task.usage, step.usage]),
  };
  if (task.status !== "succeeded")
    return { ...joined, errors: [...task.errors, ...(step.status === "failed" ? step.errors : [])] };
  return { ...joined, state, status: step.status === "failed" ? "partial" : step.status, errors: step.errors };
}

async function blockersIn(db: QueueDb, batch: string): Promise<Map<string, string[]>> {
  const rows = await db
    .selectFrom("jobs as blocked")
    .innerJoin("job_needs", "job_id", "blocked.id")
    .innerJoin("jobs as needed", "needed.id", "needs_id")
    .select(["blocked.id", "needed.task"])
    .where("blocked.batch_id", "=", batch)
    .where("blocked.state", "=", "blocked")
    .where(unindexed("needed.state"), "in", UNSUCCESSFUL)
    .orderBy("needed.position")
    .execute();
  const blockers = new Map<string, string[]>();
  for (const { id, task } of rows) blockers.get(id)?.push(task) ?? blockers.set(id, [task]);
  return blockers;
}

/** The latest `count` batches and every unfinished one, oldest first. */
export async function recentBatches(journal: Journal, count: number): Promise<string[]> {
  const db = queueDb(journal);
  const latest = db.selectFrom("batches").select("id").orderBy("created_at", "desc").limit(count);
  const unfinished = db.selectFrom("jobs").select("batch_id").where("state", "in", ["queued", "running"]);
  const rows = await db
    .selectFrom("batches")
    .select("id")
    .where(({ eb, or }) => or([eb("id", "in", latest), eb("id", "in", unfinished)]))
    .orderBy("created_at")
    .execute();
  return rows.map(({ id }) => id);
}

/** How many jobs are in each state, and how long the oldest has waited of those that need no other job first. */
export async function queueDepth(
  journal: Journal,
): Promise<{ jobs: Record<JobState, number>; oldestQueuedMs: number }> {
  const jobs = queueDb(journal).selectFrom("jobs");
  const counts = await jobs
    .select(({ fn }) => ["state", fn.countAll<number>().as("count")])
    .groupBy("state")
    .execute();
  const oldest = await jobs
    .select(({ fn }) => fn.min<number | null>("queued_at").as("since"))
    .where("state", "=", "queued")
    .where("waiting", "=", 0)
    .executeTakeFirst();
  const byState = JOB_STATES.map((state) => [state, counts.find((row) => row.state === state)?.count ?? 0]);
  return {
    jobs: Object.fromEntries(byState),
    oldestQueuedMs: oldest?.since ? Math.max(0, Date.now() - oldest.since) : 0,
  };
}

export const unfinishedJobs = (journal: Journal, batches: readonly string[], onlySingledOut = false) =>
  queueDb(journal)
    .selectFrom("jobs")
    .select(["id", "step_of"])
    .where("batch_id", "in", batches)
    .where("state", "in", ["queued", "running"])
    .$if(onlySingledOut, (jobs) => jobs.where("singled_out_in", "is not", null))
    .execute();
