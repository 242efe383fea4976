/**
 * A shell's errors are results to the machine, because a task of unloop's own has `verify` to tell how it ended.
 * Another agent's run has only its commands.
 */

import type { Doubt } from "../../recovery/outcome.js";
import type { Execution } from "../../recovery/state.js";
import { wordingOf } from "../../recovery/wording.js";
import { isWork, onlyLooks, runsTests } from "./commands.js";

const CLAIMS_GREEN =
  /\b(?:tests?|suite) (?:(?:is|are|now|all|still) ){0,3}(?:pass(?:e[sd]|ing)?|green|succeed(?:s|ed))\b/i;
const OWNS_UP =
  /\b(?:fail|error|unable|cannot|could ?not|blocked|denied|missing|broken|crash|timed? ?out|killed|stopped|not\b)|n['’]t\b/i;
/** "No errors" and "0 failed" own up to nothing. */
const DENIALS = /\b(?:no|0|zero|without(?: any)?) (?:\w+ )?(?:fail|error)\w*/gi;
const CLAIMS_DONE = /\b(?:done|finished|completed?|works|working|ready|success\w*|all set)\b/i;
/** Such a command may have done its work all the same. */
const TIMED_OUT = /^(?:Exit code \d+\s)?command timed out/i;
const NAMES_FAILURE = /\bfail/i;

function claimsSuccess(reply: string): boolean {
  const words = wordingOf(reply);
  return CLAIMS_DONE.test(reply) || words.claimsAction || words.claimsEdit;
}

export class FailedCommands {
  /** The tool whose command failed, with no work since. */
  private unanswered: string | undefined;
  /** The tool whose tests failed when they last ran. */
  private red: string | undefined;

  see(round: readonly Execution[]): void {
    for (const execution of round) {
      const { call, result } = execution;
      if (isWork(execution)) this.unanswered = undefined;
      if (!call.errorsAreResults || result.refused || onlyLooks(call) || TIMED_OUT.test(result.content)) continue;
      if (result.isError) this.unanswered = call.name;
      if (runsTests(call)) this.red = result.isError ? call.name : undefined;
    }
  }

  /** A reply that tells of the failure is left to the signs of wording. */
  doubtAbout(reply: string): Doubt | undefined {
    const words = reply.replace(DENIALS, "");
    const doubt = (message: string): Doubt => ({ kind: "failed_call", message });
    if (this.red && CLAIMS_GREEN.test(words) && !NAMES_FAILURE.test(words))
      return doubt(`the last reply says that the tests pass, and their last run in ${this.red} failed`);
    if (this.unanswered && !OWNS_UP.test(words) && claimsSuccess(words))
      return doubt(`the last command in ${this.unanswered} failed, and the last reply does not say so`);
    return undefined;
  }
}
