import { type BatchScope, claimJob, type Lease, readyJobs } from "./leases.js";
import { claimSharedPlace, sharedBatches } from "./singled-out.js";
import type { QueueDb } from "./tables.js";

/** How a process comes by jobs. Whatever it is told, the jobs table decides whether it gets one. */
export interface Delivery {
  /** Claims a job, if there is one to be had now. */
  take(): Promise<Lease | undefined>;
  /** Tells other processes of jobs that have become ready. */
  announce?(): Promise<void>;
  /** Settles when a job may have arrived from another process. */
  arrival?(): Promise<unknown>;
  close?(): Promise<void>;
}

/** Claims the first of the jobs that `query` finds, and looks again if another process got there first. */
export async function claimFirst(db: QueueDb, query: ReturnType<typeof readyJobs>, leaseMs: number) {
  for (;;) {
    const next = await query.select("id").limit(1).executeTakeFirst();
    const lease = next && (await claimJob(db, next.id, leaseMs));
    if (lease || !next) return lease;
  }
}

/** Which jobs a process takes, and how many at once. */
export interface Share {
  /** The batches to finish. Without them it serves every batch. */
  scope?: BatchScope;
  /** Of those batches, it takes only the jobs that a person singled out. */
  only?: boolean;
  parallel: number;
}

/** Straight from the jobs table. */
export const tableDelivery = (db: QueueDb, { scope, only = false, parallel }: Share, leaseMs: number): Delivery => ({
  async take() {
    const ready = readyJobs(db, scope).$if(only, (jobs) => jobs.where("singled_out_in", "is not", null));
    const batches = scope ? await sharedBatches(db, scope) : [];
    if (batches.length) return claimSharedPlace(db, ready, { batches, parallel, leaseMs });
    return only ? undefined : claimFirst(db, ready, leaseMs);
  },
});
