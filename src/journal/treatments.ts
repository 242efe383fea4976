import type { RunEvent } from "../agent/events.js";
import type { Outcome } from "../recovery/outcome.js";
import type { TreatmentRow } from "./tables.js";

export type Treatment = Pick<TreatmentRow, "class" | "remedy" | "tried" | "worked" | "turns" | "tokens" | "cost">;

export const NO_REMEDY = "none";
export const isFreeRemedy = (remedy: string): boolean => remedy === "repair" || remedy === "rescue";

/**
 * What each remedy did in one run. A remedy costs the turn that it asks for, which a healthy run would not have needed;
 * one that follows a provider's fault costs none, because no turn was lost.
 */
export function treatmentsOf(outcome: Pick<Outcome, "status" | "errors" | "recoveries">, events: RunEvent[]) {
  const found = new Map<string, Treatment>();
  const treatment = (name: string, remedy: string): Treatment => {
    const key = JSON.stringify([name, remedy]);
    const known = found.get(key) ?? { class: name, remedy, tried: 0, worked: 0, turns: 0, tokens: 0, cost: null };
    found.set(key, known);
    return known;
  };
  chargeRemedies(events, treatment);
  const witnessed = new Set(found.values());
  for (const { class: name, remedy, worked } of outcome.recoveries) {
    const entry = treatment(name, remedy);
    if (!witnessed.has(entry)) entry.tried++;
    if (worked) entry.worked++;
  }
  const last = outcome.status === "cancelled" ? undefined : outcome.errors.at(-1);
  const gaveUp = events.findLast((event) => event.type === "failure" && !event.remedy);
  if (last) treatment(gaveUp?.type === "failure" ? gaveUp.failure.class : last.class, NO_REMEDY).tried = 1;
  return [...found.values()];
}

function chargeRemedies(events: RunEvent[], treatment: (name: string, remedy: string) => Treatment): void {
  let waiting: Treatment[] = [];
  let lostTurn = false;
  for (const event of events) {
    if (event.type === "fault") lostTurn = false;
    if (event.type === "failure" && event.remedy) {
      const entry = treatment(event.failure.class, event.remedy);
      entry.tried++;
      // A reflection is a turn of its own, ahead of the next attempt.
      if (lostTurn && event.remedy !== "compact")
        waiting.push(...(event.remedy === "reflect" ? [entry, entry] : [entry]));
    }
    if (event.type !== "reply") continue;
    for (const entry of new Set(waiting)) {
      entry.turns++;
      entry.tokens += (event.reply.usage?.inputTokens ?? 0) + (event.reply.usage?.outputTokens ?? 0);
      if (event.cost !== undefined) entry.cost = (entry.cost ?? 0) + event.cost;
    }
    waiting = waiting.filter((entry, at, all) => all.indexOf(entry) !== at);
    lostTurn = true;
  }
}
