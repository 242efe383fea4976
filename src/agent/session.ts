import type { Json } from "../base/json.js";
import type { Message } from "../conversation/messages.js";
import type { Model } from "../providers/model.js";
import type { Contract } from "../recovery/contract.js";
import type { Failure } from "../recovery/outcome.js";
import type { CheckedCall, EventBody, Setup, TimedResult } from "../recovery/state.js";
import type { Account } from "./account.js";
import type { CheckpointEntry, Restored } from "./checkpoint.js";
import type { RunEvent } from "./events.js";
import type { Recorder } from "./recorder.js";
import type { Approval, Approve } from "./run-calls.js";
import type { Tool, ToolContext } from "./tool.js";

/** Everything that one run of the machine needs from the world. */
export interface Session {
  id: string;
  setup: Setup;
  contract: Contract;
  model: Model;
  fallbacks?: readonly Model[];
  system?: string;
  messages: readonly Message[];
  /** The text of the user message that states the work, which a compaction keeps whole. */
  pinned?: string;
  /** What the tools did before this run. */
  earlier?: Omit<Extract<EventBody, { type: "start" }>, "type">;
  /** What runs the contract's tools. A run that hands off has none. */
  tools?: readonly Tool[];
  approve?: Approve<Approval>;
  check?(output: Json, context: ToolContext): Promise<Failure | undefined>;
  signal?: AbortSignal;
  onEvent?(event: RunEvent): void;
  onCheckpoint?(entry: CheckpointEntry): void | Promise<void>;
  restored?: Restored;
  /** The account of the run whose tool started this one. */
  above?: Account;
  /** Where the sub-agents of this run are recorded. */
  journal?: Recorder;
  /** A replay's stand-ins for the clock and the tools. With them nothing waits and no tool runs. */
  standIns?: { now(): number; runCalls(calls: CheckedCall[]): Promise<TimedResult[]> };
  /** Told of each message that the run adds to its history. */
  onAppend?(message: Message): void;
}
