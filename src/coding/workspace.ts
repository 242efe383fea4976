import { existsSync } from "node:fs";
import { cp, mkdir, realpath, rename, rm } from "node:fs/promises";
import { join } from "node:path";
import { git } from "./git.js";
import type { Repository } from "./repository.js";

export interface Changes {
  /** Such as "2 files changed, 10 insertions(+)". */
  diffStat: string;
  diff: string;
}

/**
 * A clone for one task, which borrows the repository's objects. A worktree would share the user's stash and config.
 *
 * `tree` is where the model works, with a `.git` that its commands may do anything to. The runner never uses that one:
 * it keeps a second git directory beside the tree, so no hook, config or commit that a command left has any effect.
 */
export class Workspace {
  readonly tree: string;
  private readonly gitDir: string;

  private constructor(
    readonly folder: string,
    private readonly repository: Repository,
  ) {
    this.tree = join(folder, "tree");
    this.gitDir = join(folder, "git");
  }

  /** Opens the workspace in `folder`, which is made anew unless an earlier process finished making it. */
  static async open(folder: string, repository: Repository): Promise<Workspace> {
    await mkdir(folder, { recursive: true, mode: 0o700 });
    const workspace = new Workspace(await realpath(folder), repository);
    if (!existsSync(workspace.gitDir)) await workspace.create();
    return workspace;
  }

  private async create(): Promise<void> {
    const { root, head } = this.repository;
    const unfinished = `${this.gitDir}.new`;
    await Promise.all([this.tree, unfinished].map((path) => rm(path, { recursive: true, force: true })));
    await git(this.folder, [
      "clone",
      "--quiet",
      "--shared",
      "--no-checkout",
      "--template=",
      "--origin=origin",
      "--",
      root,
      this.tree,
    ]);
    // With no remote, a command's `git push` cannot reach the user's repository.
    await git(this.tree, ["config", "--remove-section", "remote.origin"]);
    await git(this.tree, ["checkout", "--quiet", "-B", "task", head]);
    await cp(join(this.tree, ".git"), unfinished, { recursive: true });
    await rename(unfinished, this.gitDir);
  }

  /** Takes a snapshot of the tree, and says whether it differs from where the task began. */
  async snapshot(): Promise<boolean> {
    await this.git(["add", "--all"]);
    return this.hasChanges();
  }

  /** Whether the last snapshot differs from where the task began. */
  async hasChanges(): Promise<boolean> {
    return (await this.git(["diff-index", "--cached", "--name-only", this.repository.head])) !== "";
  }

  /** Removes the files that appeared since the snapshot, other than ignored ones. */
  async dropStrayFiles(): Promise<void> {
    await this.git(["clean", "--force", "-d", "--quiet"]);
  }

  /** Makes the snapshot one commit, and gives it to the user's repository as `branch`. */
  async saveAs(branch: string, message: string): Promise<Changes> {
    const { root, head, author } = this.repository;
    const identity = ["-c", `user.name=${author.name}`, "-c", `user.email=${author.email}`];
    const tree = await this.git(["write-tree"]);
    const commit = await this.git([...identity, "commit-tree", "--no-gpg-sign", "-p", head, tree], message);
    await this.git(["update-ref", "refs/heads/result", commit]);
    const fetch = ["fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules"];
    await git(root, [...fetch, "--", this.gitDir, `+refs/heads/result:refs/heads/${branch}`]);
    const summary = await this.git(["diff-tree", "--shortstat", "--patch", "--find-renames", head, commit]);
    const end = `${summary}\n`.indexOf("\n");
    return { diffStat: summary.slice(0, end).trim(), diff: summary.slice(end).trimStart() };
  }

  async remove(): Promise<void> {
    await rm(this.folder, { recursive: true, force: true, maxRetries: 2 });
  }

  private git(words: string[], input?: string): Promise<string> {
    return git(this.tree, [`--git-dir=${this.gitDir}`, `--work-tree=${this.tree}`, ...words], input);
  }
}
