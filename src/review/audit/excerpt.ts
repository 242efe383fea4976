import type { RunEvent } from "../../agent/events.js";

/** How many turns are kept up to a failure or the end, and how many in all before the end. */
const LEAD = 4;
const MAX_TURNS = 40;

/** The turns of a run that show what went wrong. The log has the rest, so the journal does not become a copy of it. */
export class Excerpt {
  private readonly kept: RunEvent[][] = [];
  private recent: RunEvent[][] = [];
  private isNotable = false;

  add(event: RunEvent): void {
    if (event.type === "request") {
      if (this.isNotable && this.kept.length < MAX_TURNS) this.kept.push(...this.recent.splice(0));
      [this.recent, this.isNotable] = [[...this.recent.slice(1 - LEAD), []], false];
    }
    this.isNotable ||= event.type === "failure" || event.type === "recovery";
    this.recent.at(-1)?.push(event);
  }

  /** Of a run in which nothing was found, only the last turn. */
  events(isClean: boolean): RunEvent[] {
    return (isClean ? this.recent.slice(-1) : [...this.kept, ...this.recent]).flat();
  }
}
