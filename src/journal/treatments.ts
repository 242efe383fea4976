import type { RunEvent } from "../agent/events.js";
import { clip } from "../base/clip.js";
import { plainLine } from "../base/plain-text.js";
import { type CountedOutcome, isInterrupted } from "./counters.js";
import type { TreatmentRow } from "./tables.js";

export type Treatment = Omit<TreatmentRow, "run_id" | "kind" | "ended_at" | "ended_day">;

export const NO_REMEDY = "none";
export const isFreeRemedy = (remedy: string): boolean => remedy === "repair" || remedy === "rescue";

/** The events that `treatmentsOf` reads. */
export const TREATMENT_EVENTS: RunEvent["type"][] = ["request", "reply", "fault", "failure", "model_changed"];

/** A model's id as the tables hold it. */
export const modelName = (id: string): string => clip(plainLine(id), 200);

/** What each remedy did in one run, for each model that got it. `model` is the run's first. */
export function treatmentsOf(
  { status, errors, recoveries }: Pick<CountedOutcome, "status" | "errors" | "recoveries">,
  events: RunEvent[],
  model: string,
): Treatment[] {
  const ledger = new Ledger(model);
  for (const event of events) ledger.read(event);
  const witnessed = ledger.all;
  for (const { class: name, remedy, worked, model: given = model } of recoveries) {
    // A fallback's recovery names the model that took over, and only the events say from which.
    const isTakeover = (entry: Treatment) => entry.class === name && entry.successor === modelName(given);
    const entry =
      remedy === "fallback"
        ? (witnessed.find(isTakeover) ?? ledger.entry(name, remedy, model, given))
        : ledger.entry(name, remedy, given);
    if (!witnessed.includes(entry)) entry.tried++;
    if (worked) entry.worked++;
    if (worked && entry.successor !== null && !witnessed.includes(entry)) ledger.lastingTakeovers.push(entry);
  }
  if (status === "succeeded") for (const entry of ledger.lastingTakeovers) entry.rescued = (entry.rescued ?? 0) + 1;
  if (isInterrupted(status)) for (const entry of ledger.all) entry.rescued = null;
  const last = status === "cancelled" ? undefined : errors.at(-1);
  const { class: name, model: failed = model } = ledger.gaveUp ?? last ?? {};
  if (last && name) ledger.entry(name, NO_REMEDY, failed).tried = 1;
  return ledger.all;
}

/**
 * Charges each reply to the remedies that led to it. A remedy costs the turn that it asks for, which a healthy run would
 * not have needed; one that follows a provider's fault costs none, because no turn was lost. A compaction costs its
 * summary, and a fallback every turn of the model that took over.
 */
class Ledger {
  /** The takeovers whose model did not have to hand the run on. */
  readonly lastingTakeovers: Treatment[] = [];
  gaveUp: { class: string; model: string } | undefined;
  private readonly found = new Map<string, Treatment>();
  private model: string;
  private waiting: Treatment[] = [];
  private lostTurn = false;
  private isSummary = false;
  /** A summary follows the remedy that made room. */
  private latest: Treatment | undefined;
  private takeover: Treatment | undefined;
  /** The class whose remedy is the change of model that comes next. */
  private handedOn: string | undefined;

  constructor(private readonly firstModel: string) {
    this.model = firstModel;
  }

  get all(): Treatment[] {
    return [...this.found.values()];
  }

  entry(name: string, remedy: string, model: string, successor?: string): Treatment {
    const names = { class: name, remedy, model: modelName(model), successor: successor ? modelName(successor) : null };
    const key = JSON.stringify(names);
    const counts = { tried: 0, worked: 0, turns: 0, tokens: 0, cost: null, rescued: successor ? 0 : null };
    const known = this.found.get(key) ?? { ...names, ...counts };
    this.found.set(key, known);
    return known;
  }

  read(event: RunEvent): void {
    if (event.type === "request") {
      this.model = event.fallback?.model ?? this.firstModel;
      this.isSummary = event.plan.purpose.kind === "summary";
      // Work that is made of many runs begins each with the first model.
      if (!event.fallback) this.takeover = undefined;
    }
    if (event.type === "fault" && !this.isSummary) this.lostTurn = false;
    if (event.type === "failure") this.treat(event.failure.class, event.remedy);
    if (event.type === "model_changed") this.changeModel(event.model);
    if (event.type === "reply") this.charge(event);
  }

  private treat(name: string, remedy: string | undefined): void {
    if (!remedy) this.gaveUp = { class: name, model: this.model };
    else if (remedy === "fallback") this.handedOn = name;
    else {
      const entry = this.entry(name, remedy, this.model);
      entry.tried++;
      this.latest = entry;
      // A reflection is a turn of its own, ahead of the next attempt.
      if (this.lostTurn && remedy !== "compact")
        this.waiting.push(...(remedy === "reflect" ? [entry, entry] : [entry]));
    }
  }

  /** With no failure before it, a resumed run is going back to a model that was down. */
  private changeModel(next: string): void {
    if (this.takeover) this.lastingTakeovers.pop();
    this.takeover = this.handedOn === undefined ? undefined : this.entry(this.handedOn, "fallback", this.model, next);
    if (this.takeover) {
      this.takeover.tried++;
      this.lastingTakeovers.push(this.takeover);
    }
    [this.model, this.waiting, this.handedOn] = [next, [], undefined];
  }

  private charge({ reply: { usage }, cost }: Extract<RunEvent, { type: "reply" }>): void {
    for (const entry of new Set([this.takeover, ...(this.isSummary ? [this.latest] : this.waiting)])) {
      if (!entry) continue;
      entry.turns++;
      entry.tokens += (usage?.inputTokens ?? 0) + (usage?.outputTokens ?? 0);
      if (cost !== undefined) entry.cost = (entry.cost ?? 0) + cost;
    }
    if (this.isSummary) return;
    this.waiting = this.waiting.filter((entry, at, all) => all.indexOf(entry) !== at);
    this.lostTurn = true;
  }
}
