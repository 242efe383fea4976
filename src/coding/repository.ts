import { statSync } from "node:fs";
import { resolve } from "node:path";
import { messageOf, UsageError } from "../recovery/usage-error.js";
import { git, tryGit } from "./git.js";
import { isInside, realLocation } from "./tools/paths.js";

/** The user's repository. Nothing in unloop writes to it but to add a branch. */
export interface Repository {
  root: string;
  /** The commit that work starts from. */
  head: string;
  author: { name: string; email: string };
}

export async function openRepository(folder: string): Promise<Repository> {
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
  const root = top.stdout;
  const [head, name, email] = await Promise.all([
    tryGit(root, ["rev-parse", "--verify", "--quiet", "HEAD^{commit}"]),
    tryGit(root, ["config", "user.name"]),
    tryGit(root, ["config", "user.email"]),
  ]);
  if (head.exitCode !== 0)
    throw new UsageError("no_commit", `${root} has no commit yet: make one for the task to start from`);
  return {
    root,
    head: head.stdout,
    author: { name: name.stdout || "unloop", email: email.stdout || "unloop@localhost" },
  };
}

/** Without optional locks, `status` does not refresh the user's index. */
export const hasUncommittedChanges = async ({ root }: Repository): Promise<boolean> =>
  (await git(root, ["--no-optional-locks", "status", "--porcelain", "--untracked-files=no"])) !== "";

/** Workspaces inside the repository would show up in its status and in every search. */
export async function checkHomeIsOutside({ root }: Repository, home: string): Promise<void> {
  const real = await realLocation(home);
  if (!isInside(root, real) || (await tryGit(root, ["check-ignore", "--quiet", `${real}/workspaces`])).exitCode === 0)
    return;
  throw new UsageError(
    "home_in_repository",
    `${home} is inside the repository: set UNLOOP_HOME to a folder outside it`,
  );
}
