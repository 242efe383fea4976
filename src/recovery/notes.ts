/**
 * Everything that unloop says to a model. No note urges it to make up a value, or leaves it without an honest way to
 * stop. None asks for its reasoning, which some providers refuse.
 */
import { dueFirstCall } from "./first-call.js";
import { rowFor } from "./policy.js";
import type { Finding, Setup, State } from "./state.js";

/** Only a plain word gets a capital: a file name must reach the model as it is. */
const sentence = (text: string): string =>
  `${text.replace(/^[a-z](?=[a-z']* )/, (first) => first.toUpperCase())}${/[.!?]$/.test(text) ? "" : "."}`;
const explained = ({ message, detail }: Finding): string =>
  detail ? `${sentence(message)}\n${detail}` : sentence(message);

/** It completes a sentence that starts with a condition. */
const honestStop = ({ isTask }: State): string => (isTask ? "call give_up with the reason" : "say what blocks you");

const noInventing = (state: State): string => `Never make up a value: if one is given nowhere, ${honestStop(state)}.`;

const NEXT_STEP: Record<Setup["expects"], string> = {
  text: "Make the tool call that you need now or, if the work is complete or cannot be done, give your final answer.",
  output: "Your tools are still available: call one now if you need it. Otherwise reply with the final JSON alone.",
  call: "Reply with a tool call.",
};

function nextStep(state: State): string {
  const { expects, toolNames, endsAt } = state.setup;
  const first = dueFirstCall(state);
  if (first) return `${firstCallContract(first)} Make that call now.`;
  if (endsAt) return `Make the tool call that you need now. ${endContract(endsAt)}`;
  const answer = expects === "output" ? "Reply with the final JSON alone." : "Give your final answer.";
  return toolNames.length ? NEXT_STEP[expects] : answer;
}

export const NOT_RUN_WITH_SIBLING =
  "Not run, because another call in the same reply was rejected. Send it again together with the corrected one.";

export const NOT_RUN_WITH_GIVE_UP = "Not run, because the same reply gave up.";

export const NOT_RUN_WHEN_STOPPED = "Not run, because the run was stopped first.";

export const GAVE_UP = "The task has ended as failed.";

export const plainError = ({ message }: Finding): string => `Error: ${message}`;

export const rejectedCall = (finding: Finding): string => `This call was not run. ${explained(finding)}`;

/** A small model loses sight of a task that is some turns back, and asks for the values that it holds. */
const recap = ({ setup: { task } }: State): string => (task?.recap ? `The task is: ${task.recap}\n` : "");

/**
 * A small model takes a bare diagnosis for a message to pass on to the user, so it is told whose move it is. It also takes
 * any word of missing values or of `give_up` for advice, so a note about a mere slip has neither.
 */
export const correctCall = (finding: Finding, state: State): string =>
  `${rejectedCall(finding)}\n${recap(state)}Call the tool again now, with no other text, and only with values from the task or from earlier results.`;

export function preciseError(finding: Finding, state: State): string {
  if (finding.class === "invalid_output")
    return `${explained(finding)}\n${state.isTask ? noInventing(state) : "Never make up a value."} Reply with the corrected JSON alone.`;
  // Offered a final answer here, a small model only says again that it is done.
  const isWorkDue = state.setup.expects === "text" && state.setup.toolNames.length > 0;
  const next = isWorkDue
    ? `The task is not done yet. If nothing can mend this, ${honestStop(state)}. Otherwise do not explain: make the tool call that mends it now.`
    : nextStep(state);
  return `${explained(finding)}\n${next}`;
}

export const askAgain = (finding: Finding, state: State): string =>
  finding.class === "leaked_markup"
    ? `${explained(finding)} Nothing was run. If you meant to make that call, make it a real tool call now, with no code fence and no other text.`
    : `${explained(finding)} ${nextStep(state)}`;

export const remind = (finding: Finding, state: State): string =>
  finding.class === "abandoned_call"
    ? `${sentence(finding.message)} What it was meant to do has not been done.\n${recap(state)}Unless that is impossible without making something up, do it yourself now: reply with a valid tool call and no other text.`
    : `${explained(finding)} ${nextStep(state)}`;

export function listTools(finding: Finding, state: State): string {
  const { expects } = state.setup;
  const toolNames = state.setup.toolNames.filter((name) => !state.refusedTools?.includes(name));
  if (!toolNames.length) return `${sentence(finding.message)} ${nextStep(state)}`;
  const otherwise = expects === "output" ? "reply with the final JSON alone" : "say so";
  return `${sentence(finding.message)} The tools are: ${toolNames.join(", ")}. Call the one that fits now or, if none does, ${otherwise}.`;
}

export const askSmaller = ({ tool }: Finding): string =>
  "Your last reply was cut off at the output limit, so it was discarded and nothing in it was run. " +
  (tool
    ? `The call to ${tool} was too long. Do the work in several smaller calls, each complete in itself.`
    : "Send a shorter reply, or do the work in several smaller steps.");

export const reflect = ({ tool }: Finding): string =>
  `Tools are off for this one turn. In two sentences, say what was wrong with your last ${tool ? `${tool} call` : "reply"} and what the next one must contain.`;

export const AFTER_REFLECTION = "Tools are back on. Make that correction now, and do not explain it again.";

export const fillTemplate = ({ tool }: Finding, template: string, state: State): string =>
  `Tools are off for this one turn. Reply with nothing but this JSON, every <<fill in>> replaced by the real, complete value. ${
    tool
      ? `It will be run as your ${tool} call, so make up no value: if you cannot know one, say that you cannot.`
      : `It will be your final answer, so make up no value.${stopInText(state)}`
  }\n\n${template}`;

export const forcedCall = ({ tool }: Finding): string =>
  `Call ${tool} now, with every required argument. Use only values from the task or from earlier results.`;

/** A call of `give_up` is taken from the text, so it stays a way out when tools are off. */
const stopInText = ({ isTask }: State): string =>
  isTask ? " If the task cannot be done, reply give_up and the reason." : "";

export const toolsOff = (state: State): string =>
  `Tools are off for this one turn.${stopInText(state)} Reply with the final JSON alone, using what you already know and making nothing up.`;

export const warn = (finding: Finding, state: State): string =>
  `${sentence(finding.message)} ${
    finding.class === "tool_errors"
      ? "Guessing again is unlikely to help. Read the errors, look at how things really are, and take a different approach."
      : "Repeating it will not change the result. Take a different approach."
  } If there is none, ${honestStop(state)}.`;

export const hint = (finding: Finding): string =>
  `${sentence(finding.message)} If that is what you expect, carry on. If not, take a different approach.`;

/**
 * The one note that shows `{"done": true}`. Told to "call give_up", a small model passes those words on to the user, so
 * it is shown the call. The way that fits the doubt comes last.
 */
export function closingTurn(finding: Finding, { doubts, facts }: State): string {
  const has = (...kinds: string[]) => doubts.some(({ kind }) => kinds.includes(kind));
  const done = has("announced")
    ? 'If all of it is done, give your final answer: a plan cannot be confirmed with {"done": true}.'
    : 'If all of it is really done, reply with exactly {"done": true}.';
  const goOn =
    "If you can do more of it, do not explain: make the next tool call now, with no value that you would have to make up.";
  const stop =
    'If it cannot be done, make this call, with your reason: {"name": "give_up", "arguments": {"reason": ""}}';
  const isStuck = has("admitted") || facts.failedWrites.length > 0;
  const ways = isStuck
    ? [done, goOn, stop]
    : has("asked", "announced", "unbacked")
      ? [done, stop, goOn]
      : [stop, goOn, done];
  return [`The task does not look finished: ${finding.message}. Nobody is here to answer you.`, ...ways].join("\n");
}

/** A small model is apt to take `give_up` for the tool that delivers its answer. */
export const outputContract = (schema: string, isTask: boolean): string =>
  `When the work is done, reply with one JSON value and no other text. It must match this JSON Schema:\n${schema}\nWrite only the value, and never the schema.${isTask ? " The answer is your own reply, and takes no tool call." : ""}`;

export const endContract = (tools: string[]): string =>
  `When the work is done, call ${tools.join(" or ")}: nothing else ends it.`;

export const firstCallContract = (tool: string | true): string =>
  `Before anything else, call ${tool === true ? "one of your tools" : tool}.`;

/** For a model that takes over, whose history has none of the notes. It says nothing when nothing is due. */
export function handOver(state: State): string | undefined {
  const { open, owed, objections, setup } = state;
  const lines = open.flatMap(({ error, tried }) => {
    const latest = explained({ ...error, message: tried.at(-1)?.message ?? error.message });
    if (objections.includes(error.class)) return `- An answer was given, and refused: ${latest}`;
    if (rowFor(setup.policy, error.class).source !== "model") return [];
    if (owed.some(({ tool }) => tool === error.tool)) return `- A call did not run, and is still due: ${latest}`;
    return ["unfinished", "no_progress", "tool_errors"].includes(error.class) ? `- ${latest}` : [];
  });
  if (!lines.length) return undefined;
  const next = `${noInventing(state)} ${nextStep(state)}`;
  return ["The work is not finished. This went wrong so far:", ...new Set(lines), next].join("\n");
}

export const summarize = (words: number): string =>
  `Tools are off for this one turn. The turns above are about to be removed to save room, and you will carry on from what you write now. In at most ${words} words, say what was asked, what you have done and found, with the exact names and values that are still needed, what failed, and what remains of your plan. State only what the turns show.`;

export const AWAITS_APPROVAL = "This call has not run: the run was paused for approval.";

export const INTERRUPTED =
  "This call was interrupted, and may or may not have taken effect. Check the current state before you repeat it.";
