import type { Command } from "commander";
import { findBatches, resumeBatches } from "../../queue/control.js";
import {
  addBatchLimitFlags,
  addPoolFlags,
  type BatchLimitFlags,
  batchLimits,
  finishBatches,
  type PoolFlags,
} from "../serve-jobs.js";
import { addStoreFlag, withStore } from "../store.js";

export function define(command: Command): void {
  command.argument("[id...]", "batches, or a job or task in each (default: every unfinished batch)");
  addStoreFlag(addBatchLimitFlags(addPoolFlags(command)))
    .option("--json", "print the result as JSON")
    .action((names: string[], flags: PoolFlags & BatchLimitFlags) =>
      withStore(flags, async (journal) => {
        const named = names.length ? await findBatches(journal, names) : undefined;
        const resumed = await resumeBatches(journal, named, batchLimits(flags));
        await finishBatches(journal, named ?? resumed, flags);
      }),
    );
}
