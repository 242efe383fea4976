import { accessSync, constants, existsSync, mkdirSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { messageOf, UsageError } from "../base/errors.js";

/** Where unloop keeps its data: `UNLOOP_HOME`, or the platform's state folder. */
export function homeFolder(): string {
  const { UNLOOP_HOME, XDG_STATE_HOME, LOCALAPPDATA } = process.env;
  if (UNLOOP_HOME) return resolve(UNLOOP_HOME);
  if (process.platform === "win32") return join(LOCALAPPDATA ?? join(homedir(), "AppData", "Local"), "unloop");
  if (process.platform === "darwin") return join(homedir(), "Library", "Application Support", "unloop");
  return join(XDG_STATE_HOME || join(homedir(), ".local", "state"), "unloop");
}

/** Creates the folder, private to the user, or says why it cannot be used. */
export function prepareHome(home: string): void {
  try {
    makeFolders(home);
    accessSync(home, constants.W_OK);
  } catch (cause) {
    throw new UsageError(
      "unwritable_home",
      `cannot keep data in ${home} (${messageOf(cause)}). Set UNLOOP_HOME to a folder that you can write to`,
      { cause },
    );
  }
}

/** Node's recursive `mkdir` never returns for a path under /proc, so the folders are made one by one. */
export function makeFolders(path: string): void {
  if (statSync(path, { throwIfNoEntry: false })?.isDirectory()) return;
  if (!existsSync(dirname(path))) makeFolders(dirname(path));
  try {
    mkdirSync(path, { mode: 0o700 });
  } catch (error) {
    // Another process may have made it in the meantime.
    if (!statSync(path, { throwIfNoEntry: false })?.isDirectory()) throw error;
  }
}
