import type { Call } from "../conversation/messages.js";
import { AWAITS_APPROVAL, rejectedCall } from "../recovery/notes.js";
import type { OutcomeBase } from "../recovery/outcome.js";
import { forHistory } from "../recovery/rounds.js";
import type { StoredSightings } from "../recovery/sightings.js";
import type { TimedResult } from "../recovery/state.js";
import { CHECKPOINT_VERSION, type CheckpointEntry } from "./checkpoint.js";

export interface PendingCall extends Call {
  /** What the tool will get: `arguments` with the defaults and transforms of its schema. */
  input: unknown;
}

/** With calls `pending`, there are results only for those that have had their turn. */
export interface CallsRun {
  results: TimedResult[];
  pending: PendingCall[];
}

/** A run that has stopped to wait for approval. It has not ended, so it has no output and, as yet, no errors. */
export interface Paused extends OutcomeBase {
  status: "paused";
  output?: undefined;
  /** The calls for which `approve` returned `PAUSE`. */
  pending: PendingCall[];
  /** Plain JSON, and all that `resume` needs. */
  checkpoint: CheckpointEntry[];
}

/** `whole` is the step that the run stopped at, with all of its history. */
export function pausedAt(
  record: Omit<OutcomeBase, "errors" | "doubts">,
  whole: Extract<CheckpointEntry, { type: "step" }>,
  { results, pending }: CallsRun,
  past: { seen: StoredSightings; callIds: string[] },
): Paused {
  const { calls, elapsedMs } = whole.state;
  const answers = calls.map(({ id, name, rejection }) => {
    const notRun = { content: rejection ? rejectedCall(rejection) : AWAITS_APPROVAL, isError: true };
    return forHistory({ ...(results.find((result) => result.id === id) ?? notRun), id, name });
  });
  return {
    ...record,
    status: "paused",
    errors: [],
    doubts: [],
    // Valid as it stands, for a chat that goes on without the answer.
    messages: [...record.messages, { role: "tool", results: answers }],
    pending,
    checkpoint: [
      whole,
      ...results.map((result) => ({ type: "call_finished" as const, result })),
      { type: "paused", version: CHECKPOINT_VERSION, id: record.id, elapsedMs, ...past },
    ],
  };
}
