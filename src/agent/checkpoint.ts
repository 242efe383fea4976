import { UsageError } from "../base/errors.js";
import { callsOf, type Message } from "../conversation/messages.js";
import { factsAfter, NO_FACTS } from "../recovery/facts.js";
import type { Recovery, Usage } from "../recovery/outcome.js";
import { NO_STREAKS } from "../recovery/progress.js";
import type { StoredSightings } from "../recovery/sightings.js";
import { withDelegated } from "../recovery/spending.js";
import type { Action, Execution, State, TimedResult } from "../recovery/state.js";

export const CHECKPOINT_VERSION = 2;

/** One entry of a run's checkpoint: verbatim JSON that holds only what is new since the entry before. */
export type CheckpointEntry =
  | {
      type: "step";
      version: number;
      /** The setup is left out, so that a resumed run takes the limits and policy that it is given. */
      state: Omit<State, "setup">;
      next: Action;
      /** True when `messages` is the whole history, as at the start and after a compaction. */
      replaces: boolean;
      messages: Message[];
      recoveries: Recovery[];
    }
  | { type: "call_started"; id: string }
  | { type: "call_finished"; result: TimedResult }
  /** All that the run's sub-agents have used so far. */
  | { type: "delegated"; version: number; usage: Usage; goesOn: boolean }
  /** The calls of the last step wait for approval. `seen` stands for all the rounds before it. */
  | { type: "paused"; version: number; id: string; elapsedMs: number; seen: StoredSightings; callIds: string[] }
  /** For work that is made of many runs, and begins an interrupted one again. Its recoveries are the new ones. */
  | { type: "totals"; version: number; usage: Usage; recoveries: Recovery[]; goesOn: boolean };

/** Whether a request to the model comes next. */
export const leadsToRequest = (entry: CheckpointEntry): boolean =>
  entry.type === "step" ? entry.next.type === "request" || "summary" in entry.next : "goesOn" in entry && entry.goesOn;

export const usageIn = (entry: CheckpointEntry): Usage | undefined =>
  entry.type === "step" ? withDelegated(entry.state) : entry.type === "totals" ? entry.usage : undefined;

/** What had been spent and mended by the last entry. */
export const totalsIn = (entries: readonly CheckpointEntry[]): { usage?: Usage; recoveries: Recovery[] } => ({
  usage: entries.map(usageIn).findLast(Boolean),
  recoveries: entries.flatMap((entry) => ("recoveries" in entry ? entry.recoveries : [])),
});

export interface Restored {
  state: Omit<State, "setup">;
  next: Action;
  messages: Message[];
  recoveries: Recovery[];
  /** Every earlier round, also those that a compaction has taken out of `messages`. */
  rounds: Execution[][];
  /** From a pause: the run's id, and the rounds that came before those in `rounds`. */
  id?: string;
  seen?: StoredSightings;
  awaitsApproval?: boolean;
  /** Also of the calls that a compaction has taken out: an approval is given to an id, so none may be used twice. */
  callIds: string[];
  /** Of the calls in `next`: each that had begun, with its result if it had one. */
  begun: Map<string, TimedResult | undefined>;
}

const TYPES: CheckpointEntry["type"][] = ["step", "call_started", "call_finished", "delegated", "paused", "totals"];

export function restore(entries: readonly CheckpointEntry[]): Restored | undefined {
  const isEntry = (entry: CheckpointEntry) => TYPES.includes(entry?.type);
  if (!Array.isArray(entries) || !entries.every((entry) => isEntry(entry) || entry?.version > CHECKPOINT_VERSION))
    throw new UsageError(
      "invalid_option",
      "resume must be a paused run's checkpoint, or the entries that onCheckpoint got",
    );
  let restored: Restored | undefined;
  for (const entry of entries as readonly CheckpointEntry[]) {
    if (entry.type === "call_started") restored?.begun.set(entry.id, undefined);
    else if (entry.type === "call_finished") restored?.begun.set(entry.result.id, entry.result);
    else if (entry.version > CHECKPOINT_VERSION) {
      throw new UsageError("newer_format", `this checkpoint has format ${entry.version}, and needs a newer unloop`);
    } else if (entry.type === "delegated" && restored) restored.state = { ...restored.state, delegated: entry.usage };
    else if (entry.type === "paused" && restored) {
      const { id, seen, elapsedMs } = entry;
      restored.callIds = [...entry.callIds];
      restored = { ...restored, state: { ...restored.state, elapsedMs }, id, seen, rounds: [], awaitsApproval: true };
    } else if (entry.type === "step") {
      const messages = entry.replaces ? [] : (restored?.messages ?? []);
      const recoveries = restored?.recoveries ?? [];
      messages.push(...entry.messages);
      recoveries.push(...entry.recoveries);
      const rounds = restored?.rounds ?? [];
      const round = restored ? finishedCalls(restored) : [];
      if (round.length) rounds.push(round);
      const step = entry.version === 1 ? upgraded(entry, restored, round) : entry;
      const { id, seen, callIds = [] }: Partial<Restored> = restored ?? {};
      for (const message of entry.messages)
        if (message.role === "assistant") callIds.push(...callsOf(message).map((call) => call.id));
      restored = {
        state: step.state,
        next: step.next,
        messages,
        recoveries,
        rounds,
        id,
        seen,
        callIds,
        begun: new Map(),
      };
    }
  }
  return restored;
}

const finishedCalls = ({ next, begun }: Restored): Execution[] =>
  (next.type === "run_calls" ? next.calls : []).flatMap((call) => {
    const result = begun.get(call.id);
    return result ? [{ call, result }] : [];
  });

type StoredStep = Pick<Restored, "state" | "next">;

/** Version 1 had no tasks or doubts. Its facts are worked out from the results that it holds. */
function upgraded({ state, next }: StoredStep, before: StoredStep | undefined, round: Execution[]): StoredStep {
  const earlier = before?.state.facts ?? NO_FACTS;
  const facts = round.length ? factsAfter(earlier, round) : earlier;
  const ending = state.ending && { ...state.ending, doubts: [] };
  return {
    state: { ...state, isTask: false, doubts: [], facts, streaks: NO_STREAKS, ending },
    next: ending ? { type: "finish", ending } : next,
  };
}
