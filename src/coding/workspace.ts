import { existsSync, mkdirSync, realpathSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { appendFile, cp, lstat } from "node:fs/promises";
import { join } from "node:path";
import type { Doubt } from "../recovery/outcome.js";
import { caveatsOf, doubtsAbout } from "./caveats.js";
import type { ChangedCheck } from "./checks/compare-checks.js";
import { gitError } from "./git.js";
import { lendGitDir, writeGitDir } from "./git-dir.js";
import { GuardedGit, nulList, type TreeChange } from "./guarded-git.js";
import { objectsAddedBy } from "./lfs.js";
import type { Repository } from "./repository.js";
import { checkOut, fetchChanges, fetchForMerge, rememberHidden, showChanged, withHidden } from "./sparse.js";
import { checkOutSubmodules, withChangesInSubmodules } from "./submodules.js";
import { pathInside } from "./tools/paths.js";
import { HIDDEN_TREE, removeWorkspace, STATE_VERSION, unhideTree, type WorkspaceState } from "./workspace-folder.js";

const MAX_PATCH_BYTES = 12 * 1024 * 1024;

/**
 * A checkout for one job. A worktree would share the user's stash and config, and race on their locks.
 *
 * `tree` is where the model works, with a `.git` that its commands may do anything to. The runner never uses that one:
 * it keeps a second git directory beside the tree, so no hook, config or commit that a command left has any effect.
 */
export class Workspace {
  readonly tree: string;
  readonly temp: string;
  private readonly gitDir: string;
  private readonly git: GuardedGit;
  private work: { snapshot: string; tree: string; changes: TreeChange[] } | undefined;

  private constructor(
    readonly folder: string,
    readonly repository: Repository,
    public state: WorkspaceState,
  ) {
    this.tree = join(folder, "tree");
    this.temp = join(folder, "tmp");
    this.gitDir = join(folder, "git");
    this.git = new GuardedGit(this.gitDir, this.tree, repository, state.source.author);
  }

  /** Checks out `commit`, in place of whatever was in `folder`. Call `finishPreparing` before the model starts. */
  static async create(
    folder: string,
    repository: Repository,
    { commit, tree: start }: { commit: string; tree: string },
    { runId, source }: Pick<WorkspaceState, "runId" | "source">,
  ) {
    if (existsSync(folder)) await removeWorkspace(folder);
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    const state = { version: STATE_VERSION, runId, source, parents: [commit], start, prepared: start };
    const workspace = new Workspace(realpathSync(folder), repository, state);
    for (const made of [workspace.tree, workspace.temp]) mkdirSync(made);
    writeGitDir(workspace.gitDir, repository, commit);
    await checkOut(workspace.git, commit);
    return workspace;
  }

  /** The workspace that an earlier process left, less the locks of whatever it was doing. */
  static async reopen(folder: string, repository: Repository, state: WorkspaceState): Promise<Workspace> {
    const workspace = new Workspace(realpathSync(folder), repository, state);
    for (const lock of ["index.lock", "scratch-index.lock"]) rmSync(join(workspace.gitDir, lock), { force: true });
    // Version 0.1 ran `verify` in the workspace, and left this mark until it had cleared up after it.
    if (existsSync(join(folder, "littered"))) await workspace.reset(await workspace.git.writeTree());
    rmSync(join(folder, "littered"), { force: true });
    return workspace;
  }

  /** A snapshot of a workspace that nothing is using, which leaves it as it is. */
  static inspect(folder: string, repository: Repository, state: WorkspaceState): Promise<string> {
    return new Workspace(realpathSync(folder), repository, state).peek();
  }

  /** Merges `commit` into the tree, and returns the files that conflict. */
  async merge(commit: string): Promise<string[]> {
    await fetchForMerge(this.git, this.state.parents[0] ?? "", commit);
    const words = ["merge", "--quiet", "--no-ff", "--no-commit", commit];
    const result = await this.git.try(words);
    const unmerged = result.exitCode
      ? (await this.git.run(["ls-files", "--unmerged", "-z"])).split("\0").filter(Boolean)
      : [];
    if (result.exitCode && !unmerged.length) throw gitError(words, result);
    const conflicts = [...new Set(unmerged.map((entry) => entry.slice(entry.indexOf("\t") + 1)))];
    const start = await this.git.stage();
    await this.git.run(["merge", "--quit"]);
    this.state = { ...this.state, parents: [...this.state.parents, commit], start, prepared: start, conflicts };
    return conflicts;
  }

  /** Makes a clean merge the commit that work starts from. */
  async commitMerge(message: string): Promise<void> {
    const commit = await this.git.commit(this.state.start, this.state.parents, message);
    writeFileSync(join(this.gitDir, "refs/heads/task"), `${commit}\n`);
    this.state = { ...this.state, parents: [commit] };
  }

  /** Completes the checkout, and gives commands a repository of their own. Call it after the merges, before any command. */
  async lendGit(): Promise<void> {
    const { source, parents, start } = this.state;
    await showChanged(this.git, source.head, start);
    rememberHidden(this.git);
    lendGitDir(this.git, parents[0] ?? "", { base: source });
    const submodules = await checkOutSubmodules(this.git);
    this.state = { ...this.state, submodules, caveats: caveatsOf(this.git, source, submodules?.empty) };
  }

  /** Copies a file or folder that git ignores. It stays out of every commit, whatever becomes of `.gitignore`. */
  async copyIn(root: string, path: string): Promise<void> {
    const target = await pathInside(this.tree, path, "write");
    const isTaken = await lstat(target).then(Boolean, () => false);
    if (isTaken) throw new Error(`${path} cannot be copied, because the commit has a file of that name`);
    // A link to a sibling package must lead to this workspace's copy of it, and not to the user's.
    await cp(realpathSync(join(root, path)), target, {
      recursive: true,
      verbatimSymlinks: true,
      preserveTimestamps: true,
    });
    await appendFile(join(this.gitDir, "info/exclude"), `\n/${path.replace(/[\\*?[ ]/g, "\\$&")}\n`);
  }

  /** What a setup command changed is no part of the work, unless the model goes on to change the same file. */
  async finishPreparing({ hadSetup }: { hadSetup: boolean }): Promise<void> {
    writeFileSync(join(this.folder, "prepared"), "");
    this.record(hadSetup ? { prepared: await this.stage({}) } : {});
  }

  /** Moves the tree aside meanwhile, so that a link or a path into it leads nowhere, as it will once the job is done. */
  async whileHidden<Result>(work: () => Promise<Result>): Promise<Result> {
    renameSync(this.tree, join(this.folder, HIDDEN_TREE));
    try {
      return await work();
    } finally {
      unhideTree(this.folder);
    }
  }

  /** By the file system's own clock, so that it can be held against a file's. */
  get preparedAt(): number {
    return statSync(join(this.folder, "prepared"), { throwIfNoEntry: false })?.ctimeMs ?? 0;
  }

  /** Takes a snapshot of the tree, and returns it. */
  snapshot(): Promise<string> {
    return this.stage({ preparedAt: this.preparedAt });
  }

  /** A snapshot that leaves the index as it is. */
  private peek(): Promise<string> {
    return this.stage({ env: this.git.scratchIndex(), preparedAt: this.preparedAt });
  }

  private async stage(options: { env?: NodeJS.ProcessEnv; preparedAt?: number }): Promise<string> {
    return withHidden(this.git, await this.git.stage(options), options.env);
  }

  /** A snapshot in which only these files are brought up to date. */
  async snapshotOf(paths: readonly string[]): Promise<string> {
    await this.git.run(["update-index", "-z", "--add", "--stdin"], { input: nulList(paths) });
    return this.git.writeTree();
  }

  /** Makes the tree as it was in a snapshot, but for the files that git ignores. */
  async reset(snapshot = this.state.prepared): Promise<void> {
    await this.git.run(["read-tree", "--reset", "-u", snapshot]);
    await showChanged(this.git, this.state.source.head, snapshot);
    await this.git.run(["clean", "--force", "--force", "-d", "--quiet"]);
  }

  /** The tree that a commit of a snapshot would have, which is without what the setup changed, and what it changes. */
  async workIn(snapshot: string): Promise<{ tree: string; changes: TreeChange[] }> {
    if (this.work?.snapshot === snapshot) return this.work;
    const { start, prepared } = this.state;
    const tree = prepared === start ? snapshot : await this.git.replay(prepared, snapshot, start);
    this.work = { snapshot, tree, changes: await this.git.changes(start, tree) };
    return this.work;
  }

  /** For a tree that may lie further back than the one that was checked out. */
  async changesBetween(from: string, tree: string): Promise<TreeChange[]> {
    return from === this.state.start && tree === this.work?.tree ? this.work.changes : this.git.changes(from, tree);
  }

  /** Those of a merge's conflicts that `tree` has just as one of the two sides had them. */
  async takenFromOneSide(tree: string): Promise<string[]> {
    const { parents, conflicts = [] } = this.state;
    const sides = await Promise.all(parents.map((parent) => this.git.changes(parent, tree)));
    return conflicts.filter((path) => sides.some((changes) => !changes.some((change) => change.path === path)));
  }

  /** `tree`, with some of its `changes` undone. */
  async withOriginals(tree: string, changes: TreeChange[], checks: ChangedCheck[]): Promise<string> {
    const byPath = new Map(changes.map((change) => [change.path, change]));
    const entries: [string, string][] = [];
    for (const { path, original } of checks) {
      const { before = "", after = "" } = byPath.get(path) ?? {};
      const id =
        typeof original === "object" &&
        (await this.git.run(["hash-object", "-w", "--stdin"], { input: original.text }));
      entries.push([path, id ? `${after.startsWith("100755") ? 100755 : 100644} ${id}` : before]);
    }
    return this.git.edit(tree, entries);
  }

  /** Makes these files as they are in `tree`. */
  async takeFrom(tree: string, paths: readonly string[]): Promise<void> {
    const words = ["restore", `--source=${tree}`, "--pathspec-from-file=-", "--pathspec-file-nul"];
    await this.git.run(words, { input: paths.join("\0") });
  }

  async missingFrom(tree: string, paths: readonly string[]): Promise<string[]> {
    const held = new Set(
      (await this.git.run(["ls-tree", "-r", "-z", "--name-only", tree, "--", ...paths])).split("\0"),
    );
    return paths.filter((path) => !held.has(path));
  }

  withChangesInSubmodules(written: readonly string[], isModels: (path: string) => boolean): Promise<string[]> {
    return withChangesInSubmodules(this.git, this.state.submodules, written, isModels);
  }

  /** Where a commit of these changes would not be as the user's own git makes it. */
  doubtsAbout(changes: readonly TreeChange[]): Promise<Doubt[]> {
    return doubtsAbout(this.git, this.state.source, changes);
  }

  commit(tree: string, message: string, options?: { isDraft: boolean }): Promise<string> {
    return this.git.commit(tree, this.state.parents, message, options);
  }

  /** What `commit` changed, as far as `cutAt`, and a summary such as "2 files changed, 10 insertions(+)". */
  async describe(
    commit: string,
    cutAt: number,
    from = `${commit}^`,
  ): Promise<{ diffStat: string; diff: string; isCut: boolean }> {
    await fetchChanges(this.git, from, commit);
    const words = ["diff-tree", "--shortstat", "--patch", "--find-renames", from, commit];
    const result = await this.git.try(["-c", "core.bigFileThreshold=8m", ...words], { cutAt });
    if (result.exitCode) throw gitError(words, result);
    const text = result.isCut ? `${result.stdout}\n[The rest is on the branch.]` : result.stdout;
    const end = `${text}\n`.indexOf("\n");
    return { diffStat: text.slice(0, end).trim(), diff: text.slice(end).trimStart(), isCut: result.isCut };
  }

  /** The work so far, in base64, for `applyPatch` to make again on another machine. Nothing if it is too large, or needs LFS objects that only this machine has. */
  async patch(): Promise<string | null> {
    const { prepared, source } = this.state;
    const snapshot = await this.peek();
    await fetchChanges(this.git, prepared, snapshot);
    const words = ["diff-tree", "--patch", "--binary", prepared, snapshot];
    const result = await this.git.try(words, { encoding: "latin1", cutAt: MAX_PATCH_BYTES });
    if (result.exitCode) throw gitError(words, result);
    const isComplete = !result.isCut && !(source.isRemote && objectsAddedBy(result.stdout).length);
    return isComplete ? Buffer.from(result.stdout, "latin1").toString("base64") : null;
  }

  async applyPatch(patch: string): Promise<void> {
    const input = Buffer.from(patch, "base64").toString("latin1");
    // The tree may lack a file that the patch changes, or hold its contents where the patch has an LFS pointer.
    const env = this.git.scratchIndex();
    await this.git.run(["apply", "--cached", "--whitespace=nowarn"], { env, input, encoding: "latin1" });
    await this.reset(await this.git.writeTree(env));
  }

  record(changes: Partial<WorkspaceState>): void {
    this.state = { ...this.state, ...changes };
    const path = join(this.folder, "state.json");
    writeFileSync(`${path}.new`, JSON.stringify(this.state));
    renameSync(`${path}.new`, path);
  }
}
