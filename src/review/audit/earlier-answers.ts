/** The answers after which the agent's program had it go on, with a notice or a hook's objection. */

import type { RunError } from "../../recovery/outcome.js";
import { defaultPolicy } from "../../recovery/policy.js";
import { doubtsAbout } from "../../recovery/signs.js";
import type { State, Verdict } from "../../recovery/state.js";

type Answered = Extract<Verdict, { kind: "answer" }>;

/** A longer reply to a notice is a new report. */
const MAX_ACKNOWLEDGEMENT = 300;

export class EarlierAnswers {
  /** One that gave up or asked. */
  private stopped: Answered | undefined;
  private objections = 0;
  private isLatestSentBack = false;

  /** Gives the answer that stands: a few words about a notice take back no giving up, and answer no question. */
  see(answer: Answered, state: State, isSentBack: boolean): Answered {
    this.objections += Number(isSentBack);
    this.isLatestSentBack = isSentBack;
    if (this.stopped && String(answer.output).length <= MAX_ACKNOWLEDGEMENT) return this.stopped;
    const stops = doubtsAbout(answer, state).some(({ kind }) => kind === "admitted" || kind === "asked");
    this.stopped = stops ? answer : undefined;
    return answer;
  }

  /** Work, or a person's word, has put them in the past. */
  forget(): void {
    [this.stopped, this.objections, this.isLatestSentBack] = [undefined, 0, false];
  }

  /** A hook may only ask for other words, so an objection or two that the next answer got past are none. */
  objection(turn: number): RunError | undefined {
    if (!this.isLatestSentBack && this.objections < defaultPolicy.check_failed.budget) return undefined;
    const message = "a hook sent the answer back, and no work followed";
    return { class: "check_failed", message, turn, count: this.objections };
  }
}
