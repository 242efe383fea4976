import type { Command } from "commander";
import { InvalidArgumentError } from "commander";
import { messageOf, UsageError } from "../base/errors.js";
import { jobHandler } from "../jobs/kinds.js";
import { storableUrl } from "../jobs/model-choice.js";
import { describeStore } from "../journal/describe-store.js";
import type { Journal } from "../journal/journal.js";
import { readBatch, settingsOf } from "../queue/batches.js";
import { bullDelivery } from "../queue/bullmq.js";
import type { BatchSettings } from "../queue/job.js";
import { DEFAULT_LEASE_MS, type PoolOptions, runPool } from "../queue/pool.js";
import { type BatchReport, reportBatch, unfinishedJobs } from "../queue/reports.js";
import { queueDb } from "../queue/tables.js";
import { type Config, MAX_PARALLEL } from "./config.js";
import { modelsForJob } from "./create-model.js";
import { eventStream, eventsFile } from "./event-stream.js";
import { duration, positiveInteger, positiveNumber } from "./flag-values.js";
import { guardingKeys } from "./foreign-jobs.js";
import { interruptSignal } from "./interrupts.js";
import { JobBoard } from "./job-board.js";
import { printOutcome } from "./job-report.js";
import { mcpServersOf } from "./mcp-servers.js";
import { chooseStore, type StoreFlags, storeConfig } from "./store.js";

export interface PoolFlags extends StoreFlags {
  parallel?: number;
  lease?: number;
  baseUrl?: string;
  json?: boolean;
  events?: string;
  /** Run only the jobs that were singled out. */
  only?: boolean;
}

export interface BatchLimitFlags {
  batchCost?: number;
  batchTokens?: number;
  batchTime?: number;
}

function poolSize(text: string): number {
  if (positiveInteger(text) > MAX_PARALLEL) throw new InvalidArgumentError(`Give at most ${MAX_PARALLEL}.`);
  return Number(text);
}

function leaseLength(text: string): number {
  if (duration(text) < 1000) throw new InvalidArgumentError("Give at least 1s.");
  return duration(text);
}

/** For every command that runs jobs. */
export function addPoolFlags(command: Command): Command {
  command
    .option("--parallel <n>", "jobs at once", poolSize)
    .option("--lease <duration>", "how long a silent process keeps its jobs (default: 30s)", leaseLength)
    .option("--events <file>", "add every event to this file as JSON Lines; - is stdout", eventsFile);
  const hasUrl = command.options.some(({ long }) => long === "--base-url");
  return hasUrl
    ? command
    : command.option("--base-url <url>", "a job's base URL again, with the password that was not stored");
}

export const addBatchLimitFlags = (command: Command): Command =>
  command
    .option("--batch-cost <dollars>", "money for the whole batch", positiveNumber)
    .option("--batch-tokens <n>", "input and output tokens for the whole batch", positiveInteger)
    .option("--batch-time <duration>", "time for the whole batch, from now", duration);

export const batchLimits = (flags: BatchLimitFlags, given: BatchSettings["limits"] = {}): BatchSettings["limits"] => ({
  cost: flags.batchCost ?? given.cost,
  tokens: flags.batchTokens ?? given.tokens,
  time: flags.batchTime ?? given.time,
});

/** Runs jobs with their progress on stderr. Returns whether the user interrupted it. */
export async function serveJobs(
  journal: Journal,
  flags: PoolFlags,
  { config, ...pool }: Pick<PoolOptions, "scope" | "only" | "stays" | "parallel"> & { config?: Config },
): Promise<boolean> {
  const { scope } = pool;
  config ??= await storeConfig(flags);
  // The passwords that were not stored with the jobs.
  for (const { baseUrl } of [...(config.fallbacks ?? []), flags]) if (baseUrl) storableUrl(baseUrl);
  const [store, handler] = [
    chooseStore(flags, config),
    guardingKeys(jobHandler({ modelsFor: modelsForJob, mcpServers: mcpServersOf }), flags, config),
  ];
  const [leaseMs, signal] = [flags.lease ?? DEFAULT_LEASE_MS, interruptSignal()];
  const board = new JobBoard(journal.secrets, scope && (await unfinishedJobs(journal, scope, pool.only)).length);
  const onTrouble = (message: string) => board.line(message);
  const onError = ({ message }: Error) => onTrouble(`the shared queue failed, and will be tried again: ${message}`);
  const delivery = store ? await bullDelivery(queueDb(journal), { ...pool, store, leaseMs, onError }) : undefined;
  waitForLocks(journal, signal, onTrouble);
  try {
    const stream = flags.events === undefined ? undefined : eventStream(flags.events, journal.secrets);
    const onEvent: PoolOptions["onEvent"] = (job, event) => {
      board.show(job, event);
      stream?.(job, event);
    };
    await runPool({ ...pool, journal, handler, delivery, leaseMs, signal, onEvent, onTrouble });
  } catch (error) {
    if (store && !(error instanceof UsageError)) {
      const message = `the store ${describeStore(store)} failed: ${messageOf(error)}. Once it is back: unloop resume`;
      throw new Error(message, { cause: error });
    }
    if (!signal.aborted) throw error;
    onTrouble(`the last step was not stored: ${messageOf(error)}`);
  } finally {
    board.stop();
    await delivery?.close?.();
  }
  return signal.aborted;
}

const NOTICED_WAIT_MS = 2000;

/** Jobs outwait a process that was suspended with the journal's lock in hand, unless the user wants them stopped. */
function waitForLocks({ patience }: Journal, signal: AbortSignal, say: (message: string) => void): void {
  let before = 0;
  patience.limitMs = Infinity;
  patience.onWait = (waitedMs) => {
    if (before < NOTICED_WAIT_MS && waitedMs >= NOTICED_WAIT_MS)
      say("waiting for another process to unlock the journal");
    before = waitedMs;
    if (signal.aborted) patience.limitMs = NOTICED_WAIT_MS;
  };
}

/** Runs what is left of the batches, and returns how each of their tasks stands. */
export async function runBatches(journal: Journal, batches: string[], flags: PoolFlags, config?: Config) {
  let parallel = 1;
  for (const id of batches) parallel = Math.max(parallel, settingsOf(await readBatch(queueDb(journal), id)).parallel);
  const pool = { scope: batches, only: flags.only, parallel: flags.parallel ?? parallel, config };
  const isInterrupted = batches.length > 0 && (await serveJobs(journal, flags, pool));
  const reports: BatchReport[] = [];
  for (const id of batches) reports.push(await reportBatch(journal, id));
  return { reports, isInterrupted };
}

/** Runs the batches, prints every task's result and sets the exit code. */
export async function finishBatches(
  journal: Journal,
  batches: string[],
  flags: PoolFlags,
  config?: Config,
): Promise<void> {
  const { reports, isInterrupted } = await runBatches(journal, batches, flags, config);
  printOutcome(reports, { ...flags, isInterrupted });
}

/** As `finishBatches`, with the result of these jobs and the others that run now, and not of those that ended earlier. */
export async function finishJobs(journal: Journal, batches: string[], jobs: string[], flags: PoolFlags): Promise<void> {
  const shown = new Set(jobs);
  for (const { id, step_of } of await unfinishedJobs(journal, batches, flags.only)) shown.add(step_of ?? id);
  const { reports, isInterrupted } = await runBatches(journal, batches, flags);
  const ran = reports.map((batch) => ({ ...batch, tasks: batch.tasks.filter(({ job }) => shown.has(job)) }));
  printOutcome(ran, { ...flags, isInterrupted });
}
