import { dirname, join } from "node:path";
import { messageOf, UsageError } from "../base/errors.js";
import { shellWord } from "../base/shell-word.js";
import { isDamaged, isFull } from "./sqlite.js";

/** The error with what to do about it, if it is one of the journal's file. */
export function withAdvice(error: unknown, path: string): unknown {
  if (isFull(error))
    return new Error(`the disk of ${path} is full. Free some space; unloop resume then carries on`, { cause: error });
  if (error instanceof UsageError || !isDamaged(error)) return error;
  // Its `-wal` and `-shm` files must move with it: they hold its latest runs, and would not fit a new journal.
  const aside = shellWord(join(dirname(path), `damaged-${new Date().toISOString().replace(/\D/g, "").slice(0, 14)}`));
  const advice = `Branches, workspaces and memories are not in it. To keep it and start a new one, stop every unloop and run: mkdir ${aside} && mv ${shellWord(path)}* ${aside}`;
  return new UsageError("unusable_journal", `${path} is damaged (${messageOf(error)}). ${advice}`, { cause: error });
}
