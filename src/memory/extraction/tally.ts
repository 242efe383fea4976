import { type CheckpointEntry, leadsToRequest, type totalsIn } from "../../agent/checkpoint.js";
import type { RunEvent } from "../../agent/events.js";
import type { Message } from "../../conversation/messages.js";
import {
  type Doubt,
  type Failure,
  NO_USAGE,
  type Outcome,
  type Recovery,
  type RunError,
  type Status,
  type Usage,
} from "../../recovery/outcome.js";
import { type Limits, spentLimit, totalUsage } from "../../recovery/spending.js";
import { type FileChange, netChanges } from "../folder/diff.js";
import { type ChangeSet, changeSetOf } from "../folder/memory-folder.js";
import type { ChunkResult } from "./extract-chunk.js";

export interface Extraction extends ChangeSet {
  /**
   * `nothing_to_remember`: the model said so of every chunk, with its tools at hand. `nothing_new`: every message had
   * been read before, or the folder already held what the model asked for.
   */
  result: "changed" | "nothing_to_remember" | "nothing_new" | Exclude<Status, "succeeded">;
  /** The model's, for the first chunk in which it found nothing to remember. */
  reason?: string;
  /** How many went to the model. */
  chunks: number;
  /** The log ends in a line that is still being written, which the next extraction will read. */
  waiting?: true;
  /** Conversations that `since` or `exclude` left out, or that their owner marked as not to be remembered. */
  leftOut?: number;
  /** The memories that stayed as they were, because the model wanted to change them for an older statement. */
  outdated?: string[];
  /** Why each operation was refused that the model then left out, while it kept others. */
  dropped?: string[];
  /** The memories that the model could not be shown, because their files cannot be read. */
  warnings?: string[];
}

/** It has an output whatever its status, since a run that broke may have committed earlier chunks. */
export type ExtractionOutcome = Outcome<Extraction> & { output: Extraction };

const TURNS_A_CHUNK = 30;
const WORST_FIRST: Status[] = ["cancelled", "failed", "partial", "succeeded"];

/** Adds the runs over a transcript's chunks up to one outcome. */
export class Tally {
  chunks = 0;
  status: Status = "succeeded";
  private usage: Usage;
  private readonly errors: RunError[] = [];
  private readonly recoveries: Recovery[];
  private readonly doubts: Doubt[] = [];
  private readonly reasons: string[] = [];
  private readonly dropped: string[] = [];
  private readonly outdated = new Set<string>();
  private messages: Message[] = [];
  /** The last one that a chunk ended with. */
  private fallback: Outcome["fallback"];
  private readonly began = performance.now();

  /** `changes` and `earlier` are what an interrupted delivery of the same run had done. */
  constructor(
    private readonly limits: Limits,
    isPriced: boolean,
    private readonly changes: FileChange[],
    earlier: ReturnType<typeof totalsIn>,
  ) {
    this.usage = earlier.usage ?? (isPriced ? { ...NO_USAGE, cost: 0 } : { ...NO_USAGE });
    this.recoveries = earlier.recoveries;
  }

  /** Turns are limited for each chunk. Tokens, money and time are limited for the whole transcript. */
  spentLimit(): Failure | undefined {
    const spent = spentLimit({ ...this.limits, turns: undefined }, this.usage, this.elapsedMs());
    return spent && { class: "limit", ...spent };
  }

  limitsLeft(): Limits {
    const { turns = TURNS_A_CHUNK, tokens, cost, time } = this.limits;
    return {
      turns,
      tokens: tokens && tokens - this.usage.inputTokens - this.usage.outputTokens,
      cost: cost && cost - (this.usage.cost ?? 0),
      time: time && Math.max(1, time - this.elapsedMs()),
    };
  }

  /** An event of the current chunk, with its turn and time counted from the start of the transcript. */
  placed(event: RunEvent): RunEvent {
    const at = this.elapsedMs();
    if (event.type === "recovery") return { ...event, at, recovery: this.shifted(event.recovery) };
    return { ...this.shifted(event), at };
  }

  /** The totals after a step of the current chunk. An interrupted chunk starts again, so its history is not kept. */
  totalsAfter(step: Extract<CheckpointEntry, { type: "step" }>): CheckpointEntry {
    const recoveries = step.recoveries.map((recovery) => this.shifted(recovery));
    const goesOn = leadsToRequest(step);
    return { type: "totals", version: step.version, usage: this.plus(step.state.usage), recoveries, goesOn };
  }

  add({ outcome, changes, reason, outdated = [], dropped = [] }: ChunkResult): void {
    const { status, errors, recoveries, doubts, usage, messages } = outcome;
    this.fallback = outcome.fallback ?? this.fallback;
    this.chunks++;
    this.messages = messages;
    this.changes.push(...changes);
    this.doubts.push(...doubts.filter(({ message }) => !this.doubts.some((known) => known.message === message)));
    if (reason) this.reasons.push(reason);
    this.dropped.push(...dropped);
    for (const id of outdated) this.outdated.add(id);
    this.recoveries.push(...recoveries.map((recovery) => this.shifted(recovery)));
    const placed = errors.map((error) => this.shifted(error));
    this.usage = this.plus(usage);
    // The chunk knew only what was left of a limit, and the user knows the whole.
    const whole = this.spentLimit();
    for (const error of placed)
      this.addError(error.class === "limit" && error.field === whole?.field ? { ...error, ...whole } : error);
    this.worsen(status);
  }

  fail(failure: Failure, status: "partial" | "failed", count = 1): void {
    this.addError({ ...failure, turn: this.usage.turns, count });
    this.worsen(status);
  }

  worsen(status: Status): void {
    if (WORST_FIRST.indexOf(status) < WORST_FIRST.indexOf(this.status)) this.status = status;
  }

  outcome(id: string, notes: Pick<Extraction, "waiting" | "leftOut" | "warnings">): ExtractionOutcome {
    const { status, errors, recoveries, doubts, usage, messages, chunks, reasons, fallback } = this;
    const changed = changeSetOf(netChanges(this.changes));
    const unchanged = chunks && reasons.length === chunks ? "nothing_to_remember" : "nothing_new";
    const result = status !== "succeeded" ? status : changed.changes.length ? "changed" : unchanged;
    const [reason] = reasons;
    const outdated = [...this.outdated].filter((id) => !changed.changes.some((change) => change.id === id));
    const output: Extraction = {
      result,
      ...changed,
      chunks,
      ...(reason && { reason }),
      ...(outdated.length > 0 && { outdated }),
      ...(this.dropped.length > 0 && { dropped: this.dropped }),
      ...notes,
    };
    const durationMs = this.elapsedMs();
    return {
      id,
      status,
      output,
      errors,
      recoveries,
      doubts,
      usage,
      messages,
      durationMs,
      ...(fallback && { fallback }),
    };
  }

  private addError(error: RunError): void {
    const same = this.errors.find(
      ({ class: name, message, model }) => name === error.class && message === error.message && model === error.model,
    );
    if (same) same.count += error.count;
    else this.errors.push(error);
  }

  /** Each chunk's run has counted its own cost, at the price of each model that it used. */
  private plus(usage: Usage): Usage {
    return totalUsage([this.usage, usage]);
  }

  private shifted<Item extends { turn: number }>(item: Item): Item {
    return { ...item, turn: item.turn + this.usage.turns };
  }

  private elapsedMs(): number {
    return Math.round(performance.now() - this.began);
  }
}
