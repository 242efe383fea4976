import { lstatSync, type Stats } from "node:fs";
import { readlink, realpath } from "node:fs/promises";
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import type { Shell } from "../shell.js";

const MAX_LINKS = 40;

/** Where the tools work. Both paths are real ones. */
export interface ToolScope {
  root: string;
  /** For scratch files and long output. */
  temp?: string;
  /** Where commands run meanwhile, if any do. */
  shell?: Shell;
  /** 1 gives the tools that a run begun by release 0.1 must resume with. */
  version?: 1 | 2;
}

export function isInside(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way !== ".." && !way.startsWith(`..${sep}`) && !isAbsolute(way);
}

export const unlessAbsent = (error: NodeJS.ErrnoException): undefined => {
  if (error.code === "ENOENT" || error.code === "ENOTDIR" || error.code === "EINVAL") return undefined;
  throw error;
};

/** Where a path leads once every link is followed, also when it, or a link's target, does not exist yet. */
export async function realLocation(path: string, links = 0): Promise<string> {
  const real = await realpath(path).catch(unlessAbsent);
  if (real) return real;
  const parent = await realLocation(dirname(path), links);
  const target = await readlink(join(parent, basename(path))).catch(unlessAbsent);
  if (target === undefined) return join(parent, basename(path));
  if (links >= MAX_LINKS) throw new Error("the path goes through too many links");
  return realLocation(resolve(parent, target), links + 1);
}

/** The stats of a file in `root`, unless it is a link or the way to it leads through anything but folders. */
export function plainFileIn(root: string, path: string): Stats | undefined {
  const steps = path.split("/");
  const statsAt = (depth: number) => lstatSync(join(root, ...steps.slice(0, depth)), { throwIfNoEntry: false });
  for (let depth = 1; depth < steps.length; depth++) if (!statsAt(depth)?.isDirectory()) return undefined;
  const stats = statsAt(steps.length);
  return stats?.isFile() ? stats : undefined;
}

/** The real path that a model's path means. `root` must itself be real. */
export async function pathInside(root: string, written: string, access: "read" | "write"): Promise<string> {
  if (written.includes("\0")) throw new Error("a path cannot hold a NUL character");
  const named = resolve(root, written);
  const real = await realLocation(named);
  if (!isInside(root, real)) throw new Error(`${written} is outside the repository. Use a path relative to its root.`);
  // Some file systems ignore letter case and trailing dots.
  const entersGit = [named, real].some((path) =>
    relative(root, path)
      .split(sep)
      .some((part) => /^\.git[. ]*$/i.test(part)),
  );
  if (access === "write" && entersGit) throw new Error(`${written} is inside .git, which cannot be written to.`);
  return real;
}

/** As `pathInside`, for a path that may also lie in the temp folder. `root` is the folder that it lies in. */
export async function locate({ root: tree, temp }: ToolScope, written: string, access: "read" | "write") {
  const named = temp ? written.replace(/^\$(?:TMPDIR|\{TMPDIR\})(?=\/|$)/, () => temp) : written;
  const root = temp && isAbsolute(named) && isInside(temp, named) ? temp : tree;
  return { root, path: await pathInside(root, named, access) };
}
