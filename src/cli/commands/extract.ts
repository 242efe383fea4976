import { relative, resolve } from "node:path";
import { type Command, Option } from "commander";
import { resolveLimits } from "../../agent/limits.js";
import { listed } from "../../base/clip.js";
import { messageOf, UsageError } from "../../base/errors.js";
import { counted } from "../../base/format.js";
import { asString } from "../../base/json.js";
import { plainLine } from "../../base/plain-text.js";
import { type ExtractJobSettings, extractJob } from "../../jobs/extract-job.js";
import type { Journal } from "../../journal/journal.js";
import { checkChunkSize } from "../../memory/extraction/extract-memories.js";
import { checkSelection } from "../../memory/extraction/selection.js";
import { survey } from "../../memory/extraction/survey.js";
import { noteHookFailure } from "../../memory/hook-failure.js";
import { projectOf } from "../../memory/project.js";
import { addBatch } from "../../queue/batches.js";
import type { NewJob } from "../../queue/job.js";
import { canonicalPath } from "../../transcripts/find-transcripts.js";
import { type Config, loadConfig } from "../config.js";
import { modelsForJob } from "../create-model.js";
import { printEstimate } from "../extract-estimate.js";
import { extractInBackground } from "../extract-hook.js";
import { pastTime, positiveInteger, repeated } from "../flag-values.js";
import { printOutcome } from "../job-report.js";
import { checkMemoryFolder } from "../memory-folder.js";
import {
  addModelFlags,
  chooseLimits,
  chooseModel,
  type ModelFlags,
  namedModel,
  withFallbacks,
} from "../model-choice.js";
import { print, say } from "../output.js";
import {
  addBatchLimitFlags,
  addPoolFlags,
  type BatchLimitFlags,
  batchLimits,
  type PoolFlags,
  runBatches,
} from "../serve-jobs.js";
import { addStoreFlag, withStore } from "../store.js";

type Switches = "instructions" | "chunkSize" | "dryRun" | "again" | "skipBroken" | "since" | "exclude" | "project";

interface ExtractFlags extends ModelFlags, PoolFlags, BatchLimitFlags, Pick<ExtractJobSettings, Switches> {
  memory: string;
  run?: string[];
  estimate?: boolean;
  hook?: boolean;
}

export function define(command: Command): void {
  command
    .argument("[transcript...]", "files, or folders of them")
    .requiredOption("--memory <folder>", "where the memories are kept")
    .option("--run <id>", "a run in the journal; may be repeated", (id, ids: string[] = []) => [...ids, id])
    .option("--instructions <text>", "what matters here, added to the extractor's own instructions")
    .option("--project <folder>", "the project of a transcript that names none")
    .option("--since <when>", "leave out conversations that ended before this, such as 30d or 2026-03-01", pastTime)
    .option("--exclude <pattern>", "leave out by a word or glob in the path, project or title (repeatable)", repeated)
    .addOption(new Option("--estimate", "say what it would cost, and call no model").conflicts(["run", "hook"]))
    .option("--hook", "as an agent's hook: extract the log that stdin names, in the background")
    .option("--dry-run", "print the diff, and store nothing in the folder")
    .option("--again", "read from the start, whatever was read before")
    .option("--skip-broken", "report a chunk or a line that breaks, then pass over it for good")
    .option("--chunk-size <bytes>", "messages in one request (default: 48000)", positiveInteger);
  addStoreFlag(addBatchLimitFlags(addPoolFlags(addModelFlags(command))))
    .option("--json", "print the result as JSON")
    .action((paths: string[], flags: ExtractFlags) =>
      flags.hook ? asHook(paths, flags) : extract(paths, flags).then(() => {}),
    );
}

async function asHook(paths: string[], flags: ExtractFlags): Promise<void> {
  checkMemoryFolder(flags.memory, true);
  try {
    const cause = await extract(paths, flags);
    if (paths.length) noteHookFailure(flags.memory, cause);
  } catch (error) {
    noteHookFailure(flags.memory, messageOf(error));
    throw error;
  }
}

/** Gives the first cause, if a job did not succeed. */
async function extract(paths: string[], flags: ExtractFlags): Promise<string | undefined> {
  if (!paths.length && !flags.run && !flags.hook)
    throw new UsageError("missing_transcript", "name a transcript, or a run with --run");
  if (paths.includes("")) throw new UsageError("missing_transcript", "a transcript's path is empty");
  checkSelection(flags);
  const config = loadConfig(flags.config);
  if (flags.estimate) return void (await estimate(paths, flags, config));
  const settings = await checkedSettings(flags, config);
  if (flags.hook && !paths.length) return void (await extractInBackground());
  const files = [...(await filesAmong(paths, flags))].map(([task, file]) => extractJob(task, { file }, settings));
  const serve = async (journal: Journal) => {
    const jobs = [...files, ...(await runJobs(journal, flags.run ?? [], settings))];
    // One at a time by default, so that each transcript meets what the ones before it taught.
    const batch = await addBatch(journal, jobs, { parallel: flags.parallel ?? 1, limits: batchLimits(flags) });
    const { reports, isInterrupted } = await runBatches(journal, [batch], flags, config);
    const previews = reports.flatMap(({ tasks }) => tasks.map(({ details }) => asString(details.preview))).join("");
    if (previews && !flags.json) print(previews);
    printOutcome(reports, { ...flags, isInterrupted });
    const broken = reports.flatMap(({ tasks }) => tasks).find(({ status }) => status !== "succeeded");
    return broken && (broken.errors[0]?.message ?? `its job is ${broken.status}`);
  };
  return withStore(flags, serve, config);
}

async function estimate(paths: string[], flags: ExtractFlags, config: Config): Promise<void> {
  const { memory, instructions, chunkSize, again, since, exclude, json } = flags;
  const model = namedModel(flags, config) ? chooseModel(flags, config) : undefined;
  checkMemoryFolder(memory, "dry");
  const options = { memory, instructions, chunkSize, again, since, exclude, json };
  await printEstimate(await filesAmong(paths, flags), model, options);
}

/** The files to extract, by the names that reports give them. It says what it leaves out. */
async function filesAmong(paths: string[], flags: ExtractFlags): Promise<Map<string, string>> {
  const { files, passedOver, leftOut } = await survey(paths, flags.memory, flags);
  const others = passedOver.map(({ file }) => shortPath(file));
  if (others.length)
    say(plainLine(`Passed over ${counted(others.length, "file")} with no conversation: ${listed(others)}`));
  for (const cause of [...(flags.since === undefined ? [] : ["since"]), ...(flags.exclude ?? [])]) {
    const flag = cause === "since" ? "--since" : `--exclude ${cause}`;
    say(plainLine(`${flag} leaves out ${counted(leftOut.get(cause) ?? 0, "transcript")}.`));
  }
  const given = new Map(paths.map((path) => [canonicalPath(path), path]));
  return new Map(files.map((file) => [given.get(file) ?? shortPath(file), file]));
}

/** A mistake that would fail every job is refused before any is added. */
async function checkedSettings(flags: ExtractFlags, config: Config): Promise<ExtractJobSettings> {
  const { memory, instructions, chunkSize, dryRun, again, skipBroken, since, exclude } = flags;
  const [model, limits] = [withFallbacks(chooseModel(flags, config), flags, config), chooseLimits(flags, config)];
  const { model: first, fallbacks } = await modelsForJob(model);
  for (const given of [limits, batchLimits(flags)]) resolveLimits(given, first, ...fallbacks);
  checkChunkSize(chunkSize);
  checkMemoryFolder(memory, dryRun ? "dry" : true);
  const { policy } = config;
  const reading = { project: flags.project && projectOf(flags.project), since, exclude, chunkSize, again, skipBroken };
  return { model, limits, policy, memory: resolve(memory), instructions, dryRun, ...reading };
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
