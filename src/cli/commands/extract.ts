import { existsSync } from "node:fs";
import { relative, resolve } from "node:path";
import type { Command } from "commander";
import { resolveLimits } from "../../agent/limits.js";
import { UsageError } from "../../base/errors.js";
import { asString } from "../../base/json.js";
import { type ExtractJobSettings, extractJob } from "../../jobs/extract-job.js";
import type { Journal } from "../../journal/journal.js";
import { checkChunkSize } from "../../memory/extraction/extract-memories.js";
import { openMemory } from "../../memory/folder/memory-folder.js";
import { addBatch } from "../../queue/batches.js";
import type { NewJob } from "../../queue/job.js";
import { canonicalPath, findTranscripts } from "../../transcripts/find-transcripts.js";
import { type Config, loadConfig } from "../config.js";
import { modelsForJob } from "../create-model.js";
import { positiveInteger } from "../flag-values.js";
import { printOutcome } from "../job-report.js";
import { addModelFlags, chooseLimits, chooseModel, type ModelFlags, withFallbacks } from "../model-choice.js";
import { print } from "../output.js";
import {
  addBatchLimitFlags,
  addPoolFlags,
  type BatchLimitFlags,
  batchLimits,
  type PoolFlags,
  runBatches,
} from "../serve-jobs.js";
import { addStoreFlag, withStore } from "../store.js";

type Switches = "instructions" | "chunkSize" | "dryRun" | "again" | "skipBroken";

interface ExtractFlags extends ModelFlags, PoolFlags, BatchLimitFlags, Pick<ExtractJobSettings, Switches> {
  memory: string;
  run?: string[];
}

export function define(command: Command): void {
  command
    .argument("[transcript...]", "files, or folders of them")
    .requiredOption("--memory <folder>", "where the memories are kept")
    .option("--run <id>", "a run in the journal; may be repeated", (id, ids: string[] = []) => [...ids, id])
    .option("--instructions <text>", "what matters here, added to the extractor's own instructions")
    .option("--dry-run", "print the diff, and store nothing in the folder")
    .option("--again", "read from the start, whatever was read before")
    .option("--skip-broken", "report a chunk or a line that breaks, then pass over it for good")
    .option("--chunk-size <bytes>", "messages in one request (default: 48000)", positiveInteger);
  addStoreFlag(addBatchLimitFlags(addPoolFlags(addModelFlags(command))))
    .option("--json", "print the result as JSON")
    .action(extract);
}

async function extract(paths: string[], flags: ExtractFlags): Promise<void> {
  if (!paths.length && !flags.run) throw new UsageError("missing_transcript", "name a transcript, or a run with --run");
  if (paths.includes("")) throw new UsageError("missing_transcript", "a transcript's path is empty");
  const config = loadConfig(flags.config);
  const settings = await checkedSettings(flags, config);
  const given = new Map(paths.map((path) => [canonicalPath(path), path]));
  const files = findTranscripts(paths, flags.memory).map((file) =>
    extractJob(given.get(file) ?? shortPath(file), { file }, settings),
  );
  const serve = async (journal: Journal) => {
    const jobs = [...files, ...(await runJobs(journal, flags.run ?? [], settings))];
    // One at a time by default, so that each transcript meets what the ones before it taught.
    const batch = await addBatch(journal, jobs, { parallel: flags.parallel ?? 1, limits: batchLimits(flags) });
    const { reports, isInterrupted } = await runBatches(journal, [batch], flags, config);
    const previews = reports.flatMap(({ tasks }) => tasks.map(({ details }) => asString(details.preview))).join("");
    if (previews && !flags.json) print(previews);
    printOutcome(reports, { ...flags, isInterrupted });
  };
  await withStore(flags, serve, config);
}

/** A mistake that would fail every job is refused before any is added. */
async function checkedSettings(flags: ExtractFlags, config: Config): Promise<ExtractJobSettings> {
  const { memory, instructions, chunkSize, dryRun, again, skipBroken } = flags;
  const [model, limits] = [withFallbacks(chooseModel(flags, config), flags, config), chooseLimits(flags, config)];
  const { model: first, fallbacks } = await modelsForJob(model);
  for (const given of [limits, batchLimits(flags)]) resolveLimits(given, first, ...fallbacks);
  checkChunkSize(chunkSize);
  if (!dryRun || !memory.trim() || existsSync(memory)) openMemory(memory).close();
  const { policy } = config;
  return { model, limits, policy, memory: resolve(memory), instructions, chunkSize, dryRun, again, skipBroken };
}

async function runJobs(journal: Journal, ids: string[], settings: ExtractJobSettings): Promise<NewJob[]> {
  const jobs = new Map<string, NewJob>();
  for (const id of ids) {
    const { run } = await journal.readRun(id);
    if (run.status === "running" || run.status === "paused")
      throw new UsageError("unfinished_run", `run ${run.id} has not finished`);
    jobs.set(run.id, extractJob(`run:${run.id}`, { run: run.id }, settings));
  }
  return [...jobs.values()];
}

function shortPath(file: string): string {
  const path = relative(".", file);
  return path.startsWith("..") ? file : path;
}
