import type { Command } from "commander";
import type { Journal } from "../../journal/journal.js";
import { DEFAULT_PARALLEL } from "../../queue/batches.js";
import { recentBatches, reportBatch } from "../../queue/reports.js";
import { describePause } from "../job-report.js";
import { EXIT, say } from "../output.js";
import { addPoolFlags, type PoolFlags, serveJobs } from "../serve-jobs.js";
import { addStoreFlag, withStore } from "../store.js";

export function define(command: Command): void {
  addStoreFlag(addPoolFlags(command))
    .option("--drain", "end once no job is left that could run")
    .action((flags: PoolFlags & { drain?: boolean }) =>
      withStore(flags, async (journal) => {
        const parallel = flags.parallel ?? DEFAULT_PARALLEL;
        say(`Serving jobs, ${parallel} at a time.`);
        const isInterrupted = await serveJobs(journal, flags, { parallel, stays: !flags.drain });
        process.exitCode = isInterrupted ? EXIT.cancelled : await reportPauses(journal);
      }),
    );
}

/** A queue that is drained only because its batches are paused is not done. */
async function reportPauses(journal: Journal): Promise<number> {
  const lines: string[] = [];
  for (const id of await recentBatches(journal, 0)) lines.push(...describePause(await reportBatch(journal, id)));
  for (const line of lines) say(line);
  return lines.length ? EXIT.failed : EXIT.succeeded;
}
