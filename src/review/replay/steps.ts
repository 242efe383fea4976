import type { RunEvent } from "../../agent/events.js";
import { isFreeRemedy } from "../../journal/treatments.js";

/** One thing that the machine decided. Two runs with equal steps were handled alike. */
export interface ReplayStep {
  turn: number;
  /** What was found, such as `invalid_arguments in replace_file`. Empty when nothing was wrong. */
  found: string;
  did: string;
}

export function stepsOf(events: readonly RunEvent[]): ReplayStep[] {
  let turn = 0;
  return events.flatMap((event): ReplayStep[] => {
    const subject = ({ class: name, tool }: { class: string; tool?: string }) => (tool ? `${name} in ${tool}` : name);
    if (event.type === "request") turn = event.turn;
    if (event.type === "call_started") return [{ turn, found: "", did: `run ${event.call.name}` }];
    if (event.type === "failure") return [{ turn, found: subject(event.failure), did: event.remedy ?? "give up" }];
    if (event.type !== "recovery" || !isFreeRemedy(event.recovery.remedy)) return [];
    return [{ turn, found: subject(event.recovery), did: event.recovery.remedy }];
  });
}

export const isSameStep = (one: ReplayStep | undefined, other: ReplayStep | undefined): boolean =>
  one?.turn === other?.turn && one?.found === other?.found && one?.did === other?.did;
