import type { Task } from "../coding/run-task.js";
import type { Journal } from "../journal/journal.js";
import type { Payload } from "../queue/job.js";
import { readJob, type StoredJob } from "../queue/read-job.js";
import { queueDb } from "../queue/tables.js";

/** The later jobs that revise the same task as this one, the latest first. */
export async function revisionsOf<Known extends Payload & { task?: Task }>(
  journal: Journal,
  { job, payload }: StoredJob<Known>,
) {
  const firstJob = payload?.task?.revision?.firstJob ?? job.id;
  const later = await queueDb(journal)
    .selectFrom("jobs")
    .select("id")
    .where("task", "=", job.task)
    .where("kind", "=", "coding")
    .where("created_at", ">", job.created_at)
    .orderBy("created_at", "desc")
    .execute();
  const found: StoredJob<Known>[] = [];
  for (const { id } of later) found.push(await readJob<Known>(journal, id));
  return found.filter((stored) => stored.payload?.task?.revision?.firstJob === firstJob);
}
