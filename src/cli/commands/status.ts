import type { Command } from "commander";
import { counted } from "../../base/format.js";
import type { Journal } from "../../journal/journal.js";
import { findBatches } from "../../queue/find-jobs.js";
import { runningJobs } from "../../queue/leases.js";
import { type BatchReport, recentBatches, reportBatch } from "../../queue/reports.js";
import { queueDb } from "../../queue/tables.js";
import { positiveInteger } from "../flag-values.js";
import { describePause, describeTasks, taskJson } from "../job-report.js";
import { print, printJson } from "../output.js";
import { addStoreFlag, type StoreFlags, withStore } from "../store.js";

interface StatusFlags extends StoreFlags {
  last: number;
  json?: boolean;
}

export function define(command: Command): void {
  command
    .argument("[id...]", "batches, or a job or task in each")
    .option("--last <n>", "how many batches to list, besides every unfinished one", positiveInteger, 10);
  addStoreFlag(command)
    .option("--json", "print the jobs as JSON")
    .action((names: string[], flags: StatusFlags) => withStore(flags, (journal) => status(journal, names, flags)));
}

async function status(journal: Journal, names: string[], { last, json }: StatusFlags): Promise<void> {
  const batches: BatchReport[] = [];
  for (const id of names.length ? await findBatches(journal, names) : await recentBatches(journal, last))
    batches.push(await reportBatch(journal, id));
  const orphans = (await runningJobs(queueDb(journal), undefined)).filter(({ isOrphan }) => isOrphan);
  const interrupted = new Set(orphans.map(({ lease }) => lease.step_of ?? lease.id));
  const tasks = batches.flatMap((batch) => batch.tasks);
  for (const task of tasks) if (interrupted.has(task.job)) task.status = "interrupted";
  if (json) return printJson({ batches: batches.map(({ tasks, ...batch }) => batch), jobs: tasks.map(taskJson) });
  const blocks = batches.map((batch) =>
    [
      `Batch ${batch.id}, added ${new Date(batch.createdAt).toISOString()}`,
      ...describeTasks(batch.tasks),
      ...describePause(batch),
    ].join("\n"),
  );
  if (interrupted.size) blocks.push(`Interrupted: ${counted(interrupted.size, "job")}. To carry on: unloop resume`);
  print(blocks.join("\n\n") || "There are no jobs.");
}
