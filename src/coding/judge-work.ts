/** Decides whether the work in a workspace may be delivered, and how much its success rests on. */

import { clip, listed } from "../base/clip.js";
import type { Doubt, Failure } from "../recovery/outcome.js";
import type { Assignment } from "./assignment.js";
import type { Baseline } from "./baseline.js";
import { type ChangedCheck, compareChecks } from "./checks/compare-checks.js";
import { type Verification, verifyInFreshClone } from "./fresh-clone.js";
import type { TreeChange } from "./guarded-git.js";
import { protectedBy } from "./protect.js";
import type { Revision } from "./revision.js";
import { undeliveredIn } from "./undelivered.js";
import type { Acceptance, Workbench } from "./workbench.js";

export interface Allowances {
  allowEmpty?: boolean;
  allowRemovingTests?: boolean;
  /** For a merge: the files that hold conflict markers at the start, so that nothing can be compared with them. */
  conflicts?: readonly string[];
  revision?: Pick<Revision, "byPeople">;
}

export const EMPTY_DIFF: Failure = {
  class: "empty_diff",
  message: "no file was changed",
  detail:
    "If the task needs a change, make it with the tools. If nothing has to change, write nothing: give up, and say why.",
};

const FRESH_CLONE =
  "It ran in a fresh clone of your work, which has no file that git ignores and no change inside a submodule.";

export class WorkJudge {
  private readonly assignment: Assignment;

  constructor(
    private readonly bench: Workbench,
    private readonly allowed: Allowances,
  ) {
    this.assignment = bench.assignment;
  }

  /** The first objection. With none, the bench has an acceptance. */
  async judge(signal: AbortSignal): Promise<Failure | undefined> {
    const { bench, allowed } = this;
    const { workspace } = bench;
    const { verify, protect } = this.assignment.workplace;
    const snapshot = await workspace.snapshot();
    const { tree, changes, own } = await this.workIn(snapshot);
    const paths = changes.map(({ path }) => path);
    const undelivered = await undeliveredIn(workspace, snapshot, bench.writes, own);
    const byPeople = new Set(allowed.revision?.byPeople);
    const touched = [
      ...paths.filter((path) => !byPeople.has(path)),
      ...own.filter((path) => byPeople.has(path)),
    ].filter((path) => !allowed.conflicts?.includes(path));
    const objection =
      objectionToProtected(touched.filter(protectedBy(protect)), this.restore) ??
      this.objectionToUndelivered(undelivered) ??
      (own.length || allowed.allowEmpty ? undefined : EMPTY_DIFF);
    if (objection) return objection;
    const message = `the commit lacks what the model wrote in ${listed(undelivered)}`;
    const doubts = undelivered.length ? [{ kind: "undelivered", message }] : [];
    doubts.push(...(await workspace.doubtsAbout(changes)));
    if (!verify.length) return bench.accept({ snapshot, evidence: "none", doubts });
    if (!changes.length && !own.length && bench.baseline)
      return bench.baseline.failure ?? bench.accept({ snapshot, evidence: "checked", doubts });

    const first = await this.verify(tree, signal, paths);
    if (first.failure) return first.failure;
    const final = first.rewritten.length ? await workspace.snapshot() : snapshot;
    const work = final === snapshot ? { tree, changes, own } : await this.workIn(final);
    if (!work.own.length && !allowed.allowEmpty) return EMPTY_DIFF;
    const second = final === snapshot ? undefined : (await this.verify(work.tree, signal)).failure;
    if (second) return { ...second, message: `once it had rewritten ${listed(first.rewritten)}, ${second.message}` };
    return this.judgeChecks({ ...work, testsRun: first.testsRun }, { snapshot: final, doubts }, signal);
  }

  /** `changes` are all since the origin, and `own` the files that this run has changed. They differ in a revision. */
  private async workIn(snapshot: string) {
    const { workspace, origin } = this.bench;
    const { tree, changes } = await workspace.workIn(snapshot);
    return { tree, changes: await workspace.changesBetween(origin.tree, tree), own: changes.map(({ path }) => path) };
  }

  private get restore(): string {
    const { workspace, origin } = this.bench;
    return `git checkout ${origin.tree === workspace.state.start ? "HEAD" : origin.commit.slice(0, 12)} -- FILE`;
  }

  /** With a `verify`, the model is told once, and the fresh clone then shows whether the files were needed. */
  private objectionToUndelivered(paths: string[]): Failure | undefined {
    const isSettled = this.assignment.workplace.verify.length > 0 && this.bench.wasTold("undelivered");
    if (!paths.length || isSettled) return undefined;
    return {
      class: "undelivered",
      message: `${listed(paths)} cannot be committed: git ignores it, or it is in a submodule`,
      detail:
        "Only the commit is delivered. Put work that is needed where git tracks it, and delete what was only scratch.",
    };
  }

  private async verify(tree: string, signal: AbortSignal, watched?: string[]): Promise<Verification> {
    const done = await verifyInFreshClone(this.assignment, this.bench.workspace, { tree, watched, signal });
    const { failure } = done;
    const mayPuzzle = failure && this.bench.writes.some(({ name }) => !/^(?:replace|edit)_file$/.test(name));
    return mayPuzzle ? { ...done, failure: { ...failure, detail: `${failure.detail}\n${FRESH_CLONE}` } } : done;
  }

  private async judgeChecks(
    { tree, changes, testsRun }: { tree: string; changes: TreeChange[]; testsRun: number },
    accepted: Omit<Acceptance, "evidence">,
    signal: AbortSignal,
  ): Promise<Failure | undefined> {
    const { bench, allowed } = this;
    const { workspace, baseline, origin } = bench;
    const work = { tree, testsRun, signal };
    const { reliedOn, asTheyWere } = await this.compare(origin.tree, changes, work, Boolean(baseline?.failure));
    const weakenedIn = (checks: ChangedCheck[]) =>
      allowed.allowRemovingTests ? [] : checks.filter((check) => check.weakened);
    if (weakenedIn(reliedOn).length) return objectionToWeakened(weakenedIn(reliedOn), this.restore);
    if (origin.tree !== workspace.state.start) {
      // A revision also answers to the tests that were on the branch, unless it only puts one back as it first was.
      const differing = new Set(changes.map(({ path }) => path));
      const { changes: own } = await workspace.workIn(accepted.snapshot);
      const revised = own.filter(
        ({ path, status }) => status === "deleted" || differing.has(path) || allowed.revision?.byPeople?.includes(path),
      );
      const later = (await this.compare(workspace.state.start, revised, work, false)).reliedOn;
      if (weakenedIn(later).length) return objectionToWeakened(weakenedIn(later), "git checkout HEAD -- FILE");
      reliedOn.push(...later.filter(({ path }) => !reliedOn.some((known) => known.path === path)));
    }
    const doubts = reliedOn.length
      ? [changedChecks(reliedOn), allowed.allowRemovingTests ? undefined : fewerTests(baseline, work)]
      : [asTheyWere.failure ? undefined : fewerTests(baseline, asTheyWere)];
    const raised = doubts.filter((doubt) => doubt !== undefined);
    return bench.accept({
      snapshot: accepted.snapshot,
      evidence: baseline?.failure && !asTheyWere.failure && !raised.length ? "proven" : "checked",
      doubts: [...raised, ...accepted.doubts],
    });
  }

  /** The checks that have changed since the tree `from`, and without whose changes `verify` was not seen to pass. */
  private async compare(
    from: string,
    changes: TreeChange[],
    { tree, testsRun, signal }: { tree: string; testsRun: number; signal: AbortSignal },
    mayProve: boolean,
  ) {
    const { workspace } = this.bench;
    const { changed, added } = await compareChecks({
      verify: this.assignment.workplace.verify,
      files: changes.filter(({ path }) => !this.allowed.conflicts?.includes(path)),
      read: (side, path) => workspace.repository.textIn(side === "before" ? from : tree, path),
    });
    const restorable = changed.filter(({ original }) => original);
    // New tests weaken nothing, so they are taken out only to see whether the old ones prove the change.
    const needsSecondRun = restorable.length > 0 || (mayProve && added.length > 0);
    const originals = [...restorable, ...added.map((path): ChangedCheck => ({ path, original: "file" }))];
    const asTheyWere: Omit<Verification, "rewritten"> = needsSecondRun
      ? await this.verify(await workspace.withOriginals(tree, changes, originals), signal)
      : { testsRun };
    return { reliedOn: asTheyWere.failure ? changed : changed.filter(({ original }) => !original), asTheyWere };
  }
}

const changedChecks = (checks: ChangedCheck[]): Doubt => ({
  kind: "checks_changed",
  message: `verify passes with the model's changes to ${listed(checks.map(({ path }) => path))}, and was not seen to without them`,
});

/** There are more ways to switch a test off than any reading of files can know, and the runner's own count shows most. */
function fewerTests(baseline: Baseline | undefined, { testsRun }: { testsRun: number }): Doubt | undefined {
  if (!baseline || testsRun >= baseline.testsRun) return undefined;
  return {
    kind: "fewer_tests",
    message: `verify ran ${baseline.testsRun} tests before the change, and ${testsRun} after it`,
  };
}

function objectionToProtected(paths: string[], restore: string): Failure | undefined {
  if (!paths.length) return undefined;
  return {
    class: "protected_changed",
    message: `${listed(paths)} is protected, and was changed`,
    detail: `Put it back as it was: ${restore} restores a file, and a new one must be deleted.`,
  };
}

const objectionToWeakened = (checks: ChangedCheck[], restore: string): Failure => ({
  class: "checks_weakened",
  message: `the checks were weakened: ${clip(checks.map(({ path, weakened }) => `in ${path}, ${weakened}`).join("; "), 300)}`,
  detail: `Put the checks back as they were (${restore}), and change the code so that they pass.`,
});
