/** Verifies a commit where the model has never been, so that nothing which the commit lacks can make it pass. */
import { createHash } from "node:crypto";
import { createReadStream, lstatSync, mkdtempSync } from "node:fs";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { messageOf } from "../base/errors.js";
import type { Failure } from "../recovery/outcome.js";
import type { Assignment } from "./assignment.js";
import { Commands, cacheOf } from "./commands.js";
import { Workspace } from "./workspace.js";
import { removeWorkspace } from "./workspace-folder.js";

export interface Verification {
  failure?: Failure;
  testsRun: number;
  /** Those of the watched files that a passing `verify` rewrote. The workspace now has their new versions. */
  rewritten: string[];
}

interface Request {
  tree: string;
  /** Made for the purpose when absent. */
  commit?: string;
  watched?: readonly string[];
  /** False when the result goes to other jobs too, which cannot read a file of this one. */
  keepsOutput?: boolean;
  signal: AbortSignal;
}

export async function verifyInFreshClone(
  assignment: Assignment,
  workspace: Workspace,
  { tree, commit, watched = [], keepsOutput = true, signal }: Request,
): Promise<Verification> {
  const { context, workplace } = assignment;
  const folder = mkdtempSync(join(workspace.folder, "clone-"));
  try {
    const head = commit ?? (await workspace.commit(tree, "The work so far\n", { isDraft: true }));
    const clone = await Workspace.create(folder, workspace.repository, { commit: head, tree }, workspace.state);
    const logs = keepsOutput ? workspace.temp : undefined;
    const commands = new Commands(assignment, clone, {
      cache: cacheOf(workspace, "clones"),
      logs,
      keepsUsersTemp: true,
    });
    const hashes = async () => {
      const found: (string | undefined)[] = [];
      for (const path of watched) found.push(await hashOf(join(clone.tree, path)));
      return found;
    };
    // A process that was suspended must not hide the tree from the one that took its job over.
    await context.confirmLease();
    const { failure, before } = await workspace.whileHidden(async () => {
      const broken = await commands.prepare(signal);
      return {
        before: broken ? [] : await hashes(),
        failure: broken ?? (await commands.verify(workplace.verify, signal)),
      };
    });
    const { testsRun } = commands;
    if (failure) {
      // The model can only act on paths in its own workspace.
      const detail = failure.detail?.replaceAll(clone.tree, () => workspace.tree);
      return { failure: { ...failure, class: "verify_failed", detail }, testsRun, rewritten: [] };
    }
    const after = await hashes();
    const rewritten = watched.filter((_, at) => after[at] && after[at] !== before[at]);
    if (rewritten.length) await workspace.takeFrom(await clone.snapshotOf(rewritten), rewritten);
    return { testsRun, rewritten };
  } finally {
    await removeWorkspace(folder).catch((error: unknown) => context.warn(messageOf(error)));
  }
}

/** Nothing for what is no regular file. */
async function hashOf(path: string): Promise<string | undefined> {
  if (!lstatSync(path, { throwIfNoEntry: false })?.isFile()) return undefined;
  const hash = createHash("sha1");
  await pipeline(createReadStream(path), hash);
  return hash.digest("hex");
}
