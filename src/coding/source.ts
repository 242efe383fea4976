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
  /** The branch that `head` was taken from: `x` for `origin/x` too. Absent for a tag, a commit or a detached head. */
  branch?: string;
  author: { name: string; email: string };
  /** The checkout that named this remote signs its commits, which a mirror cannot know. */
  isSigned?: boolean;
}

export const isGitUrl = (text: string): boolean => /^[a-z][a-z\d+.-]*:\/\/|^[\w.-]+@[\w.-]+:/i.test(text);

async function authorIn(folder: string): Promise<Source["author"]> {
  const [name, email] = await Promise.all(["user.name", "user.email"].map((key) => tryGit(folder, ["config", key])));
  return { name: name?.stdout || "unloop", email: email?.stdout || "unloop@localhost" };
}

type Start = Pick<Source, "head" | "branch">;

const COMMIT_ID = /^(?:[\da-f]{40}|[\da-f]{64})$/;

const badBase = (base: string, location: string): UsageError =>
  new UsageError(
    "invalid_base",
    `cannot start from ${JSON.stringify(base)}: it is no branch, tag or commit of ${location}`,
  );

/** Nothing if `ref` leads to no commit. */
async function localStart(location: string, ref: string): Promise<Start | undefined> {
  const parse = async (...words: string[]) =>
    (await tryGit(location, ["rev-parse", "--verify", "--quiet", ...words])).stdout;
  const [head, name] = await Promise.all([
    parse("--end-of-options", `${ref}^{commit}`),
    parse("--symbolic-full-name", "--end-of-options", ref),
  ]);
  if (!COMMIT_ID.test(head)) return undefined;
  if (!name.startsWith("refs/remotes/")) return { head, branch: /^refs\/heads\/(.+)/.exec(name)?.[1] };
  // A remote's own name may hold a slash.
  const tracking = name.slice("refs/remotes/".length);
  const remote = (await git(location, ["remote"])).split("\n").findLast((known) => tracking.startsWith(`${known}/`));
  return { head, branch: tracking.slice(remote?.length ?? tracking.indexOf("/")).slice(1) || undefined };
}

/** `listed` is what `ls-remote --symref` printed. As in a checkout, a tag goes before a branch of the same name. */
function remoteStart(listed: string, ref: string): Start | undefined {
  const lines = listed.split("\n").map((line) => line.split("\t"));
  for (const name of [ref, `refs/tags/${ref}`, `refs/heads/${ref}`]) {
    const values = lines.flatMap(([value = "", found]) => (found === name || found === `${name}^{}` ? value : []));
    const head = values.findLast((value) => COMMIT_ID.test(value));
    const target = values.find((value) => value.startsWith("ref: "))?.slice("ref: ".length) ?? name;
    if (head) return { head, branch: /^refs\/heads\/(.+)/.exec(target)?.[1] };
  }
  return COMMIT_ID.test(ref) ? { head: ref } : undefined;
}

/** The user's checkout that `folder` is in. Work starts from `base`, or else from what is checked out. */
export async function localSource(folder: string, base?: string): Promise<Source> {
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
  const [start, author] = await Promise.all([localStart(location, base ?? "HEAD"), authorIn(location)]);
  if (start) return { location, ...start, author };
  if (base !== undefined) throw badBase(base, location);
  throw new UsageError("no_commit", `${location} has no commit yet: make one for the task to start from`);
}

/**
 * The repository at a URL, where work starts from `base` or else from the default branch. Given the user's checkout,
 * `remote` may name one of its remotes, and work starts where the checkout's would.
 */
export async function remoteSource(remote: string, checkout?: Source, base?: string): Promise<Source> {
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
  const ref = base ?? "HEAD";
  const listed = await tryGit(folder, ["ls-remote", "--symref", "--", location, ref, `${ref}^{}`]);
  if (listed.exitCode !== 0)
    throw new UsageError("no_repository", `cannot reach ${location}: ${listed.stderr.split("\n")[0]}`);
  if (checkout) {
    const signs = await tryGit(folder, ["config", "--type=bool", "commit.gpgsign"]);
    return { ...checkout, location, isRemote: true, ...(signs.stdout === "true" && { isSigned: true }) };
  }
  const start = remoteStart(listed.stdout, ref);
  if (start) return { location, isRemote: true, ...start, author: await authorIn(folder) };
  if (base !== undefined) throw badBase(base, location);
  throw new UsageError("no_commit", `${location} has no commit on its default branch`);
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
