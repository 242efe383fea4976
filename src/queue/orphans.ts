import type { Journal } from "../journal/journal.js";
import { NO_USAGE, type Outcome, outcomeWithoutRun } from "../recovery/outcome.js";
import { beginLog } from "./job-run.js";
import { type Lease, LeaseLost, NO_LEASE, runningJobs, type Scope, updateHeld } from "./leases.js";
import { settleJob } from "./settle.js";
import { queueDb } from "./tables.js";

/** A job whose owner vanishes this often, with no turn in between, is probably what kills it. */
const MAX_LOST_LEASES = 5;

/**
 * Takes back the jobs whose owner is dead or silent. `forgiving` is for a person who asks for it: only where nobody
 * watches could a job go on killing its workers for ever.
 */
export async function reclaimOrphans(journal: Journal, scope: Scope, { forgiving = false } = {}): Promise<void> {
  for (const { lease, isOrphan } of await runningJobs(queueDb(journal), scope)) {
    if (!isOrphan) continue;
    await reclaim(journal, lease, forgiving ? 0 : lease.lost_leases + 1).catch((error: unknown) => {
      // Another process was quicker.
      if (!(error instanceof LeaseLost)) throw error;
    });
  }
}

async function reclaim(journal: Journal, lease: Lease, lost: number): Promise<void> {
  if (!lease.cancel_requested && lost < MAX_LOST_LEASES)
    return updateHeld(queueDb(journal), lease, { state: "queued", lost_leases: lost, ...NO_LEASE });
  const message = `the job lost its worker ${lost} times in a row, with no turn in between`;
  const steps = (await journal.readCheckpoint(lease.run_id)).filter((entry) => entry.type === "step");
  const usage = steps.at(-1)?.state.usage ?? NO_USAGE;
  const failed = { ...outcomeWithoutRun(lease.run_id, { class: "environment", message }), usage };
  const outcome: Outcome = lease.cancel_requested ? { ...failed, status: "cancelled", errors: [] } : failed;
  const log = beginLog(journal, lease);
  const state = lease.cancel_requested ? "cancelled" : "dead";
  await settleJob(journal, log, lease, { outcome }, { state, carriesOn: false }).finally(() => log.abandon());
}
