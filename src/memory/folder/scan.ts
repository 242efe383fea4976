import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { kindNamed } from "./memory-file.js";

/** The coarsest clock that a file system in use has. */
const CLOCK_TICK_MS = 2000;

/** Changes whenever the file does, unless it changes twice in one tick of the file system's clock. */
export function stampOf(
  root: string,
  path: string,
): { stamp: string; isSettled: boolean; mtimeMs: number } | undefined {
  const stats = statSync(`${root}/${path}`, { throwIfNoEntry: false });
  if (!stats) return undefined;
  const { size, ino, mtimeMs, ctimeMs } = stats;
  return { stamp: `${size}:${ino}:${mtimeMs}:${ctimeMs}`, isSettled: Date.now() - ctimeMs > CLOCK_TICK_MS, mtimeMs };
}

/** The Markdown files in the five folders of the kinds, and every folder that was looked in. Links are not followed. */
export function scan(root: string): { files: string[]; folders: string[] } {
  const files: string[] = [];
  const folders = readdirSync(root, { withFileTypes: true })
    .filter((entry) => !entry.isFile() && kindNamed(entry.name))
    .map((entry) => entry.name);
  for (const folder of folders) {
    for (const entry of readdirSync(join(root, folder), { withFileTypes: true })) {
      if (entry.name.startsWith(".")) continue;
      if (entry.isDirectory()) folders.push(`${folder}/${entry.name}`);
      else if (entry.isFile() && /\.md$/i.test(entry.name)) files.push(`${folder}/${entry.name}`);
    }
  }
  return { files, folders: [".", ...folders] };
}
