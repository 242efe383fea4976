import type { RunEvent } from "../agent/events.js";

/** What a run is doing once this has happened. Nothing for an event that does not change it. */
export function activityAfter(event: RunEvent): string | undefined {
  if (event.type === "call_started") return `running ${event.call.name}`;
  if (event.type === "failure") return `recovering from ${event.failure.class}`;
  if (event.type === "request") return "waiting for the model";
  return event.type === "reply" ? "checking the reply" : undefined;
}
