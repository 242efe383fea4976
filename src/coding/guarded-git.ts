import { appendFileSync, cpSync, existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { checkCommitSize } from "./commit-limit.js";
import { type GitOptions, type GitResult, git, tryGit } from "./git.js";
import type { Repository } from "./repository.js";
import type { Source } from "./source.js";
import { temporaryName } from "./tools/files.js";

const BYTES = { encoding: "latin1" } as const;
/** Without `dirty`, git would run itself in each nested repository, and obey the config that it found there. */
const STATUS = ["status", "--porcelain", "-z", "--untracked-files=all", "--no-renames", "--ignore-submodules=dirty"];

export interface TreeChange {
  path: string;
  status: "added" | "changed" | "deleted";
  /** Each is a mode and an object id, all zeros where the file is absent. */
  before: string;
  after: string;
}

/** Writes an empty git directory on `branch`, which takes no process and so no lock. */
export function writeGitDir(folder: string, repository: Repository, head: string, branch = "task"): void {
  for (const part of ["refs/heads", "objects/info", "info"]) mkdirSync(join(folder, part), { recursive: true });
  const isSha1 = repository.objectFormat === "sha1";
  const format = isSha1 ? "" : `[extensions]\n\tobjectFormat = ${repository.objectFormat}\n`;
  writeFileSync(
    join(folder, "config"),
    `[core]\n\trepositoryFormatVersion = ${isSha1 ? 0 : 1}\n\tbare = false\n${format}`,
  );
  writeFileSync(join(folder, "HEAD"), `ref: refs/heads/${branch}\n`);
  writeFileSync(join(folder, "refs/heads", branch), `${head}\n`);
  for (const file of ["shallow", "info/exclude"]) {
    if (existsSync(join(repository.gitDir, file)))
      writeFileSync(join(folder, file), readFileSync(join(repository.gitDir, file)));
  }
  // A write that was killed leaves its temporary file in the tree.
  appendFileSync(join(folder, "info/exclude"), `\n${temporaryName("*")}\n`);
}

/**
 * Git as the runner uses it on a tree that commands can write to. Its directory lies outside the tree and it reads no
 * other config, so there is no hook, filter or driver for a planted file to call on.
 */
export class GuardedGit {
  private readonly env: NodeJS.ProcessEnv;

  constructor(
    private readonly gitDir: string,
    private readonly tree: string,
    repository: Repository,
    { name, email }: Source["author"],
  ) {
    this.env = {
      GIT_DIR: gitDir,
      GIT_WORK_TREE: tree,
      GIT_OBJECT_DIRECTORY: join(repository.gitDir, "objects"),
      GIT_CONFIG_GLOBAL: "/dev/null",
      GIT_CONFIG_NOSYSTEM: "1",
      GIT_CONFIG_COUNT: "0",
      GIT_CONFIG_PARAMETERS: undefined,
      GIT_OPTIONAL_LOCKS: "0",
      GIT_LITERAL_PATHSPECS: "1",
      GIT_AUTHOR_NAME: name,
      GIT_AUTHOR_EMAIL: email,
      GIT_COMMITTER_NAME: name,
      GIT_COMMITTER_EMAIL: email,
    };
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
      if (lines.length)
        await this.run(["update-index", "-z", ...flags], { ...BYTES, env, input: `${lines.join("\0")}\0` });
    };
    for (;;) {
      const status = (await this.run(STATUS, { ...BYTES, env })).split("\0").filter(Boolean);
      if (preparedAt !== undefined) checkCommitSize(this.tree, status, preparedAt);
      const entries = status.filter((entry) => entry[1] !== " ");
      const paths = (keep: (entry: string) => boolean) => entries.filter(keep).map((entry) => entry.slice(3));
      const nested = paths((entry) => entry.endsWith("/"));
      if (!nested.length) {
        await update(
          ["--force-remove", "--stdin"],
          paths((entry) => entry.startsWith("D", 1) && entry[0] !== "U"),
        );
        await update(
          ["--add", "--remove", "--replace", "--stdin"],
          paths((entry) => entry[1] !== "D" || entry[0] === "U"),
        );
        return this.run(["write-tree"], { env });
      }
      // Once the index has an entry under a nested repository, git lists its files as those of any folder.
      const empty = await this.run(["hash-object", "-w", "--stdin"], { input: "" });
      await update(
        ["--add", "--replace", "--index-info"],
        nested.map((folder) => `100644 ${empty}\t${folder}.unloop-absent`),
      );
    }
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
    return this.run(["write-tree"], { env });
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

  commit(tree: string, parents: readonly string[], message: string): Promise<string> {
    return this.run(["commit-tree", ...parents.flatMap((parent) => ["-p", parent]), tree], { input: message });
  }
}
