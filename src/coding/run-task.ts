import { clip, clipMiddle, listed } from "../base/clip.js";
import { type Message, textOf } from "../conversation/messages.js";
import { isConfirmation } from "../conversation/withdrawn.js";
import type { JobContext, JobResult } from "../queue/job.js";
import { type Outcome, withError, withFirstCause } from "../recovery/outcome.js";
import { type Assignment, endedEarly, prerequisiteCommits } from "./assignment.js";
import { compareChecks } from "./checks/compare-checks.js";
import { branchName, commitMessage } from "./commit-text.js";
import { cutPerFile } from "./cut-diff.js";
import { failureOf, JobFailure } from "./failure.js";
import type { TreeChange } from "./guarded-git.js";
import { type Allowances, EMPTY_DIFF, WorkJudge } from "./judge-work.js";
import type { Repository } from "./repository.js";
import { reviewWork } from "./review-work.js";
import { type Revision, revisionRequest } from "./revision.js";
import { undeliveredIn } from "./undelivered.js";
import type { Evidence } from "./workbench.js";
import { Workbench } from "./workbench.js";
import { removeWorkspace } from "./workspace-folder.js";

export interface Task extends Pick<Allowances, "allowEmpty" | "allowRemovingTests"> {
  prompt: string;
  /** Anything short of `proven`, with no doubt, is a failure. */
  requireProof?: boolean;
  revision?: Revision;
}

const MAX_STORED_DIFF = 200_000;
const MAX_READ_DIFF = 16 * 2 ** 20;
const MAX_ANSWER_LENGTH = 8000;
const MAX_LISTED_FILES = 5000;

const STALE = {
  kind: "stale",
  message: "a task that it needs was revised after this one began, which lacks that revision",
};

/** Does one task. The runner decides whether it succeeded, and whatever was changed comes back as a branch. */
export async function runTask(assignment: Assignment, task: Task, history: Message[] = []): Promise<JobResult> {
  const { context, workplace, reviewer } = assignment;
  const { prompt, revision } = task;
  const commits = revision?.commits.length ? revision.commits : prerequisiteCommits(context);
  let bench: Workbench;
  let ended: Outcome<string>;
  try {
    bench = await Workbench.open(assignment, commits);
    refuseConflicts(context, bench);
    await bench.takeBaseline(revision?.since);
    if (task.requireProof && !bench.baseline?.failure)
      throw new JobFailure({ class: "unproven", message: "verify passes before the change, so it can prove nothing" });
    const judge = new WorkJudge(bench, task);
    const { limits, policy } = workplace;
    const asked = revision ? { task: revisionRequest(revision, history), messages: history } : { task: prompt };
    const whole = [prompt, ...(revision?.feedback ?? [])].join(
      "\n\nThen, having seen the work so far, they answered: ",
    );
    ended = await bench.work(
      { ...asked, limits, policy },
      async (check) => (await judge.judge(check.signal)) ?? (reviewer && reviewWork(bench, reviewer, whole, check)),
    );
  } catch (error) {
    return endedEarly(context, error, "prepare the workspace");
  }
  const { workspace } = bench;
  const accepted = ended.status === "succeeded" ? bench.accepted : undefined;
  const evidence = accepted?.evidence ?? "none";
  const stale = bench.commits.join() === commits.join() ? [] : [STALE];
  const doubted = { ...ended, doubts: [...(accepted?.doubts ?? []), ...stale, ...ended.doubts] };
  const outcome = task.requireProof && accepted ? heldToProof(doubted, evidence) : doubted;
  const facts = {
    answer: lastWords(outcome),
    evidence,
    failedBefore: bench.baseline && Boolean(bench.baseline.failure),
    needs: context.prerequisites.length ? context.prerequisites.map((needed) => needed.task) : undefined,
    isReviewed: reviewer && Boolean(accepted),
  };
  const kept = { ...facts, workspace: workspace.tree };
  if (outcome.status === "cancelled") return { outcome, details: kept };
  try {
    const saved = await save(context, bench, task, outcome);
    const details = { commits: bench.commits, branch: revision?.branch, ...facts, ...saved };
    if (saved && revision?.branch && saved.branch !== revision.branch) {
      const message = `${revision.branch} was changed or checked out meanwhile, so the work is on ${saved.branch}: merge ${revision.branch} into that`;
      return {
        outcome: withError(outcome, { class: "merge_conflict", message }, "partial"),
        details: { ...details, ...kept },
      };
    }
    if (!saved && !task.allowEmpty && !workspace.state.undelivered?.length && outcome.status !== "succeeded")
      return { outcome: withNothingDone(outcome), details: { ...details, ...kept } };
    if (outcome.status !== "succeeded" || workspace.state.undelivered?.length)
      return { outcome, details: { ...details, ...kept } };
    return { outcome, details, afterwards: () => removeWorkspace(workspace.folder) };
  } catch (error) {
    const failure = failureOf(error, "save the branch");
    const isKnown = error instanceof JobFailure && outcome.errors.some((known) => known.class === failure.class);
    return { outcome: isKnown ? outcome : withError(outcome, failure), details: { ...kept, evidence: "none" } };
  }
}

/** A task that changed nothing is not partly done. If its model claimed a change, the empty diff is the first cause. */
const withNothingDone = (outcome: Outcome<string>): Outcome<string> =>
  outcome.errors[0]?.field === "unbacked" ? withFirstCause(outcome, EMPTY_DIFF) : { ...outcome, status: "failed" };

function heldToProof(outcome: Outcome<string>, evidence: Evidence): Outcome<string> {
  const [doubt] = outcome.doubts;
  if (evidence === "proven" && !doubt) return outcome;
  const message = `proof was required, and ${doubt?.message ?? "verify needs checks that the model added"}`;
  return withError(outcome, { class: "unproven", message });
}

function lastWords({ output, errors, messages }: Outcome<string>): string {
  const said = messages.flatMap((message) => (message.role === "assistant" ? textOf(message.parts).trim() || [] : []));
  const words = errors.find((error) => error.class === "gave_up")?.message ?? output;
  return clipMiddle(words ?? said.findLast((text) => !isConfirmation(text)) ?? "", MAX_ANSWER_LENGTH);
}

function refuseConflicts({ prerequisites }: JobContext, { workspace }: Workbench): void {
  const { conflicts = [] } = workspace.state;
  if (!conflicts.length) return;
  const tasks = prerequisites.map(({ task }) => task).join(", ");
  const message = `its prerequisites (${clip(tasks, 200)}) conflict in ${listed(conflicts)}`;
  throw new JobFailure({ class: "merge_conflict", message });
}

async function save(context: JobContext, bench: Workbench, task: Task, outcome: Outcome<string>) {
  const { workspace } = bench;
  context.doing("saving");
  const snapshot = (outcome.status === "succeeded" && bench.accepted?.snapshot) || (await workspace.snapshot());
  const { tree, changes } = await workspace.workIn(snapshot);
  const files = changes.map(({ path }) => path);
  workspace.record({ undelivered: await undeliveredIn(workspace, snapshot, bench.writes, files) });
  if (!files.length) return undefined;
  const request = (task.revision?.branch && task.revision.feedback.at(-1)) || task.prompt;
  const commit = await workspace.commit(tree, commitMessage(request, outcome, changes, context.journal.secrets));
  const { diffStat, diff } = await workspace.describe(commit, MAX_READ_DIFF);
  const checks = await checksAmong(bench, tree, changes);
  const branch = await publish(context, workspace.repository, commit, task.revision);
  workspace.record({ saved: { snapshot, commit, branch } });
  const shown = { files: files.slice(0, MAX_LISTED_FILES), diffStat, diff: cutPerFile(diff, MAX_STORED_DIFF), checks };
  return { branch, commits: [commit], ...shown };
}

/** For whoever reads the diff, also of a task that did not succeed. */
async function checksAmong({ assignment, workspace, origin }: Workbench, tree: string, files: TreeChange[]) {
  const { changed, added, extended } = await compareChecks({
    verify: assignment.workplace.verify,
    files,
    read: (side, path) => workspace.repository.textIn(side === "before" ? origin.tree : tree, path),
  });
  const checks = [
    ...changed.map(({ path, weakened }) => ({ path, weakened })),
    ...[...added, ...extended].map((path) => ({ path })),
  ];
  return checks.length ? checks.slice(0, MAX_LISTED_FILES) : undefined;
}

/**
 * Gives the commit the run's branch, or the one that it revises. A run that was carried on may have one already, which is replaced unless the user
 * has checked it out or added to it. The lease is confirmed between reading the branch and moving it, so a process that
 * has lost the job cannot overwrite its successor.
 */
async function publish(
  context: JobContext,
  repository: Repository,
  commit: string,
  revision?: Revision,
): Promise<string> {
  const { job, runId } = context;
  const name = revision?.branch ?? branchName(job.task, runId, context.journal.secrets);
  const isOwn = async (tip: string) => {
    const [start] = revision?.branch ? revision.commits : [];
    const text = await repository.messageOf(tip);
    // The last is an earlier attempt at the same revision.
    return (
      tip === start ||
      text.includes(`Unloop-Run: ${runId}`) ||
      (text.includes(`\nparent ${start}\n`) && text.includes("\n\nUnfinished: ") && text.includes("Unloop-Run: "))
    );
  };
  const isReplaceable = async (branch: string, tip: string) =>
    (await isOwn(tip)) && !(await repository.isCheckedOut(branch, tip));
  for (let [count, tip]: [number, string?] = [1]; ; ) {
    const branch = count === 1 ? name : `${name}-${count}`;
    await context.confirmLease();
    if (await repository.moveBranch(branch, commit, tip)) return branch;
    tip = await repository.tipOf(branch);
    if (tip && !(await isReplaceable(branch, tip))) [count, tip] = [count + 1, undefined];
  }
}
