import type { Command } from "commander";
import { resumeBatches } from "../../queue/control.js";
import { findBatches } from "../../queue/find-jobs.js";
import type { TaskReport } from "../../queue/reports.js";
import { recentBatches, reportBatch } from "../../queue/reports.js";
import { obstacleIn } from "../../recovery/resuming.js";
import { addChangeFlags, jobChanges } from "../job-changes.js";
import { printOutcome } from "../job-report.js";
import type { ModelFlags } from "../model-choice.js";
import {
  addBatchLimitFlags,
  addPoolFlags,
  type BatchLimitFlags,
  batchLimits,
  type PoolFlags,
  runBatches,
} from "../serve-jobs.js";
import { addStoreFlag, storeConfig, withStore } from "../store.js";

export function define(command: Command): void {
  command.argument("[id...]", "batches, or a job or task in each (default: the latest, and every unfinished one)");
  addStoreFlag(addBatchLimitFlags(addChangeFlags(addPoolFlags(command))))
    .option("--json", "print the result as JSON")
    .action((names: string[], flags: PoolFlags & BatchLimitFlags & ModelFlags) =>
      withStore(flags, async (journal) => {
        const named = names.length ? await findBatches(journal, names) : undefined;
        const given = { ...jobChanges(flags, await storeConfig(flags)), batchLimits: batchLimits(flags) };
        const { resumed, attended } = await resumeBatches(journal, named, given);
        const { reports, isInterrupted } = await runBatches(journal, named ?? resumed, flags);
        // Work that is left to another process, that came meanwhile or that is held up keeps this from being a success.
        for (const id of named ? [] : new Set([...attended, ...(await recentBatches(journal, 1))])) {
          const report = resumed.includes(id) ? undefined : await reportBatch(journal, id);
          if (report && (attended.includes(id) || report.tasks.some(isUnfinished))) reports.push(report);
        }
        printOutcome(reports, { ...flags, isInterrupted });
      }),
    );
}

const isUnfinished = ({ state, errors }: TaskReport): boolean =>
  ["queued", "running", "blocked"].includes(state) ||
  (state !== "cancelled" && obstacleIn({ status: "failed", errors }) !== undefined);
