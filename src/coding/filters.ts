/** Finds the files that the user's git would pass through a filter, and a workspace's does not. */

import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { GuardedGit } from "./guarded-git.js";
import type { RepositorySettings } from "./repository-settings.js";
import { plainFileIn } from "./tools/paths.js";

const MAX_ATTRIBUTES_BYTES = 1024 * 1024;

/** A filter is a program, and would run outside the sandbox on what a command wrote. LFS has a safe one of our own. */
const isSkipped = (name: string, { filters, lfsStore }: RepositorySettings): boolean =>
  name === "lfs" ? !lfsStore : filters.includes(name);

function attributesIn(tree: string, folder: string): string {
  const path = `${folder}/.gitattributes`;
  const stats = plainFileIn(tree, path);
  return stats && stats.size <= MAX_ATTRIBUTES_BYTES ? readFileSync(join(tree, path), "latin1") : "";
}

/** The skipped filters that the attributes at the root, or above these files, name. It takes no process. */
export function skippedFilters(
  { tree, repository: { settings } }: GuardedGit,
  paths: readonly string[] = [],
): string[] {
  const folders = new Set(["."]);
  for (const path of paths) for (let at = dirname(path); !folders.has(at); at = dirname(at)) folders.add(at);
  const text = [settings.attributes, ...[...folders].map((folder) => attributesIn(tree, folder))].join("\n");
  const names = text.replace(/^\s*#.*/gm, "").match(/(?<=[ \t]filter=)\S+/g);
  return [...new Set(names)].filter((name) => isSkipped(name, settings));
}

/** Those of `paths` that miss their filter, by its name. */
export async function unfiltered(git: GuardedGit, paths: readonly string[]): Promise<Map<string, string[]>> {
  const found = new Map<string, string[]>();
  if (!skippedFilters(git, paths).length) return found;
  const answer = await git.run(["check-attr", "-z", "--stdin", "filter"], { input: paths.join("\0") });
  for (const [, path = "", name = ""] of answer.matchAll(/([^\0]+)\0filter\0([^\0]*)\0/g))
    if (isSkipped(name, git.repository.settings)) found.set(name, [...(found.get(name) ?? []), path]);
  return found;
}
