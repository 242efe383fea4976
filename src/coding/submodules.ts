/**
 * Checks submodules out from the user's own copies. `.gitmodules` is never read, so no URL or command in it has any
 * effect: a submodule is known by the path of its entry in the commit, and by the checkout that the user has there.
 */
import { existsSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { lendGitDir, writeGitDir } from "./git-dir.js";
import { GuardedGit, isGitlink } from "./guarded-git.js";
import { checkOut } from "./sparse.js";

interface Submodule {
  /** From the root of the workspace, also for one inside another. */
  path: string;
  commit: string;
}

export interface Submodules {
  present: Submodule[];
  /** Those that the user has not checked out, or whose commit they lack. */
  empty: string[];
}

/** The runner's git for the submodule that is at `index` among those present. Nothing if the user has no copy of it. */
async function gitFor(root: GuardedGit, path: string, index: number): Promise<GuardedGit | undefined> {
  const [repository, tree] = [await root.repository.submodule(path), join(root.tree, path)];
  // A link in its place would lead git out of the workspace.
  if (!repository || !existsSync(join(tree, "/")) || realpathSync(tree) !== tree) return undefined;
  return new GuardedGit(join(root.gitDir, "submodules", String(index)), tree, repository, root.author);
}

/** Call it before any command has run in the tree. */
export async function checkOutSubmodules(root: GuardedGit): Promise<Submodules | undefined> {
  const found: Submodules = { present: [], empty: [] };
  const visit = async (parent: GuardedGit, prefix: string) => {
    if (!existsSync(join(parent.tree, ".gitmodules"))) return;
    for (const { entry, path: name, isHidden } of await parent.entries()) {
      if (isHidden || !isGitlink(entry)) continue;
      const [path, commit] = [prefix + name, entry.slice(entry.indexOf(" ") + 1)];
      const git = await gitFor(root, path, found.present.length);
      if (git) writeGitDir(git.gitDir, git.repository, commit);
      if (!git || (await git.try(["cat-file", "-e", commit])).exitCode !== 0) {
        found.empty.push(path);
        continue;
      }
      found.present.push({ path, commit });
      await checkOut(git, commit);
      lendGitDir(git, commit);
      await visit(git, `${path}/`);
    }
  };
  await visit(root, "");
  return found.present.length || found.empty.length ? found : undefined;
}

/** `written`, which are files that the commit lacks, less those that a submodule has as they are, and with those that were changed in one. */
export async function withChangesInSubmodules(
  root: GuardedGit,
  present: readonly Submodule[],
  written: readonly string[],
  isModels: (path: string) => boolean,
): Promise<string[]> {
  const paths = new Set(written);
  for (const [index, { path }] of present.entries()) {
    const git = await gitFor(root, path, index);
    if (!git) continue;
    if (written.some((name) => name.startsWith(`${path}/`)))
      for (const tracked of await git.entries()) paths.delete(`${path}/${tracked.path}`);
    for (const changed of await git.changedFiles()) if (isModels(`${path}/${changed}`)) paths.add(`${path}/${changed}`);
  }
  return [...paths];
}
