import type { RunEvent } from "../agent/events.js";
import { clip } from "../base/clip.js";
import { counted, money, whole } from "../base/format.js";
import { asString } from "../base/json.js";
import { plainLine } from "../base/plain-text.js";
import type { Call } from "../conversation/messages.js";
import type { Doubt, Outcome, RunError, Usage } from "../recovery/outcome.js";
import type { FailureClass } from "../recovery/policy.js";

const line = (text: string, length = 200): string => clip(plainLine(text.slice(0, length * 4)), length);

/** Only a fallback is named. */
const on = (model: string | undefined): string => (model === undefined ? "" : ` on ${line(model)}`);

export function describeCall({ name, arguments: values }: Call): string {
  const subject = [values.file_path, values.command, ...Object.values(values)].find(asString);
  return line(`${name} ${subject ?? ""}`, 100);
}

/** One line for an event that a person watching should see; nothing for the rest. */
export function describeEvent(event: RunEvent): string | undefined {
  switch (event.type) {
    case "call_started":
      return describeCall(event.call);
    case "call_finished":
      return event.result.isError ? `  ${line(event.result.content, 160)}` : undefined;
    case "failure":
      return `! ${event.failure.class}: ${line(event.failure.message)} -> ${event.remedy ?? "giving up"}`;
    case "recovery": {
      const { class: name, remedy, message, worked, model } = event.recovery;
      const isFree = remedy === "repair" || remedy === "rescue";
      return worked
        ? `+ recovered from ${name} by ${remedy}${on(model)}${isFree ? `: ${line(message)}` : ""}`
        : undefined;
    }
    case "model_changed":
      return `> ${line(`${event.provider}:${event.model}`)} takes over`;
    case "compacted":
      return `compacted the history from ${event.before} to ${counted(event.after, "character")}`;
    default:
      return undefined;
  }
}

export const describeError = ({ class: name, message, count, model }: RunError): string =>
  `${name}${on(model)}: ${line(message, 400)}${count > 1 ? ` (${count} times)` : ""}`;

/** Which models took a run over, and why. */
export function describeFallbacks({ recoveries, fallback }: Pick<Outcome, "recoveries" | "fallback">): string[] {
  const changes = recoveries.filter(({ remedy }) => remedy === "fallback");
  const lines = changes.map(
    ({ model = "", class: name, message }) => `${line(model)} took over after ${name}: ${line(message)}`,
  );
  // A change that mended nothing is no recovery, and its reason is among the errors.
  const isTold = !fallback || changes.some(({ model }) => model === fallback.model);
  return [...new Set(lines), ...(isTold ? [] : [`${line(fallback.model)} took over`])];
}

/** What a failed setup or verify command printed. */
export const commandOutputIn = (errors: readonly RunError[]): string | undefined =>
  errors.findLast(({ class: name }) => name === "verify_failed" || name === "environment")?.detail?.trim() || undefined;

export const describeDoubt = ({ kind, message }: Doubt): string => `${kind}: ${line(message, 400)}`;

export function describeUsage({ turns, inputTokens, outputTokens, cost, estimated }: Usage): string {
  const tokens = `${estimated ? "about " : ""}${whole(inputTokens)} in and ${counted(outputTokens, "token")} out`;
  return `${counted(turns, "turn")}, ${tokens}, ${cost === undefined ? "cost unknown" : money(cost)}`;
}

const STRONGER_MODEL = "The model cannot use its tools reliably: try a stronger one.";

const ADVICE: Record<FailureClass, string> & Record<string, string> = {
  cut_off: "Raise --max-output-tokens, or split the task.",
  invalid_arguments: STRONGER_MODEL,
  unknown_tool: STRONGER_MODEL,
  leaked_markup: "Check that the server's tool-call parser and chat template suit this model.",
  prose: STRONGER_MODEL,
  invalid_output: "The model cannot produce the answer's format: try a stronger one.",
  empty_reply: "Check the server's chat template and tool-call parser, or try another model.",
  no_progress: "See what the repeated call returned: the task may need something that is missing.",
  tool_errors: "See what the tools answered: the task may rest on something that is wrong or missing.",
  runaway_text: "Try a stronger model, or a repetition penalty on the server.",
  abandoned_call: "The model stopped before its work was done: check the result, and run the task again.",
  unfinished: "Read the model's last words: the task may lack a fact, or a write may have failed.",
  gave_up: "Give the model what its reason says is missing. For a coding task: unloop revise",
  forced_empty: "The empty result cannot be trusted: run it again, or try a stronger model.",
  check_failed: "Read what the check said, and make the task more precise.",
  context_overflow: "Use a model with a larger window, or split the task.",
  unsupported_option: "Name the server with --server, so that its quirks are known.",
  provider_transient: "Check that the server is up, and run it again later.",
  provider_fatal: "Check the key, the quota, the model id and the base URL.",
  refusal: "Reword the task.",
  limit: "Carry on with a higher limit, or split the task.",
  environment: "Fix what the message names.",
  unclassified: "unloop does not know this failure: please report it, with what `unloop show` prints.",
  verify_failed: "Read the command's output. Then: unloop revise, with --verify if the command is at fault.",
  unexplained_empty: "The empty result cannot be trusted: run it again, or try a stronger model.",
  invalid_operation: "The messages are kept: run it again, or pass over them with --skip-broken.",
  memory_conflict: "The messages are kept: run it again when nothing else is changing that memory.",
  unreadable_transcript: "Fix the file and run it again. --skip-broken passes over a damaged line.",
  merge_conflict: "Merge the branches by hand, or let one task need the other.",
  checks_weakened: "Read the diff. If the task is meant to remove tests, pass --allow-removing-tests.",
  undelivered: "The files are in the workspace. If they belong in the repository, stop ignoring them.",
  protected_changed: "Say in the task how it is to be done without that file, or stop protecting it.",
  review_failed: "Read what the reviewer said. To go on: unloop revise",
  unreviewed: "Read the diff yourself, or try a stronger --review-model.",
  unproven: "Give a verify command that fails until the task is done, with checks that are already committed.",
  commit_too_large: "Have git ignore what is generated, or split the task.",
  empty_diff: "Say what must change, or pass --allow-empty if nothing has to.",
};

/** What a person can do about a first cause. */
export const adviceFor = (error: RunError): string => ADVICE[error.class] ?? ADVICE.check_failed;
