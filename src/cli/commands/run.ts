import { realpathSync } from "node:fs";
import { resolve } from "node:path";
import { type Command, InvalidArgumentError } from "commander";
import { listed } from "../../base/clip.js";
import { messageOf, UsageError } from "../../base/errors.js";
import { counted } from "../../base/format.js";
import { plainLine } from "../../base/plain-text.js";
import { shellWord } from "../../base/shell-word.js";
import { tryGit } from "../../coding/git.js";
import { Repository } from "../../coding/repository.js";
import { type Source, uncommittedFiles } from "../../coding/source.js";
import { readTasksFile, slugOf, type TasksFile } from "../../jobs/tasks-file/read.js";
import { homeFolder } from "../../journal/home.js";
import type { Journal } from "../../journal/journal.js";
import { addBatch } from "../../queue/batches.js";
import { reportBatch } from "../../queue/reports.js";
import { findRepository } from "../find-repository.js";
import { repeated } from "../flag-values.js";
import { taskJson } from "../job-report.js";
import { addModelFlags } from "../model-choice.js";
import { print, printJson, say } from "../output.js";
import { addReviewFlags, planRun } from "../plan-run.js";
import { requestFrom } from "../request-text.js";
import type { RunFlags } from "../run-flags.js";
import { addBatchLimitFlags, addPoolFlags, finishBatches } from "../serve-jobs.js";
import { addStoreFlag, chooseStore, withStore } from "../store.js";

export type { RunFlags };

function retryCount(text: string): number {
  if (!/^\d{1,3}$/.test(text)) throw new InvalidArgumentError("Give a whole number from 0 to 999.");
  return Number(text);
}

export function define(command: Command): void {
  command
    .argument("[task]", "what to do, in words; - reads it from stdin")
    .option("--tasks <file>", "many tasks, as YAML, JSON or a Markdown checklist")
    .option("-C, --repo <folder>", "the repository, or its URL", ".")
    .option("--base <ref>", "start from this branch, tag or commit (default: what is checked out)")
    .option("--remote <name>", "fetch from and push to this remote or URL, so that other machines can help")
    .option("--setup <command>", "runs in each new workspace")
    .option("--copy <path>", "an ignored file or folder to copy into each workspace (repeatable)", repeated)
    .option("--verify <command>", "must succeed for a task to succeed")
    .option("--allow-empty", "a task may succeed with no change")
    .option("--protect <glob>", "files that no task may change (repeatable)", repeated)
    .option("--allow-removing-tests", "a task may remove or skip tests")
    .option("--require-proof", "fail a task unless verify failed before it and passes after, with no doubt")
    .option("--merge-into <branch>", "merge each finished task into this branch, and verify the result")
    .option("--pr", "push each task's branch and open a pull request with gh; a draft if it did not succeed")
    .option("--sandbox", "refuse to start unless commands can be sandboxed")
    .option("--no-sandbox", "run commands without the sandbox")
    .option("--allow-host <host>", "a host that sandboxed commands may reach (repeatable)", repeated)
    .option("--retries <n>", "times that a task is put back when its provider stays down", retryCount)
    .option("--detach", "only add the tasks to the queue, for a worker or for resume");
  addStoreFlag(addBatchLimitFlags(addPoolFlags(addReviewFlags(addModelFlags(command)))));
  command
    .option("--memory <folder>", "give each task the memories in this folder that bear on it")
    .option("--learn", "extract lessons from each finished run into the folder of --memory")
    .option("--json", "print the result as JSON")
    .action(run);
}

export async function run(prompt: string | undefined, flags: RunFlags): Promise<void> {
  const file = await tasksFrom(prompt, flags);
  const { checkout, config, source } = await findRepository(flags);
  const { jobs, settings } = await planRun({ file, flags, config, source, root: checkout?.location });
  await checkRepository(source, flags);
  const submit = async (journal: Journal) => {
    if (checkout) await warnOfCheckout(checkout, flags);
    if (chooseStore(flags, config) && jobs.some((job) => !job.portable))
      say("Only this machine can run these tasks: they need its files. See --remote.");
    const batch = await addBatch(journal, jobs, settings);
    if (!flags.detach) return finishBatches(journal, [batch], flags, config);
    if (flags.json)
      printJson({ status: "queued", batch, runs: (await reportBatch(journal, batch)).tasks.map(taskJson) });
    else print(`Queued ${counted(file.tasks.length, "task")} as batch ${batch}. To follow it: unloop status ${batch}`);
  };
  await withStore(flags, submit, config);
}

async function warnOfCheckout(checkout: Source, { repo: named, base }: RunFlags): Promise<void> {
  const left = base === undefined ? await uncommittedFiles(checkout) : [];
  if (left.length)
    say(
      `Work starts from the last commit, without your uncommitted changes and untracked files: ${plainLine(listed(left))}`,
    );
  if (realpathSync(named) !== realpathSync(checkout.location))
    say(
      `The task, its setup and its verify run at the repository's root, ${checkout.location}, and not in ${resolve(named)}.`,
    );
}

async function tasksFrom(given: string | undefined, { tasks }: RunFlags): Promise<TasksFile> {
  if (tasks !== undefined && given !== undefined)
    throw new UsageError("usage", "give one task or --tasks FILE, not both");
  if (tasks !== undefined) return readTasksFile(tasks, say);
  if (!given?.trim())
    throw new UsageError("missing_task", 'say what to do: unloop run "task", or unloop run --tasks FILE');
  const prompt = await requestFrom(given, "the task");
  return { tasks: [{ id: slugOf(prompt), prompt }] };
}

async function checkRepository(source: Source, { mergeInto: into, base }: RunFlags): Promise<void> {
  const refuse = (problem: string) => new UsageError("invalid_branch", `cannot merge into "${into}": ${problem}`);
  if (into !== undefined) {
    const checked = await tryGit(".", ["check-ref-format", `refs/heads/${into}`]);
    if (checked.exitCode !== 0 || /^(?:-|HEAD$|refs\/)/.test(into)) throw refuse("it is no branch name");
    if (into === "unloop") throw refuse("the tasks' own branches are under unloop/");
  }
  const repository = await Repository.open(source, homeFolder());
  await repository.treeOf(source.head).catch((cause: unknown) => {
    throw new UsageError("no_commit", `${messageOf(cause)}: push it first`, { cause });
  });
  if (into && (await repository.isCheckedOut(into, source.head)))
    throw refuse("it is checked out, and is never moved under you. Name another branch, or switch away from it");
  const tip = into && base === undefined && (await repository.tipOf(into));
  if (tip && (await repository.independent([source.head, tip])).join() !== source.head)
    say(`${into} has commits that the tasks will not start from. To start from them, add --base ${shellWord(into)}`);
}
