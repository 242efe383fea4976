import type { RunEvent } from "../agent/events.js";
import type { Failure, Outcome, RunError } from "../recovery/outcome.js";
import type { ModelVisit } from "./exchange.js";
import { Judge } from "./judge.js";
import { passThrough } from "./pass-through.js";
import { withShortfalls } from "./recover.js";
import { UpstreamTurn } from "./turn.js";

/** One thing that was wrong with a reply, and what the gateway would have done about it. */
export interface Observation extends Pick<Failure, "class" | "message" | "tool" | "field"> {
  would: string;
}

/** Passes a request through untouched, and then asks the machine what it would have made of the reply. */
export async function observe(exchange: ModelVisit): Promise<{ outcome: Outcome; observations: Observation[] }> {
  const { bytes, record } = exchange;
  const began = performance.now();
  const turn = new UpstreamTurn(exchange, true);
  const status = await passThrough(exchange, bytes, (answer) => turn.read(answer, []));
  if (status === undefined) return { outcome: record.outcomeOf("cancelled"), observations: [] };

  const observations: Observation[] = [];
  const stop = new AbortController();
  let wasAsked = false;
  const onEvent = (event: RunEvent) => {
    if (event.type === "reply" || event.type === "fault") {
      wasAsked = true;
      record.event(event, turn.result);
    }
    observations.push(...observationsIn(event));
    if (event.type === "failure" && wasAsked) stop.abort();
  };
  const judged = await new Judge(exchange).run(async () => turn, { signal: stop.signal, onEvent });
  const errors = observations.map(({ would, ...failure }): RunError => ({ ...failure, turn: 1, count: 1 }));
  const ended = { ...judged.outcome, errors, recoveries: [], durationMs: Math.round(performance.now() - began) };
  const outcome: Outcome = errors.length
    ? { ...ended, status: turn.result.type === "fault" ? "failed" : "partial" }
    : ended;
  return { outcome: withShortfalls(outcome, turn, exchange), observations };
}

function observationsIn(event: RunEvent): Observation[] {
  if (event.type === "failure") {
    const { class: name, message, tool, field } = event.failure;
    return [{ class: name, message, tool, field, would: event.remedy ?? "give_up" }];
  }
  if (event.type !== "recovery") return [];
  const { class: name, message, tool, remedy } = event.recovery;
  return remedy === "repair" || remedy === "rescue" ? [{ class: name, message, tool, would: remedy }] : [];
}
