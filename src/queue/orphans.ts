import { setTimeout as sleep } from "node:timers/promises";
import { totalsIn } from "../agent/checkpoint.js";
import type { Journal } from "../journal/journal.js";
import type { Owner } from "../journal/owner.js";
import { NO_USAGE, type Outcome, outcomeWithoutRun } from "../recovery/outcome.js";
import { beginLog } from "./job-run.js";
import { type BatchScope, type Lease, LeaseLost, NO_LEASE, runningJobs, updateHeld } from "./leases.js";
import { settleJob } from "./settle.js";
import { queueDb } from "./tables.js";

/** A job whose owner vanishes this often, with no turn in between, is probably what kills it. */
const MAX_LOST_LEASES = 5;

/** An owner renews its leases twice a second, so one that has let this pass is silent, whatever the clock says. */
const GRACE_MS = 1500;

/**
 * Takes back the jobs whose owner is dead or silent. A clock can step either way, so a lease's stored end never decides
 * alone: it must also be seen to stand still.
 */
export class OrphanWatch {
  private seen = new Map<string, { until: number | null; since: number }>();

  constructor(
    private readonly journal: Journal,
    private readonly scope: BatchScope,
  ) {}

  /**
   * Says whether a lease has run out that is still in its grace. `forgiving` is for a person who asks: only where nobody
   * watches could a job go on killing its workers for ever.
   */
  async reclaim({ forgiving = false } = {}): Promise<boolean> {
    const [earlier, now] = [this.seen, performance.now()];
    const running = await runningJobs(queueDb(this.journal), this.scope);
    this.seen = new Map();
    let isInGrace = false;
    for (const { lease, liveness, isOrphan } of running) {
      const before = earlier.get(lease.lease_token);
      const since = before?.until === lease.lease_until ? before.since : performance.now();
      this.seen.set(lease.lease_token, { until: lease.lease_until, since });
      const { leaseMs = Infinity }: Owner = JSON.parse(lease.lease_owner ?? "{}");
      if (liveness !== "dead" && now - since < (isOrphan ? Math.min(GRACE_MS, leaseMs) : leaseMs)) {
        isInGrace ||= isOrphan;
        continue;
      }
      await reclaim(this.journal, lease, forgiving ? 0 : lease.lost_leases + 1).catch((error: unknown) => {
        // Another process was quicker.
        if (!(error instanceof LeaseLost)) throw error;
      });
    }
    return isInGrace;
  }
}

/** For a command that a person gave, which looks only once. */
export async function reclaimOrphans(journal: Journal, scope: BatchScope): Promise<void> {
  const watch = new OrphanWatch(journal, scope);
  if (!(await watch.reclaim({ forgiving: true }))) return;
  await sleep(GRACE_MS + 10);
  await watch.reclaim({ forgiving: true });
}

async function reclaim(journal: Journal, lease: Lease, lost: number): Promise<void> {
  if (!lease.cancel_requested && lost < MAX_LOST_LEASES)
    return updateHeld(queueDb(journal), lease, { state: "queued", lost_leases: lost, ...NO_LEASE });
  const message = `the job lost its worker ${lost} times in a row, with no turn in between`;
  const { usage = NO_USAGE } = totalsIn(await journal.readCheckpoint(lease.run_id));
  const failed = { ...outcomeWithoutRun(lease.run_id, { class: "environment", message }), usage };
  const outcome: Outcome = lease.cancel_requested ? { ...failed, status: "cancelled", errors: [] } : failed;
  const log = beginLog(journal, lease);
  const state = lease.cancel_requested ? "cancelled" : "dead";
  await settleJob(journal, log, lease, { outcome }, { state, carriesOn: false }).finally(() => log.abandon());
}
