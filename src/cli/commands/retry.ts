import type { Command } from "commander";
import { retryJobs } from "../../queue/control.js";
import { reportBatch } from "../../queue/reports.js";
import { addChangeFlags, jobChanges } from "../job-changes.js";
import { printOutcome } from "../job-report.js";
import type { ModelFlags } from "../model-choice.js";
import { addPoolFlags, type PoolFlags, runBatches } from "../serve-jobs.js";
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
        // The result is that of the tasks which run now, and not of those that ended earlier.
        const shown = new Set(jobs.map((job) => job.step_of ?? job.id));
        for (const id of batches)
          for (const { job, state } of (await reportBatch(journal, id)).tasks)
            if (state === "queued" || state === "running") shown.add(job);
        const { reports, isInterrupted } = await runBatches(journal, batches, flags);
        const retried = reports.map((batch) => ({ ...batch, tasks: batch.tasks.filter(({ job }) => shown.has(job)) }));
        printOutcome(retried, { json: flags.json, isInterrupted });
      }),
    );
}
