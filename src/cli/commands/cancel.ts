import type { Command } from "commander";
import { counted } from "../../base/format.js";
import { cancelJobs } from "../../queue/control.js";
import { print, printJson } from "../output.js";
import { addStoreFlag, type StoreFlags, withStore } from "../store.js";

export function define(command: Command): void {
  addStoreFlag(command.argument("<id...>", "jobs, runs, tasks or whole batches"))
    .option("--json", "print the cancelled jobs as JSON")
    .action(async (names: string[], flags: StoreFlags & { json?: boolean }) => {
      const jobs = await withStore(flags, (journal) => cancelJobs(journal, names));
      if (flags.json) printJson({ cancelled: jobs.map(({ id, kind, task }) => ({ job: id, kind, task })) });
      else print(jobs.length ? `Cancelled ${counted(jobs.length, "job")}.` : "Nothing to cancel: all of it has ended.");
    });
}
