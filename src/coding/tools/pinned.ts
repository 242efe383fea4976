/**
 * File tools run outside the sandbox, while a background command in it can swap a folder for a link to anywhere. So a
 * path that was checked is not looked up again: its folder is opened, seen to be the same, and used by its descriptor.
 */
import { constants, existsSync } from "node:fs";
import { mkdir, open, readlink } from "node:fs/promises";
import { basename, dirname, join } from "node:path";

const DESCRIPTORS = "/proc/self/fd";

/** Gives `use` a path that stays in the folder of the real path `path`. It must follow no link at the end of it. */
export async function withPinned<Result>(path: string, use: (pinned: string) => Promise<Result>): Promise<Result> {
  if (!existsSync(DESCRIPTORS)) return use(path);
  const folder = await open(dirname(path), constants.O_RDONLY | constants.O_DIRECTORY);
  try {
    const held = `${DESCRIPTORS}/${folder.fd}`;
    if ((await readlink(held)) !== dirname(path)) throw new Error(`${dirname(path)} was replaced while it was in use.`);
    return await use(join(held, basename(path))).catch((error: Error) => {
      throw new Error(error.message.replaceAll(held, dirname(path)), { cause: error });
    });
  } finally {
    await folder.close();
  }
}

export async function makeFolders(path: string): Promise<void> {
  if (existsSync(path)) return;
  await makeFolders(dirname(path));
  await withPinned(path, (pinned) => mkdir(pinned, { recursive: true }));
}
