/** What the agent that resolves a merge is told, and what counts as a conflict that it has left. */

import { lstatSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { clipMiddle, listed } from "../base/clip.js";
import { asString } from "../base/json.js";
import type { Journal } from "../journal/journal.js";
import type { Failure } from "../recovery/outcome.js";
import { beginsAsPointer } from "./lfs.js";
import type { Workbench } from "./workbench.js";
import type { Workspace } from "./workspace.js";

const MARKER = /^(?:<{7}|>{7})(?: |$)/m;
const MAX_PURPOSE_LENGTH = 2000;

/** Empty for anything but a regular file. */
function contentOf({ tree }: Workspace, path: string): Buffer {
  const file = join(tree, path);
  return lstatSync(file, { throwIfNoEntry: false })?.isFile() ? readFileSync(file) : Buffer.alloc(0);
}

/** Git leaves one side of a binary file with no marker in it, which would pass for a resolution. Of an LFS file it leaves only pointers. */
export const hasBinaryConflict = (workspace: Workspace): boolean =>
  workspace.state.conflicts?.some((path) => {
    const content = contentOf(workspace, path);
    return content.includes(0) || beginsAsPointer(content);
  }) ?? false;

export async function resolverTask(
  workspace: Workspace,
  journal: Journal,
  into: string,
  prompt: string,
): Promise<string> {
  const { conflicts = [], parents } = workspace.state;
  const [branch = "", task = ""] = parents;
  const purposes: string[] = [];
  for (const message of await workspace.repository.messagesOn(branch, task, conflicts)) {
    const runId = /^Unloop-Run: (\w+)$/m.exec(message)?.[1] ?? "";
    const run = await journal.db.selectFrom("runs").select("id").where("id", "=", runId).executeTakeFirst();
    const asked = run && (await journal.readRun(run.id)).request?.prompt;
    purposes.push(`- ${clipMiddle((asked ?? message).trim(), MAX_PURPOSE_LENGTH)}`);
  }
  return `A finished task is being merged into the branch ${into}, and these files conflict:
${conflicts.map((path) => `- ${path}`).join("\n")}

Between the conflict markers, HEAD is the branch and the other side is the task. Edit the files so that the purposes of \
both sides are met and no marker is left. A file with no markers was deleted or moved by one side: delete it, or write it \
again to keep it. Change nothing else. If both purposes cannot be met, give up.

The task was:
${prompt}

The branch's changes to these files were for:
${purposes.join("\n") || "(not known)"}`;
}

/** A file that one side deleted has no markers, so only touching it shows that a choice was made. */
export async function objectionToLeft({ workspace, writes }: Workbench): Promise<Failure | undefined> {
  const { conflicts = [] } = workspace.state;
  const { changes } = await workspace.workIn(await workspace.snapshot());
  const marked = conflicts.filter((path) => MARKER.test(contentOf(workspace, path).toString()));
  if (marked.length) return { class: "merge_conflict", message: `conflict markers are left in ${listed(marked)}` };
  const written = writes.flatMap(({ name, arguments: values }) =>
    name === "replace_file" ? resolve(workspace.tree, asString(values.file_path) ?? "") : [],
  );
  const left = conflicts.filter((path) => {
    const file = join(workspace.tree, path);
    const isTouched = changes.some((change) => change.path === path) || written.includes(file);
    return !isTouched && lstatSync(file, { throwIfNoEntry: false });
  });
  if (!left.length) return undefined;
  const detail = "One side deleted or moved it. Delete it, or write it again with replace_file to keep it.";
  return { class: "merge_conflict", message: `the conflict in ${listed(left)} was left as it was`, detail };
}
