/** What becomes of calls, and of made-up results, that stand in a reply's text. */

import { type AssistantMessage, textOf } from "../conversation/messages.js";
import type { MarkupProblem, MarkupReading } from "../reading/markup/reading.js";
import { resolveTool } from "../reading/names.js";
import { type Case, failure } from "./case.js";
import { attemptAt, unknownTool } from "./check-call.js";
import { GIVE_UP } from "./give-up.js";
import { judgeCalls } from "./judge-calls.js";
import type { ParsedCall } from "./read-calls.js";
import type { Finding, Verdict } from "./state.js";
import { callTemplate } from "./template.js";
import { summarises } from "./wording.js";

export function judgeUnreadable(problem: MarkupProblem, message: AssistantMessage | undefined, given: Case): Verdict {
  const finding = markupFinding(problem, given);
  const tool = resolveTool(finding.tool ?? "", given.contract.tools);
  const template = tool && tool.rescue !== false ? callTemplate(tool) : undefined;
  // Without its call, "The call is:" is a reply that a model learns to give.
  const dangles = message && textOf(message.parts).trimEnd().endsWith(":");
  return failure({ ...finding, template }, dangles ? undefined : message);
}

/** A cautious tool's call is taken only from the end of a reply that does not report on finished work. */
export function isQuotedInSummary({ calls, answer }: MarkupReading, { reply, state, contract }: Case): boolean {
  const isCautious = calls.some(({ name }) => resolveTool(name, contract.tools)?.rescue === "cautious");
  const prose = answer.trim();
  if (!isCautious || !prose || state.setup.expects !== "text") return false;
  const proseFollows = textOf(reply.parts)
    .trimEnd()
    .endsWith(prose.slice(prose.lastIndexOf("\n") + 1));
  return summarises(prose, proseFollows);
}

export async function judgeLeaked(
  { calls, text }: MarkupReading,
  message: AssistantMessage | undefined,
  given: Case,
): Promise<Verdict> {
  const { state, contract } = given;
  const mayRun = (name: string) =>
    state.setup.policy.leaked_markup.mend && resolveTool(name, contract.tools)?.rescue !== false;
  const barred = calls.find(({ name }) => !mayRun(name));
  const written = calls.map((call) => ({ ...call, mends: [] }));
  if (!barred) return judgeCalls(written, text, given);
  const detail = "calls of this tool are not taken from the text";
  return failure(markupFinding({ kind: "unreadable", tool: barred.name, detail }, given), message);
}

export function markupFinding({ kind, tool, detail }: MarkupProblem, given: Case): Finding {
  if (kind === "unknown_tool") return unknownTool(tool ?? "", given);
  const attempt = attemptAt(tool, given.contract);
  const message = `a call ${attempt.tool ? `to \`${attempt.tool}\` ` : ""}was left in the text and could not be run: ${detail}`;
  return { class: "leaked_markup", message, tool: attempt.tool, attempt };
}

export function inventedResult(tool: string | undefined, { contract }: Case): Finding {
  const attempt = attemptAt(tool, contract);
  const message = "the reply wrote a tool's result itself, so its call may rest on a value that was made up";
  return {
    class: "leaked_markup",
    message,
    detail: "Make one call, and wait for its real result.",
    tool: attempt.tool,
    attempt,
  };
}

const STARTS_TO_GIVE_UP = /^(?:```\w*)?\W{0,8}(?:(?:name|tool|action|function)"\s*:\s*")?give_up\b/;

/** However it is spelt, and whether or not tools are on. */
export function attemptToGiveUp(
  { calls, problem, answer }: MarkupReading,
  { contract }: Case,
): ParsedCall[] | undefined {
  if (calls.some(({ name }) => name === GIVE_UP.name)) return calls.map((call) => ({ ...call, mends: [] }));
  const isAttempt = resolveTool(problem?.tool ?? "", contract.tools) === GIVE_UP || STARTS_TO_GIVE_UP.test(answer);
  return isAttempt ? [{ name: GIVE_UP.name, arguments: { reason: answer }, mends: [] }] : undefined;
}
