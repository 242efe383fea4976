import { UsageError } from "../base/errors.js";
import type { Journal } from "../journal/journal.js";
import { type JobRow, type QueueDb, queueDb } from "./tables.js";

const MIN_PREFIX = 4;

/**
 * The jobs that a name means: the id of a job, of any of its runs or of a batch, the start of one, or else a task's
 * name in the latest batch that has it. A task comes with its later steps.
 */
export async function findJobs(journal: Journal, name: string): Promise<JobRow[]> {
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

/** The batches that the named jobs, tasks and batches belong to. */
export async function findBatches(journal: Journal, names: readonly string[]): Promise<string[]> {
  const batches = new Set<string>();
  for (const name of names) for (const job of await findJobs(journal, name)) batches.add(job.batch_id);
  return [...batches];
}
