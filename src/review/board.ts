/** Batches as the live page shows them. One can hold 20,000 tasks, so only the tasks on show are read in full. */
import { type Kysely, sql } from "kysely";
import type { Tables } from "../journal/tables.js";
import { readBatch, settingsOf } from "../queue/batches.js";
import type { BatchSettings } from "../queue/job.js";
import { runningJobs } from "../queue/leases.js";
import { pauseOf, standingJobs, type TaskReport, tasksOf } from "../queue/reports.js";
import { inChunks, type JobRow, type QueueDb, queueDb } from "../queue/tables.js";
import type { Failure } from "../recovery/outcome.js";
import { entryOf } from "./scope.js";

/** In the order in which they deserve a place when not all tasks fit. */
export const TASK_STATUSES = [
  ...["running", "interrupted", "failed", "partial", "blocked"],
  ...["paused", "queued", "cancelled", "succeeded"],
] as const satisfies string[];

export interface BoardTask extends TaskReport {
  /** The first of its jobs that has not succeeded, or else its own. */
  current: JobRow;
  label: string | null;
  /** Whether its run is in the journal. */
  hasRun: boolean;
  needs: Pick<TaskReport, "task" | "status">[];
  /** With what its running job has used so far. */
  spent: { cost: number | null; tokens: number };
}

export interface Board {
  id: string;
  createdAt: number;
  settings: BatchSettings;
  pause?: Failure;
  spent: { cost: number | null; tokens: number };
  counts: Map<string, number>;
  /** How many tasks have the status that was asked for. */
  matching: number;
  tasks: BoardTask[];
}

export interface TaskChoice {
  status?: string;
  limit: number;
  /** Without it, the tasks that matter most are chosen. They always come in the batch's order. */
  offset?: number;
}

const spentBy = ({ cost, tokens }: { cost: number; tokens: number }) => ({ cost: cost || null, tokens });

export async function readBoard(journalDb: Kysely<Tables>, id: string, choice: TaskChoice): Promise<Board> {
  const db = queueDb({ db: journalDb });
  const batch = await readBatch(db, id);
  const jobs = await db
    .selectFrom("jobs")
    .select(["id", "run_id", "batch_id", "kind", "task", "state", "step_of", "singled_out_in"])
    .where("batch_id", "=", id)
    .orderBy("position")
    .orderBy("created_at")
    .execute();
  const pause = pauseOf(batch, jobs);
  const orphans = (await runningJobs(db, [id])).filter(({ isOrphan }) => isOrphan);
  const interrupted = new Set(orphans.map(({ lease }) => lease.step_of ?? lease.id));
  const all = tasksOf(jobs, pause).map(
    (task): TaskReport => (interrupted.has(task.job) ? { ...task, status: "interrupted" } : task),
  );
  const counts = new Map<string, number>();
  for (const { status } of all) counts.set(status, (counts.get(status) ?? 0) + 1);
  const matching = all.filter(({ status }) => !choice.status || status === choice.status);
  const byJob = new Map(all.map((task) => [task.job, task]));
  const tasks: BoardTask[] = [];
  for (const chosen of inChunks(choose(matching, choice), 200)) tasks.push(...(await inFull(db, chosen, byJob, pause)));
  const settings = settingsOf(batch);
  return {
    id,
    createdAt: batch.created_at,
    settings,
    pause,
    spent: spentBy(batch),
    counts,
    matching: matching.length,
    tasks,
  };
}

function choose(tasks: TaskReport[], { limit, offset }: TaskChoice): TaskReport[] {
  if (offset !== undefined) return tasks.slice(offset, offset + limit);
  const rank = ({ status }: TaskReport) => TASK_STATUSES.indexOf(status);
  const first = new Set(tasks.toSorted((a, b) => rank(a) - rank(b)).slice(0, limit));
  return tasks.filter((task) => first.has(task));
}

async function inFull(db: QueueDb, chosen: TaskReport[], all: Map<string, TaskReport>, pause: Failure | undefined) {
  const ids = chosen.map(({ job }) => job);
  const rows = await db
    .selectFrom("jobs")
    .innerJoin("job_bodies", "job_id", "id")
    .selectAll("jobs")
    .select(["result", sql<string | null>`(select id from runs where id = jobs.run_id)`.as("run")])
    .where(({ eb, or }) => or([eb("id", "in", ids), eb("step_of", "in", ids)]))
    .orderBy("position")
    .orderBy("created_at")
    .execute();
  const needs = await db
    .selectFrom("job_needs")
    .innerJoin("jobs", "id", "needs_id")
    .select(["job_id", "id", "step_of"])
    .where("job_id", "in", ids)
    .orderBy("position")
    .execute();
  const jobsOf = new Map<string, typeof rows>();
  for (const row of rows) entryOf(jobsOf, row.step_of ?? row.id, () => []).push(row);
  return tasksOf(rows, pause).flatMap((task): BoardTask[] => {
    const jobs = jobsOf.get(task.job) ?? [];
    const [own] = jobs;
    if (!own) return [];
    const sum = (field: "cost" | "tokens") => jobs.reduce((total, job) => total + job[field], 0);
    const isInterrupted = task.status === "running" && all.get(task.job)?.status === "interrupted";
    return [
      {
        ...task,
        status: isInterrupted ? "interrupted" : task.status,
        current: standingJobs(jobs).find(({ state }) => state !== "succeeded") ?? own,
        label: own.label,
        hasRun: own.run !== null,
        needs: needs.flatMap(({ job_id, id, step_of }) => (job_id === own.id && all.get(step_of ?? id)) || []),
        spent: spentBy({ cost: sum("cost"), tokens: sum("tokens") }),
      },
    ];
  });
}

/** The unfinished batches and those in which a job has ended since `from`: the busy ones first, and then the newest. */
export async function activeBatches(db: Kysely<Tables>, from: number, onlyBlocked: boolean): Promise<string[]> {
  const having = (condition: ReturnType<typeof sql>) =>
    sql<boolean>`exists (select 1 from jobs where batch_id = batches.id and ${condition})`;
  const condition = onlyBlocked
    ? sql`state = 'blocked' and step_of is null and coalesce(ended_at, created_at) >= ${from}`
    : sql`(state in ('queued', 'running') or ended_at >= ${from})`;
  const rows = await queueDb({ db })
    .selectFrom("batches")
    .select("id")
    .where(having(condition))
    .orderBy(having(sql`state in ('queued', 'running')`), "desc")
    .orderBy("created_at", "desc")
    .execute();
  return rows.map(({ id }) => id);
}
