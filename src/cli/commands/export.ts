import { writeFileSync } from "node:fs";
import type { Command } from "commander";
import { messageOf, UsageError } from "../../base/errors.js";
import { exportRun } from "../../review/replay/export-run.js";
import { printJson, say } from "../output.js";
import { addStoreFlag, type StoreFlags, withStore } from "../store.js";

export function define(command: Command): void {
  addStoreFlag(command)
    .argument("<id>", "a run's id, or the start of one")
    .option("-o, --output <file>", "where to write the recording (default: stdout)")
    .action(async (id: string, flags: StoreFlags & { output?: string }) => {
      const recording = await withStore(flags, (journal) => exportRun(journal, id));
      if (!flags.output) return printJson(recording);
      try {
        writeFileSync(flags.output, `${JSON.stringify(recording, null, 2)}\n`, { mode: 0o600 });
      } catch (cause) {
        throw new UsageError("unwritable_file", `cannot write ${flags.output}: ${messageOf(cause)}`, { cause });
      }
      say(
        `Wrote ${flags.output}. Secrets are masked, but prompts, replies, tool results and pictures are in it: read it before you share it.`,
      );
    });
}
