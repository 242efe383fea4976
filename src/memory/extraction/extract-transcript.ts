import { totalsIn } from "../../agent/checkpoint.js";
import type { RunEvent } from "../../agent/events.js";
import type { AgentOptions } from "../../agent/options.js";
import type { RunLog } from "../../agent/recorder.js";
import { messageOf } from "../../base/errors.js";
import { environmentSecrets } from "../../journal/redact.js";
import { CHUNK_BYTES, type Chunk } from "../../transcripts/chunks.js";
import { whyUnreadable } from "../../transcripts/read-file.js";
import type { MemoryFolder } from "../folder/memory-folder.js";
import { projectOf } from "../project.js";
import { unreadableIn } from "../warnings.js";
import { TranscriptCursor } from "./cursor.js";
import { ChunkExtraction, type ChunkJob } from "./extract-chunk.js";
import { extractionPolicy } from "./policy.js";
import { systemPrompt } from "./prompt.js";
import type { Selection } from "./selection.js";
import { type ExtractionOutcome, Tally } from "./tally.js";
import { UnreadChunks } from "./unread-chunks.js";

export interface ExtractSettings
  extends Selection,
    Pick<AgentOptions, "model" | "fallbacks" | "limits" | "policy" | "signal" | "onEvent"> {
  /** The folder, or the URL, of the project, for a transcript that names none. */
  project?: string;
  /** Added to the extractor's own, to say what matters here. */
  instructions?: string;
  /** Bytes of messages in one request. By default 48,000, or as many as the smallest model's window has tokens. */
  chunkSize?: number;
  /** Values to mask, besides the secrets in the environment and whatever looks like one. */
  secrets?: readonly string[];
  /** Work out the changes, and store neither them nor the place in the transcript. */
  dryRun?: boolean;
  /** Read the transcript from its start, whatever was read before. */
  again?: boolean;
  /** Report a chunk or a line that breaks, and then pass over it for good. */
  skipBroken?: boolean;
}

/** What makes an extraction a recorded run, and a job that a queue can meter and pause. */
export interface Wiring extends Pick<AgentOptions, "journal" | "onCheckpoint" | "resume"> {
  id: string;
}

export interface Source {
  name: string;
  content?: unknown;
  folder: MemoryFolder;
}

type TranscriptOptions = ExtractSettings & Wiring & Source;

export function jobFor(
  options: Omit<TranscriptOptions, "model">,
  models: readonly { traits: { contextWindow?: number } }[],
): ChunkJob {
  const { id: run, name: transcript, folder, chunkSize, again = false, dryRun, skipBroken } = options;
  // A chunk is one message, which no compaction can shorten for a model that takes over.
  const windows = models.map(({ traits }) => traits.contextWindow ?? Infinity);
  const size = chunkSize ?? Math.max(CHUNK_BYTES.least, Math.min(CHUNK_BYTES.usual, ...windows));
  const secrets = [...(options.secrets ?? []).filter(Boolean), ...environmentSecrets()];
  const cursor = new TranscriptCursor(folder.ledger.database, transcript, run, again);
  return { run, transcript, folder, cursor, size, secrets, dryRun, skipBroken };
}

export const extractTranscript = (options: TranscriptOptions): Promise<ExtractionOutcome> =>
  new TranscriptExtraction(options).run();

/** Extracts a transcript's chunks in order. It goes on after a partial one, and stops at one that failed. */
class TranscriptExtraction {
  private readonly job: ChunkJob;
  private readonly tally: Tally;
  private log: RunLog | undefined;
  private warnings: string[] = [];

  constructor(private readonly options: TranscriptOptions) {
    const { id: run, folder, model, fallbacks = [] } = options;
    this.job = jobFor(options, [model, ...fallbacks]);
    const isPriced = model.traits.price !== undefined;
    this.tally = new Tally(
      options.limits ?? {},
      isPriced,
      folder.ledger.changesOf(run),
      totalsIn(options.resume ?? []),
    );
  }

  async run(): Promise<ExtractionOutcome> {
    const { id, name, project, dryRun } = this.options;
    const unread = new UnreadChunks({ ...this.options, ...this.job, project: project && projectOf(project) });
    const chunks = unread[Symbol.asyncIterator]();
    try {
      let goesOn = true;
      let chunk = await this.next(chunks);
      for (; chunk && chunk !== "end" && goesOn; chunk = await this.next(chunks)) {
        const state = await this.extract(chunk);
        // Asking for another chunk would move the bookmark past this one.
        if (state === "untouched") break;
        goesOn = state === "passed";
      }
      if (chunk && !dryRun && this.tally.chunks) this.job.cursor.reachedEnd = chunk === "end";
    } finally {
      await chunks.return(undefined);
    }
    if (unread.problems) {
      const { first, count } = unread.problems;
      this.tally.fail({ class: "unreadable_transcript", message: `${name}: ${first}` }, "partial", count);
    }
    const { hasHalfWrittenLine, leftOut } = unread;
    return this.tally.outcome(id, {
      ...(hasHalfWrittenLine && { waiting: true }),
      ...(leftOut > 0 && { leftOut }),
      ...(this.warnings.length > 0 && { warnings: this.warnings }),
    });
  }

  /** Nothing when the transcript cannot be read. */
  private async next(chunks: AsyncGenerator<Chunk>): Promise<Chunk | "end" | undefined> {
    try {
      return (await chunks.next()).value ?? "end";
    } catch (error) {
      const message = `cannot read ${this.options.name}: ${whyUnreadable(error)}`;
      if (this.options.signal?.aborted) this.tally.worsen("cancelled");
      else this.tally.fail({ class: "unreadable_transcript", message }, "failed");
      return undefined;
    }
  }

  private async extract(chunk: Chunk): Promise<"passed" | "failed" | "untouched"> {
    const { tally, job } = this;
    const { model, fallbacks, policy, signal, instructions, journal, onCheckpoint } = this.options;
    if (job.cursor.isDone(chunk)) return "passed";
    const spent = tally.spentLimit();
    const extraction = new ChunkExtraction(chunk, job);
    const prompt = spent ?? (await this.promptOf(extraction));
    if (typeof prompt !== "string") {
      tally.fail(prompt, "failed");
      return "untouched";
    }
    // The journal's request is the first chunk's. A later chunk is recorded as what unloop said next.
    if (tally.chunks) this.emit({ type: "note", turn: 0, text: prompt, at: 0 });
    const result = await extraction.run(prompt, {
      model,
      fallbacks,
      signal,
      system: systemPrompt(instructions),
      limits: tally.limitsLeft(),
      policy: extractionPolicy(policy),
      onEvent: (event) => this.emit(event),
      onCheckpoint: (entry) => (entry.type === "step" ? onCheckpoint?.(tally.totalsAfter(entry)) : undefined),
      journal: journal && {
        begin: (info) => {
          this.log ??= journal.begin(info);
          return { event: () => {}, end: async () => {} };
        },
      },
    });
    tally.add(result);
    if (result.state === undefined) return "untouched";
    return result.outcome.status === "failed" && result.state === "kept" ? "failed" : "passed";
  }

  private async promptOf(extraction: ChunkExtraction) {
    try {
      if (!this.tally.chunks) await this.job.folder.refresh();
      this.warnings = await unreadableIn(this.job.folder);
      return await extraction.prompt();
    } catch (error) {
      return { class: "environment", message: `could not search the memories: ${messageOf(error)}` };
    }
  }

  private emit(event: RunEvent): void {
    const placed = this.tally.placed(event);
    this.log?.event(placed);
    this.options.onEvent?.(placed);
  }
}
