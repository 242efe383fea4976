import { existsSync, readFileSync, realpathSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, isAbsolute, join, resolve } from "node:path";

/** Claude Code's worktrees, which are often gone by the time that their logs are read. */
const IN_WORKTREE = /[\\/]\.claude[\\/]worktrees[\\/].*/;

const LOGIN = /(?<=:\/\/)[^/]*@/;

const foldersFrom = (path: string): string[] => (dirname(path) === path ? [] : [path, ...foldersFrom(dirname(path))]);

/**
 * The project that a folder is part of: its repository's main checkout, or else the folder itself. A path of another
 * system stays as it is, and so does a URL, but for its login.
 */
export function projectAt(folder: string): string {
  const path = folder.replace(IN_WORKTREE, "");
  if (!isAbsolute(path)) return path.replace(LOGIN, "");
  const real = existsSync(path) ? realpathSync(path) : resolve(path);
  // A home folder that is kept in git does not make one project of all that is in it.
  const root = foldersFrom(real).find((each) => each !== homedir() && existsSync(join(each, ".git")));
  // Some clients start a server in the root folder, which is no project.
  if (!root) return dirname(real) === real ? "" : real;
  const link = statSync(join(root, ".git")).isFile() ? readFileSync(join(root, ".git"), "utf8") : "";
  const main = /^gitdir: (.+?)[\\/]\.git[\\/]worktrees[\\/]/.exec(link)?.[1];
  return main ? resolve(root, main) : root;
}

/** Each value of a memory's `project` that makes it apply in this one: its folder or one above, or its bare name. */
export function namesOf(project: string): string[] {
  const folders = isAbsolute(project) ? foldersFrom(project) : [project];
  const fromHome = folders.flatMap((path) =>
    path.startsWith(join(homedir(), "/")) ? `~${path.slice(homedir().length)}` : [],
  );
  return [...folders, ...fromHome].flatMap((path) => [path, `${path}/`]).concat(basename(project, ".git"));
}

/** As `projectAt`, for a project that a caller names: a folder, which may be relative, a URL or a bare name. */
export const projectOf = (given: string): string => projectAt(existsSync(given) ? resolve(given) : given);
