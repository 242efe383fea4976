import { findJson } from "../reading/embedded-json.js";
import type { MarkupReading } from "../reading/markup/reading.js";
import { resolveTool } from "../reading/names.js";
import { type Case, failure, forHistory } from "./case.js";
import { checkCall, invalidArguments, unknownTool } from "./check-call.js";
import { cutOff, MAX_CALLS, runaway } from "./diagnose-ending.js";
import type { WrittenCall } from "./read-calls.js";
import type { CheckedCall, Mend, Verdict } from "./state.js";
import { filledArguments } from "./template.js";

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
  const detail = json.kind === "invalid" ? `Its JSON was not valid: ${json.reason}` : undefined;
  const explanation = { message: `the reply was not the \`${name}\` call that was asked for`, detail };
  const finding = tool ? invalidArguments(tool, explanation) : unknownTool(name, contract);
  const cause = state.purpose.kind === "work" ? finding.class : state.purpose.cause;
  return failure({ ...finding, class: cause }, forHistory(reply, markup.text));
}

export async function judgeCalls(written: WrittenCall[], text: string, given: Case): Promise<Verdict> {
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
