import { clip } from "../base/clip.js";
import { type Reply, reasoningOf, textOf } from "../conversation/messages.js";
import { endsInBlanks, ruminates, runawayUnit } from "../reading/repetition.js";
import type { Case } from "./case.js";
import { attemptAt } from "./check-call.js";
import type { Contract } from "./contract.js";
import type { Finding } from "./state.js";

/** Characters in one reply: some thirty times what the largest output cap allows. */
export const MAX_REPLY_LENGTH = 16 * 1024 * 1024;
export const MAX_CALLS = 512;

/**
 * A reply that hit the cap needs less repetition to count as runaway than one that is still streaming. A whole paragraph
 * that repeats shows only in one of the longer stretches.
 */
const RUNAWAY_AT_CAP = [1024, 2048, 4096, 8192];
const RUNAWAY_AT_STOP = 2048;
const REPEATED_CALLS = 3;

export const replyLength = ({ parts }: Reply): number =>
  parts.reduce(
    (sum, part) => sum + (part.type === "call" ? part.raw.length : part.type === "opaque" ? 0 : part.text.length),
    0,
  );

export const runaway = (message: string): Finding => ({ class: "runaway_text", message });

/** A higher cap would only buy more of the same. The call at the cap may be cut short, so it need not be one of them. */
function repeatsOneCall({ parts }: Reply): boolean {
  const calls = parts.flatMap((part) => (part.type === "call" ? `${part.name} ${part.raw}` : []));
  const whole = calls.slice(-1 - REPEATED_CALLS, -1);
  return whole.length === REPEATED_CALLS && new Set(whole).size === 1;
}

/** What the way that a reply ended says against it, whatever it holds. */
export function diagnoseEnding({ reply, state, contract }: Case): Finding | "cut_off" | undefined {
  const { finish, finishDetail, usage } = reply;
  const detail = finishDetail ? `: ${clip(finishDetail, 200)}` : "";
  if (replyLength(reply) > MAX_REPLY_LENGTH) return runaway(`the reply was longer than ${MAX_REPLY_LENGTH} characters`);
  if (finish === "runaway") return runaway("the reply kept repeating itself and was discarded");
  if (finish === "refusal") return { class: "refusal", message: `the model declined${detail}` };
  if (finish === "window") {
    return { class: "context_overflow", kind: "overflow", message: "the reply ran into the end of the context window" };
  }
  // A count past the cap shows that the cap did not stop the reply: some servers count reasoning on top of it.
  const isAtCap = usage && usage.outputTokens === state.maxTokens && !reply.passedCap;
  const isCut = finish === "length" || isAtCap;
  const [text, call] = [textOf(reply.parts), reply.parts.findLast((part) => part.type === "call")];
  if (call ? endsInBlanks(call.raw) && (isCut || !call.raw.trimEnd().endsWith("}")) : isCut && endsInBlanks(text)) {
    const { tool, attempt } = cutOff(reply, call?.name, contract);
    return { ...runaway("the reply ended in a flood of white space and was discarded"), tool, attempt };
  }
  if (isCut) {
    const thoughts = /^\s*<think>/.test(text) ? text : text.trim() || call ? "" : reasoningOf(reply.parts);
    if (ruminates(thoughts)) return runaway("the reply went over the same thoughts without end, and was discarded");
    if (repeatsOneCall(reply)) return runaway("the reply made the same call again and again, and was discarded");
    const repeats = [text, reasoningOf(reply.parts)].some((part) =>
      RUNAWAY_AT_CAP.some((length) => runawayUnit(part, length)),
    );
    return repeats ? runaway("the reply kept repeating itself and was discarded") : "cut_off";
  }
  if (!call && runawayUnit(text.trimEnd(), RUNAWAY_AT_STOP))
    return runaway("the reply kept repeating itself and was discarded");
  if (finish === "unknown") return { class: "unclassified", message: `the reply ended for an unknown reason${detail}` };
  return undefined;
}

export function cutOff(reply: Reply, written: string | undefined, contract: Contract): Finding {
  const attempt = written === undefined ? undefined : attemptAt(written, contract);
  const subject = attempt?.tool ? `a call to \`${attempt.tool}\`` : "the reply";
  const tokens = reply.usage?.outputTokens;
  return {
    class: "cut_off",
    message: `${subject} was cut off${tokens ? ` after ${tokens} output tokens` : ""}`,
    tool: attempt?.tool,
    attempt: attempt?.writes ? attempt : undefined,
    outputTokens: tokens || undefined,
  };
}
