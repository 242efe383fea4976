import { lstatSync } from "node:fs";
import { clip } from "../base/clip.js";
import { JobFailure } from "./failure.js";

const MAX_MEBIBYTES = 256;
const MAX_FILES = 50_000;
const NAMED = 5;

/**
 * Refuses work that is too large to commit, before git has read any of it. `entries` are lines of `git status`, as
 * bytes. A file that was staged and last written by `preparedAt` is the setup's or a merge's, and does not count.
 */
export function checkCommitSize(tree: string, entries: readonly string[], preparedAt: number): void {
  const byTop = new Map<string, number>();
  let [bytes, files] = [0, 0];
  for (const entry of entries) {
    if (entry.slice(0, 2).includes("D")) continue;
    const path = Buffer.from(entry.slice(3), "latin1");
    const stats = lstatSync(Buffer.concat([Buffer.from(`${tree}/`), path]), { throwIfNoEntry: false });
    if (!stats || (entry[1] === " " && stats.ctimeMs <= preparedAt)) continue;
    const top = String(path).replace(/\/.*/s, "/");
    // Each file weighs its share of the other limit too, so that a folder of many small ones is named.
    byTop.set(top, (byTop.get(top) ?? 0) + stats.size + (MAX_MEBIBYTES * 2 ** 20) / MAX_FILES);
    bytes += stats.size;
    if (++files > MAX_FILES) break;
  }
  if (bytes <= MAX_MEBIBYTES * 2 ** 20 && files <= MAX_FILES) return;
  const largest = [...byTop].sort(([, one], [, other]) => other - one).slice(0, NAMED);
  const excess =
    files > MAX_FILES
      ? `more than ${MAX_FILES} files were written`
      : `${Math.ceil(bytes / 2 ** 20)} MiB were written, and the limit is ${MAX_MEBIBYTES}`;
  throw new JobFailure({
    class: "commit_too_large",
    message: `the work is too large to commit: ${excess}. The most is in ${clip(largest.map(([top]) => top).join(", "), 200)}`,
    detail: "Delete the logs, downloads and build output that the task does not need, or have git ignore them.",
  });
}
