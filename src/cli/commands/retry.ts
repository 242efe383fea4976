import type { Command } from "commander";
import { retryJobs } from "../../queue/control.js";
import { addChangeFlags, jobChanges } from "../job-changes.js";
import type { ModelFlags } from "../model-choice.js";
import { addPoolFlags, finishJobs, type PoolFlags } from "../serve-jobs.js";
import { addStoreFlag, storeConfig, withStore } from "../store.js";

export function define(command: Command): void {
  command.argument("<id...>", "jobs, runs or tasks; a batch stands for all of its jobs that did not succeed");
  addStoreFlag(addChangeFlags(addPoolFlags(command)))
    .option("--afresh", "start as a new run, also where the last one could be carried on")
    .option("--json", "print the result as JSON")
    .action((names: string[], flags: PoolFlags & ModelFlags & { afresh?: boolean }) =>
      withStore(flags, async (journal) => {
        const { batches, jobs } = await retryJobs(journal, names, {
          ...jobChanges(flags, await storeConfig(flags)),
          afresh: flags.afresh,
        });
        await finishJobs(
          journal,
          batches,
          jobs.map((job) => job.step_of ?? job.id),
          flags,
        );
      }),
    );
}
