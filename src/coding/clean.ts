import { existsSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { clip } from "../base/clip.js";
import { messageOf } from "../base/errors.js";
import type { Journal } from "../journal/journal.js";
import { isShared } from "../journal/postgres.js";
import { queueDb } from "../queue/tables.js";
import { Repository } from "./repository.js";
import { Workspace } from "./workspace.js";
import { readWorkspaceState, removeWorkspace, workspacesIn } from "./workspace-folder.js";

export interface Cleaning {
  removed: string[];
  kept: { workspace: string; reason: string }[];
}

/** Removes the workspaces that hold nothing which is not on a branch. `force` also gives up unsaved work of ended jobs. */
export async function cleanWorkspaces(journal: Journal, { force = false, dryRun = false }): Promise<Cleaning> {
  const cleaning: Cleaning = { removed: [], kept: [] };
  const root = workspacesIn(journal.home);
  for (const name of existsSync(root) ? (await readdir(root)).sort() : []) {
    const workspace = join(root, name);
    const reason = await reasonToKeep(journal, workspace, name, force);
    if (reason) cleaning.kept.push({ workspace, reason });
    else cleaning.removed.push(workspace);
    if (!reason && !dryRun) await removeWorkspace(workspace);
  }
  return cleaning;
}

async function reasonToKeep(
  journal: Journal,
  folder: string,
  name: string,
  force: boolean,
): Promise<string | undefined> {
  const [runId = "", claim] = name.split("-");
  const db = queueDb(journal);
  const job = await db.selectFrom("jobs").select(["state", "claims"]).where("run_id", "=", runId).executeTakeFirst();
  const run = await db.selectFrom("runs").select("id").where("id", "=", runId).executeTakeFirst();
  if (job?.state === "queued" || job?.state === "running") return "its job is not finished";
  // It may be in use at this moment.
  if (!job && !run) return force ? undefined : "it belongs to no job in this store";
  // A later owner carried its work on.
  if (force || (isShared(db) && job?.state === "succeeded" && Number(claim) < job.claims)) return undefined;
  const checkpoint = await db.selectFrom("checkpoints").select("seq").where("run_id", "=", runId).executeTakeFirst();
  if (checkpoint && !isShared(db)) return "its run can still be carried on in it";
  return unsavedWork(folder, journal.home).catch((error: unknown) => `it could not be checked: ${messageOf(error)}`);
}

async function unsavedWork(folder: string, home: string): Promise<string | undefined> {
  const state = readWorkspaceState(folder);
  if (!state) return undefined;
  if (state.undelivered?.length) return `no commit can hold ${clip(state.undelivered.join(", "), 200)}`;
  const repository = await Repository.open(state.source, home);
  const snapshot = await Workspace.inspect(folder, repository, state);
  if (snapshot === state.prepared) return undefined;
  if (snapshot !== state.saved?.snapshot) return "it has changes that are on no branch";
  const { branch, commit } = state.saved;
  return (await repository.isOnABranch(commit)) ? undefined : `its work is no longer on ${branch}`;
}
