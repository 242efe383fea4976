import { type Command, Option } from "commander";
import { retryJobs } from "../../queue/control.js";
import { findBatches } from "../../queue/find-jobs.js";
import { addChangeFlags, jobChanges } from "../job-changes.js";
import type { ModelFlags } from "../model-choice.js";
import { addPoolFlags, finishJobs, type PoolFlags } from "../serve-jobs.js";
import { addStoreFlag, storeConfig, withStore } from "../store.js";

export function define(command: Command): void {
  command.argument("<id...>", "jobs, runs or tasks; a batch stands for all of its jobs that did not succeed");
  addStoreFlag(addChangeFlags(addPoolFlags(command)))
    .option("--afresh", "start as a new run, also where the last one could be carried on")
    .option("--only", "run just these and what needs them, and leave the rest of the batch stopped or paused")
    // For the process that the page starts. By then another one may be running the job, which is no error.
    .addOption(new Option("--already-queued").hideHelp().implies({ only: true }))
    .option("--json", "print the result as JSON")
    .action((names: string[], flags: PoolFlags & ModelFlags & { afresh?: boolean; alreadyQueued?: boolean }) =>
      withStore(flags, async (journal) => {
        if (flags.alreadyQueued) return finishJobs(journal, await findBatches(journal, names), names, flags);
        const { batches, jobs } = await retryJobs(journal, names, {
          ...jobChanges(flags, await storeConfig(flags)),
          afresh: flags.afresh,
          only: flags.only,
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
