import { type BatchScope, claimJob, type Lease, readyJobs } from "./leases.js";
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

/** Straight from the jobs table. */
export const tableDelivery = (db: QueueDb, scope: BatchScope, leaseMs: number): Delivery => ({
  take: () => claimFirst(db, readyJobs(db, scope), leaseMs),
});
