import type { AgentOptions, Objection } from "../../agent/options.js";
import { runAgent } from "../../agent/run-agent.js";
import { messageOf } from "../../base/errors.js";
import { redact } from "../../journal/redact.js";
import { type Failure, type Outcome, withError } from "../../recovery/outcome.js";
import type { Chunk } from "../../transcripts/chunks.js";
import type { FileChange } from "../folder/diff.js";
import type { MemoryFolder } from "../folder/memory-folder.js";
import { memoryTools } from "../tools.js";
import { Proposal, type Rejection } from "../writing/proposal.js";
import { ANSWER, type ExtractionAnswer } from "./answer.js";
import type { TranscriptCursor } from "./cursor.js";
import { objectionToReason, triesToStore } from "./empty-answer.js";
import { Operations } from "./operations.js";
import { promptFor, relatedMemories } from "./prompt.js";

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
  /** The memories that an older statement was not allowed to change. */
  outdated?: string[];
  /** Why each operation was refused that the model then left out. */
  dropped?: string[];
  /** What became of the chunk. Nothing when it is still unread, as after a cancellation or a full disk. */
  state?: ChunkState;
}

type ChunkState = "done" | "kept";
type Agent = Omit<AgentOptions, "prompt" | "tools" | "output" | "isEmpty" | "check">;

const REFUSALS = ["invalid_operation", "memory_conflict", "invalid_output"];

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
  return first && { class: first.class, message: first.message, detail: [...lines, rest].join("\n") };
}

/** One run of the agent over one chunk, and its commit. */
export class ChunkExtraction {
  private readonly proposal: Proposal;
  private readonly operations: Operations;
  private changes: FileChange[] = [];
  /** A reply tried to store something, and no check followed, so it was not fit for one. */
  private hasUncheckedAttempt = false;
  private isAttempting = false;
  /** Set when the model gave up on operations that were refused, and kept none. */
  private abandoned: Failure | undefined;

  constructor(
    private readonly chunk: Chunk,
    private readonly job: ChunkJob,
  ) {
    const { name: conversation, project } = chunk.conversation;
    const cited = { transcript: job.transcript, ...(conversation && { conversation }) };
    this.proposal = new Proposal({ root: job.folder.path, project, secrets: job.secrets });
    this.operations = new Operations(chunk, cited, this.proposal);
  }

  async prompt(): Promise<string> {
    const { folder, size, secrets } = this.job;
    const known = await relatedMemories(folder, this.chunk, size / 4);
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
      onEvent: (event) => {
        if (event.type === "reply") {
          this.hasUncheckedAttempt ||= this.isAttempting;
          this.isAttempting = triesToStore(event.reply);
        }
        agent.onEvent?.(event);
      },
    });
    if (outcome.status === "partial" || outcome.status === "failed") return this.salvage(outcome);
    if (this.abandoned) {
      const unmended = { ...outcome, recoveries: outcome.recoveries.filter((one) => !REFUSALS.includes(one.class)) };
      return { outcome: withError(unmended, this.abandoned, "partial"), changes: [], state: this.stateOfBroken() };
    }
    const outdated = [...this.operations.outdated];
    const isZero = outcome.output && !outcome.output.operations.length && !this.proposal.size && !outdated.length;
    const reason = isZero ? redact(outcome.output?.reason?.trim() ?? "", secrets) : undefined;
    const state = outcome.status === "succeeded" ? "done" : undefined;
    return { outcome, changes: this.changes, reason, outdated, dropped: this.operations.dropped, state };
  }

  /** The commit is the last check, so that even a conflict that only shows under the lock goes back to the model. */
  private check({ operations, reason }: ExtractionAnswer): Objection | undefined {
    this.isAttempting = false;
    const unexplained = operations.length ? undefined : objectionToReason(reason);
    if (unexplained) return unexplained;
    try {
      const invalid = this.operations.add(operations);
      if (invalid.length) return objectionTo(invalid);
      this.abandoned = this.proposal.size ? undefined : this.firstRefusal();
      const state = this.abandoned ? this.stateOfBroken() : "done";
      const conflicts = this.commit(({ length }) => (length ? undefined : state));
      this.operations.refused.push(...conflicts);
      return objectionTo(conflicts);
    } catch (error) {
      return cannotSave(error);
    }
  }

  private firstRefusal(): Failure | undefined {
    const malformed: Rejection = {
      class: "invalid_operation",
      message: "it was not given as operations that could be read",
    };
    // A model that has read the memory which has its title may find that it says the same.
    const stands = ({ rival }: Rejection) => !rival || !this.proposal.asRead(rival);
    const refused = this.operations.refused.find(stands) ?? (this.hasUncheckedAttempt ? malformed : undefined);
    return (
      refused && { class: refused.class, message: `the model found something, and gave up on it: ${refused.message}` }
    );
  }

  private stateOfBroken(errors: Failure[] = []): ChunkState {
    return this.job.skipBroken && !errors.some(isCircumstance) ? "done" : "kept";
  }

  /** After a run that broke: saves the good operations, if there are any, and keeps the chunk for another try. */
  private salvage(broken: Outcome<ExtractionAnswer>): ChunkResult {
    const failed = { ...broken, status: "failed" as const };
    if (broken.errors.some((error) => error.class === "environment")) return { outcome: failed, changes: [] };
    const state = this.stateOfBroken(broken.errors);
    // An answer that ends a run as partial has not been checked.
    const rejections = this.operations.add(broken.output?.operations ?? []);
    try {
      rejections.push(...this.commit(() => state));
    } catch (error) {
      return { outcome: withError(failed, cannotSave(error)), changes: [] };
    }
    const ended: Outcome<ExtractionAnswer> = this.proposal.size ? { ...broken, status: "partial" } : failed;
    const outcome = rejections.reduce<Outcome<ExtractionAnswer>>(
      (sum, { rival, ...rejection }) => withError(sum, rejection, "partial"),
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
