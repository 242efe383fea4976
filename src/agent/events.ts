import type { Call, ProviderFault, Reply } from "../conversation/messages.js";
import type { Failure } from "../recovery/outcome.js";
import type { Notice, RequestPlan, TimedResult } from "../recovery/state.js";

export type RunEventBody =
  | { type: "request"; turn: number; plan: RequestPlan }
  /** A piece of a reply as it streams. A reply that is then discarded has streamed too. */
  | { type: "text" | "reasoning"; turn: number; text: string }
  /** The reply as it arrived, before any repair. `cost` is this turn's. */
  | { type: "reply"; turn: number; reply: Reply; durationMs: number; cost?: number }
  | { type: "fault"; turn: number; fault: ProviderFault; durationMs: number }
  | Extract<Notice, { type: "failure" | "recovery" }>
  /** What unloop told the model. */
  | { type: "note"; turn: number; text: string }
  | { type: "call_started"; turn: number; call: Call }
  | { type: "call_finished"; turn: number; result: TimedResult }
  | { type: "checked"; turn: number; failure?: Failure }
  | { type: "compacted"; turn: number; before: number; after: number };

/** `at` is milliseconds since the run began. */
export type RunEvent = RunEventBody & { at: number };
