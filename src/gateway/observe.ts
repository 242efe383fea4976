import type { IncomingMessage } from "node:http";
import type { RunEvent } from "../agent/events.js";
import type { Outcome, RunError } from "../recovery/outcome.js";
import { ModelAttempt } from "./attempt.js";
import type { Channel } from "./channels/channel.js";
import { sameWire } from "./channels/same-wire.js";
import { UpstreamTurn } from "./channels/turn.js";
import { onSamePath } from "./outgoing.js";
import { passThrough } from "./pass-through.js";
import type { Observation, RequestRecord } from "./record/request-record.js";
import type { Destination } from "./routes.js";
import type { ModelVisit } from "./visit.js";

/** Passes a request through untouched, and then asks the machine what it would have made of the reply. */
export async function observe(visit: ModelVisit, destination: Destination, record: RequestRecord): Promise<Outcome> {
  const { wire, bytes, request, settings } = visit;
  const began = performance.now();
  const turn = new UpstreamTurn(true);
  const channel: Channel = {
    ...sameWire(visit, destination),
    ask: async (asked) => void Object.assign(asked, { result: turn.result }),
  };
  const attempt = new ModelAttempt({
    visit,
    destination,
    channel,
    record,
    policy: settings.policy,
    limits: settings.limits,
  });
  const outgoing = onSamePath({ ...visit, headers: { ...visit.headers, "accept-encoding": "identity" } }, destination);
  const read = (answer: IncomingMessage) => turn.read(answer, { wire, tools: request.tools, applicable: [] });
  if ((await passThrough(visit, outgoing, bytes, read)) === undefined) return record.outcomeOf("cancelled");

  const observations: Observation[] = [];
  const stop = new AbortController();
  let wasAsked = false;
  const onEvent = (event: RunEvent) => {
    if (event.type === "reply" || event.type === "fault") {
      wasAsked = true;
      record.event(event);
    }
    observations.push(...observationsIn(event));
    if (event.type === "failure" && wasAsked) stop.abort();
  };
  const judged = await attempt.run({ signal: stop.signal, onEvent });
  const ended = { ...judged.outcome, recoveries: [], durationMs: Math.round(performance.now() - began) };
  record.observed(observations);
  if (!observations.length) return ended;
  const errors = observations.map(({ would, ...failure }): RunError => ({ ...failure, turn: 1, count: 1 }));
  return { ...ended, errors, status: turn.result.type === "fault" ? "failed" : "partial" };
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
