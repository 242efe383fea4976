import { createHash, randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, rename, rm } from "node:fs/promises";
import { dirname, isAbsolute, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { type GitResult, git, gitError, tryGit } from "./git.js";
import { objectPath, objectsAddedBy } from "./lfs.js";
import { type RepositorySettings, readSettings } from "./repository-settings.js";
import type { Source } from "./source.js";

/** Waits between tries of a command that uses the network, or a lock that another process may hold. */
const RETRY_MS = [200, 2000];

const MAX_TEXT_BYTES = 1024 * 1024;
const MAX_TEXTS = 100;
const MAX_OBJECTS_A_PUSH = 1000;

const opened = new Map<string, Promise<Repository>>();

const mirrorsIn = (home: string): string => join(home, "mirrors");

/**
 * The repository that jobs start from and give their branches to: the user's own, or a mirror of a remote one. Workspaces
 * share its objects, so a branch comes back by one change to one ref, and no two tasks ever need the same lock.
 */
export class Repository {
  private fetches: Promise<unknown> = Promise.resolve();
  private readonly trees = new Map<string, Promise<string>>();
  private readonly texts = new Map<string, Promise<string | undefined>>();

  private constructor(
    /** The user's checkout, or the mirror. */
    readonly root: string,
    readonly gitDir: string,
    readonly objectFormat: string,
    /** As lines of a `packed-refs` file. */
    readonly tags: string,
    readonly settings: RepositorySettings,
    private readonly url: string | undefined,
  ) {}

  static open({ location, isRemote }: Pick<Source, "location" | "isRemote">, home: string): Promise<Repository> {
    const key = JSON.stringify([location, isRemote, home]);
    const open = async () => {
      const folder = isRemote ? await mirrorOf(location, home) : location;
      if (!existsSync(folder)) throw new Error(`the repository ${folder} is gone`);
      const words = ["rev-parse", "--path-format=absolute", "--git-common-dir", "--git-dir", "--show-object-format"];
      const [gitDir = "", worktreeGitDir = "", format = ""] = (await git(folder, words)).split("\n");
      const [tags, settings] = await Promise.all([
        git(folder, ["for-each-ref", "--format=%(objectname) %(refname)", "refs/tags"]),
        readSettings({ root: folder, gitDir, worktreeGitDir }),
      ]);
      return new Repository(folder, gitDir, format, tags && `${tags}\n`, settings, isRemote ? location : undefined);
    };
    const repository = opened.get(key) ?? open();
    opened.set(key, repository);
    // The caller gets the failure, and the next job tries again.
    repository.catch(() => opened.delete(key));
    return repository;
  }

  /** The user's checkout of the submodule at `path`, if they have one. */
  async submodule(path: string): Promise<Repository | undefined> {
    const location = join(this.root, path);
    return !this.url && existsSync(join(location, ".git")) ? Repository.open({ location }, "") : undefined;
  }

  /** The tree of a commit, which is fetched if it is missing. */
  treeOf(commit: string): Promise<string> {
    const find = async () => (await this.try(["rev-parse", "--verify", "--quiet", `${commit}^{tree}`])).stdout;
    const fetched = async () => (await find()) || (this.url && (await this.fetch(this.url, find)));
    const tree =
      this.trees.get(commit) ??
      fetched().then(
        (found) => found || Promise.reject(new Error(`${this.url ?? this.gitDir} lacks the commit ${commit}`)),
      );
    if (this.trees.size > 1000) this.trees.clear();
    this.trees.set(commit, tree);
    tree.catch(() => this.trees.delete(commit));
    return tree;
  }

  /** In a clone without trees, git fetches those of a commit as it lists them. */
  async fetchTrees(commit: string): Promise<void> {
    await this.inTurn(() => git(this.root, ["ls-tree", "-r", "-d", "--object-only", commit]));
  }

  /** Fetches what a partial clone lacks, with the command that git itself would use, and so by the user's own config. */
  fetchObjects(findMissing: () => Promise<string[]>): Promise<void> {
    const flags = ["--quiet", "--no-tags", "--no-write-fetch-head", "--recurse-submodules=no", "--filter=blob:none"];
    return this.inTurn(async () => {
      let problem = "";
      for (const remote of this.settings.promisors) {
        const missing = await findMissing();
        if (!missing.length) return;
        const words = ["-c", "fetch.negotiationAlgorithm=noop", "fetch", ...flags, "--stdin", "--", remote];
        const { exitCode, stderr } = await tryGit(this.root, words, { input: `${missing.join("\n")}\n` });
        if (exitCode === 0) return;
        problem ||= `${remote}: ${stderr.split("\n")[0]}`;
      }
      throw new Error(
        `the partial clone lacks files that the task needs, and they could not be fetched from ${problem}`,
      );
    });
  }

  /**
   * Uploads the LFS objects that `commit` adds to what `remote` has. Call it before a push: git leaves this to a hook,
   * and no hook runs here.
   */
  async pushLfsObjects(remote: string, commit: string): Promise<void> {
    const { lfsStore } = this.settings;
    if (!lfsStore || !existsSync(join(lfsStore, "objects"))) return;
    const flags = ["--format=", "--patch", "--text", "--no-textconv", "--no-ext-diff", "--no-color", "--no-renames"];
    const known = this.url ? "--branches" : "--remotes";
    const words = ["log", ...flags, "--diff-merges=first-parent", "-G^oid sha256:", commit, "--not", known, "--"];
    const added = objectsAddedBy(await this.git(words)).filter((oid) => existsSync(objectPath(lfsStore, oid)));
    // Git LFS takes a folder only as a URL.
    const target = isAbsolute(remote) ? pathToFileURL(remote).href : remote;
    for (let at = 0; at < added.length; at += MAX_OBJECTS_A_PUSH)
      await git(this.root, ["lfs", "push", "--object-id", "--", target, ...added.slice(at, at + MAX_OBJECTS_A_PUSH)]);
  }

  /** Those of the commits that no other of them contains, in the order given. */
  async independent(commits: readonly string[]): Promise<string[]> {
    const distinct = [...new Set(commits)];
    for (const commit of distinct) await this.treeOf(commit);
    if (distinct.length < 2) return distinct;
    const kept = new Set((await this.git(["merge-base", "--independent", ...distinct])).split("\n"));
    return distinct.filter((commit) => kept.has(commit));
  }

  async tipOf(branch: string): Promise<string | undefined> {
    const ref = `refs/heads/${branch}`;
    if (!this.url) return (await this.try(["rev-parse", "--verify", "--quiet", ref])).stdout || undefined;
    const { stdout } = await this.patiently(["ls-remote", "--", this.url, ref]);
    const tip = stdout
      .split("\n")
      .map((line) => line.split("\t"))
      .find(([, name]) => name === ref)?.[0];
    if (tip) await this.treeOf(tip);
    return tip;
  }

  async isOnABranch(commit: string): Promise<boolean> {
    if (this.url) await this.fetch(this.url, async () => "");
    return (await this.git(["for-each-ref", "--count=1", `--contains=${commit}`, "refs/heads", "refs/remotes"])) !== "";
  }

  /** The latest messages of the commits that `tip` has and `other` lacks, and that change one of `paths`. */
  async messagesOn(tip: string, other: string, paths: readonly string[]): Promise<string[]> {
    const words = [
      "rev-list",
      "--max-count=8",
      "--no-merges",
      "--no-commit-header",
      "--format=%B%x00",
      tip,
      `^${other}`,
    ];
    const text = await this.git(["--literal-pathspecs", ...words, "--", ...paths.slice(0, 100)]);
    return text.split("\0").filter((message) => message.trim());
  }

  /** Nothing for a file that is absent, binary or very large. The tasks of a batch all ask about the same few. */
  textIn(tree: string, path: string): Promise<string | undefined> {
    const name = `${tree}:${path}`;
    const read = async () => {
      const size = await this.try(["cat-file", "-s", name]);
      if (size.exitCode !== 0 || Number(size.stdout) > MAX_TEXT_BYTES) return undefined;
      const { exitCode, stdout } = await this.try(["cat-file", "blob", name]);
      return exitCode !== 0 || stdout.includes("\0") ? undefined : `${stdout}\n`;
    };
    const text = this.texts.get(name) ?? read();
    if (this.texts.size >= MAX_TEXTS) this.texts.clear();
    this.texts.set(name, text);
    text.catch(() => this.texts.delete(name));
    return text;
  }

  messageOf(commit: string): Promise<string> {
    return this.git(["cat-file", "commit", commit]);
  }

  /** Git's own rule decides, so it covers every worktree, and a rebase under way. A remote guards its own checkout. */
  async isCheckedOut(branch: string, commit: string): Promise<boolean> {
    if (this.url) return false;
    const { stderr } = await this.try([
      "fetch",
      "--dry-run",
      "--no-recurse-submodules",
      ".",
      `+${commit}:refs/heads/${branch}`,
    ]);
    return /refusing to fetch/i.test(stderr);
  }

  /** Points a branch at `commit` if it is still at `expected`, or is absent when nothing is expected. Says whether it was. */
  async moveBranch(branch: string, commit: string, expected = ""): Promise<boolean> {
    const ref = `refs/heads/${branch}`;
    if (this.url) await this.pushLfsObjects(this.url, commit);
    const words = this.url
      ? ["push", "--porcelain", `--force-with-lease=${ref}:${expected}`, "--", this.url, `${commit}:${ref}`]
      : ["update-ref", "-m", "unloop", ref, commit, expected];
    const hasMoved = async () => ((await this.tipOf(branch)) ?? "") !== expected;
    return (await this.patiently(words, hasMoved)).exitCode === 0;
  }

  /** Tries a command again unless `isFinal` says that its failure is an answer. */
  private async patiently(words: string[], isFinal = async () => false): Promise<GitResult> {
    for (let tries = 0; ; tries++) {
      const result = await this.try(words);
      if (result.exitCode === 0 || (await isFinal())) return result;
      if (tries === RETRY_MS.length) throw gitError(words, result);
      await sleep(RETRY_MS[tries]);
    }
  }

  /** One fetch at a time, and none if the one before brought what `find` looks for. */
  private fetch(url: string, find: () => Promise<string>): Promise<string> {
    return this.inTurn(async () => {
      if (!(await find()))
        await this.patiently([
          "fetch",
          "--quiet",
          "--prune",
          "--",
          url,
          "+refs/heads/*:refs/heads/*",
          "+refs/tags/*:refs/tags/*",
        ]);
      return find();
    });
  }

  private inTurn<Result>(fetch: () => Promise<Result>): Promise<Result> {
    const fetched = this.fetches.then(fetch, fetch);
    this.fetches = fetched;
    return fetched;
  }

  private try(words: string[]): Promise<GitResult> {
    return tryGit(this.gitDir, words, { env: { GIT_DIR: this.gitDir } });
  }

  private git(words: string[]): Promise<string> {
    return git(this.gitDir, words, { env: { GIT_DIR: this.gitDir } });
  }
}

async function mirrorOf(url: string, home: string): Promise<string> {
  const mirror = join(mirrorsIn(home), createHash("sha256").update(url).digest("hex").slice(0, 16));
  if (existsSync(mirror)) return mirror;
  await mkdir(dirname(mirror), { recursive: true, mode: 0o700 });
  const unfinished = `${mirror}.${randomBytes(4).toString("hex")}`;
  try {
    await git(home, ["clone", "--quiet", "--bare", "--template=", "--", url, unfinished]);
    await rename(unfinished, mirror);
  } catch (error) {
    await rm(unfinished, { recursive: true, force: true });
    // Another process may have made it in the meantime.
    if (!existsSync(mirror)) throw error;
  }
  return mirror;
}
