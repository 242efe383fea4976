// What a person can do to jobs: retry, cancel and resume them.
import { newRunId } from "../agent/recorder.js";
import { UsageError } from "../base/errors.js";
import { own } from "../base/json.js";
import type { Journal } from "../journal/journal.js";
import type { RunError } from "../recovery/outcome.js";
import { obstacleIn } from "../recovery/resuming.js";
import type { Limits } from "../recovery/spending.js";
import { chargeBatch, readBatch, settingsOf, unpauseBatch } from "./batches.js";
import { findBatches, findJobs } from "./find-jobs.js";
import { blockDependants, unblockDependants } from "./graph.js";
import type { BatchSettings, Payload } from "./job.js";
import { type BatchScope, runningJobs } from "./leases.js";
import { reclaimOrphans } from "./orphans.js";
import { recentBatches } from "./reports.js";
import { restateTask } from "./settle.js";
import { refuseSpentBatch, singleOut } from "./singled-out.js";
import { inChunks, type JobRow, type QueueDb, queueDb, UNSUCCESSFUL, unindexed } from "./tables.js";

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

export interface Requeueing {
  /** New limits for the jobs' runs. */
  limits?: Limits;
  /** `revise` gives the jobs another model, so one that its provider stopped is worth carrying on. */
  addsModel?: boolean;
  /** Gets a payload with its new limits, and the batch's limit on money. If it rejects for one job, none is changed. */
  revise?(payload: Payload, batchCost?: number): Promise<Payload>;
}

/**
 * Queues the named jobs again, with the dependants that they blocked, and returns their batches. A run that an obstacle
 * ended is carried on, unless `afresh` is set or the obstacle is a limit that stays as it was. Any other job starts as a
 * new run. With `only` they are singled out, and a pause stays for the rest. Something must then serve the queue.
 */
export async function retryJobs(
  journal: Journal,
  names: readonly string[],
  { afresh = false, only = false, ...requeueing }: Requeueing & { afresh?: boolean; only?: boolean } = {},
): Promise<{ batches: string[]; jobs: JobRow[] }> {
  // Another batch that has lost its process must go on showing that.
  await reclaimOrphans(journal, await findBatches(journal, names));
  const [jobs, steps]: [JobRow[], JobRow[]] = [[], []];
  for (const name of names) {
    const found = await findJobs(journal, name);
    const wanted = found.filter(
      ({ state }) => state === "queued" || (state !== "blocked" && UNSUCCESSFUL.includes(state)),
    );
    if (!wanted.length) throw new UsageError("not_retryable", `${name} ${whyNot(found)}`);
    jobs.push(...wanted);
    steps.push(...found.filter(({ state, step_of }) => state === "blocked" && wanted.some(({ id }) => id === step_of)));
  }
  if (only)
    for (const batch of new Set(jobs.map((job) => job.batch_id))) await refuseSpentBatch(queueDb(journal), batch);
  await changePayloads(queueDb(journal), [...jobs, ...steps], requeueing);
  const startsOver = (obstacle?: RunError) =>
    afresh || (obstacle?.class === "limit" && !isRaised(obstacle, requeueing.limits));
  return { batches: await requeueJobs(journal, jobs, startsOver, only), jobs };
}

const isRaised = ({ field = "" }: RunError, limits: Limits = {}): boolean => own({ ...limits }, field) !== undefined;

function isLifted(obstacle: RunError, { state }: JobRow, { limits, addsModel = false }: Requeueing): boolean {
  if (obstacle.class === "environment") return state !== "dead";
  return obstacle.class === "limit" ? state !== "dead" && isRaised(obstacle, limits) : addsModel;
}

async function changePayloads(db: QueueDb, jobs: JobRow[], { limits = {}, revise }: Requeueing): Promise<void> {
  const given = Object.fromEntries(Object.entries(limits).filter(([, value]) => value !== undefined));
  if (!Object.keys(given).length && !revise) return;
  const changed = new Map<string, Payload>();
  for (const { id, batch_id } of jobs) {
    const body = await db.selectFrom("job_bodies").select("payload").where("job_id", "=", id).executeTakeFirst();
    const payload: Payload | undefined = body?.payload ? JSON.parse(body.payload) : undefined;
    if (!payload) continue;
    const limited = { ...payload, limits: { ...payload.limits, ...given } };
    changed.set(id, revise ? await revise(limited, settingsOf(await readBatch(db, batch_id)).limits.cost) : limited);
  }
  for (const [id, payload] of changed)
    await db
      .updateTable("job_bodies")
      .set({ payload: JSON.stringify(payload) })
      .where("job_id", "=", id)
      .where("payload", "is not", null)
      .execute();
}

function requeueJobs(journal: Journal, jobs: JobRow[], startsOver: (obstacle?: RunError) => boolean, only = false) {
  return inEachBatch(journal, jobs, async (db, ids, batch) => {
    for (const id of ids) await requeue(db, id, startsOver(await obstacleOf(db, id)));
    await unblockDependants(db, ids);
    // A job that was cancelled before its turn may have lost a prerequisite since.
    await blockDependants(db, await unsuccessfulPrerequisites(db, ids));
    await (only ? singleOut(db, batch, ids) : unpauseBatch(db, batch));
  });
}

async function obstacleOf(db: QueueDb, id: string): Promise<RunError | undefined> {
  const body = await db.selectFrom("job_bodies").select("result").where("job_id", "=", id).executeTakeFirst();
  return body?.result ? obstacleIn(JSON.parse(body.result)) : undefined;
}

function whyNot(jobs: JobRow[]): string {
  if (jobs.some(({ state }) => state === "running")) return "is running";
  return jobs.some(({ state }) => state === "blocked") ? "is blocked: retry the task that it needs" : "has succeeded";
}

async function requeue(db: QueueDb, id: string, startsOver: boolean): Promise<void> {
  const job = await db.selectFrom("jobs").selectAll().where("id", "=", id).executeTakeFirstOrThrow();
  // A job that a pause has put back can be started over too.
  if (!UNSUCCESSFUL.includes(job.state) && !(startsOver && job.state === "queued")) return;
  if (startsOver) await db.deleteFrom("checkpoints").where("run_id", "=", job.run_id).execute();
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
      .set({ state: "cancelled", ended_at: Date.now(), activity: null, singled_out_in: null })
      .where("id", "in", ids)
      .where(unindexed("state"), "in", ["queued", "blocked"])
      .returning(["id", "run_id", "step_of"])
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
    for (const { step_of } of cancelled) if (step_of) await restateTask(db, step_of);
  });
  if (batches.length) await reclaimOrphans(journal, batches);
  return jobs;
}

/**
 * Makes batches ready to run again, and returns those that have work for this process, and those whose last jobs a live
 * process here is finishing. With no scope, they are the unfinished ones and the latest. A job that the machine failed
 * is queued again, and so is one that spent a limit which is now given anew, or whose provider failed if it is given
 * another model.
 */
export async function resumeBatches(
  journal: Journal,
  scope: BatchScope,
  { batchLimits, ...requeueing }: Requeueing & { batchLimits?: BatchSettings["limits"] } = {},
): Promise<{ resumed: string[]; attended: string[] }> {
  const db = queueDb(journal);
  await reclaimOrphans(journal, scope);
  const [left, stopped]: [JobRow[], JobRow[]] = [[], []];
  for (const batch of scope ?? (await recentBatches(journal, 1))) {
    const jobs = db.selectFrom("jobs").selectAll().where("batch_id", "=", batch);
    for (const job of await jobs.where(unindexed("state"), "!=", "succeeded").execute()) {
      const obstacle = ["failed", "partial", "dead"].includes(job.state) ? await obstacleOf(db, job.id) : undefined;
      if (obstacle && isLifted(obstacle, job, requeueing)) stopped.push(job);
      else if (["queued", "running", "blocked"].includes(job.state)) left.push(job);
    }
  }
  await changePayloads(db, [...stopped, ...left], requeueing);
  await requeueJobs(journal, stopped, () => false);
  const running = await runningJobs(db, scope);
  const unattended = running.filter(({ liveness }) => liveness !== "alive").map(({ lease }) => lease);
  const queued = await db.selectFrom("jobs").select("batch_id").distinct().where("state", "=", "queued").execute();
  const batchesOf = (jobs: Pick<JobRow, "batch_id">[]) => [...new Set(jobs.map((job) => job.batch_id))];
  const resumed = batchesOf([...queued, ...unattended]).filter((id) => scope?.includes(id) ?? true);
  for (const id of resumed) await unpauseBatch(db, id, batchLimits);
  return { resumed, attended: batchesOf(running.map(({ lease }) => lease)).filter((id) => !resumed.includes(id)) };
}
