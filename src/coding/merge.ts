import { listed } from "../base/clip.js";
import { asArray, asString } from "../base/json.js";
import type { JobResult } from "../queue/job.js";
import { type Outcome, outcomeWithoutRun, withError, withFirstCause } from "../recovery/outcome.js";
import { type Assignment, prerequisiteCommits } from "./assignment.js";
import { mergeMessage } from "./commit-text.js";
import { hasBinaryConflict, objectionToLeft, resolverTask } from "./conflicts.js";
import { failureOf, JobFailure } from "./failure.js";
import { WorkJudge } from "./judge-work.js";
import { Repository } from "./repository.js";
import { Workbench } from "./workbench.js";
import type { Workspace } from "./workspace.js";
import { removeWorkspace } from "./workspace-folder.js";

export interface Merge {
  /** The branch to merge into. It is made if it is absent. */
  into: string;
  /** What the task was asked, which tells the agent what its side of a conflict is for. */
  prompt: string;
}

const RESOLVING_TURNS = 30;
/** How often the merge is made again because somebody else moved the branch while it was being verified. */
const MAX_ROUNDS = 3;

/** Merges a finished task into a branch, which moves only to a result that passes its `verify` and every earlier one's. */
export async function runMerge(given: Assignment, merge: Merge): Promise<JobResult> {
  const { runId, signal } = given.context;
  const earlier = asArray((await given.context.handedOn())?.verify).flatMap((command) => asString(command) ?? []);
  const verify = [...new Set([...given.workplace.verify, ...earlier])];
  const assignment = { ...given, workplace: { ...given.workplace, verify } };
  const attempt = new MergeAttempt(assignment, merge, outcomeWithoutRun(runId));
  try {
    const commits = await attempt.land();
    const { outcome, workspace } = attempt;
    if (outcome.status !== "succeeded") return { outcome, details: { workspace: workspace?.tree } };
    // For the tasks that need this one.
    const { answer, files } = given.context.prerequisites[0]?.details ?? {};
    const afterwards = workspace && (() => removeWorkspace(workspace.folder));
    return { outcome, details: { commits, mergedInto: merge.into, answer, files }, handOn: { verify }, afterwards };
  } catch (error) {
    if (signal.aborted) throw error;
    const outcome = withError(attempt.outcome, failureOf(error, `merge into ${merge.into}`));
    return { outcome, details: { workspace: attempt.workspace?.tree } };
  }
}

class MergeAttempt {
  workspace: Workspace | undefined;

  constructor(
    private readonly assignment: Assignment,
    private readonly merge: Merge,
    /** The agent's, once a conflict has needed it. */
    public outcome: Outcome,
  ) {}

  /** Returns the branch's new tip, for dependants to start from. */
  async land(): Promise<string[] | undefined> {
    const { context, workplace } = this.assignment;
    const { into } = this.merge;
    const repository = await Repository.open(workplace.source, context.journal.home);
    let incoming = prerequisiteCommits(context);
    for (let round = 1; round <= MAX_ROUNDS; round++) {
      const tip = await repository.tipOf(into);
      const contains = async (commits: string[]) => (await repository.independent(commits)).join() === commits[0];
      if (tip && (await contains([tip, ...incoming]))) return [tip];
      const merged = await this.verifiedMerge([tip ?? workplace.source.head, ...incoming], round > 1);
      if (!merged) return undefined;
      incoming = [merged];
      // A resolution that was begun before an interruption may rest on an older tip.
      if (tip && !(await contains([merged, tip]))) continue;
      if (await repository.isCheckedOut(into, merged))
        throw new Error("it is checked out. Switch to another branch, and retry");
      await context.confirmLease();
      if (await repository.moveBranch(into, merged, tip)) return incoming;
    }
    throw new Error(`it moved ${MAX_ROUNDS} times while the merge was being verified`);
  }

  /** The merge commit; nothing when the agent's run did not succeed. */
  private async verifiedMerge(commits: string[], afresh: boolean): Promise<string | undefined> {
    const { context, workplace } = this.assignment;
    context.doing("merging");
    const bench = await Workbench.open(this.assignment, commits, { afresh });
    const { workspace } = bench;
    this.workspace = workspace;
    const { conflicts = [], parents } = workspace.state;
    if (!conflicts.length) {
      // The task's own command, which comes first, has passed on its own commit already.
      const isVerified = context.prerequisites.some(
        ({ details }) =>
          ["proven", "checked"].includes(String(details.evidence)) && asArray(details.commits)[0] === parents[0],
      );
      const failure = await bench.commands.verify(workplace.verify.slice(Number(isVerified)), context.signal);
      if (failure)
        throw new JobFailure({ ...failure, message: `once merged into ${this.merge.into}, ${failure.message}` });
      return parents[0];
    }
    const conflict = {
      class: "merge_conflict",
      message: `it conflicts with ${this.merge.into} in ${listed(conflicts)}`,
    };
    if (afresh || hasBinaryConflict(workspace)) throw new JobFailure(conflict);
    this.outcome = await this.resolve(bench, conflicts);
    if (this.outcome.status === "succeeded" && bench.accepted) {
      const { tree } = await workspace.workIn(bench.accepted.snapshot);
      const oneSided = await workspace.takenFromOneSide(tree);
      const dropped = { kind: "side_dropped", message: `the merge kept only one side of ${listed(oneSided)}` };
      const doubts = [...(oneSided.length ? [dropped] : []), ...bench.accepted.doubts, ...this.outcome.doubts];
      this.outcome = { ...this.outcome, doubts };
      return workspace.commit(tree, mergeMessage(context, "The agent resolved conflicts."));
    }
    // The conflict is the first cause, unless it was the provider that failed.
    if (this.outcome.status !== "cancelled" && !this.outcome.errors.some(({ kind }) => kind))
      this.outcome = withFirstCause(this.outcome, conflict);
    return undefined;
  }

  private async resolve(bench: Workbench, conflicts: string[]): Promise<Outcome> {
    const { context, workplace } = this.assignment;
    const { limits, policy } = workplace;
    const options = {
      task: await resolverTask(bench.workspace, context.journal, this.merge.into, this.merge.prompt),
      limits: {
        ...limits,
        turns: context.payload.limits?.turns ?? Math.min(limits?.turns ?? Infinity, RESOLVING_TURNS),
      },
      policy: { ...policy, verify_failed: { ...policy?.verify_failed, budget: 1 } },
    };
    const judge = new WorkJudge(bench, { allowEmpty: true, conflicts });
    return bench.work(options, async ({ signal }) => (await objectionToLeft(bench)) ?? judge.judge(signal));
  }
}
