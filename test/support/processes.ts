import { readFileSync } from "node:fs";

/** A killed orphan stays a zombie where nothing reaps it, as in many containers. */
export function isRunning(pid) {
  try {
    process.kill(pid, 0);
    return process.platform !== "linux" || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}
