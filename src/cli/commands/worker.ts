import type { Command } from "commander";
import { DEFAULT_PARALLEL } from "../../queue/batches.js";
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
        if (await serveJobs(journal, flags, { parallel, stays: !flags.drain })) process.exitCode = EXIT.cancelled;
      }),
    );
}
