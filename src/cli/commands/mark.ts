import type { Command } from "commander";
import { periodName } from "../../review/format.js";
import { findGroup, type GroupMark, markGroups } from "../../review/groups.js";
import { duration } from "../flag-values.js";
import { print, printJson } from "../output.js";
import { addStoreFlag, type StoreFlags, withStore } from "../store.js";

const MARKS: Record<string, [mark: GroupMark, done: string]> = {
  resolve: ["resolved", "Resolved"],
  mute: ["muted", "Muted"],
  reopen: ["open", "Reopened"],
};

/** `resolve`, `mute` and `reopen`, which differ only in the mark that they set. */
export function define(command: Command): void {
  const [mark, done] = MARKS[command.name()] as (typeof MARKS)[string];
  command.argument("<group...>", "a group's fingerprint, or the start of one");
  if (mark === "muted") command.option("--for <duration>", "end the mute after this long, such as 7d", duration);
  addStoreFlag(command)
    .option("--json", "print the groups as JSON")
    .action(async (given: string[], flags: StoreFlags & { for?: number; json?: boolean }) => {
      const groups = await withStore(flags, async ({ db }) => {
        const found = await Promise.all(given.map((fingerprint) => findGroup(db, fingerprint)));
        await markGroups(
          db,
          found.map(({ fingerprint }) => fingerprint),
          mark,
          flags.for,
        );
        return found;
      });
      const length = flags.for ? ` for ${periodName(flags.for)}` : "";
      if (flags.json) printJson({ groups: groups.map(({ fingerprint }) => ({ fingerprint, state: mark })) });
      else for (const { fingerprint, message } of groups) print(`${done} ${fingerprint}${length}: ${message}`);
    });
}
