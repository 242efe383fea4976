import { reasoningOf, textOf } from "../conversation/messages.js";
import { isConfirmation } from "../conversation/withdrawn.js";
import { readMarkup } from "../reading/markup/read-markup.js";
import type { MarkupReading } from "../reading/markup/reading.js";
import { propertiesOf, shapesOf } from "../reading/schema.js";
import { onlyAnnounces } from "./announcement.js";
import { type Case, failure, forHistory } from "./case.js";
import type { Contract } from "./contract.js";
import { cutOff, diagnoseEnding, MAX_CALLS } from "./diagnose-ending.js";
import { judgeCalls, judgeFill } from "./judge-calls.js";
import {
  attemptToGiveUp,
  inventedResult,
  isQuotedInSummary,
  judgeLeaked,
  judgeUnreadable,
  markupFinding,
} from "./judge-markup.js";
import { judgeOutput } from "./judge-output.js";
import { readCall } from "./read-calls.js";
import type { Finding, Verdict } from "./state.js";
import { outputTemplate } from "./template.js";

/** Says what a reply amounts to, given why it was asked for. */
export async function diagnose(given: Case): Promise<Verdict> {
  const { reply, state, contract } = given;
  const ending = diagnoseEnding(given);
  if (ending && ending !== "cut_off") return failure(ending);
  const structured = reply.parts.filter((part) => part.type === "call");
  if (structured.length) {
    if (ending) return failure(cutOff(reply, structured.at(-1)?.name, contract));
    const written = structured.slice(0, MAX_CALLS + 1).map((part) => readCall(part, contract));
    const open = written.indexOf("open");
    if (open >= 0) return failure(cutOff(reply, structured[open]?.name, contract));
    // A text copy of a structured call is left out of history, where the model would imitate it.
    const text = textOf(reply.parts);
    const reading = text ? readMarkup({ text }, contract.tools, contract.markup) : undefined;
    if (reading?.inventsResult) return failure(inventedResult(structured.at(-1)?.name, given));
    return judgeCalls(written.filter((calls) => calls !== "open").flat(), reading?.text ?? "", given);
  }
  const markup = readText(given);
  if (state.purpose.kind === "work" && !markup.problem && !markup.calls.length && contract.stands?.(reply)) {
    const message = forHistory(reply) ?? { role: "assistant", parts: [] };
    return { kind: "answer", message, output: markup.answer, isEmpty: false, mends: [] };
  }
  if (ending || markup.problem?.kind === "cut_off") {
    const filling = state.purpose.kind === "template" ? state.purpose.tool : undefined;
    return failure(cutOff(reply, markup.problem?.tool ?? markup.calls.at(-1)?.name ?? filling, contract));
  }
  if (reply.finish === "pause") return { kind: "continue", message: forHistory(reply) };
  return judgeText(markup, given);
}

/** An output with one of these keys could be taken for a call that has no marker. */
const CALL_KEYS = ["name", "function", "tool_calls"];

const outputKeys = ({ output }: Contract): string[] =>
  output ? shapesOf(output.schema, output.schema).flatMap((shape) => Object.keys(propertiesOf(shape))) : [];

function readText({ reply, state, contract }: Case): MarkupReading {
  const written = { text: textOf(reply.parts), reasoning: reasoningOf(reply.parts) };
  const withoutBareJson = () => readMarkup(written, contract.tools, { ...contract.markup, bareJson: false });
  if (outputKeys(contract).some((key) => CALL_KEYS.includes(key))) return withoutBareJson();
  const reading = readMarkup(written, contract.tools, contract.markup);
  // JSON after a few words is too doubtful to run as a leaked call, but on a template turn it is what was asked for.
  const isFilling = state.purpose.kind === "template" && state.purpose.tool;
  return isFilling && reading.problem?.kind === "unreadable" ? withoutBareJson() : reading;
}

async function judgeText(markup: MarkupReading, given: Case): Promise<Verdict> {
  const { reply, state, contract } = given;
  const { purpose, setup } = state;
  const message = forHistory(reply, markup.text);
  const stop = state.isTask && attemptToGiveUp(markup, given);
  if (stop) return judgeCalls(stop, markup.text, given);
  if (purpose.kind === "reflect") return { kind: "continue", message };
  if (purpose.kind === "template" && purpose.tool) return judgeFill(markup, purpose.tool, given);
  if (purpose.kind === "template" || purpose.kind === "answer") {
    const verdict = await judgeOutput(markup.answer, message, given);
    if (verdict.kind !== "failure" || verdict.finding.class !== "prose") return verdict;
    const template = contract.output && outputTemplate(contract.output.schema);
    return failure({ ...verdict.finding, class: purpose.cause, template }, message);
  }
  // A result that the model made up must not stay in the history, where it would pass for a real one.
  if (markup.problem) return judgeUnreadable(markup.problem, markup.inventsResult ? undefined : message, given);
  if (isQuotedInSummary(markup, given)) {
    const whole = forHistory(reply) ?? { role: "assistant", parts: [] };
    return {
      kind: "answer",
      message: whole,
      output: textOf(reply.parts),
      isEmpty: false,
      hasUnrunCall: true,
      mends: [],
    };
  }
  if (markup.calls.length) return judgeLeaked(markup, message, given);
  const answer = withoutCommentary(markup.answer, given);
  const confirms = state.closingTurnShown && isConfirmation(answer);
  if (confirms && state.doubted !== undefined) return { kind: "confirmation", message };
  const absence = absentCall(answer, given);
  if (absence) return failure(absence, reply.finish === "malformed" ? undefined : message);
  // After more work a confirmation stands for no answer. One is asked for, once if any text will do.
  const lacksAnswer = setup.expects === "output" ? !outputKeys(contract).includes("done") : !state.spent.empty_reply;
  if (confirms && lacksAnswer)
    return failure({ class: "empty_reply", message: "that was a confirmation, and the answer itself is due" }, message);
  if (setup.expects === "output") return judgeOutput(answer, message, given);
  if (purpose.kind === "forced" && purpose.tool) return judgeFill(markup, purpose.tool, given);
  if (setup.expects === "call" || !message) {
    return failure({ class: "prose", message: "the reply was text where a tool call was due" }, message);
  }
  const hasUnrunCall = Boolean(markup.unrunCall ?? markup.inventsResult);
  return { kind: "answer", message, output: answer, isEmpty: false, hasUnrunCall, mends: [] };
}

function withoutCommentary(answer: string, given: Case): string {
  const parts = given.reply.parts.filter((part) => !(part.type === "text" && part.isCommentary));
  if (parts.length === given.reply.parts.length) return answer;
  return readText({ ...given, reply: { ...given.reply, parts } }).answer;
}

function absentCall(answer: string, given: Case): Finding | undefined {
  const { reply, state, contract } = given;
  const { toolNames, expects } = state.setup;
  const empty = (message: string): Finding => ({ class: "empty_reply", message });
  if (reply.finish === "malformed") {
    if (!answer.trim()) return empty("the server dropped a call that it could not parse");
    return markupFinding({ kind: "unreadable", detail: "the server could not parse it" }, given);
  }
  if (!answer.trim() && reply.parts.some((part) => part.type === "text" && part.isCommentary))
    return empty("the reply was only a note on progress");
  if (!answer.trim())
    return empty(reasoningOf(reply.parts) ? "the reply held reasoning and nothing else" : "the reply was empty");
  const mayAnnounce = contract.announcementsFail !== false && toolNames.length && expects === "text";
  const announced = reply.finish === "calls" || (mayAnnounce && onlyAnnounces(answer, toolNames));
  return announced ? { ...empty("the reply announced a call and did not make it"), promisesCall: true } : undefined;
}
