// What the page's Retry and feedback do. The work outlives the server, so it gets a process of its own.
import { spawn } from "node:child_process";
import { once } from "node:events";
import type { Socket } from "node:net";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { UsageError } from "../base/errors.js";
import { asObject, asString, parseJson } from "../base/json.js";
import { packagePath } from "../base/own-package.js";
import { plainLine } from "../base/plain-text.js";
import type { Journal } from "../journal/journal.js";
import { redact } from "../journal/redact.js";
import { retryJobs } from "../queue/control.js";
import { noteNotStarted } from "../queue/singled-out.js";
import { queueDb } from "../queue/tables.js";
import type { TaskActions } from "../review/web/view.js";

const MAIN = packagePath("dist/cli/main.js");
/** A job may have to wait for a place. What goes wrong after this long is told on its batch's page. */
const START_TIMEOUT_MS = 3000;
const POLL_MS = 50;

export function backgroundActions(
  journal: Journal,
  store: string | undefined,
  report: (error: unknown) => void,
): TaskActions {
  /** Rejects with the reason if the process soon finds that it cannot do the job, as when it lacks a key. */
  async function start(job: string): Promise<void> {
    const ended = serveInBackground(journal, store, job).then(async (problem) => {
      if (!problem) return;
      await noteNotStarted(queueDb(journal), job, problem);
      throw new UsageError("cannot_retry", `the job is queued, and could not be started: ${problem}`);
    });
    const waiting = new AbortController();
    ended.catch(report);
    await Promise.race([ended, untilBegun(journal, job, waiting.signal)]).finally(() => waiting.abort());
  }
  return {
    async retry(job) {
      await retryJobs(journal, [job], { only: true });
      await start(job);
    },
    async revise(name, feedback) {
      const { queueRevision } = await import("../jobs/revise.js");
      const { batch, job } = await queueRevision(journal, name, feedback, async (payload) => payload);
      await start(job);
      return batch;
    },
  };
}

/** Resolves when the process has ended, with what kept it from running jobs, if anything did. */
async function serveInBackground(journal: Journal, store: string | undefined, job: string) {
  // The store's URL can hold a password, so it stays out of the arguments, which every user can see.
  const env = { ...process.env, UNLOOP_HOME: journal.home, UNLOOP_STORE: store ?? "" };
  const child = spawn(process.execPath, [MAIN, "retry", "--already-queued", "--json", "--", job], {
    env,
    detached: true,
    stdio: ["ignore", "pipe", "ignore"],
  });
  await once(child, "spawn");
  child.unref();
  (child.stdout as Socket).unref();
  const result = asObject(parseJson(await text(child.stdout)));
  const problem = result ? asString(asObject(result.error)?.message) : "its process ended without a result";
  return problem && plainLine(redact(problem, journal.secrets));
}

/** A job is claimed before its key is looked for, so it has only begun once it says what it is doing. */
async function untilBegun(journal: Journal, id: string, signal: AbortSignal): Promise<void> {
  const job = queueDb(journal)
    .selectFrom("jobs")
    .select("activity")
    .where(({ eb, or }) => or([eb("id", "=", id), eb("step_of", "=", id)]));
  const deadline = performance.now() + START_TIMEOUT_MS;
  while (!signal.aborted && performance.now() < deadline) {
    if ((await job.where("state", "=", "running").executeTakeFirst())?.activity) return;
    await sleep(POLL_MS);
  }
}
