import { clip } from "../base/clip.js";
import { plainLine } from "../base/plain-text.js";
import type { MemoryFolder } from "./folder/memory-folder.js";

const MAX_NAMED = 5;

/** A line for each memory that is left out because its file cannot be read. */
export async function unreadableIn(folder: MemoryFolder): Promise<string[]> {
  const files = await folder.unreadable();
  const lines = files
    .slice(0, MAX_NAMED)
    .map(({ path, problem }) => `cannot read the memory ${plainLine(path)}: ${clip(problem, 120)}`);
  const more = files.length - lines.length;
  return more ? [...lines, `cannot read ${more} more memories, which \`unloop memory list\` names`] : lines;
}

/** What whoever relies on a folder should know of it. An empty one may be a mistyped path. */
export async function warningsAbout(folder: MemoryFolder): Promise<string[]> {
  const unreadable = await unreadableIn(folder);
  const isEmpty = !unreadable.length && !(await folder.list({ limit: 1 })).length;
  return isEmpty ? [`${plainLine(folder.path)} holds no memories`] : unreadable;
}

/** An extraction that a hook started has nobody to tell that it broke, until the next session begins. */
export function unfinishedIn(folder: MemoryFolder): string[] {
  const sql = "select transcript from kept group by transcript order by max(seq) desc";
  const [latest, ...others] = folder.ledger.database.all<{ transcript: string }>(sql);
  if (!latest) return [];
  const names = `${plainLine(latest.transcript)}${others.length ? ` and ${others.length} more` : ""}`;
  return [`the extraction of ${names} did not finish: see \`unloop status\`, or extract again`];
}
