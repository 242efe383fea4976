import { statfsSync } from "node:fs";
import { JobFailure } from "./failure.js";

const COMPLAINT = /ENOSPC|EDQUOT|no space left on device|disk quota exceeded|disk is full/i;
/** A program that fails often removes what it had begun to write, so a full disk is seldom found quite full. */
const NEARLY_NOTHING = 64 * 1024 * 1024;

/** Ends the job if `output` complains of a full disk and that of `folder` is one. No model can mend that. */
export function checkDisk(output: string, folder: string): void {
  if (!COMPLAINT.test(output)) return;
  const { bavail, bsize, files, ffree } = statfsSync(folder);
  if (bavail * bsize < NEARLY_NOTHING || (files > 0 && ffree === 0))
    throw new JobFailure({ class: "environment", message: `the disk of ${folder} is full` });
}
