/** Checking out of a repository that shows only some of its files (sparse), or holds only some of them (partial). */
import { cpSync, existsSync, lstatSync } from "node:fs";
import { join } from "node:path";
import { clip } from "../base/clip.js";
import { JobFailure } from "./failure.js";
import { BYTES, type GuardedGit, type IndexEntry, idIn, isFile, nulList } from "./guarded-git.js";

/** The index as it was before any command ran, which tells the files that the model was never shown. */
const START_INDEX = "start-index";

/** By the workspace's own files, because the user may have changed their patterns since it was made. */
const isSparse = ({ gitDir }: GuardedGit): boolean => existsSync(join(gitDir, "info/sparse-checkout"));
const isPartial = ({ repository }: GuardedGit): boolean => repository.settings.promisors.length > 0;

/** Has the user's repository fetch those of these files that it lacks. */
async function fetchFiles(git: GuardedGit, entries: readonly string[]): Promise<void> {
  const ids = new Set(entries.filter(isFile).map(idIn));
  if (!ids.size) return;
  await git.repository.fetchObjects(async () => {
    const found = await git.run(["cat-file", "--batch-check"], { input: `${[...ids].join("\n")}\n` });
    return found.match(/^\w+(?= missing$)/gm) ?? [];
  });
}

/** Gets what a diff of two trees or commits needs. */
export async function fetchChanges(git: GuardedGit, from: string, to: string): Promise<void> {
  if (!isPartial(git) || from === to) return;
  for (const side of [from, to]) await git.repository.fetchTrees(side);
  const changes = await git.changes(from, to);
  await fetchFiles(
    git,
    changes.flatMap(({ before, after }) => [before, after]),
  );
}

export async function fetchForMerge(git: GuardedGit, ours: string, theirs: string): Promise<void> {
  if (!isPartial(git)) return;
  const bases = (await git.try(["merge-base", "--all", ours, theirs])).stdout.split("\n").filter(Boolean);
  for (const [at, base] of bases.entries()) {
    for (const side of [ours, theirs]) await fetchChanges(git, base, side);
    // Git merges several bases with each other first.
    for (const earlier of bases.slice(0, at)) await fetchForMerge(git, earlier, base);
  }
}

/** The first checkout into an empty tree. Most need nothing that the user's own checkout did not, so that is tried first. */
export async function checkOut(git: GuardedGit, commit: string): Promise<void> {
  const words = ["read-tree", "--reset", "-u", commit];
  if (isPartial(git)) {
    if ((await git.try(words)).exitCode === 0) return;
    await git.repository.fetchTrees(commit);
    const env = { GIT_INDEX_FILE: join(git.gitDir, "wanted-index") };
    await git.run(["read-tree", commit], { env });
    if (isSparse(git)) await git.run(["sparse-checkout", "reapply"], { env });
    const wanted = (await git.entries({ env })).filter(({ isHidden }) => !isHidden);
    await fetchFiles(
      git,
      wanted.map(({ entry }) => entry),
    );
  }
  await git.run(words);
}

/** Checks out the files that `tree` has changed since `base`, whatever the patterns say, so that `verify` sees all the work. */
export async function showChanged(git: GuardedGit, base: string, tree: string): Promise<void> {
  await fetchChanges(git, base, tree);
  if (!isSparse(git)) return;
  const paths = (await git.changes(base, tree, "latin1")).flatMap(({ path, after }) => (isFile(after) ? path : []));
  if (!paths.length) return;
  const options = { ...BYTES, input: nulList(paths) };
  await git.run(["update-index", "--no-skip-worktree", "-z", "--stdin"], options);
  await git.run(["checkout-index", "--force", "--index", "-z", "--stdin"], options);
}

export function rememberHidden(git: GuardedGit): void {
  if (isSparse(git)) cpSync(join(git.gitDir, "index"), join(git.gitDir, START_INDEX));
}

/**
 * `snapshot`, which the index holds, with every file that the patterns hid. Git takes one for deleted once it has seen
 * it in the tree and sees it no more.
 */
export async function withHidden(git: GuardedGit, snapshot: string, env?: NodeJS.ProcessEnv): Promise<string> {
  const start = { GIT_INDEX_FILE: join(git.gitDir, START_INDEX) };
  if (!existsSync(start.GIT_INDEX_FILE)) return snapshot;
  const words = ["diff-index", "--cached", "--diff-filter=A", "--name-only", "-z", snapshot];
  const gone = new Set((await git.run(words, { ...BYTES, env: start })).split("\0").filter(Boolean));
  if (!gone.size) return snapshot;
  const [before, hiddenSince] = await Promise.all([git.entries({ ...BYTES, env: start }), hiddenByCommands(git)]);
  const lost = before.filter(({ path, isHidden }) => gone.has(path) && (isHidden || hiddenSince.has(path)));
  if (!lost.length) return snapshot;
  refuseReplaced(git.tree, lost);
  const input = nulList(lost.map(({ entry, path }) => `${entry}\t${path}`));
  await git.run(["update-index", "-z", "--add", "--index-info"], { ...BYTES, env, input });
  const paths = nulList(lost.map(({ path }) => path));
  await git.run(["update-index", "--skip-worktree", "-z", "--stdin"], { ...BYTES, env, input: paths });
  return git.writeTree(env);
}

/** `git sparse-checkout set` takes files out of the tree, and deletes none. Only the commands' own index tells which. */
async function hiddenByCommands(git: GuardedGit): Promise<Set<string>> {
  const lent = join(git.tree, ".git");
  const index = join(lent, "index");
  const statsOf = (path: string) => lstatSync(path, { throwIfNoEntry: false });
  if (!statsOf(lent)?.isDirectory() || !statsOf(index)?.isFile()) return new Set();
  const entries = await git.entries({ ...BYTES, env: { GIT_INDEX_FILE: index } });
  return new Set(entries.flatMap(({ path, isHidden }) => (isHidden ? path : [])));
}

/** A file where a hidden folder is, or a folder where a hidden file is, cannot be in one commit with it. */
function refuseReplaced(tree: string, lost: readonly IndexEntry[]): void {
  for (const { path } of lost) {
    const steps = Buffer.from(path, "latin1").toString().split("/");
    for (let count = 1; count <= steps.length; count++) {
      const written = steps.slice(0, count).join("/");
      const stats = lstatSync(join(tree, written), { throwIfNoEntry: false });
      if (!stats) break;
      if (stats.isDirectory() === count < steps.length) continue;
      throw new JobFailure({
        class: "undelivered",
        message: `${clip(written, 200)} cannot be committed: it would replace files that the sparse checkout does not show`,
        detail: "Give it another name, or delete it.",
      });
    }
  }
}
