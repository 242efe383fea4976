import { mintId } from "../conversation/call-ids.js";
import { findJson } from "../reading/embedded-json.js";
import type { MarkupReading } from "../reading/markup/reading.js";
import { resolveTool } from "../reading/names.js";
import { type Case, failure, forHistory } from "./case.js";
import { attemptAt, checkCall, invalidArguments, unknownTool } from "./check-call.js";
import { cutOff, MAX_CALLS, runaway } from "./diagnose-ending.js";
import { GIVE_UP } from "./give-up.js";
import type { ParsedCall } from "./read-calls.js";
import { callKey } from "./sightings.js";
import type { CheckedCall, Finding, Mend, Verdict } from "./state.js";
import { filledArguments } from "./template.js";
import { lacksSomething } from "./wording.js";

/** A whole, valid fill becomes the call. Anything else counts as one more failure of the class that led here. */
export async function judgeFill(markup: MarkupReading, name: string, given: Case): Promise<Verdict> {
  const { reply, state, contract } = given;
  const tool = resolveTool(name, contract.tools);
  const json = findJson(markup.answer);
  if (json.kind === "open") return failure(cutOff(reply, name, contract));
  const [leaked, ...others] = markup.calls.filter((call) => call.name === name);
  const fromJson = tool && json.kind === "value" ? filledArguments(json.value, tool) : undefined;
  const values = others.length ? undefined : (leaked?.arguments ?? fromJson);
  if (values) return judgeCalls([{ name, arguments: values, source: markup.answer, mends: [] }], "", given);
  const message = forHistory(reply, markup.text);
  // Showing the template again would press the model to invent what it has just said that it lacks.
  if (message && state.setup.expects === "text" && json.kind === "none" && lacksSomething(markup.answer))
    return { kind: "answer", message, output: markup.answer, isEmpty: false, mends: [] };
  const detail = json.kind === "invalid" ? `Its JSON was not valid: ${json.reason}` : undefined;
  const explanation = { message: `the reply was not the \`${name}\` call that was asked for`, detail };
  const finding = tool ? invalidArguments(tool, explanation) : unknownTool(name, given);
  const cause = state.purpose.kind === "work" ? finding.class : state.purpose.cause;
  return failure(sameTemplate({ ...finding, class: cause }, given), message);
}

/** A reply that holds no values says nothing new of which branch of a union the model chose. */
const sameTemplate = (finding: Finding, { state }: Case): Finding =>
  finding.template && state.purpose.kind === "template"
    ? { ...finding, template: state.template ?? finding.template }
    : finding;

export async function judgeCalls(written: ParsedCall[], text: string, given: Case): Promise<Verdict> {
  const { reply, state, contract, takenIds } = given;
  if (written.length > MAX_CALLS) return failure(runaway(`the reply held more than ${MAX_CALLS} calls`));
  const calls: CheckedCall[] = [];
  const mends: Mend[] = [];
  const parts = [...(forHistory(reply, text, true)?.parts ?? [])];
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
  const givesUp = state.isTask && calls.some(({ name }) => name === GIVE_UP.name);
  const objection = givesUp ? undefined : (despiteToolsOff(calls, given) ?? stutter(calls, given));
  return objection ?? { kind: "calls", message: { role: "assistant", parts }, calls, mends };
}

/** Up to three equal writes may be meant, such as key presses. */
const STUTTER = 4;

/** One write many times, with no new write in between to make it worth repeating, as a test is after an edit. */
function stutter(calls: CheckedCall[], { contract }: Case): Verdict | undefined {
  if (calls.length < STUTTER) return undefined;
  const seen = new Set<string>();
  const counts = new Map<string, number>();
  for (const call of calls.filter(({ readOnly, polling, rejection }) => !readOnly && !polling && !rejection)) {
    const key = callKey(call);
    if (!seen.has(key)) counts.clear();
    seen.add(key);
    const count = (counts.get(key) ?? 0) + 1;
    counts.set(key, count);
    if (count < STUTTER) continue;
    const finding = runaway(`the reply made the same \`${call.name}\` call many times, so none of its calls was run`);
    const detail = "Make each call once. If one really must be repeated, make it in separate replies.";
    return failure({ ...finding, detail, tool: call.name, attempt: attemptAt(call.name, contract) });
  }
  return undefined;
}

/** On a turn with tools off, the only call that may run is the one that the template asked for. */
function despiteToolsOff(calls: CheckedCall[], given: Case): Verdict | undefined {
  const { reply, state, contract } = given;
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
  return failure(
    sameTemplate({ ...(tool && invalidArguments(tool, { message })), class: purpose.cause, message }, given),
  );
}
