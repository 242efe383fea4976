import { findJson } from "../reading/embedded-json.js";
import { fitValue } from "../reading/fit.js";
import { readMarkup } from "../reading/markup/read-markup.js";
import type { MarkupProblem, MarkupReading } from "../reading/markup/reading.js";
import { resolveTool } from "../reading/names.js";
import { propertiesOf, shapesOf } from "../reading/schema.js";
import { onlyAnnounces } from "./announcement.js";
import { attemptAt, checkCall, invalidArguments, unknownTool } from "./check-call.js";
import type { Contract } from "./contract.js";
import { cutOff, diagnoseEnding, MAX_CALLS, runaway } from "./diagnose-ending.js";
import { explainIssues } from "./issues.js";
import { type AssistantMessage, type Reply, reasoningOf, textOf } from "./messages.js";
import { readCall, type WrittenCall } from "./read-calls.js";
import type { CheckedCall, Finding, Mend, State, Verdict } from "./state.js";
import { filledArguments, outputTemplate, placeholderIn } from "./template.js";

interface Case {
  reply: Reply;
  state: State;
  contract: Contract;
  /** The call ids that the history already holds. */
  takenIds: ReadonlySet<string>;
}

const failure = (finding: Finding, message?: AssistantMessage): Verdict => ({ kind: "failure", finding, message });

/** Says what a reply amounts to, given why it was asked for. */
export async function diagnose(given: Case): Promise<Verdict> {
  const { reply, state, contract } = given;
  const ending = diagnoseEnding(reply, state);
  if (ending && ending !== "cut_off") return failure(ending);
  const structured = reply.parts.filter((part) => part.type === "call");
  if (structured.length) {
    if (ending) return failure(cutOff(reply, structured.at(-1)?.name, contract));
    const written = structured.slice(0, MAX_CALLS + 1).map((part) => readCall(part, contract));
    const open = written.indexOf("open");
    if (open >= 0) return failure(cutOff(reply, structured[open]?.name, contract));
    // A text copy of a structured call is left out of history, where the model would imitate it.
    const text = textOf(reply.parts);
    const kept = text && readMarkup({ text }, contract.tools, contract.markup).text;
    return judgeCalls(written.filter((calls) => calls !== "open").flat(), kept, given);
  }
  const markup = readText(given);
  if (state.purpose.kind === "work" && !markup.problem && !markup.calls.length && contract.stands?.(reply)) {
    const message = messageOf(reply) ?? { role: "assistant", parts: [] };
    return { kind: "answer", message, output: markup.answer, isEmpty: false, mends: [] };
  }
  if (ending || markup.problem?.kind === "cut_off") {
    const filling = state.purpose.kind === "template" ? state.purpose.tool : undefined;
    return failure(cutOff(reply, markup.problem?.tool ?? markup.calls.at(-1)?.name ?? filling, contract));
  }
  if (reply.finish === "pause") return { kind: "continue", message: messageOf(reply) };
  return judgeText(markup, given);
}

function readText({ reply, contract }: Case): MarkupReading {
  const schema = contract.output?.schema;
  const outputHasName = schema && shapesOf(schema, schema).some((shape) => "name" in propertiesOf(shape));
  const options = outputHasName ? { ...contract.markup, bareJson: false } : contract.markup;
  return readMarkup({ text: textOf(reply.parts), reasoning: reasoningOf(reply.parts) }, contract.tools, options);
}

async function judgeText(markup: MarkupReading, given: Case): Promise<Verdict> {
  const { reply, state, contract } = given;
  const { purpose, setup } = state;
  const message = messageOf(reply, markup.text);
  if (purpose.kind === "reflect") return { kind: "continue", message };
  if (purpose.kind === "template" && purpose.tool) return judgeFill(markup, purpose.tool, given);
  if (purpose.kind === "template" || purpose.kind === "answer") {
    const verdict = await judgeOutput(markup.answer, message, given);
    if (verdict.kind !== "failure" || verdict.finding.class !== "prose") return verdict;
    const template = contract.output && outputTemplate(contract.output.schema);
    return failure({ ...verdict.finding, class: purpose.cause, template }, message);
  }
  if (markup.problem) return failure(markupFinding(markup.problem, contract), message);
  if (markup.calls.length) {
    const barred = markup.calls.find(
      ({ name }) => !setup.policy.leaked_markup.mend || resolveTool(name, contract.tools)?.rescue === false,
    );
    if (!barred)
      return judgeCalls(
        markup.calls.map((call) => ({ ...call, mends: [] })),
        markup.text,
        given,
      );
    const detail = "calls of this tool are not taken from the text";
    return failure(markupFinding({ kind: "unreadable", tool: barred.name, detail }, contract), message);
  }
  const absence = absentCall(markup.answer, given);
  if (absence) return failure(absence, reply.finish === "malformed" ? undefined : message);
  if (setup.expects === "output") return judgeOutput(markup.answer, message, given);
  if (purpose.kind === "forced" && purpose.tool) return judgeFill(markup, purpose.tool, given);
  if (setup.expects === "call" || !message) {
    return failure({ class: "prose", message: "the reply was text where a tool call was due" }, message);
  }
  return { kind: "answer", message, output: markup.answer, isEmpty: false, mends: [] };
}

function markupFinding({ kind, tool, detail }: MarkupProblem, contract: Contract): Finding {
  if (kind === "unknown_tool") return unknownTool(tool ?? "", contract);
  const attempt = attemptAt(tool, contract);
  const message = `a call ${attempt.tool ? `to \`${attempt.tool}\` ` : ""}was left in the text and could not be run: ${detail}`;
  return { class: "leaked_markup", message, tool: attempt.tool, attempt };
}

function absentCall(answer: string, { reply, state, contract }: Case): Finding | undefined {
  const empty = (message: string): Finding => ({ class: "empty_reply", message });
  if (reply.finish === "malformed") {
    if (!answer.trim()) return empty("the server dropped a call that it could not parse");
    return markupFinding({ kind: "unreadable", detail: "the server could not parse it" }, contract);
  }
  if (!answer.trim())
    return empty(reasoningOf(reply.parts) ? "the reply held reasoning and nothing else" : "the reply was empty");
  const mayAnnounce = contract.announcementsFail !== false && contract.tools.length && state.setup.expects === "text";
  const announced = reply.finish === "calls" || (mayAnnounce && onlyAnnounces(answer));
  return announced ? empty("the reply announced a call and did not make it") : undefined;
}

/** A whole, valid fill becomes the call. Anything else counts as one more failure of the class that led here. */
async function judgeFill(markup: MarkupReading, name: string, given: Case): Promise<Verdict> {
  const { reply, contract } = given;
  const tool = resolveTool(name, contract.tools);
  const json = findJson(markup.answer);
  if (json.kind === "open") return failure(cutOff(reply, name, contract));
  const [leaked, ...others] = markup.calls.filter((call) => call.name === name);
  const fromJson = tool && json.kind === "value" ? filledArguments(json.value, tool) : undefined;
  const values = others.length ? undefined : (leaked?.arguments ?? fromJson);
  if (values) return judgeCalls([{ name, arguments: values, source: markup.answer, mends: [] }], "", given);
  const detail = json.kind === "invalid" ? `Its JSON was not valid: ${json.reason}` : undefined;
  const explanation = { message: `the reply was not the \`${name}\` call that was asked for`, detail };
  return failure(
    tool ? invalidArguments(tool, explanation) : unknownTool(name, contract),
    messageOf(reply, markup.text),
  );
}

async function judgeCalls(written: WrittenCall[], text: string, given: Case): Promise<Verdict> {
  const { reply, state, contract, takenIds } = given;
  if (written.length > MAX_CALLS) return failure(runaway(`the reply held more than ${MAX_CALLS} calls`));
  const calls: CheckedCall[] = [];
  const mends: Mend[] = [];
  const parts = [...(messageOf(reply, text, true)?.parts ?? [])];
  const ids = new Set<string>();
  const isTaken = (id: string) => takenIds.has(id) || ids.has(id);
  for (const entry of written) {
    const id = entry.id && !isTaken(entry.id) ? entry.id : mintId(takenIds.size + ids.size, isTaken);
    ids.add(id);
    const checked = await checkCall(entry, id, { contract, state, nullMeansAbsent: reply.nullMeansAbsent });
    const { name, arguments: values } = checked.call;
    parts.push({ type: "call", id, name, arguments: values, ...(entry.native && { native: entry.native }) });
    calls.push(checked.call);
    mends.push(...checked.mends);
  }
  return despiteToolsOff(calls, given) ?? { kind: "calls", message: { role: "assistant", parts }, calls, mends };
}

/** Nine letters and digits meet every provider's rule for an id. */
function mintId(serial: number, isTaken: (id: string) => boolean): string {
  for (let next = serial; ; next++) {
    const id = `call${next.toString(36).padStart(5, "0")}`;
    if (!isTaken(id)) return id;
  }
}

/** On a turn with tools off, the only call that may run is the one that the template asked for. */
function despiteToolsOff(calls: CheckedCall[], { reply, state, contract }: Case): Verdict | undefined {
  const { purpose } = state;
  if (purpose.kind === "work" || purpose.kind === "forced") return undefined;
  const [call, ...others] = calls;
  const isFill = purpose.kind === "template" && call?.name === purpose.tool && !others.length;
  if (isFill && !call?.rejection) return undefined;
  const toolsWereSent = !state.setup.model.ignoresToolChoice && !state.adaptations.includes("omit_tools");
  if (toolsWereSent && reply.parts.some((part) => part.type === "call")) {
    return failure({
      class: "unsupported_option",
      message: "the server ignores tool_choice",
      adaptation: "omit_tools",
    });
  }
  if (isFill && call?.rejection) return failure({ ...call.rejection, class: purpose.cause });
  const message = "the reply was a call, on a turn whose tools were off";
  const tool = resolveTool(purpose.tool ?? "", contract.tools);
  return failure({ ...(tool && invalidArguments(tool, { message })), class: purpose.cause, message });
}

async function judgeOutput(text: string, message: AssistantMessage | undefined, given: Case): Promise<Verdict> {
  const { reply, state, contract } = given;
  const json = findJson(text);
  if (json.kind === "open" && /[{[]/.test(text)) return failure(cutOff(reply, undefined, contract));
  if (!contract.output || !message || json.kind === "none" || json.kind === "open") {
    return failure({ class: "prose", message: "the reply was text where JSON or a tool call was due" }, message);
  }
  const { schema, validate, isEmpty } = contract.output;
  const invalid = (explanation: Pick<Finding, "message" | "field" | "detail">) =>
    failure({ class: "invalid_output", ...explanation, template: outputTemplate(schema) }, message);
  if (json.kind === "invalid") return invalid({ message: "the answer is not valid JSON", detail: json.reason });
  const fitted = state.setup.policy.invalid_output.mend
    ? fitValue(json.value, schema, { source: text })
    : { ...json, mends: [] };
  const path = state.purpose.kind === "template" ? placeholderIn(fitted.value) : undefined;
  const issues = path === undefined ? await validate(fitted.value) : [{ path, message: "is still a placeholder" }];
  if (issues.length) return invalid(explainIssues("the answer", issues, fitted.value, schema));
  const slips = [...json.mends, ...fitted.mends];
  const mends: Mend[] = slips.length
    ? [{ class: "invalid_output", remedy: "repair", message: `the answer had ${slips.join("; ")}` }]
    : [];
  return { kind: "answer", message, output: fitted.value, isEmpty: await isEmpty(fitted.value), mends };
}

/**
 * The reply as a history can hold it, with `text` for its text and without its calls. Providers refuse blank text, and
 * a message with nothing but reasoning unless calls are to follow.
 */
function messageOf(reply: Reply, text = textOf(reply.parts), callsFollow = false): AssistantMessage | undefined {
  const others = reply.parts.filter((part) => part.type !== "call");
  const rewritten =
    text === textOf(others)
      ? others
      : [...others.filter((part) => part.type !== "text"), { type: "text" as const, text }];
  const parts = rewritten.filter((part) => part.type !== "text" || part.text.trim());
  return callsFollow || parts.some((part) => part.type !== "reasoning") ? { role: "assistant", parts } : undefined;
}
