import type { Command } from "commander";
import { counted } from "../../base/format.js";
import { cleanWorkspaces } from "../../coding/clean.js";
import { print, printJson } from "../output.js";
import { addStoreFlag, type StoreFlags, withStore } from "../store.js";

export function define(command: Command): void {
  command
    .option("--dry-run", "only say what would be removed")
    .option("--force", "also remove unsaved work, other than that of this store's unfinished jobs");
  addStoreFlag(command)
    .option("--json", "print the result as JSON")
    .action(async (flags: StoreFlags & { dryRun?: boolean; force?: boolean; json?: boolean }) => {
      const { removed, kept } = await withStore(flags, (journal) => cleanWorkspaces(journal, flags));
      if (flags.json) return printJson({ removed, kept });
      for (const { workspace, reason } of kept) print(`Kept ${workspace}: ${reason}`);
      print(`${flags.dryRun ? "Would remove" : "Removed"} ${counted(removed.length, "workspace")}.`);
    });
}
