import { readdirSync } from "node:fs";
import { join } from "node:path";
import { clip, listed } from "../base/clip.js";
import { plainLine } from "../base/plain-text.js";
import { KINDS, kindNamed, parseMemory, readBytes } from "./folder/memory-file.js";
import type { MemoryFolder } from "./folder/memory-folder.js";
import { hookFailureIn } from "./hook-failure.js";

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
  const failure = hookFailureIn(folder.path);
  if (!latest) return failure ? [`the last session was not extracted: ${plainLine(failure)}`] : [];
  const names = `${plainLine(latest.transcript)}${others.length ? ` and ${others.length} more` : ""}`;
  return [`the extraction of ${names} did not finish: see \`unloop status\`, or extract again`];
}

function isNamedAsKind(name: string): boolean {
  const stem = name.replace(/\.\w+$/, "");
  return Boolean(kindNamed(stem.replace(/ies$/i, "y").replace(/s$/i, "")));
}

function statesKind(root: string, name: string): boolean {
  try {
    const bytes = /\.md$/i.test(name) && readBytes(root, name);
    return Boolean(bytes && parseMemory(name, bytes));
  } catch {
    // That is the answer: it is some other file, such as a README.
    return false;
  }
}

/** What a person probably meant for a memory, and put where none is read. */
export function misplacedIn({ path: root }: MemoryFolder): string[] {
  const paths = readdirSync(root, { withFileTypes: true }).flatMap((entry) => {
    const { name } = entry;
    if (entry.isFile() || !kindNamed(name)) return isNamedAsKind(name) || statesKind(root, name) ? [name] : [];
    return readdirSync(join(root, name), { withFileTypes: true })
      .filter((file) => (file.isSymbolicLink() ? /\.md$/i : /\.(?:txt|markdown)$/i).test(file.name))
      .map((file) => `${name}/${file.name}`);
  });
  return paths.length
    ? [`not read: ${plainLine(listed(paths))}. A memory is a regular .md file in one of ${KINDS.join("/, ")}/`]
    : [];
}
