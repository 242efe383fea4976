import { cpSync, lstatSync } from "node:fs";
import { join } from "node:path";
import { checkCommitSize } from "./commit-limit.js";
import { type GitOptions, type GitResult, git, tryGit } from "./git.js";
import { lfsFilter } from "./lfs.js";
import type { Repository } from "./repository.js";
import { signedCommit } from "./signing.js";
import type { Source } from "./source.js";

export const BYTES = { encoding: "latin1" } as const;
/** Without `dirty`, git would run itself in each nested repository, and obey the config that it found there. */
const STATUS = ["status", "--porcelain", "-z", "--no-renames", "--ignore-submodules=dirty"];

export interface TreeChange {
  path: string;
  status: "added" | "changed" | "deleted";
  /** Each is a mode and an object id, all zeros where the file is absent. */
  before: string;
  after: string;
}

export interface IndexEntry {
  path: string;
  /** A mode and an object id. */
  entry: string;
  /** It is outside the sparse patterns, and not in the tree. */
  isHidden: boolean;
}

export const idIn = (entry: string): string => entry.slice(entry.indexOf(" ") + 1);
export const isGitlink = (entry: string): boolean => entry.startsWith("160000");
export const isFile = (entry: string): boolean => /^1[02]/.test(entry);
export const nulList = (lines: readonly string[]): string => `${lines.join("\0")}\0`;

/**
 * Git as the runner uses it on a tree that commands can write to. Its directory lies outside the tree and it reads no
 * other config, so there is no hook, driver or remote for a planted file to call on, and no filter but our own for LFS.
 */
export class GuardedGit {
  private readonly env: NodeJS.ProcessEnv;
  private readonly identity: NodeJS.ProcessEnv;

  constructor(
    readonly gitDir: string,
    readonly tree: string,
    readonly repository: Repository,
    readonly author: Source["author"],
  ) {
    const { name, email } = author;
    const { lfsStore } = repository.settings;
    const config = Object.entries(lfsStore ? lfsFilter(gitDir, [lfsStore]) : {});
    this.identity = {
      GIT_AUTHOR_NAME: name,
      GIT_AUTHOR_EMAIL: email,
      GIT_COMMITTER_NAME: name,
      GIT_COMMITTER_EMAIL: email,
    };
    this.env = {
      GIT_DIR: gitDir,
      GIT_WORK_TREE: tree,
      GIT_OBJECT_DIRECTORY: join(repository.gitDir, "objects"),
      GIT_CONFIG_GLOBAL: "/dev/null",
      GIT_CONFIG_NOSYSTEM: "1",
      GIT_CONFIG_COUNT: String(config.length),
      GIT_CONFIG_PARAMETERS: undefined,
      GIT_OPTIONAL_LOCKS: "0",
      GIT_LITERAL_PATHSPECS: "1",
      ...this.identity,
    };
    for (const [at, [key, value]] of config.entries())
      Object.assign(this.env, { [`GIT_CONFIG_KEY_${at}`]: key, [`GIT_CONFIG_VALUE_${at}`]: value });
  }

  run(words: string[], options: GitOptions = {}): Promise<string> {
    return git(this.tree, words, { ...options, env: { ...this.env, ...options.env } });
  }

  try(words: string[], options: GitOptions = {}): Promise<GitResult> {
    return tryGit(this.tree, words, { ...options, env: this.env });
  }

  /** The environment for working on a copy of the index, which leaves the real one as it is. */
  scratchIndex(): NodeJS.ProcessEnv {
    const copy = join(this.gitDir, "scratch-index");
    // Git trusts an entry only if its file is older than the index, so the copy must not look newer than the original.
    cpSync(join(this.gitDir, "index"), copy, { preserveTimestamps: true });
    return { GIT_INDEX_FILE: copy };
  }

  /**
   * As `git add --all`, which cannot be kept out of nested repositories. Returns the tree that the index then holds.
   * What was written since `preparedAt` is held to the limit on a commit.
   */
  async stage({ env, preparedAt }: { env?: NodeJS.ProcessEnv; preparedAt?: number } = {}): Promise<string> {
    const update = async (flags: string[], lines: string[]) => {
      if (lines.length) await this.run(["update-index", "-z", ...flags], { ...BYTES, env, input: nulList(lines) });
    };
    for (;;) {
      const status = (await this.run([...STATUS, "--untracked-files=all"], { ...BYTES, env }))
        .split("\0")
        .filter(Boolean);
      if (preparedAt !== undefined) checkCommitSize(this.tree, status, preparedAt);
      // A folder that git calls changed is a submodule at another commit, which may exist nowhere but in this tree.
      const entries = status.filter((entry) => entry[1] !== " " && !(entry[1] === "M" && this.isFolder(entry)));
      const paths = (keep: (entry: string) => boolean) => entries.filter(keep).map((entry) => entry.slice(3));
      const nested = [
        ...paths((entry) => entry.endsWith("/")),
        ...paths((entry) => entry[1] === "T" && this.isFolder(entry)).map((path) => `${path}/`),
      ];
      if (!nested.length) {
        await update(
          ["--force-remove", "--stdin"],
          paths((entry) => entry.startsWith("D", 1) && entry[0] !== "U"),
        );
        await update(
          ["--add", "--remove", "--replace", "--stdin"],
          paths((entry) => entry[1] !== "D" || entry[0] === "U"),
        );
        return this.writeTree(env);
      }
      // Once the index has an entry under a nested repository, git lists its files as those of any folder.
      const empty = await this.run(["hash-object", "-w", "--stdin"], { input: "" });
      await update(
        ["--add", "--replace", "--index-info"],
        nested.map((folder) => `100644 ${empty}\t${folder}.unloop-absent`),
      );
    }
  }

  private isFolder(statusLine: string): boolean {
    const path = Buffer.concat([Buffer.from(`${this.tree}/`), Buffer.from(statusLine.slice(3), "latin1")]);
    return lstatSync(path, { throwIfNoEntry: false })?.isDirectory() ?? false;
  }

  writeTree(env?: NodeJS.ProcessEnv): Promise<string> {
    return this.run(["write-tree", ...(this.repository.settings.promisors.length ? ["--missing-ok"] : [])], { env });
  }

  /** As the index has them. Git would otherwise count a hidden file as shown whenever something has its name. */
  async entries(options: GitOptions = {}): Promise<IndexEntry[]> {
    const words = ["-c", "sparse.expectFilesOutsideOfPatterns=true", "ls-files", "-t", "--stage", "-z"];
    return [...(await this.run(words, options)).matchAll(/(\S) (\d+ \w+) \d\t([^\0]+)\0/g)].map(
      ([, tag, entry = "", path = ""]) => ({ path, entry, isHidden: tag === "S" }),
    );
  }

  /** The tracked files that are not as the index has them. */
  async changedFiles(): Promise<string[]> {
    const lines = (await this.run([...STATUS, "--untracked-files=no"])).split("\0");
    return lines.flatMap((line) => (line[1] !== " " && line.slice(3)) || []);
  }

  /** The files that differ between two trees. With `latin1`, their names are bytes that can go back to git unchanged. */
  async changes(from: string, to: string, encoding?: "latin1"): Promise<TreeChange[]> {
    const raw = from === to ? "" : await this.run(["diff-tree", "-r", "-z", from, to], { encoding });
    return [...raw.matchAll(/:(\d+) (\d+) (\w+) (\w+) (\w)\0([^\0]+)\0/g)].map(
      ([, oldMode, newMode, oldId, newId, letter, path = ""]) => ({
        path,
        status: letter === "A" ? "added" : letter === "D" ? "deleted" : "changed",
        before: `${oldMode} ${oldId}`,
        after: `${newMode} ${newId}`,
      }),
    );
  }

  /** `tree`, with each of these paths set to an entry of a `TreeChange`. */
  async edit(tree: string, entries: [path: string, entry: string][], encoding?: "latin1"): Promise<string> {
    const env = this.scratchIndex();
    const input = entries.map(([path, entry]) => `${entry}\t${path}\0`).join("");
    await this.run(["read-tree", tree], { env });
    await this.run(["update-index", "-z", "--add", "--replace", "--index-info"], { encoding, env, input });
    return this.writeTree(env);
  }

  /** `onto`, with the files that differ between the trees `from` and `to` as they are in `to`. */
  async replay(from: string, to: string, onto: string): Promise<string> {
    const changes = await this.changes(from, to, "latin1");
    return this.edit(
      onto,
      changes.map(({ path, after }) => [path, after]),
      "latin1",
    );
  }

  /** It is signed if the user's are, unless it is a draft, which no branch will hold. */
  commit(tree: string, parents: readonly string[], message: string, { isDraft = false } = {}): Promise<string> {
    const words = [...parents.flatMap((parent) => ["-p", parent]), tree];
    const { root, settings } = this.repository;
    return settings.signs && !isDraft
      ? signedCommit(root, words, { input: message, env: this.identity })
      : this.run(["commit-tree", ...words], { input: message });
  }
}
