import { randomBytes } from "node:crypto";
import { constants, lstatSync, statSync } from "node:fs";
import { open, readFile, rename, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { textIn } from "../../base/text-file.js";
import { makeFolders, withPinned } from "./pinned.js";

export const temporaryName = (id: string): string => `.unloop-${id}.tmp`;

const MAX_BYTES = 32 * 1024 * 1024;

/** The bytes of a regular file, or nothing when there is none. `name` is what the model called it. */
export async function readBytes(path: string, name: string): Promise<Buffer | undefined> {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats) return undefined;
  if (!stats.isFile())
    throw new Error(`${name} is ${stats.isDirectory() ? "a folder. Use list_files" : "not a regular file"}.`);
  if (stats.size > MAX_BYTES) throw new Error(`${name} is larger than 32 MiB. Use search or run_command.`);
  const flag = constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK;
  return withPinned(path, (pinned) => readFile(pinned, { flag }));
}

export async function readExisting(path: string, name: string): Promise<Buffer> {
  const bytes = await readBytes(path, name);
  if (!bytes) throw new Error(`${name} does not exist. Use list_files to see what does.`);
  return bytes;
}

/** Text that can be written back without changing a byte that was not meant to change. */
export function editableText(bytes: Buffer, name: string): string {
  const text = textIn(bytes, { encoding: "utf-8", isVerbatim: true });
  if (text === undefined) throw new Error(`${name} is not UTF-8 text. Change it with run_command.`);
  return text;
}

/** A crash leaves the old file or the new one, never a part. The file keeps its mode. */
export async function writeAtomically(path: string, content: string): Promise<void> {
  await makeFolders(dirname(path));
  await withPinned(path, (pinned) => replaceWith(pinned, content));
}

async function replaceWith(path: string, content: string): Promise<void> {
  const before = lstatSync(path, { throwIfNoEntry: false });
  const temporary = join(dirname(path), temporaryName(randomBytes(6).toString("hex")));
  const file = await open(temporary, "wx");
  try {
    try {
      await file.writeFile(content);
      if (before?.isFile()) await file.chmod(before.mode);
    } finally {
      await file.close();
    }
    await rename(temporary, path);
  } catch (error) {
    await rm(temporary, { force: true });
    throw error;
  }
}
