import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { plainLine } from "../base/plain-text.js";
import { openMemory } from "../memory/folder/memory-folder.js";
import { say } from "./output.js";

/** A command that only reads refuses a folder that is not there. One that writes makes it and says so, in case of a typo. */
export function checkMemoryFolder(path: string, writes: boolean | "dry"): void {
  const isNew = Boolean(path.trim()) && !existsSync(path);
  if (!isNew || writes !== "dry") openMemory(path, { create: Boolean(writes) }).close();
  if (isNew)
    say(
      `${plainLine(resolve(path))} did not exist: it ${writes === "dry" ? "would be" : "is now"} a new, empty memory folder.`,
    );
}
