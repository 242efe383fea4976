import { existsSync } from "node:fs";
import { type Command, Option } from "commander";
import { UsageError } from "../../base/errors.js";
import { counted } from "../../base/format.js";
import { audit, forget } from "../../review/audit/audit.js";
import { auditOutline } from "../../review/audit/report.js";
import { terminalReport } from "../../review/report/terminal.js";
import { duration } from "../flag-values.js";
import { EXIT, print, printJson, say } from "../output.js";
import { addStoreFlag, type StoreFlags, withStore } from "../store.js";

interface AuditFlags extends StoreFlags {
  since?: number;
  all?: boolean;
  json?: boolean;
  check?: boolean;
  forget?: boolean;
}

export function define(command: Command): void {
  addStoreFlag(command)
    .argument("<paths...>", "logs, or folders of them, such as ~/.claude/projects and ~/.codex/sessions")
    .option("--since <duration>", "how far back to look (default: from the start)", duration)
    .option("--all", "list every run in which something was found")
    .option("--json", "print every run as JSON")
    .option("--check", "exit with 1 when anything needs attention, or no log was found")
    .addOption(new Option("--forget", "take these logs' runs out of the journal").conflicts(["since", "check", "all"]))
    .action((paths: string[], flags: AuditFlags) => (flags.forget ? forgetLogs : auditLogs)(paths, flags));
}

async function auditLogs(paths: string[], flags: AuditFlags): Promise<void> {
  if (!paths.some((path) => existsSync(path)))
    throw new UsageError("invalid_option", `there is no such file or folder: ${paths.join(", ")}`);
  const report = await withStore(flags, (journal) => audit(journal, paths, flags.since));
  const hasColour = process.stdout.isTTY && process.stdout.hasColors();
  if (flags.json) printJson(report);
  else process.stdout.write(terminalReport(auditOutline(report, flags.all ?? false), hasColour));
  for (const { source, message, count } of report.damaged)
    say(`unloop: ${source}: ${message}${count > 1 ? `, and ${counted(count - 1, "more problem")}` : ""}`);
  // A wrong path would otherwise pass every night.
  const foundNothing = !report.files.read && !report.files.older;
  if (flags.check && foundNothing) say(`unloop: no run was found in ${paths.join(", ")}, so nothing was checked`);
  if (report.damaged.length || (flags.check && (report.needsAttention || foundNothing))) process.exitCode = EXIT.failed;
}

async function forgetLogs(paths: string[], flags: AuditFlags): Promise<void> {
  const forgotten = await withStore(flags, (journal) => forget(journal, paths));
  if (flags.json) printJson({ forgotten });
  else print(`Took ${counted(forgotten, "run")} out of the journal. The logs are as they were.`);
}
