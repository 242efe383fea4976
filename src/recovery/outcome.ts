import type { Message, ProviderFault, TokenCounts } from "../conversation/messages.js";
import type { ClassName, FreeRemedy, Remedy, Unaided } from "./policy.js";

export interface Failure {
  class: ClassName;
  /** One line that names the cause. */
  message: string;
  tool?: string;
  field?: string;
  /** What else the model is told: every schema problem, or a failing command's output. */
  detail?: string;
  /** For a provider's failure: its kind, so that a queue can tell a rate limit from a bad key. */
  kind?: ProviderFault["kind"];
  retryAfterMs?: number;
}

/** A failure that was not recovered. Repeats of it are counted, and `turn` and `message` are the first one's. */
export interface RunError extends Failure {
  turn: number;
  count: number;
  /** The model that failed, when it was a fallback. */
  model?: string;
}

/** One failure that was mended, and the remedy that it got. */
export interface Recovery {
  class: ClassName;
  remedy: Remedy | FreeRemedy | Unaided;
  message: string;
  tool?: string;
  field?: string;
  turn: number;
  /** False for a remedy after which the same failure came again, before a later remedy worked. */
  worked: boolean;
  /** The model that was given the remedy or took over, when it was a fallback. */
  model?: string;
}

export const DOUBT_KINDS = ["asked", "admitted", "announced", "unrun_call", "unbacked", "failed_call"] as const;

/** A sign that the last reply is not the end of the work. The message quotes nothing of that reply. */
export interface Doubt {
  kind: (typeof DOUBT_KINDS)[number] | (string & {});
  message: string;
}

export interface Usage extends Required<TokenCounts> {
  /** Replies from the model, good or bad. */
  turns: number;
  /** Turns, and the requests that the provider failed. */
  requests: number;
  /** US dollars. Absent when the model's price is unknown. */
  cost?: number;
  /** Set when the server reported no usage for some turn, which was then estimated from its length. */
  estimated?: true;
  /** The part of these totals that sub-agents used. */
  delegated?: Usage;
}

export type Status = "succeeded" | "partial" | "failed" | "cancelled";

export interface OutcomeBase {
  /** The run's id in its journal. */
  id: string;
  /** What was not recovered, first cause first. Empty when the run succeeded. */
  errors: RunError[];
  recoveries: Recovery[];
  /** What speaks against the last answer. A task succeeds with one only if the model confirmed that it is done. */
  doubts: Doubt[];
  usage: Usage;
  durationMs: number;
  messages: Message[];
  /** The model that had the run at its end, when that was one of `fallbacks`. */
  fallback?: { provider: string; model: string };
}

export type Outcome<Output = unknown> = OutcomeBase &
  ({ status: "succeeded"; output: Output } | { status: Exclude<Status, "succeeded">; output?: Output });

export const NO_USAGE: Readonly<Usage> = {
  turns: 0,
  requests: 0,
  inputTokens: 0,
  outputTokens: 0,
  cacheReadTokens: 0,
  cacheWriteTokens: 0,
};

/** The one way to add an error to an outcome, so that its status cannot stay better than its errors. */
export function withError<Output>(
  outcome: Outcome<Output>,
  failure: Failure,
  status: "failed" | "partial" = "failed",
): Outcome<Output> {
  const stays = outcome.status === "failed" || outcome.status === "cancelled";
  const errors = [...outcome.errors, { ...failure, turn: outcome.usage.turns, count: 1 }];
  return { ...outcome, errors, status: stays ? outcome.status : status } as Outcome<Output>;
}

/** Puts a failure that came before the run, and led to it, ahead of the run's own. */
export const withFirstCause = <Output>(outcome: Outcome<Output>, failure: Failure): Outcome<Output> => ({
  ...outcome,
  status: "failed",
  errors: [{ ...failure, turn: outcome.errors[0]?.turn ?? 0, count: 1 }, ...outcome.errors],
});

/** The outcome of work for which no model was asked. With no failure, it succeeded. */
export function outcomeWithoutRun(id: string, failure?: Failure): Outcome<undefined> {
  const nothing = {
    id,
    output: undefined,
    recoveries: [],
    doubts: [],
    usage: { ...NO_USAGE },
    durationMs: 0,
    messages: [],
  };
  return failure
    ? { ...nothing, status: "failed", errors: [{ ...failure, turn: 0, count: 1 }] }
    : { ...nothing, status: "succeeded", errors: [] };
}
