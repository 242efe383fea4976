import { spawn } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { UsageError } from "../base/errors.js";
import { asObject, asString, parseJson } from "../base/json.js";
import { packagePath } from "../base/own-package.js";
import type { Journal } from "../journal/journal.js";
import { retryJobs } from "../queue/control.js";
import { queueDb } from "../queue/tables.js";

const MAIN = packagePath("dist/cli/main.js");
const START_TIMEOUT_MS = 15_000;
const POLL_MS = 100;

/**
 * Does `unloop retry` in a process of its own, which outlives this one. Resolves once the job has begun its run, and
 * rejects with the reason if that process cannot do it, as when it lacks a key.
 */
export async function retryInBackground(journal: Journal, store: string | undefined, jobId: string): Promise<void> {
  await retryJobs(journal, [jobId]);
  // The store's URL can hold a password, so it stays out of the arguments, which every user can see.
  const env = { ...process.env, UNLOOP_HOME: journal.home, UNLOOP_STORE: store ?? "" };
  const child = spawn(process.execPath, [MAIN, "retry", "--json", "--", jobId], {
    env,
    detached: true,
    stdio: ["ignore", "pipe", "ignore"],
  });
  let output = "";
  let isOver = false;
  child.stdout.on("data", (chunk) => (output += chunk));
  child.on("close", () => (isOver = true));
  await once(child, "spawn");
  const deadline = performance.now() + START_TIMEOUT_MS;
  while (!isOver && performance.now() < deadline && !(await hasBegun(journal, jobId))) await sleep(POLL_MS);
  child.stdout.destroy();
  child.unref();
  const problem = asString(asObject(asObject(parseJson(output))?.error)?.message);
  if (problem) throw new UsageError("cannot_retry", `the job is queued, and could not be started: ${problem}`);
}

async function hasBegun(journal: Journal, jobId: string): Promise<boolean> {
  const run = await queueDb(journal)
    .selectFrom("jobs")
    .innerJoin("runs", "runs.id", "run_id")
    .select("runs.id")
    .where("jobs.id", "=", jobId)
    .where("status", "=", "running")
    .executeTakeFirst();
  return run !== undefined;
}
