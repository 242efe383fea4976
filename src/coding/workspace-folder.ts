/** Finds, reads and removes the folder of a workspace. None of it takes git or the repository. */
import { existsSync, readFileSync, renameSync, rmSync } from "node:fs";
import { chmod, readdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { UsageError } from "../base/errors.js";
import type { Source } from "./source.js";
import type { Submodules } from "./submodules.js";

export const STATE_VERSION = 1;

/** What a later process must know of a workspace. The file is written last, so one without it was never used. */
export interface WorkspaceState {
  version: number;
  runId: string;
  source: Source;
  /** What the work will be committed on: one commit, or the two sides of a merge. */
  parents: string[];
  /** The tree as it was checked out, and as it was after the setup command. */
  start: string;
  prepared: string;
  /** The files that a merge left with conflicts. */
  conflicts?: string[];
  /** The last snapshot that was saved, and the branch that it went to. */
  saved?: { snapshot: string; commit: string; branch: string };
  /** Files that the model wrote and no commit holds. */
  undelivered?: string[];
  submodules?: Submodules;
  /** Sentences on what the tree lacks that the user's checkout has. */
  caveats?: string[];
}

export const workspacesIn = (home: string): string => join(home, "workspaces");

export function readWorkspaceState(folder: string): WorkspaceState | undefined {
  const path = join(folder, "state.json");
  const state: WorkspaceState | undefined = existsSync(path) ? JSON.parse(readFileSync(path, "utf8")) : undefined;
  if (!state || state.version <= STATE_VERSION) return state;
  throw new UsageError("newer_format", `${folder} has format ${state.version}, and needs a newer unloop`);
}

export const HIDDEN_TREE = "hidden";

/** Also for a process that died while the tree was hidden. What was written under its name meanwhile is dropped. */
export function unhideTree(folder: string): void {
  if (!existsSync(join(folder, HIDDEN_TREE))) return;
  rmSync(join(folder, "tree"), { recursive: true, force: true });
  renameSync(join(folder, HIDDEN_TREE), join(folder, "tree"));
}

export async function removeWorkspace(folder: string): Promise<void> {
  const remove = () => rm(folder, { recursive: true, force: true, maxRetries: 2 });
  await remove().catch(async (error: NodeJS.ErrnoException) => {
    if (error.code !== "EACCES") throw error;
    await makeWritable(folder);
    await remove();
  });
}

/** Go makes the folders of its module cache read-only. A removal that has failed may still be deleting some. */
async function makeWritable(folder: string): Promise<void> {
  try {
    await chmod(folder, 0o700);
    for (const entry of await readdir(folder, { withFileTypes: true }))
      if (entry.isDirectory()) await makeWritable(join(folder, entry.name));
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ENOENT") throw error;
  }
}
