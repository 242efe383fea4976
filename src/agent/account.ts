import { NO_USAGE, type Usage } from "../recovery/outcome.js";
import { type Limits, type SpentLimit, spentLimit, totalUsage } from "../recovery/spending.js";
import type { Shared } from "../recovery/state.js";

/** What a run and its sub-agents have used, kept up to date while they work side by side. */
export class Account {
  private own: Usage = NO_USAGE;
  /** A request is under way, and will be a turn. */
  private isAsking = false;
  private readonly working = new Set<Account>();

  constructor(
    private readonly limits: Limits,
    private readonly parent: Account | undefined,
    /** What the sub-agents that have ended used. */
    private settled: Usage | undefined,
    private readonly onDelegated: (usage: Usage, goesOn: boolean) => void | Promise<void>,
  ) {
    parent?.working.add(this);
  }

  update(usage: Usage, isAsking: boolean): void {
    [this.own, this.isAsking] = [usage, isAsking];
  }

  /** Around a sub-agent's requests, so that no crash loses what they cost. `goesOn` says that one comes next. */
  async report(goesOn: boolean): Promise<void> {
    await this.onDelegated(this.delegated ?? NO_USAGE, goesOn);
    await this.parent?.report(goesOn);
  }

  close(): void {
    const { parent } = this;
    if (parent?.working.delete(this)) parent.settled = totalUsage([this.total, parent.settled]);
  }

  get hasCostLimit(): boolean {
    return this.limits.cost !== undefined || this.parent?.hasCostLimit === true;
  }

  get delegated(): Usage | undefined {
    const { working, settled } = this;
    return working.size ? totalUsage([settled, ...[...working].map((child) => child.total)]) : settled;
  }

  /** For the next event of the machine. */
  get shared(): Shared {
    return { delegated: this.delegated, spentAbove: this.parent?.spent() };
  }

  private get total(): Usage {
    return totalUsage([this.own, this.delegated]);
  }

  private get requestsUnderWay(): number {
    return [...this.working].reduce((sum, child) => sum + child.requestsUnderWay, Number(this.isAsking));
  }

  /** Time is left out: a run that is out of it aborts its calls, and they their sub-agents. */
  private spent(): SpentLimit | undefined {
    const { total } = this;
    const limit = spentLimit(this.limits, { ...total, turns: total.turns + this.requestsUnderWay }, 0);
    return limit ? { ...limit, message: `${limit.message}, in the run that started this one` } : this.parent?.spent();
  }
}
