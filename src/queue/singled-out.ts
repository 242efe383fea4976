// A job is singled out when a person asks for it and not for its batch. It then runs although the batch is stopped or
// paused, usually in a process of its own, and takes one of the batch's places while it does.
import { UsageError } from "../base/errors.js";
import { chargeBatch, isLate, readBatch, restartClock, spentLimit } from "./batches.js";
import { dependantsOf, spread } from "./graph.js";
import { claimJob, type Lease, type readyJobs, runningJobs } from "./leases.js";
import { type QueueDb, unindexed } from "./tables.js";

/** Asking for one task lifts no limit on tokens or money. */
export async function refuseSpentBatch(db: QueueDb, id: string): Promise<void> {
  const spent = spentLimit(await readBatch(db, id));
  if (spent && spent.field !== "time")
    throw new UsageError(
      "not_retryable",
      `${spent.message}. To go on: unloop resume ${id} --batch-${spent.field} MORE`,
    );
}

/** Marks those of the jobs that are queued, and all that waits for them. Call it with the batch's row locked. */
export async function singleOut(db: QueueDb, batch: string, ids: string[]): Promise<void> {
  const marking = db
    .updateTable("jobs")
    .set({ singled_out_in: batch, activity: null })
    .where(unindexed("state"), "=", "queued")
    .returning("id");
  await marking.where("id", "in", ids).execute();
  await spread(ids, (level) =>
    marking.where("id", "in", dependantsOf(db, level)).where("singled_out_in", "is", null).execute(),
  );
  if (isLate(await readBatch(db, batch))) await restartClock(db, batch);
}

export const singledOutJobs = (db: QueueDb) =>
  db
    .selectFrom("jobs")
    .where("singled_out_in", "is not", null)
    .where(unindexed("state"), "in", ["queued", "running"])
    .where("waiting", "=", 0);

/** The batches whose places a process that serves `scope` shares with another, because of a singled-out job. */
export async function sharedBatches(db: QueueDb, scope: readonly string[]): Promise<string[]> {
  const jobs = await singledOutJobs(db).select(["batch_id", "singled_out_in"]).distinct().execute();
  const shared = jobs.flatMap(({ batch_id, singled_out_in: home }) =>
    home && (scope.includes(batch_id) || scope.includes(home)) ? home : [],
  );
  return [...new Set(shared)].sort();
}

/** Claims the first job that `ready` finds, unless all processes together are running `parallel` jobs of these batches. */
export async function claimSharedPlace(
  db: QueueDb,
  ready: ReturnType<typeof readyJobs>,
  { batches, parallel, leaseMs }: { batches: string[]; parallel: number; leaseMs: number },
): Promise<Lease | undefined> {
  const next = await ready.select("id").limit(1).executeTakeFirst();
  if (!next) return undefined;
  return db.transaction().execute(async (transaction) => {
    for (const batch of batches) await chargeBatch(transaction, batch);
    const taken = (await runningJobs(transaction, undefined)).filter(
      ({ lease, isOrphan }) => !isOrphan && batches.includes(lease.singled_out_in ?? lease.batch_id),
    );
    return taken.length < parallel ? claimJob(transaction, next.id, leaseMs) : undefined;
  });
}

/** For the page, when the process that was to run a job, or a step of it, has given up. */
export async function noteNotStarted(db: QueueDb, id: string, why: string): Promise<void> {
  await db
    .updateTable("jobs")
    .set({ activity: `could not be started: ${why}`, singled_out_in: null })
    .where(({ eb, or }) => or([eb("id", "=", id), eb("step_of", "=", id)]))
    .where(unindexed("state"), "=", "queued")
    .where("waiting", "=", 0)
    .execute();
}
