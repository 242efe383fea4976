/** Pushes a task's commit, and opens its one pull request or brings that up to date. */

import { UsageError } from "../base/errors.js";
import { isObject, parseJson } from "../base/json.js";
import { gitEnvironment } from "./environment.js";
import { git, tryGit } from "./git.js";
import type { Repository } from "./repository.js";
import type { Source } from "./source.js";

/** Where a task's pull request goes. */
export interface PullRequestTarget {
  /** The name of one of the checkout's remotes, or a remote source's URL. */
  remote: string;
  /** The remote branch. It stays the same when the task is retried or revised, and so does the pull request. */
  head: string;
}

export interface PullRequest {
  commit: string;
  title: string;
  body: string;
  isDraft: boolean;
  secrets: readonly string[];
  signal: AbortSignal;
}

const MAX_SCANNED_BYTES = 64 * 1024 * 1024;
const TIMEOUT_MS = 120_000;
/** Only what is between these is ever rewritten, so people can add to the description. */
const [START, END] = ["<!-- unloop -->", "<!-- /unloop -->"];

async function gh(words: string[], cwd: string, input?: string, cancelSignal?: AbortSignal) {
  const { execa } = await import("execa");
  const env = { ...gitEnvironment(), GH_PROMPT_DISABLED: "1", GH_NO_UPDATE_NOTIFIER: "1", NO_COLOR: "1" };
  const options = { cwd, env, extendEnv: false, input: input ?? "", reject: false, timeout: TIMEOUT_MS, cancelSignal };
  return execa("gh", words, options);
}

/** The remote that `--pr` pushes to. What can be known to fail is refused before any work is paid for. */
export async function pullRequestRemote(source: Source, warn: (message: string) => void): Promise<string> {
  if ((await gh(["--version"], ".")).code === "ENOENT")
    throw new UsageError("no_gh", "--pr needs the GitHub CLI, gh: install it, and run gh auth login");
  const { location, isRemote, branch, head } = source;
  if (!branch) warn("Work does not start from a branch, so the pull requests will be against the default one.");
  if (isRemote) return location;
  const remotes = (await git(location, ["remote"])).split("\n").filter(Boolean);
  const tracked = branch && (await tryGit(location, ["config", "--get", `branch.${branch}.remote`])).stdout;
  const remote = [tracked, "origin", remotes.length === 1 && remotes[0]].find((name) => name && remotes.includes(name));
  if (!remote) throw new UsageError("no_remote", `--pr needs a remote to push to, and ${location} has no origin`);
  const pushed = await git(location, ["for-each-ref", "--count=1", `--contains=${head}`, `refs/remotes/${remote}/`]);
  if (!pushed)
    warn(`${remote} does not seem to have the commit that work starts from, so it will be pushed with the tasks.`);
  return remote;
}

/** Returns the pull request's URL. It is safe to repeat. */
export async function deliver(
  repository: Repository,
  source: Source,
  target: PullRequestTarget,
  { commit, title, body, isDraft, secrets, signal }: PullRequest,
): Promise<string> {
  const named =
    source.isRemote &&
    /^(?:[a-z+]+:\/\/)?(?:[^@/]+@)?([\w.-]+)(?::\d+)?[:/]([\w.-]+\/[\w.-]+?)(?:\.git)?\/?$/.exec(target.remote);
  const ask = async (words: string[], input?: string) => {
    const result = await gh(
      ["pr", ...words, ...(named ? ["--repo", `${named[1]}/${named[2]}`] : [])],
      repository.root,
      input,
      signal,
    );
    if (result.failed) throw new Error(`gh pr ${words[0]} failed: ${result.stderr.trim() || result.shortMessage}`);
    return result.stdout.trim();
  };
  const fields = "url,state,isDraft,body,isCrossRepository";
  const listed = parseJson(await ask(["list", "--head", target.head, "--state", "all", "--json", fields]));
  if (!Array.isArray(listed)) throw new Error("gh pr list gave no JSON list");
  // Anybody can open a pull request from a fork's branch of the same name.
  const own = listed.filter(isObject).filter((entry) => !entry.isCrossRepository);
  const open = own.find(({ state = "OPEN" }) => state === "OPEN");
  if (!open && own[0]) throw new Error(`its pull request is ${String(own[0].state).toLowerCase()}: ${own[0].url}`);
  const section = `${START}\n${body}\n${END}`;
  // A pull request is a draft before it gets unfinished work, and is ready only once it has the finished work.
  if (open && isDraft && !open.isDraft) await ask(["ready", String(open.url), "--undo"]);
  await refuseSecrets(repository, source.head, commit, secrets);
  const isLast = await push(repository, target, commit);
  if (!open) {
    const base = source.branch ? ["--base", source.branch] : [];
    const words = ["create", "--head", target.head, ...base, "--title", title, "--body-file", "-"];
    const printed = await ask([...words, ...(isDraft || !isLast ? ["--draft"] : [])], section);
    const url = printed.match(/https?:\/\/\S+/g)?.at(-1);
    if (!url) throw new Error("gh pr create printed no URL");
    return url;
  }
  const [url, old] = [String(open.url), String(open.body ?? "").replaceAll("\r\n", "\n")];
  const [from, to] = [old.indexOf(START), old.lastIndexOf(END)];
  const updated =
    from < 0 || to < from ? `${old}\n\n${section}`.trim() : old.slice(0, from) + section + old.slice(to + END.length);
  if (updated !== old) await ask(["edit", url, "--body-file", "-"], updated);
  if (!isDraft && isLast && open.isDraft) await ask(["ready", url]);
  return url;
}

/** Shorter values, such as a test database's password, stand in ordinary code too. */
const MIN_SECRET_LENGTH = 12;

async function refuseSecrets(
  { root }: Repository,
  base: string,
  commit: string,
  secrets: readonly string[],
): Promise<void> {
  const known = secrets.filter((secret) => secret.length >= MIN_SECRET_LENGTH);
  if (!known.length) return;
  const flags = ["--format=", "--patch", "--unified=0", "--text", "--no-textconv", "--no-ext-diff", "--no-color"];
  const { stdout } = await tryGit(root, ["log", ...flags, commit, `^${base}`, "--"], { cutAt: MAX_SCANNED_BYTES });
  const holdsOne = (file: string) =>
    file.split("\n").some((line) => line.startsWith("+") && known.some((secret) => line.includes(secret)));
  const file = stdout.split(/^(?=diff --git )/m).find(holdsOne);
  if (file)
    throw new Error(
      `nothing was pushed, because a commit adds a secret from the environment to ${/^\+\+\+ (?:b\/)?(.*)/m.exec(file)?.[1]}. To start over: unloop run`,
    );
}

/**
 * A retry replaces the commits of the attempt before it. A commit that a person has pushed is never lost. Says whether
 * `commit` is now the branch's last, since nothing after it has been verified.
 */
async function push(repository: Repository, { remote, head }: PullRequestTarget, commit: string): Promise<boolean> {
  const { root } = repository;
  const ref = `refs/heads/${head}`;
  const listed = (await git(root, ["ls-remote", "--", remote, ref])).split("\n").map((line) => line.split("\t"));
  const [tip = ""] = listed.find(([, name]) => name === ref) ?? [];
  if (tip === commit) return true;
  if (tip) {
    if ((await tryGit(root, ["merge-base", "--is-ancestor", commit, tip])).exitCode === 0) return false;
    const lost = await tryGit(root, ["log", "-z", "--format=%B", tip, `^${commit}`, "--"]);
    const messages = lost.stdout.split("\0").filter((message) => message.trim());
    if (lost.exitCode !== 0 || !messages.every((message) => /^Unloop-Run: /m.test(message)))
      throw new Error(
        `somebody has pushed to ${head}. Pull that into the task's branch. Then unloop revise, or push it yourself and unloop retry`,
      );
  }
  await repository.pushLfsObjects(remote, commit);
  await git(root, [
    "push",
    "--quiet",
    "--no-follow-tags",
    `--force-with-lease=${ref}:${tip}`,
    "--",
    remote,
    `${commit}:${ref}`,
  ]);
  return true;
}
