// What a person can do to jobs: retry, cancel and resume them.
import { newRunId } from "../agent/run-agent.js";
import type { Journal } from "../journal/journal.js";
import { UsageError } from "../recovery/usage-error.js";
import { chargeBatch, unpauseBatch } from "./batches.js";
import { blockDependants, unblockDependants } from "./graph.js";
import type { BatchSettings } from "./job.js";
import { runningJobs, type Scope } from "./leases.js";
import { reclaimOrphans } from "./orphans.js";
import { inChunks, type JobRow, type QueueDb, queueDb, UNSUCCESSFUL, unindexed } from "./tables.js";

const MIN_PREFIX = 4;

/**
 * The jobs that a name means: the id of a job, of any of its runs or of a batch, the start of one, or else a task's
 * name in the latest batch that has it. A task comes with its later steps.
 */
async function findJobs(journal: Journal, name: string): Promise<JobRow[]> {
  const db = queueDb(journal);
  const jobs = db.selectFrom("jobs").selectAll().orderBy("position");
  const latest = db
    .selectFrom("jobs")
    .select("batch_id")
    .where("task", "=", name)
    .orderBy("created_at", "desc")
    .limit(1);
  const byTask = await jobs.where("task", "=", name).where("batch_id", "=", latest).execute();
  if (byTask.length) return byTask;
  const [id, rival] = await idsStartingWith(db, name.toLowerCase());
  if (rival) throw new UsageError("unknown_job", `${name} could be ${id} or ${rival}: give more of the id`);
  if (!id) throw new UsageError("unknown_job", `there is no job, task or batch ${name}`);
  const job = await jobs.where("id", "=", id).executeTakeFirst();
  if (!job) return jobs.where("batch_id", "=", id).execute();
  return [job, ...(await jobs.where("task", "=", job.task).where("step_of", "=", id).execute())];
}

async function idsStartingWith(db: QueueDb, start: string): Promise<string[]> {
  if (start.length < MIN_PREFIX || !/^[\da-f]+$/.test(start)) return [];
  const end = start.padEnd(32, "f");
  const jobs = db.selectFrom("jobs").select("id").where("id", ">=", start).where("id", "<=", end);
  const batches = db.selectFrom("batches").select("id").where("id", ">=", start).where("id", "<=", end);
  const retried = db.selectFrom("jobs").select("id").where("run_id", ">=", start).where("run_id", "<=", end);
  const runs = db.selectFrom("runs").innerJoin("jobs", "jobs.id", "job_id").select("jobs.id");
  const found = jobs
    .union(batches)
    .union(retried)
    .union(runs.where("runs.id", ">=", start).where("runs.id", "<=", end));
  return (await found.limit(2).execute()).map(({ id }) => id);
}

async function inEachBatch(
  journal: Journal,
  jobs: JobRow[],
  change: (db: QueueDb, ids: string[], batch: string) => Promise<void>,
) {
  const batches = [...new Set(jobs.map((job) => job.batch_id))];
  for (const batch of batches) {
    const ids = jobs.filter((job) => job.batch_id === batch).map((job) => job.id);
    await queueDb(journal)
      .transaction()
      .execute(async (db) => {
        await chargeBatch(db, batch);
        for (const chunk of inChunks(ids)) await change(db, chunk, batch);
      });
  }
  return batches;
}

/**
 * Queues the named jobs again, with the dependants that they blocked, and returns their batches. A run that an outage
 * ended is carried on; any other job starts afresh as a new run. Something must then serve the queue.
 */
export async function retryJobs(
  journal: Journal,
  names: readonly string[],
): Promise<{ batches: string[]; jobs: JobRow[] }> {
  await reclaimOrphans(journal, undefined, { forgiving: true });
  const jobs: JobRow[] = [];
  for (const name of names) {
    const found = await findJobs(journal, name);
    const wanted = found.filter(
      ({ state }) => state === "queued" || (state !== "blocked" && UNSUCCESSFUL.includes(state)),
    );
    if (!wanted.length) throw new UsageError("not_retryable", `${name} ${whyNot(found)}`);
    jobs.push(...wanted);
  }
  const batches = await inEachBatch(journal, jobs, async (db, ids, batch) => {
    for (const id of ids) await requeue(db, id);
    await unblockDependants(db, ids);
    // A job that was cancelled before its turn may have lost a prerequisite since.
    await blockDependants(db, await unsuccessfulPrerequisites(db, ids));
    await unpauseBatch(db, batch);
  });
  return { batches, jobs };
}

function whyNot(jobs: JobRow[]): string {
  if (jobs.some(({ state }) => state === "running")) return "is running";
  return jobs.some(({ state }) => state === "blocked") ? "is blocked: retry the task that it needs" : "has succeeded";
}

async function requeue(db: QueueDb, id: string): Promise<void> {
  const job = await db.selectFrom("jobs").selectAll().where("id", "=", id).executeTakeFirstOrThrow();
  if (!UNSUCCESSFUL.includes(job.state)) return;
  const checkpoint = await db
    .selectFrom("checkpoints")
    .select("seq")
    .where("run_id", "=", job.run_id)
    .limit(1)
    .executeTakeFirst();
  const afresh = !checkpoint && job.claims > 0 && { run_id: newRunId(), tokens: 0, cost: 0 };
  const counts = { retries: 0, lost_leases: 0, cancel_requested: 0, errors: 0, not_before: 0 };
  await db
    .updateTable("jobs")
    .set({ state: "queued", queued_at: Date.now(), ended_at: null, ...counts, ...afresh })
    .where("id", "=", id)
    .execute();
  if (afresh) await db.updateTable("job_bodies").set({ notes: null, result: null }).where("job_id", "=", id).execute();
}

async function unsuccessfulPrerequisites(db: QueueDb, ids: string[]): Promise<string[]> {
  const needed = db.selectFrom("job_needs").innerJoin("jobs", "jobs.id", "needs_id").select("jobs.id").distinct();
  const rows = await needed.where("job_id", "in", ids).where(unindexed("state"), "in", UNSUCCESSFUL).execute();
  return rows.map(({ id }) => id);
}

/** Cancels those of the named jobs that have not ended, and returns them. A running one stops when its owner next looks. */
export async function cancelJobs(journal: Journal, names: readonly string[]): Promise<JobRow[]> {
  const jobs: JobRow[] = [];
  for (const name of names)
    jobs.push(...(await findJobs(journal, name)).filter(({ state }) => state === "queued" || state === "running"));
  // One at a time and outside the batch's lock, because an owner locks its job first and the batch second.
  for (const { id } of jobs)
    await queueDb(journal).updateTable("jobs").set({ cancel_requested: 1 }).where("id", "=", id).execute();
  const batches = await inEachBatch(journal, jobs, async (db, ids) => {
    const cancelled = await db
      .updateTable("jobs")
      .set({ state: "cancelled", ended_at: Date.now() })
      .where("id", "in", ids)
      .where(unindexed("state"), "in", ["queued", "blocked"])
      .returning(["id", "run_id"])
      .execute();
    if (!cancelled.length) return;
    const [ended, runs] = [cancelled.map((job) => job.id), cancelled.map((job) => job.run_id)];
    await db.deleteFrom("checkpoints").where("run_id", "in", runs).execute();
    await db.updateTable("job_bodies").set({ notes: null }).where("job_id", "in", ended).execute();
    // A run whose process was killed has no ending yet.
    await db
      .updateTable("runs")
      .set({ status: "cancelled", ended_at: Date.now() })
      .where("id", "in", runs)
      .where("ended_at", "is", null)
      .execute();
    await blockDependants(db, ended);
  });
  if (batches.length) await reclaimOrphans(journal, batches, { forgiving: true });
  return jobs;
}

/** Makes the unfinished batches ready to run again, and returns them. One that a live process here is finishing is left to it. */
export async function resumeBatches(
  journal: Journal,
  scope: Scope,
  limits?: BatchSettings["limits"],
): Promise<string[]> {
  const db = queueDb(journal);
  await reclaimOrphans(journal, scope, { forgiving: true });
  const unattended = (await runningJobs(db, scope)).filter(({ liveness }) => liveness !== "alive");
  const queued = await db.selectFrom("jobs").select("batch_id").distinct().where("state", "=", "queued").execute();
  const unfinished = new Set([...queued, ...unattended.map(({ lease }) => lease)].map((job) => job.batch_id));
  const batches = [...unfinished].filter((id) => scope?.includes(id) ?? true);
  for (const id of batches) await unpauseBatch(db, id, limits);
  return batches;
}

/** The batches that the named jobs, tasks and batches belong to. */
export async function findBatches(journal: Journal, names: readonly string[]): Promise<string[]> {
  const batches = new Set<string>();
  for (const name of names) for (const job of await findJobs(journal, name)) batches.add(job.batch_id);
  return [...batches];
}
