import type { Call, ProviderFault, Reply } from "../conversation/messages.js";
import type { Failure, Outcome } from "../recovery/outcome.js";
import type { Notice, RequestPlan, TimedResult } from "../recovery/state.js";

export type RunEventBody =
  /** `fallback` is there when the request goes to one. */
  | { type: "request"; turn: number; plan: RequestPlan; fallback?: Outcome["fallback"] }
  /** A piece of a reply as it streams. A reply that is then discarded has streamed too. */
  | { type: "text" | "reasoning"; turn: number; text: string }
  /** The reply as it arrived, before any repair. `cost` is this turn's. */
  | { type: "reply"; turn: number; reply: Reply; durationMs: number; cost?: number }
  | { type: "fault"; turn: number; fault: ProviderFault; durationMs: number }
  | Extract<Notice, { type: "failure" | "recovery" | "model_changed" }>
  /** What unloop told the model. */
  | { type: "note"; turn: number; text: string }
  | { type: "call_started"; turn: number; call: Call }
  | { type: "call_finished"; turn: number; result: TimedResult }
  | { type: "checked"; turn: number; failure?: Failure }
  | { type: "paused"; turn: number; pending: Call[] }
  /** `by` is the most that it took: shortening old results, or putting a digest or the model's summary in place of turns. */
  | { type: "compacted"; turn: number; before: number; after: number; by?: "results" | "digest" | "summary" };

/** `at` is milliseconds since the run began. */
export type RunEvent = RunEventBody & { at: number };
