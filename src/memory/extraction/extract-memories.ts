import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { resolveLimits } from "../../agent/limits.js";
import { newRunId, recorded } from "../../agent/recorder.js";
import { clipMiddle } from "../../base/clip.js";
import { UsageError } from "../../base/errors.js";
import type { Journal } from "../../journal/journal.js";
import type { Outcome } from "../../recovery/outcome.js";
import { resolvePolicy } from "../../recovery/policy.js";
import { CHUNK_BYTES } from "../../transcripts/chunks.js";
import { canonicalPath } from "../../transcripts/find-transcripts.js";
import { MemoryFolder, openMemory } from "../folder/memory-folder.js";
import { type ExtractSettings, extractTranscript, type Source, type Wiring } from "./extract-transcript.js";
import { extractionPolicy } from "./policy.js";
import { checkSelection } from "./selection.js";
import type { ExtractionOutcome } from "./tally.js";

export interface ExtractOptions extends ExtractSettings {
  /** A file's path; or a conversation in any known format, as a value or as text, under a name that it always has. */
  transcript: string | { name: string; content: unknown };
  memory: string | MemoryFolder;
  /** The run's id in the journal and in the folder's history. */
  id?: string;
  journal?: Journal;
}

const MAX_STORED_DIFF = 200_000;

/** What the journal holds of an extraction besides its outcome. The review watches for a streak of `empty` ones. */
export function detailsOf({ output: { diff, ...output } }: ExtractionOutcome) {
  return { ...output, diff: clipMiddle(diff, MAX_STORED_DIFF), empty: output.result === "nothing_to_remember" };
}

const nameOf = ({ transcript }: Pick<ExtractOptions, "transcript">): string =>
  typeof transcript === "string" ? canonicalPath(transcript) : transcript.name;

function checkOptions({ model, fallbacks = [], limits, policy, ...reading }: Omit<ExtractOptions, "journal">): void {
  if (typeof model?.send !== "function")
    throw new UsageError("invalid_model", "model must come from a provider, such as anthropic(id)");
  if (!Array.isArray(fallbacks) || fallbacks.some((fallback) => typeof fallback?.send !== "function"))
    throw new UsageError("invalid_model", "fallbacks must be a list of models, such as [anthropic(id)]");
  checkReading(reading);
  resolveLimits(limits, model, ...fallbacks);
  resolvePolicy(extractionPolicy(policy));
}

export function checkReading({ transcript, chunkSize, ...selection }: Omit<ExtractOptions, "model">): void {
  if (typeof transcript === "string" ? !transcript : !transcript?.name || transcript.content === undefined)
    throw new UsageError("invalid_transcript", "transcript must be a path, or { name, content }");
  checkChunkSize(chunkSize);
  checkSelection(selection);
}

export function checkChunkSize(size: number | undefined): void {
  const { least, most } = CHUNK_BYTES;
  if (size !== undefined && !(size >= least && size <= most))
    throw new UsageError("invalid_chunk_size", `the chunk size must be from ${least} to ${most} bytes`);
}

/** Opens the folder for `use`. A dry run creates none. */
export async function withSource<Result>(
  options: Pick<ExtractOptions, "transcript" | "memory" | "dryRun">,
  use: (source: Source) => Promise<Result>,
): Promise<Result> {
  const { transcript, memory, dryRun } = options;
  const source = { name: nameOf(options), content: typeof transcript === "string" ? undefined : transcript.content };
  if (memory instanceof MemoryFolder) return use({ ...source, folder: memory });
  const standIn = dryRun && memory && !existsSync(memory) && mkdtempSync(join(tmpdir(), "unloop-dry-run-"));
  const folder = openMemory(standIn || memory);
  try {
    return await use({ ...source, folder });
  } finally {
    folder.close();
    if (standIn) rmSync(standIn, { recursive: true });
  }
}

/** As `extractMemories`, for a caller that begins and ends the journal's run itself. */
export async function extractUnrecorded(options: Omit<ExtractOptions, "journal"> & Wiring): Promise<ExtractionOutcome> {
  checkOptions(options);
  return withSource(options, (source) => extractTranscript({ ...options, ...source }));
}

/**
 * Reads what is new in one transcript, and commits what is worth remembering. It throws only for the caller's own
 * mistakes, such as a folder that cannot be used: an unreadable transcript or a failing model is in the outcome.
 */
export async function extractMemories({
  journal,
  id = newRunId(),
  ...options
}: ExtractOptions): Promise<ExtractionOutcome> {
  checkOptions(options);
  const { provider, id: model } = options.model;
  const log = journal?.begin({ id, kind: "extract", label: nameOf(options), provider, model });
  const secrets = [...(options.secrets ?? []), ...(journal?.secrets ?? [])];
  let extracted: ExtractionOutcome | undefined;
  const ending = log && {
    event: () => {},
    end: (outcome: Outcome) =>
      log.end({ ...outcome, output: undefined }, { details: extracted && detailsOf(extracted) }),
  };
  const outcome = (await recorded(ending, id, async () => {
    extracted = await extractUnrecorded({ ...options, id, secrets, journal: log?.withoutEnding });
    return extracted;
  })) as ExtractionOutcome;
  if (outcome.status !== "succeeded") outcome.output.result = outcome.status;
  return outcome;
}
