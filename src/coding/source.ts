import { statSync } from "node:fs";
import { resolve } from "node:path";
import { messageOf, UsageError } from "../base/errors.js";
import { git, tryGit } from "./git.js";
import { isInside, realLocation } from "./tools/paths.js";

/** Where a job's code comes from and its branch goes to. It is part of the job's payload. */
export interface Source {
  /** The root of a checkout on this machine or, if `isRemote`, a URL that git can fetch from and push to. */
  location: string;
  isRemote?: boolean;
  /** The commit that work starts from. */
  head: string;
  author: { name: string; email: string };
}

export const isGitUrl = (text: string): boolean => /^[a-z][a-z\d+.-]*:\/\/|^[\w.-]+@[\w.-]+:/i.test(text);

async function authorIn(folder: string): Promise<Source["author"]> {
  const [name, email] = await Promise.all(["user.name", "user.email"].map((key) => tryGit(folder, ["config", key])));
  return { name: name?.stdout || "unloop", email: email?.stdout || "unloop@localhost" };
}

/** The user's checkout that `folder` is in. */
export async function localSource(folder: string): Promise<Source> {
  const path = resolve(folder);
  if (!statSync(path, { throwIfNoEntry: false })?.isDirectory())
    throw new UsageError("no_repository", `${path} is not a folder`);
  const top = await tryGit(path, ["rev-parse", "--show-toplevel"]).catch((cause: unknown) => {
    throw new UsageError("no_git", messageOf(cause), { cause });
  });
  if (top.exitCode !== 0) {
    const reason = /not a git repository/.test(top.stderr)
      ? "is not in a git repository"
      : `cannot be used: ${top.stderr.split("\n")[0]}`;
    throw new UsageError("no_repository", `${path} ${reason}`);
  }
  const location = top.stdout;
  const [head, author] = await Promise.all([
    tryGit(location, ["rev-parse", "--verify", "--quiet", "HEAD^{commit}"]),
    authorIn(location),
  ]);
  if (head.exitCode !== 0)
    throw new UsageError("no_commit", `${location} has no commit yet: make one for the task to start from`);
  return { location, head: head.stdout, author };
}

/** The repository at a URL or, given the user's checkout, at one of its remotes. Work then starts from the checkout's commit. */
export async function remoteSource(remote: string, checkout?: Source): Promise<Source> {
  const folder = checkout?.location ?? ".";
  const named = checkout && (await tryGit(folder, ["config", "--get", `remote.${remote}.url`])).stdout;
  const url = named || remote;
  // A job is stored for others to read, so each machine must bring its own credentials.
  if (/^https?:\/\/[^/]*@|^[a-z+]+:\/\/[^/@]*:[^/@]*@/i.test(url))
    throw new UsageError(
      "secret_in_url",
      "the repository's URL holds a user or a password: give the bare URL, and let a git credential helper supply them",
    );
  const location = /^[^/]+:/.test(url) ? url : resolve(named ? folder : ".", url);
  const listed = await tryGit(folder, ["ls-remote", "--", location, "HEAD"]);
  if (listed.exitCode !== 0)
    throw new UsageError("no_repository", `cannot reach ${location}: ${listed.stderr.split("\n")[0]}`);
  const head = checkout?.head ?? listed.stdout.split("\t")[0];
  if (!head) throw new UsageError("no_commit", `${location} has no commit on its default branch`);
  return { location, isRemote: true, head, author: checkout?.author ?? (await authorIn(folder)) };
}

/** Without optional locks, `status` does not refresh the user's index. */
export async function uncommittedFiles({ location }: Source): Promise<string[]> {
  const words = ["--no-optional-locks", "status", "--porcelain", "-z", "--no-renames", "--untracked-files=normal"];
  return (await git(location, words)).split("\0").flatMap((entry) => entry.slice(3) || []);
}

/** `check-ignore` would take the path for a pattern when it looks for tracked files, so that is asked apart. */
export async function isIgnored(root: string, path: string): Promise<boolean> {
  if ((await tryGit(root, ["check-ignore", "--quiet", "--no-index", "--", path])).exitCode !== 0) return false;
  return !(await git(root, ["--literal-pathspecs", "ls-files", "--", path]));
}

/** Workspaces inside the repository would show up in its status and in every search. */
export async function checkHomeIsOutside({ location }: Source, home: string): Promise<void> {
  const real = await realLocation(home);
  if (!isInside(location, real)) return;
  if (await isIgnored(location, `${real}/workspaces`)) return;
  throw new UsageError(
    "home_in_repository",
    `${home} is inside the repository: set UNLOOP_HOME to a folder outside it`,
  );
}
