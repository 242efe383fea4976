/**
 * Checks submodules out from the user's own copies. No URL or command in `.gitmodules` has any
 * effect: a submodule is known by the path of its entry in the commit, and by the checkout that the user has there.
 */
import { existsSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { lendGitDir, writeGitDir } from "./git-dir.js";
import { GuardedGit, idIn, isFile, isGitlink, type TreeChange } from "./guarded-git.js";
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
      const [path, commit] = [prefix + name, idIn(entry)];
      const git = await gitFor(root, path, found.present.length);
      if (git) writeGitDir(git.gitDir, git.repository, commit);
      if (!git || (await git.try(["cat-file", "-e", commit])).exitCode !== 0) {
        found.empty.push(path);
        continue;
      }
      found.present.push({ path, commit });
      await checkOut(git, commit);
      lendGitDir(git, commit, { outerTree: root.tree });
      await visit(git, `${path}/`);
    }
  };
  await visit(root, "");
  return found.present.length || found.empty.length ? found : undefined;
}

/**
 * Corrects `written`, the files that calls named and the commit lacks. A submodule's own files count only if they
 * differ from its commit, and then whatever changed them.
 */
export async function withChangesInSubmodules(
  root: GuardedGit,
  { present, empty }: Submodules = { present: [], empty: [] },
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
  // A command may have cloned one of the others itself, and moved it to another commit.
  const cloned = empty.filter((path) => existsSync(join(root.tree, path, ".git")));
  if (cloned.length) for (const path of await root.changedFiles()) if (cloned.includes(path)) paths.add(path);
  return [...paths];
}

/** The submodules that a new `.gitmodules` names, and whose files the changes hold as ordinary ones. */
export async function copiedSubmodules(git: GuardedGit, changes: readonly TreeChange[]): Promise<string[]> {
  const list = changes.find(({ path, after }) => path === ".gitmodules" && isFile(after));
  if (!list) return [];
  const words = [
    "config",
    `--blob=${idIn(list.after)}`,
    "--no-includes",
    "-z",
    "--get-regexp",
    "^submodule\\..*\\.path$",
  ];
  const folders: string[] = (await git.try(words)).stdout.match(/(?<=\n)[^\0]+/g) ?? [];
  return folders.filter((folder) => changes.some(({ path, after }) => isFile(after) && path.startsWith(`${folder}/`)));
}
