import {
  accessSync,
  chmodSync,
  closeSync,
  constants,
  existsSync,
  fsyncSync,
  mkdirSync,
  openSync,
  renameSync,
  rmSync,
  statSync,
  unlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { type FileChange, sameBytes } from "./diff.js";
import { readBytes } from "./memory-file.js";

export const PRIVATE_FOLDER = ".unloop";

const stagingIn = (root: string): string => join(root, PRIVATE_FOLDER, "staging");
const stagedPath = (root: string, commit: number, at: number): string => join(stagingIn(root), `${commit}-${at}`);

function flushFolder(path: string): void {
  // Windows cannot open a folder, and logs its renames itself.
  if (process.platform === "win32") return;
  const descriptor = openSync(path, "r");
  try {
    fsyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

/** Does all of a commit's work that can fail for want of space or permission, and changes no memory. `mode` is for new files. */
export function stage(root: string, commit: number, changes: readonly FileChange[], mode: number): void {
  rmSync(stagingIn(root), { recursive: true, force: true });
  mkdirSync(stagingIn(root));
  const { dev } = statSync(stagingIn(root));
  for (const [at, { path, before, after }] of changes.entries()) {
    const folder = dirname(join(root, path));
    mkdirSync(folder, { recursive: true });
    accessSync(folder, constants.W_OK);
    if (statSync(folder).dev !== dev) throw new Error(`${folder} is on another file system than ${root}`);
    if (after) writeFileSync(stagedPath(root, commit, at), after, { flush: true, mode });
    if (after && before) chmodSync(stagedPath(root, commit, at), statSync(join(root, path)).mode);
  }
  flushFolder(stagingIn(root));
  flushFolder(dirname(stagingIn(root)));
}

/** Moves a staged commit into place. It can be repeated, and leaves a file that a person has edited since. */
export function publish(root: string, commit: number, changes: readonly FileChange[]): void {
  const due = [...changes.entries()].filter(
    ([at, { path, before, after }]) =>
      (!after || existsSync(stagedPath(root, commit, at))) && sameBytes(readBytes(root, path), before),
  );
  const folders = new Set(changes.map(({ path }) => dirname(join(root, path))));
  for (const folder of folders) mkdirSync(folder, { recursive: true });
  for (const [at, { path, after }] of due) {
    if (after) renameSync(stagedPath(root, commit, at), join(root, path));
    else unlinkSync(join(root, path));
  }
  for (const folder of [...folders, root]) flushFolder(folder);
}
