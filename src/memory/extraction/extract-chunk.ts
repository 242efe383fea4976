import type { AgentOptions, Objection } from "../../agent/options.js";
import { runAgent } from "../../agent/run-agent.js";
import { messageOf } from "../../base/errors.js";
import { redact } from "../../journal/redact.js";
import { type Failure, type Outcome, withError } from "../../recovery/outcome.js";
import type { Chunk } from "../../transcripts/chunks.js";
import type { FileChange } from "../folder/diff.js";
import type { MemoryFolder } from "../folder/memory-folder.js";
import { relevantMemories } from "../recall.js";
import { memoryTools } from "../tools.js";
import { ANSWER, type ExtractionAnswer } from "./answer.js";
import type { TranscriptCursor } from "./cursor.js";
import { promptFor } from "./prompt.js";
import { Proposal, type Rejection } from "./proposal.js";

export interface ChunkJob {
  run: string;
  transcript: string;
  folder: MemoryFolder;
  cursor: TranscriptCursor;
  size: number;
  secrets: readonly string[];
  dryRun?: boolean;
  skipBroken?: boolean;
}

export interface ChunkResult {
  outcome: Outcome<ExtractionAnswer>;
  changes: FileChange[];
  /** The model's, when it found nothing to remember. */
  reason?: string;
  /** What became of the chunk. Nothing when it is still unread, as after a cancellation or a full disk. */
  state?: ChunkState;
}

type ChunkState = "done" | "kept";
type Agent = Omit<AgentOptions, "prompt" | "tools" | "output" | "isEmpty" | "check">;

const UNEXPLAINED: Objection = {
  class: "unexplained_empty",
  message: "the answer has no operation and no reason",
  detail: "Give the operations or, if nothing is worth remembering, say why in `reason`.",
};

/** Failures that say nothing against the chunk itself, and would meet the next one too. */
const isCircumstance = ({ class: name, field }: Failure): boolean =>
  name === "limit" ? field !== "turns" : /^(?:provider_|environment|unsupported_option|unclassified)/.test(name);

const cannotSave = (error: unknown): Failure => ({
  class: "environment",
  message: `could not save the memories: ${messageOf(error)}`,
});

function objectionTo(rejections: Rejection[]): Failure | undefined {
  const [first] = rejections;
  const lines = rejections.slice(1).map(({ message }) => `Also: ${message}`);
  const rest = "Any other operation is accepted and held. Answer with the corrected ones, or leave out what should go.";
  return first && { ...first, detail: [...lines, rest].join("\n") };
}

/** One run of the agent over one chunk, and its commit. */
export class ChunkExtraction {
  private readonly proposal: Proposal;
  private changes: FileChange[] = [];

  constructor(
    private readonly chunk: Chunk,
    private readonly job: ChunkJob,
  ) {
    const { name: conversation } = chunk.conversation;
    this.proposal = new Proposal({
      root: job.folder.path,
      cited: { transcript: job.transcript, ...(conversation && { conversation }) },
      lastIndex: chunk.pieces.at(-1)?.index ?? 0,
      secrets: job.secrets,
    });
  }

  async prompt(): Promise<string> {
    const { folder, size, secrets } = this.job;
    const spoken = this.chunk.pieces.filter(({ role }) => !role.startsWith("tool"));
    const words = (spoken.length ? spoken : this.chunk.pieces).map(({ text }) => text).join("\n");
    const known = await relevantMemories(folder, words, size / 4);
    for (const memory of known) this.proposal.noteRead(memory);
    return promptFor(this.chunk, known, secrets);
  }

  async run(prompt: string, agent: Agent): Promise<ChunkResult> {
    const { run, folder, secrets } = this.job;
    const outcome = await runAgent({
      ...agent,
      id: run,
      prompt,
      tools: memoryTools(folder, { secrets, onRead: (memory) => this.proposal.noteRead(memory) }),
      output: ANSWER,
      isEmpty: ({ operations }) => !operations.length,
      check: (answer) => this.check(answer),
    });
    if (outcome.status === "partial" || outcome.status === "failed") return this.salvage(outcome);
    const isZero = outcome.output && !outcome.output.operations.length && this.proposal.isEmpty;
    const reason = isZero ? redact(outcome.output?.reason?.trim() ?? "", secrets) : undefined;
    return { outcome, changes: this.changes, reason, state: outcome.status === "succeeded" ? "done" : undefined };
  }

  /** The commit is the last check, so that even a conflict that only shows under the lock goes back to the model. */
  private check({ operations, reason }: ExtractionAnswer): Objection | undefined {
    if (!operations.length && !reason?.trim()) return UNEXPLAINED;
    try {
      const invalid = this.proposal.add(operations);
      return objectionTo(
        invalid.length ? invalid : this.commit((conflicts) => (conflicts.length ? undefined : "done")),
      );
    } catch (error) {
      return cannotSave(error);
    }
  }

  /** After a run that broke: saves the good operations, if there are any, and keeps the chunk for another try. */
  private salvage(broken: Outcome<ExtractionAnswer>): ChunkResult {
    const failed = { ...broken, status: "failed" as const };
    if (broken.errors.some((error) => error.class === "environment")) return { outcome: failed, changes: [] };
    const state = this.job.skipBroken && !broken.errors.some(isCircumstance) ? "done" : "kept";
    // An answer that ends a run as partial has not been checked.
    const rejections = this.proposal.add(broken.output?.operations ?? []);
    try {
      rejections.push(...this.commit(() => state));
    } catch (error) {
      return { outcome: withError(failed, cannotSave(error)), changes: [] };
    }
    const ended: Outcome<ExtractionAnswer> = this.proposal.isEmpty ? failed : { ...broken, status: "partial" };
    const outcome = rejections.reduce<Outcome<ExtractionAnswer>>(
      (sum, rejection) => withError(sum, rejection, "partial"),
      ended,
    );
    return { outcome, changes: this.changes, state };
  }

  /** Gives the conflicts. `stateAfter` says what becomes of the chunk in their light; nothing calls the commit off. */
  private commit(stateAfter: (conflicts: Rejection[]) => ChunkState | undefined): Rejection[] {
    const { run, transcript, folder, cursor, dryRun } = this.job;
    let found: Rejection[] = [];
    const decide = (): FileChange[] => {
      // Another extractor, or an earlier delivery of this job, has been here.
      if (cursor.isDone(this.chunk)) return [];
      const { changes, conflicts } = this.proposal.plan();
      found = conflicts;
      const state = stateAfter(conflicts);
      if (state && !dryRun) cursor.pass(this.chunk, state);
      return state ? changes : [];
    };
    this.changes = dryRun ? decide() : folder.commit({ run, transcript }, decide);
    return found;
  }
}
