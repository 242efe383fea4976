/** Follows each failure that the machine reports until it is over, and adds up the turns that it wasted. */

import { own } from "../../base/json.js";
import { budgetOf, isWarning } from "../../recovery/budgets.js";
import { unfinished } from "../../recovery/ending.js";
import { NO_USAGE, type Outcome, type Recovery, type RunError, type Usage } from "../../recovery/outcome.js";
import { defaultPolicy, rowFor } from "../../recovery/policy.js";
import { totalUsage } from "../../recovery/spending.js";
import type { Action, Ending, EventBody, Notice, State } from "../../recovery/state.js";
import { isWork, onlyLooks } from "./commands.js";

export interface Waste {
  class: string;
  turns: number;
  tokens: number;
  cost?: number;
}

interface Episode {
  error: RunError;
  usage: Usage;
  isLoop: boolean;
  /** How much of its budget it spent. A sign of circling that may well be work spends none. */
  spent: number;
  /** Its calls failed, and nothing has mended that. */
  isFailing: boolean;
  /** They were to do something, so no look around can mend it. */
  needsWork: boolean;
  /** It went on until a person said something. */
  neededPerson?: boolean;
}

type Reported = Extract<Notice, { type: "failure" | "recovery" }>;
type Conclusion = Pick<Outcome, "status" | "errors" | "recoveries" | "doubts"> & { wasted: Waste[] };

/** unloop would have ended the run over it. */
const isPastBudget = ({ error, spent }: Episode): boolean => spent > rowFor(defaultPolicy, error.class).budget;

export class Findings {
  private readonly open = new Map<string, Episode>();
  private readonly unmended: Episode[] = [];
  private readonly recoveries: Recovery[] = [];
  private readonly wasted = new Map<string, Usage>();
  /** The latest turn, and all since the last that got somewhere, as far as no failure has been charged with them. */
  private turn: Usage = NO_USAGE;
  private idle: Usage = NO_USAGE;

  beginTurn(usage: Usage): void {
    [this.turn, this.idle] = [usage, totalUsage([this.idle, usage])];
  }

  personSteppedIn(): void {
    for (const episode of this.open.values()) episode.neededPerson ||= episode.isLoop && episode.spent > 0;
  }

  /** Takes in one step, and gives what the run's record should say of it. */
  read(event: EventBody, state: State, effects: readonly (Notice | Action)[]): Reported[] {
    const reported: Reported[] = [];
    const round = event.type === "results" ? event.round : [];
    const { repeats, errors, oldResults } = state.streaks;
    if (round.length && !repeats && !errors && !oldResults) this.idle = NO_USAGE;
    for (const episode of this.open.values())
      episode.isFailing &&= !round.some((done) => (episode.needsWork ? isWork(done) : !done.result.isError));
    for (const notice of effects) {
      if (notice.type !== "failure") continue;
      const budget = budgetOf(state, notice.failure);
      const entry = state.open.find((failure) => failure.budget === budget);
      if (!entry) continue;
      const [earlier, isLoop] = [this.open.get(budget), isWarning(entry)];
      const spent = own(state.spent, budget)?.count ?? 0;
      const isFailing = round.length > 0 && round.every(({ result }) => result.isError);
      // Runs that end well also repeat a good result, and look for several files that are not there.
      const edits = round.some(({ call }) => !call.readOnly && !call.errorsAreResults);
      if (isLoop && !spent && !(isFailing && (errors > 1 || edits))) continue;
      const first = earlier?.error ?? { ...notice.failure, turn: notice.turn };
      // A doubt wastes nothing: the work before it may be good.
      const charged = isLoop ? this.idle : notice.remedy ? this.turn : NO_USAGE;
      const episode = {
        ...earlier,
        error: {
          ...first,
          count: (earlier?.error.count ?? 0) + 1,
          ...(isLoop && { detail: round.at(-1)?.result.content }),
        },
        usage: totalUsage([earlier?.usage, charged]),
        isLoop,
        // A new result refills the machine's budget, even one that mends nothing.
        spent: earlier?.isFailing ? Math.max(earlier.spent, spent) : spent,
        isFailing: isFailing || earlier?.isFailing === true,
        needsWork: (earlier?.isFailing && earlier.needsWork) || round.some(({ call }) => !onlyLooks(call)),
      };
      this.open.set(budget, episode);

      [this.turn, this.idle] = [NO_USAGE, NO_USAGE];
      const remaining = notice.remedy ? Math.max(0, rowFor(defaultPolicy, first.class).budget - spent) : 0;
      reported.push({ ...notice, remedy: notice.remedy && "unaided", remaining });
    }
    for (const [budget, episode] of this.open) {
      if (state.open.some((failure) => failure.budget === budget)) continue;
      if (episode.isLoop && episode.isFailing && !state.ending) continue;
      this.open.delete(budget);
      const recovery = this.close(episode, state.ending !== undefined);
      if (recovery) reported.push({ type: "recovery", recovery });
    }
    return reported;
  }

  /** Only progress mends a loop. One that a final answer merely followed counts if it was long, or was of errors. */
  private close(episode: Episode, isAtEnd: boolean): Recovery | undefined {
    const isLeft = episode.isLoop && isAtEnd;
    const isOfErrors = episode.isFailing && (episode.spent > 0 || episode.needsWork);
    if (isLeft && !isPastBudget(episode) && !isOfErrors) return undefined;
    this.charge(episode);
    if (isLeft || episode.neededPerson) return void this.unmended.push(episode);
    const { class: name, message, tool, field, turn } = episode.error;
    const recovery = { class: name, remedy: "unaided" as const, message, tool, field, turn, worked: true };
    this.recoveries.push(recovery);
    return recovery;
  }

  private charge({ error, usage }: Episode): void {
    if (usage.turns) this.wasted.set(error.class, totalUsage([this.wasted.get(error.class), usage]));
  }

  /** A failure that only the log shows, and that nothing followed. */
  add(error: RunError): void {
    this.unmended.push({
      error,
      usage: NO_USAGE,
      isLoop: false,
      spent: error.count,
      isFailing: false,
      needsWork: false,
    });
  }

  /** A run that broke off is `cancelled`, unless a failure was open: that is then what it ended of. */
  conclude({ status, errors: standing, doubts }: Ending): Conclusion {
    const stands = ({ error }: Episode) => standing.some((other) => other.class === error.class);
    const open = [...this.open.values()].filter((episode) => stands(episode) && (!episode.isLoop || episode.spent > 0));
    for (const episode of open) this.charge(episode);
    const episodes = [...this.unmended, ...open].sort((one, other) => one.error.turn - other.error.turn);
    const isFatal = (episode: Episode) =>
      rowFor(defaultPolicy, episode.error.class).status === "failed" && !episode.neededPerson && isPastBudget(episode);
    const hasFailed = episodes.some(isFatal) || (status === "cancelled" && open.length > 0);
    const wasted = [...this.wasted].map(([name, { turns, inputTokens, outputTokens, cost }]) => ({
      class: name,
      turns,
      tokens: inputTokens + outputTokens,
      cost,
    }));
    return {
      status: hasFailed ? "failed" : episodes.length ? "partial" : status,
      errors: episodes.map(({ error }) =>
        error.class === "unfinished" && doubts.length ? { ...error, ...unfinished(doubts) } : error,
      ),
      recoveries: this.recoveries,
      doubts,
      wasted,
    };
  }
}
