import { redact } from "../journal/redact.js";
import type { JobContext, JobResult } from "../queue/job.js";
import { clip, clipMiddle } from "../reading/clip.js";
import { plainLine, plainText } from "../reading/plain-text.js";
import { type Outcome, withError } from "../recovery/outcome.js";
import { type Assignment, endedEarly, failureOf, JobFailure, prerequisiteCommits } from "./assignment.js";
import type { Repository } from "./repository.js";
import { Workbench } from "./workbench.js";
import { removeWorkspace } from "./workspace.js";

export interface Task {
  prompt: string;
  allowEmpty?: boolean;
}

const MAX_STORED_DIFF = 200_000;
const EMPTY_DIFF = {
  class: "empty_diff",
  message: "no file was changed",
  detail: "The task needs a change. Make it with the tools.",
};

/** Does one task. The runner decides whether it succeeded, and whatever was changed comes back as a branch. */
export async function runTask(assignment: Assignment, task: Task): Promise<JobResult> {
  const { context, workplace } = assignment;
  const commits = prerequisiteCommits(context);
  let bench: Workbench;
  let outcome: Outcome<string>;
  try {
    bench = await Workbench.open(assignment, commits);
    refuseConflicts(context, bench);
    const { workspace } = bench;
    outcome = await bench.work(
      { prompt: task.prompt, limits: workplace.limits, policy: workplace.policy },
      async (signal) =>
        (await workspace.snapshot()) === workspace.state.prepared && !task.allowEmpty
          ? EMPTY_DIFF
          : bench.verify(signal),
    );
  } catch (error) {
    return endedEarly(context, error, "prepare the workspace");
  }
  const { workspace } = bench;
  const kept = { workspace: workspace.tree };
  if (outcome.status === "cancelled") return { outcome, details: kept };
  try {
    const details = { commits, ...(await save(context, bench, task, outcome)) };
    if (outcome.status !== "succeeded") return { outcome, details: { ...details, ...kept } };
    return { outcome, details, afterwards: () => removeWorkspace(workspace.folder) };
  } catch (error) {
    return { outcome: withError(outcome, failureOf(error, "save the branch")), details: kept };
  }
}

function refuseConflicts({ prerequisites }: JobContext, { workspace }: Workbench): void {
  const { conflicts = [] } = workspace.state;
  if (!conflicts.length) return;
  const tasks = prerequisites.map(({ task }) => task).join(", ");
  const message = `its prerequisites (${clip(tasks, 200)}) conflict in ${clip(conflicts.join(", "), 200)}`;
  throw new JobFailure({ class: "merge_conflict", message });
}

async function save(context: JobContext, { workspace }: Workbench, task: Task, outcome: Outcome<string>) {
  context.doing("saving");
  // A success is saved as it was before its verification, without what that left behind.
  const snapshot = await (outcome.status === "succeeded" ? workspace.lastSnapshot() : workspace.snapshot());
  if (snapshot === workspace.state.prepared) return undefined;
  const commit = await workspace.commit(snapshot, redact(commitMessage(task, outcome), context.journal.secrets));
  const { diffStat, diff } = await workspace.describe(commit);
  const branch = await publish(context, workspace.repository, commit);
  workspace.record({ saved: { snapshot, commit, branch } });
  return { branch, commits: [commit], diffStat, diff: clipMiddle(diff, MAX_STORED_DIFF) };
}

/**
 * Gives the commit the run's branch. A run that was carried on may have one already, which is replaced unless the user
 * has checked it out or added to it. The lease is confirmed between reading the branch and moving it, so a process that
 * has lost the job cannot overwrite its successor.
 */
async function publish(context: JobContext, repository: Repository, commit: string): Promise<string> {
  const { job, runId } = context;
  const name = `unloop/${job.task}-${runId.slice(0, 6)}`;
  const isReplaceable = async (branch: string, tip: string) =>
    (await repository.messageOf(tip)).includes(`Unloop-Run: ${runId}`) && !(await repository.isCheckedOut(branch, tip));
  for (let [count, tip]: [number, string?] = [1]; ; ) {
    const branch = count === 1 ? name : `${name}-${count}`;
    await context.confirmLease();
    if (await repository.moveBranch(branch, commit, tip)) return branch;
    tip = await repository.tipOf(branch);
    if (tip && !(await isReplaceable(branch, tip))) [count, tip] = [count + 1, undefined];
  }
}

function commitMessage({ prompt }: Task, { id, status, output, errors: [cause] }: Outcome<string>): string {
  const subject = clip(plainLine(prompt.trim().split("\n")[0] ?? ""), 70);
  const body = cause ? `The run ended as ${status}: ${cause.message}` : clip(output?.trim() ?? "", 2000);
  return plainText(`${cause ? "Unfinished: " : ""}${subject}\n\n${body}\n\nUnloop-Run: ${id}\n`);
}
