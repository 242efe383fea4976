import { messageOf, UsageError } from "../base/errors.js";
import type { Journal } from "../journal/journal.js";
import { isShared } from "../journal/postgres.js";
import { isLate, markStopped, mayGoOn, readBatch } from "./batches.js";
import { type Delivery, type Share, tableDelivery } from "./delivery.js";
import type { JobHandler } from "./job.js";
import { type JobEvent, JobRun } from "./job-run.js";
import { type Lease, RUNS_HERE, renewLeases, runningJobs, waitingJobs } from "./leases.js";
import { OrphanWatch } from "./orphans.js";
import { singledOutJobs } from "./singled-out.js";
import { type JobRow, type QueueDb, queueDb } from "./tables.js";
import { Throttle } from "./throttle.js";

export const DEFAULT_LEASE_MS = 30_000;
/** How soon a cancellation, a dead owner or a due retry is noticed. */
const TICK_MS = 500;

export interface PoolOptions extends Share {
  journal: Journal;
  /** Does a job of any kind. */
  handler: JobHandler;
  /** Wait for new jobs once there are none. */
  stays?: boolean;
  delivery?: Delivery;
  leaseMs?: number;
  /** Stops the pool. Its jobs go back to the queue, to be carried on from their checkpoints. */
  signal?: AbortSignal;
  onEvent?(job: JobRow, event: JobEvent): void;
  onTrouble?(message: string): void;
}

/** Runs jobs, starting one whenever a place is free, until none is left that could run. */
export const runPool = (options: PoolOptions): Promise<void> => new Pool(options).run();

class Pool {
  private readonly db: QueueDb;
  private readonly leaseMs: number;
  private readonly delivery: Delivery;
  private readonly orphans: OrphanWatch;
  private readonly runs = new Set<JobRun>();
  private readonly throttles = new Map<string, Throttle>();
  private fatal: { error: unknown } | undefined;
  private troubleSince: number | undefined;
  private wake = () => {};
  private tendedAt = performance.now();

  constructor(private readonly options: PoolOptions) {
    this.db = queueDb(options.journal);
    this.orphans = new OrphanWatch(options.journal, options.scope);
    this.leaseMs = options.leaseMs ?? DEFAULT_LEASE_MS;
    this.delivery = options.delivery ?? tableDelivery(this.db, options, this.leaseMs);
  }

  async run(): Promise<void> {
    const { signal, scope, only } = this.options;
    const stop = () => {
      for (const run of this.runs) run.stop();
      this.wake();
    };
    signal?.addEventListener("abort", stop);
    for (;;) {
      const woken = new Promise<void>((resolve) => {
        this.wake = resolve;
      });
      if (await this.round()) break;
      const timer = setTimeout(this.wake, this.tickMs);
      if (this.hasRoom)
        this.delivery.arrival?.().then(
          () => this.wake(),
          (error: unknown) => this.trouble(error),
        );
      await woken;
      clearTimeout(timer);
    }
    signal?.removeEventListener("abort", stop);
    if (this.fatal) throw this.fatal.error;
    if (signal?.aborted && !only) for (const id of scope ?? []) await markStopped(this.db, id, true);
  }

  private get tickMs(): number {
    return Math.min(TICK_MS, this.leaseMs / 4);
  }

  private get isStopping(): boolean {
    return Boolean(this.fatal || this.options.signal?.aborted);
  }

  private get hasRoom(): boolean {
    return !this.isStopping && this.runs.size < this.options.parallel;
  }

  /** Says whether the pool is done. */
  private async round(): Promise<boolean> {
    try {
      await this.fill();
      if (performance.now() - this.tendedAt >= this.tickMs / 2) await this.tend();
      await this.delivery.announce?.();
      const isDone = !this.runs.size && !this.options.stays && !(await this.hasWork());
      this.troubleSince = undefined;
      if (isDone) return true;
    } catch (error) {
      this.trouble(error);
    }
    return this.isStopping && !this.runs.size;
  }

  private async fill(): Promise<void> {
    while (this.hasRoom) {
      const lease = await this.delivery.take();
      if (!lease) return;
      this.start(lease);
      // Many jobs that end at once must not keep the leases of the others from being renewed.
      if (performance.now() - this.tendedAt >= this.tickMs) await this.tend();
    }
  }

  private start(lease: Lease): void {
    const { journal, handler, onEvent, signal } = this.options;
    const throttle = this.throttles.get(lease.batch_id) ?? new Throttle();
    this.throttles.set(lease.batch_id, throttle);
    const run = new JobRun(journal, lease, throttle, (event) => onEvent?.(lease, event));
    if (signal?.aborted) run.stop();
    this.runs.add(run);
    run
      .perform(handler)
      .catch((error: unknown) => this.trouble(error))
      .finally(() => {
        this.runs.delete(run);
        this.wake();
      });
  }

  /** Renews leases, obeys cancellations and deadlines, and takes back the jobs of dead owners. */
  private async tend(): Promise<void> {
    const { db } = this;
    this.tendedAt = performance.now();
    const runs = [...this.runs];
    const held = await renewLeases(
      db,
      runs.map(({ lease }) => lease),
      this.leaseMs,
    );
    const late = new Set<string>();
    const batches = new Set(runs.map(({ lease }) => lease.batch_id));
    for (const id of batches) {
      const batch = await readBatch(db, id);
      if (isLate(batch) && !(await mayGoOn(db, batch))) late.add(id);
    }
    for (const run of runs) {
      if (!held.has(run.lease.lease_token) || late.has(run.lease.batch_id)) run.stop();
      else await run.storeActivity();
    }
    for (const [id, { heldForMs }] of this.throttles) {
      if (!this.runs.size && !heldForMs) this.throttles.delete(id);
    }
    if (!this.isStopping) await this.orphans.reclaim();
  }

  private async hasWork(): Promise<boolean> {
    const { db, options } = this;
    if (options.only) {
      const left = singledOutJobs(db)
        .select("id")
        .where("batch_id", "in", options.scope ?? [])
        .where(RUNS_HERE);
      return Boolean(await left.limit(1).executeTakeFirst());
    }
    // Running jobs are asked for on both sides, because a job can pass from either state to the other in between.
    const isRunning = async () => (await runningJobs(db, options.scope)).length > 0;
    const isWaiting = async () =>
      Boolean(await waitingJobs(db, options.scope).select("id").limit(1).executeTakeFirst());
    return (await isRunning()) || (await isWaiting()) || isRunning();
  }

  /**
   * A shared store may be restarting, so it gets as long as a lease to come back, and a worker waits for ever. A job that
   * it failed is taken up again when its lease runs out. Anything else stops the pool once its jobs have ended.
   */
  private trouble(error: unknown): void {
    const isNew = this.troubleSince === undefined;
    this.troubleSince ??= performance.now();
    const isPatient = this.options.stays || performance.now() - this.troubleSince < this.leaseMs;
    if (error instanceof UsageError || !isShared(this.db) || !isPatient) this.fatal ??= { error };
    else if (isNew) this.options.onTrouble?.(`the store failed, and will be tried again: ${messageOf(error)}`);
  }
}
