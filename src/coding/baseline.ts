import { untilAborted } from "../base/abort.js";
import { clipMiddle } from "../base/clip.js";
import type { Failure } from "../recovery/outcome.js";
import type { Assignment } from "./assignment.js";
import { verifyInFreshClone } from "./fresh-clone.js";
import type { Workspace } from "./workspace.js";

/** What a task's work is judged against. */
export interface Origin {
  commit: string;
  tree: string;
}

/** What `verify` did on the commit that a task starts from. */
export interface Baseline {
  failure?: Failure;
  testsRun: number;
}

const MAX_OUTPUT_LENGTH = 2000;
const MAX_KEPT = 1000;

const known = new Map<string, Promise<Baseline>>();

/** Runs `verify` once for all the tasks of a batch that this process starts from the same code. */
export function baselineOf(assignment: Assignment, workspace: Workspace, origin: Origin): Promise<Baseline> {
  const { context, workplace } = assignment;
  const { tree, commit } = origin;
  // A job that is tried again may meet a machine that has been mended, so it does not share the first try's result.
  const key = JSON.stringify([context.job.batch_id, context.job.claims, tree, workplace.verify]);
  const run = async (): Promise<Baseline> => {
    const { failure, testsRun } = await verifyInFreshClone(assignment, workspace, {
      tree,
      commit,
      keepsOutput: false,
      signal: context.signal,
    });
    const detail = clipMiddle(failure?.detail?.replaceAll(`${workspace.tree}/`, "") ?? "", MAX_OUTPUT_LENGTH);
    return { failure: failure && { ...failure, detail }, testsRun };
  };
  const shared = known.get(key);
  // The job that began it may be stopped or broken, and reports that itself. This one then needs its own.
  if (shared) {
    const retry = () =>
      context.signal.aborted ? Promise.reject(context.signal.reason) : baselineOf(assignment, workspace, origin);
    return untilAborted(shared, context.signal).catch(retry);
  }
  if (known.size >= MAX_KEPT) known.clear();
  const own = run().catch((error: unknown) => {
    known.delete(key);
    throw error;
  });
  known.set(key, own);
  return own;
}
