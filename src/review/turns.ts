import type { RunEvent } from "../agent/events.js";
import type { RunError } from "../recovery/outcome.js";

/** All that happened from one turn's first request until the next turn's. */
export interface Turn {
  /** From 1. It differs from `number` only in a run that started over. */
  position: number;
  number: number;
  events: RunEvent[];
}

export function turnsOf(events: readonly RunEvent[]): Turn[] {
  const turns: Turn[] = [];
  for (const event of events) {
    const last = turns.at(-1);
    const isNext = event.type === "request" && (last?.number !== event.turn || last.events.some(isReply));
    if (last && !isNext) last.events.push(event);
    else turns.push({ position: turns.length + 1, number: "turn" in event ? event.turn : 0, events: [event] });
  }
  return turns;
}

/** A turn's last request is the one that was answered: those before it met a fault. */
export const requestOf = ({ events }: Turn) => events.findLast((event) => event.type === "request");

/** Whether each turn needs its model named. */
export const changesModel = (events: readonly RunEvent[]): boolean =>
  events.some(({ type }) => type === "model_changed");

const isReply = (event: RunEvent): boolean => event.type === "reply";

/** Where the first cause began; in a run without one, the first turn that needed any mending. */
export function firstBadTurn(turns: Turn[], cause: RunError | undefined): Turn | undefined {
  if (!cause) return turns.find(({ events }) => events.some(({ type }) => type === "failure" || type === "recovery"));
  const isCause = (event: RunEvent) =>
    event.type === "failure" && event.turn === cause.turn && event.failure.class === cause.class;
  return turns.findLast(({ events }) => events.some(isCause));
}

/** The turns that made the outcome: not those of an earlier start, nor one that a crash made the run take again. */
export function standingTurns(turns: Turn[]): Turn[] {
  const standing: Turn[] = [];
  for (const turn of turns) {
    while ((standing.at(-1)?.number ?? -1) >= turn.number) standing.pop();
    standing.push(turn);
  }
  return standing;
}
