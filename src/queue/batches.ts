import { hostname } from "node:os";
import { newRunId } from "../agent/recorder.js";
import { UsageError } from "../base/errors.js";
import { plainLine } from "../base/plain-text.js";
import type { Journal } from "../journal/journal.js";
import { isShared } from "../journal/postgres.js";
import { redact } from "../journal/redact.js";
import type { Failure } from "../recovery/outcome.js";
import { msUntil, timeIn } from "./clock.js";
import type { BatchSettings, NewJob } from "./job.js";
import { type BatchRow, inChunks, type JobRow, type QueueDb, queueDb, unindexed } from "./tables.js";

const SETTINGS_VERSION = 1;
export const DEFAULT_PARALLEL = 4;
export const DEFAULT_RETRIES = 2;

const COUNTS = { claims: 0, retries: 0, lost_leases: 0, cancel_requested: 0, tokens: 0, cost: 0, errors: 0 };

/** Adds all of the jobs or none, and returns the batch's id. Somebody waits for a lone job, so it fails at once. */
export async function addBatch(journal: Journal, jobs: readonly NewJob[], given: Partial<BatchSettings> = {}) {
  const isMany = jobs.filter(({ stepOf }) => !stepOf).length > 1;
  const { parallel = DEFAULT_PARALLEL, retries = isMany ? DEFAULT_RETRIES : 0, pauses = isMany, limits = {} } = given;
  const id = newRunId();
  await queueDb(journal)
    .transaction()
    .execute(async (db) => {
      const settings = settingColumns({ parallel, retries, pauses, limits });
      await db
        .insertInto("batches")
        .values({ id, created_at: Date.now(), hold_until: 0, tokens: 0, cost: 0, ...settings })
        .execute();
      await insertJobs(db, journal, id, jobs, (at) => at);
    });
  return id;
}

/** Call it in a transaction. Of the jobs that are ready, the one with the lowest position runs first. */
export async function insertJobs(
  db: QueueDb,
  journal: Journal,
  batch: string,
  jobs: readonly NewJob[],
  positionOf: (at: number) => number,
): Promise<void> {
  const now = Date.now();
  const named = jobs.map((job, at) => ({ ...job, id: job.id ?? newRunId(), position: positionOf(at) }));
  const rowOf = (job: (typeof named)[number]) => ({
    id: job.id,
    run_id: job.id,
    batch_id: batch,
    position: job.position,
    kind: job.kind,
    task: job.task.replaceAll("\0", ""),
    label: job.label && plainLine(redact(job.label, journal.secrets)),
    step_of: job.stepOf,
    lane: job.lane,
    singled_out_in: job.singledOutIn,
    machine: isShared(journal.db) && !job.portable ? hostname() : null,
    state: "queued" as const,
    waiting: new Set(job.needs).size,
    created_at: now,
    queued_at: now,
    not_before: 0,
    ...COUNTS,
  });
  for (const chunk of inChunks(named, 100)) {
    const bodies = chunk.map((job) => ({ job_id: job.id, payload: JSON.stringify(job.payload) }));
    await db.insertInto("jobs").values(chunk.map(rowOf)).execute();
    await db.insertInto("job_bodies").values(bodies).execute();
  }
  const needs = named.flatMap((job) => [...new Set(job.needs)].map((needs_id) => ({ job_id: job.id, needs_id })));
  for (const chunk of inChunks(needs)) await db.insertInto("job_needs").values(chunk).execute();
}

const settingColumns = (settings: BatchSettings) => ({
  settings: JSON.stringify({ ...settings, version: SETTINGS_VERSION }),
  deadline: settings.limits.time ? timeIn(settings.limits.time) : null,
});

export function settingsOf(batch: Pick<BatchRow, "id" | "settings">): BatchSettings {
  const { version, ...settings } = JSON.parse(batch.settings);
  if (version <= SETTINGS_VERSION) return settings;
  throw new UsageError("newer_format", `batch ${batch.id} has format ${version}, and needs a newer unloop`);
}

export const readBatch = (db: QueueDb, id: string): Promise<BatchRow> =>
  db.selectFrom("batches").selectAll().where("id", "=", id).executeTakeFirstOrThrow();

/** Adds to what a batch has spent. It also locks the batch's row, which puts changes to its graph in one order. */
export const chargeBatch = (db: QueueDb, id: string, tokens = 0, cost = 0): Promise<BatchRow> =>
  db
    .updateTable("batches")
    .set((row) => ({ tokens: row("tokens", "+", tokens), cost: row("cost", "+", cost) }))
    .where("id", "=", id)
    .returningAll()
    .executeTakeFirstOrThrow();

/** The first cause stays. It also holds back the jobs that were singled out before it. */
export async function pauseBatch(db: QueueDb, id: string, cause: Failure): Promise<void> {
  await db
    .updateTable("batches")
    .set({ pause: JSON.stringify(cause) })
    .where("id", "=", id)
    .where("pause", "is", null)
    .execute();
  await db
    .updateTable("jobs")
    .set({ singled_out_in: null })
    .where("singled_out_in", "=", id)
    .where("batch_id", "=", id)
    .where(unindexed("state"), "=", "queued")
    .execute();
}

export const isLate = ({ deadline }: BatchRow): boolean => deadline !== null && msUntil(deadline) <= 0;

export function spentLimit(batch: BatchRow): Failure | undefined {
  const { tokens = Infinity, cost = Infinity, time = 0 } = settingsOf(batch).limits;
  const limits = [
    ["tokens", batch.tokens >= tokens, `${tokens} tokens`],
    ["cost", batch.cost >= cost, `$${cost}`],
    ["time", isLate(batch), `${time / 1000} s`],
  ] as const;
  const [field, , amount] = limits.find(([, isSpent]) => isSpent) ?? [];
  return field && { class: "limit", field, message: `the batch's limit of ${amount} is spent` };
}

/** Whether the batch, or this job of it, may send another request. One that has spent a limit is paused here. */
export async function mayGoOn(db: QueueDb, batch: BatchRow, job?: Pick<JobRow, "singled_out_in">): Promise<boolean> {
  if (batch.pause && !job?.singled_out_in) return false;
  const spent = spentLimit(batch);
  if (spent) await pauseBatch(db, batch.id, spent);
  return !spent;
}

export async function restartClock(db: QueueDb, id: string): Promise<void> {
  const columns = settingColumns(settingsOf(await readBatch(db, id)));
  await db.updateTable("batches").set(columns).where("id", "=", id).execute();
}

export async function markStopped(db: QueueDb, id: string, isStopped: boolean): Promise<void> {
  await db
    .updateTable("batches")
    .set({ stopped_at: isStopped ? Date.now() : null })
    .where("id", "=", id)
    .where("stopped_at", isStopped ? "is" : "is not", null)
    .execute();
}

export async function holdBatch(db: QueueDb, id: string, until: number): Promise<void> {
  await db
    .updateTable("batches")
    .set({ hold_until: until })
    .where("id", "=", id)
    .where("hold_until", "<", until)
    .execute();
}

/** Lifts a pause, starts the batch's clock again, and replaces those of its limits that are given. */
export async function unpauseBatch(db: QueueDb, id: string, limits: BatchSettings["limits"] = {}): Promise<void> {
  const settings = settingsOf(await readBatch(db, id));
  const changes = Object.entries(limits).filter(([, value]) => value !== undefined);
  const columns = settingColumns({ ...settings, limits: { ...settings.limits, ...Object.fromEntries(changes) } });
  await db
    .updateTable("batches")
    .set({ ...columns, pause: null, stopped_at: null, hold_until: 0 })
    .where("id", "=", id)
    .execute();
  // A limit that is still spent pauses it again, before any job can send the request that it had stopped at.
  await mayGoOn(db, await readBatch(db, id));
}
