/** A hook at the end of a session has nobody to tell that it failed, so it leaves word for the next session's recall. */

import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { redact } from "../journal/redact.js";
import { PRIVATE_FOLDER } from "./folder/staging.js";

const pathIn = (root: string): string => join(root, PRIVATE_FOLDER, "hook-failure.txt");

/** With no cause, the hook went well. */
export function noteHookFailure(root: string, cause: string | undefined): void {
  if (cause === undefined) rmSync(pathIn(root), { force: true });
  else writeFileSync(pathIn(root), redact(cause));
}

export const hookFailureIn = (root: string): string | undefined =>
  existsSync(pathIn(root)) ? readFileSync(pathIn(root), "utf8") : undefined;
