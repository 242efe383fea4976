import type { Command } from "commander";
import { counted, whole } from "../../base/format.js";
import { prune } from "../../review/prune.js";
import { duration } from "../flag-values.js";
import { print, printJson } from "../output.js";
import { addStoreFlag, type StoreFlags, withStore } from "../store.js";

export function define(command: Command): void {
  addStoreFlag(command)
    .requiredOption("--older-than <duration>", "delete runs that ended longer ago than this, such as 30d", duration)
    .option("--paused", "also delete the runs that have been paused for that long")
    .option("--dry-run", "only count what would be deleted")
    .option("--json", "print the counts as JSON")
    .action(async (flags: StoreFlags & { olderThan: number; paused?: boolean; dryRun?: boolean; json?: boolean }) => {
      const dryRun = flags.dryRun ?? false;
      const pruned = await withStore(flags, ({ db }) => prune(db, Date.now() - flags.olderThan, dryRun, flags.paused));
      const what = `${counted(pruned.runs, "run")}, ${whole(pruned.batches)} ${pruned.batches === 1 ? "batch" : "batches"} and ${counted(pruned.groups, "group")}`;
      if (flags.json) printJson({ ...pruned, dryRun });
      else print(`${dryRun ? "Would delete" : "Deleted"} ${what}.`);
    });
}
