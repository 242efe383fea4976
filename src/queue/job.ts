import type { CheckpointEntry } from "../agent/checkpoint.js";
import type { RunEvent } from "../agent/events.js";
import type { Recorder } from "../agent/recorder.js";
import { UsageError } from "../base/errors.js";
import type { JsonObject } from "../base/json.js";
import type { Journal } from "../journal/journal.js";
import type { Model } from "../providers/model.js";
import type { Outcome } from "../recovery/outcome.js";
import type { Limits } from "../recovery/spending.js";
import type { JobRow } from "./tables.js";

/** All that a handler needs to do the job in another process, as JSON. It never holds a key. */
export interface Payload {
  version: number;
  /** For its run. `resume` and `retry` can set them, so a handler lets them win over any others that it has. */
  limits?: Limits;
}

export interface NewJob {
  /** From `newRunId`, when something must name the job before it is added. */
  id?: string;
  kind: string;
  /** The name that reports give it. */
  task: string;
  /** What the review calls its runs, if not `task`. */
  label?: string;
  payload: Payload;
  /** Ids of jobs in the same batch that must succeed first. */
  needs?: readonly string[];
  /** The id of the job whose task this one completes. Reports show the two as one. */
  stepOf?: string;
  /** Jobs of one lane run one at a time, whatever their batch or machine. */
  lane?: string;
  /** It names no local file, so any machine on a shared store can run it. */
  portable?: boolean;
  /** A person asked for just this job, which shares the places of that batch. */
  singledOutIn?: string | null;
}

export interface BatchSettings {
  /** Jobs that one process runs at once. */
  parallel: number;
  /** How often a job is put back after its provider stayed down. */
  retries: number;
  /** Whether a bad key, a spent quota or a broken machine pauses the batch, or only fails the job. */
  pauses: boolean;
  /** For all of its jobs together. */
  limits: Omit<Limits, "turns">;
}

/** Options for `runAgent` that make its run the job's: recorded, resumable, cancellable and paced. */
export interface AgentWiring {
  id: string;
  model: Model;
  fallbacks: Model[];
  signal: AbortSignal;
  journal: Recorder;
  resume: readonly CheckpointEntry[];
  onEvent(event: RunEvent): void;
  onCheckpoint(entry: CheckpointEntry): Promise<void>;
}

export interface JobContext {
  job: Pick<JobRow, "id" | "kind" | "task" | "batch_id" | "claims">;
  runId: string;
  payload: Payload;
  journal: Journal;
  signal: AbortSignal;
  /** The details that the jobs it needs ended with, in the batch's order. */
  prerequisites: { job: string; task: string; details: JsonObject }[];
  /** What `note` was last given in this run, by an earlier process. */
  notes: JsonObject | undefined;
  /** Keeps what the handler needs to carry on. It is stored with the next checkpoint, in one transaction. */
  note(notes: object): void;
  /** What the latest job to succeed in this lane and batch gave as `handOn`. */
  handedOn(): Promise<JsonObject | undefined>;
  agent(model: Model, fallbacks?: readonly Model[]): AgentWiring;
  /** Rejects if the job has passed to another process. Ask before an effect that is hard to undo. */
  confirmLease(): Promise<void>;
  /** Says what the job is doing outside the agent's loop. */
  doing(activity: string): void;
  warn(message: string): void;
}

export interface JobResult {
  /** It alone decides the job's state. */
  outcome: Outcome;
  details?: object;
  /** For the next job of its lane, if this one succeeds. It is stored verbatim, as a payload is. */
  handOn?: object;
  /** Later steps of this job's task. They are added with the outcome, unless the run was cancelled or may carry on. */
  steps?: NewJob[];
  /** A success loses its payload, which is verbatim. This takes its place, with secrets masked, for work that builds on it. */
  keptPayload?: Payload;
  /** Called once the outcome is stored. If it throws, the user is warned and the outcome stands. */
  afterwards?(): Promise<void>;
}

/** A job can be delivered again after a crash, so its effects must be safe to repeat. A throw fails the job. */
export type JobHandler = (context: JobContext) => Promise<JobResult>;

/** The payload of a job, unless a newer release wrote it. */
export function payloadOf<Known extends Payload>({ job, payload }: JobContext, version: Known["version"]): Known {
  if (payload.version <= version) return payload as Known;
  throw new UsageError("newer_format", `job ${job.id} has format ${payload.version}, and needs a newer unloop`);
}

/** What is kept of a job's last run, with secrets masked. */
export type StoredResult = Pick<Outcome, "status" | "errors" | "recoveries" | "usage"> &
  Partial<Pick<Outcome, "doubts" | "fallback">> & { details?: JsonObject };
