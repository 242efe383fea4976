import { randomUUID } from "node:crypto";
import { sql } from "kysely";
import { livenessOf, THIS_PROCESS } from "../journal/owner.js";
import { type JobRow, type QueueDb, storeTime, unindexed } from "./tables.js";

/** A job as its owner holds it. Every write for it names the token, and changes nothing once that has been replaced. */
export type Lease = JobRow & { lease_token: string };

/** Which jobs a process serves: those of these batches, or all. */
export type BatchScope = readonly string[] | undefined;

export class LeaseLost extends Error {
  constructor(job: Pick<JobRow, "id">) {
    super(`job ${job.id} has passed to another process`);
  }
}

export const NO_LEASE = { lease_token: null, lease_owner: null, lease_until: null, activity: null };

export const RUNS_HERE = sql<boolean>`(machine is null or machine = ${THIS_PROCESS.host})`;

/** The queued jobs whose prerequisites have succeeded, and which this machine can run. */
export const waitingJobs = (db: QueueDb, scope: BatchScope) =>
  db
    .selectFrom("jobs")
    .where("state", "=", "queued")
    .where("waiting", "=", 0)
    .$if(scope !== undefined, (query) => query.where("batch_id", "in", scope ?? []))
    .where(RUNS_HERE)
    .where(({ selectFrom, eb, or }) =>
      or([
        eb(selectFrom("batches").select("pause").whereRef("batches.id", "=", "batch_id"), "is", null),
        eb("singled_out_in", "is not", null),
      ]),
    );

/** Of those, the ones that can start now, oldest first. */
export const readyJobs = (db: QueueDb, scope: BatchScope) =>
  waitingJobs(db, scope)
    // A job that seems to have been queued in the future has seen the clock step back.
    .where(({ eb, or }) => or([eb("not_before", "<=", Date.now()), eb("queued_at", ">", Date.now())]))
    .where(({ eb, or, selectFrom }) => {
      const busy = selectFrom("jobs as running").select("running.lane").where("running.state", "=", "running");
      return or([eb("lane", "is", null), eb("lane", "not in", busy.where("running.lane", "is not", null))]);
    })
    .orderBy("created_at")
    .orderBy("position");

/** Takes the job if it is ready. Of several processes that try, one gets it. */
export async function claimJob(db: QueueDb, id: string, leaseMs: number): Promise<Lease | undefined> {
  const lease = {
    lease_token: randomUUID(),
    lease_owner: JSON.stringify({ ...THIS_PROCESS, leaseMs }),
    lease_until: storeTime(db, leaseMs),
  };
  try {
    const claimed = await db
      .updateTable("jobs")
      .set((row) => ({ state: "running", ...lease, activity: null, claims: row("claims", "+", 1) }))
      .where("id", "=", id)
      .where(unindexed("state"), "=", "queued")
      .where(({ exists }) => exists(readyJobs(db, undefined).clearOrderBy().select("id").where("id", "=", id)))
      .returningAll()
      .executeTakeFirst();
    return claimed as Lease | undefined;
  } catch (error) {
    // Two jobs of one lane were claimed at the same moment.
    if ((error as { constraint?: string }).constraint === "one_job_a_lane") return undefined;
    throw error;
  }
}

/** Changes a job, or throws if the lease is no longer its lease. In a transaction, the job stays locked to the end. */
export async function updateHeld(db: QueueDb, lease: Lease, changes: Partial<JobRow> = {}): Promise<void> {
  const { numUpdatedRows } = await db
    .updateTable("jobs")
    .set({ lease_token: lease.lease_token, ...changes })
    .where("id", "=", lease.id)
    .where("lease_token", "=", lease.lease_token)
    .executeTakeFirst();
  if (!numUpdatedRows) throw new LeaseLost(lease);
}

/** Extends the leases, and returns the tokens of the jobs that are to go on: still held, and not cancelled. */
export async function renewLeases(db: QueueDb, leases: readonly Lease[], leaseMs: number): Promise<Set<string | null>> {
  if (!leases.length) return new Set();
  const renewed = await db
    .updateTable("jobs")
    .set({ lease_until: storeTime(db, leaseMs) })
    .where(
      "id",
      "in",
      leases.map((lease) => lease.id),
    )
    .where(
      "lease_token",
      "in",
      leases.map((lease) => lease.lease_token),
    )
    .returning(["lease_token", "cancel_requested"])
    .execute();
  return new Set(renewed.filter((job) => !job.cancel_requested).map((job) => job.lease_token));
}

/** Running jobs, each with whether its owner is dead or has let its lease run out. */
export async function runningJobs(db: QueueDb, scope: BatchScope) {
  const rows = await db
    .selectFrom("jobs")
    .selectAll()
    .select(storeTime(db).as("now"))
    .where("state", "=", "running")
    .$if(scope !== undefined, (query) => query.where("batch_id", "in", scope ?? []))
    .execute();
  const owners = new Set(rows.map((job) => job.lease_owner ?? "{}"));
  const known = new Map([...owners].map((owner) => [owner, livenessOf(JSON.parse(owner))]));
  return rows.map(({ now, ...job }) => {
    const liveness = known.get(job.lease_owner ?? "{}");
    return { lease: job as Lease, liveness, isOrphan: liveness === "dead" || (job.lease_until ?? 0) < now };
  });
}
