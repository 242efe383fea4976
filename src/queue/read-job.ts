import type { Journal } from "../journal/journal.js";
import type { Payload, StoredResult } from "./job.js";
import { queueDb } from "./tables.js";

export type StoredJob<Known extends Payload> = Awaited<ReturnType<typeof readJob<Known>>>;

/** A job as it stands. Once it has succeeded its `payload` is gone, or is only a copy with the secrets masked. */
export async function readJob<Known extends Payload>(journal: Journal, id: string) {
  const { result, payload, notes, job_id, ...job } = await queueDb(journal)
    .selectFrom("jobs")
    .innerJoin("job_bodies", "job_id", "id")
    .selectAll()
    .where("id", "=", id)
    .executeTakeFirstOrThrow();
  const parsed = <Value>(json: string | null): Value | undefined => (json ? JSON.parse(json) : undefined);
  return { job, result: parsed<StoredResult>(result), payload: parsed<Known>(payload) };
}
