import type { Finding, Setup } from "./state.js";

/** Everything that unloop says to a model. None of it asks for the model's reasoning, which some providers refuse. */

/** Only a plain word gets a capital: a file name must reach the model as it is. */
const sentence = (text: string): string =>
  `${text.replace(/^[a-z](?=[a-z']* )/, (first) => first.toUpperCase())}${/[.!?]$/.test(text) ? "" : "."}`;
const explained = ({ message, detail }: Finding): string =>
  detail ? `${sentence(message)}\n${detail}` : sentence(message);

const NEXT_STEP: Record<Setup["expects"], string> = {
  text: "Make the tool call that you need now or, if the work is complete, give your final answer.",
  output: "Your tools are still available: call one now if you need it. Otherwise reply with the final JSON alone.",
  call: "Reply with a tool call.",
};

const nextStep = ({ expects, toolNames }: Setup): string => {
  if (toolNames.length) return NEXT_STEP[expects];
  return expects === "output" ? "Reply with the final JSON alone." : "Give your final answer.";
};

export const NOT_RUN_WITH_SIBLING =
  "Not run, because another call in the same reply was rejected. Send it again together with the corrected one.";

export const plainError = ({ message }: Finding): string => `Error: ${message}`;

export const rejectedCall = (finding: Finding): string => `This call was not run. ${explained(finding)}`;

/** A small model takes a bare diagnosis for a message to pass on to the user, so it is told whose move it is. */
export const correctCall = (finding: Finding): string =>
  `${rejectedCall(finding)}\nDo not explain or ask. Call the tool again now, with the right values from the task.`;

export function preciseError(finding: Finding, setup: Setup): string {
  if (finding.class === "invalid_output") return `${explained(finding)}\nReply with the corrected JSON alone.`;
  // Offered a final answer here, a small model only says again that it is done.
  const isWorkDue = setup.expects === "text" && setup.toolNames.length > 0;
  const next = isWorkDue
    ? "The task is not done yet. Do not explain. Make the tool call that mends this now."
    : nextStep(setup);
  return `${explained(finding)}\n${next}`;
}

export const askAgain = (finding: Finding, setup: Setup): string =>
  finding.class === "leaked_markup"
    ? `${explained(finding)} Nothing was run. Make it a real tool call now, with no other text.`
    : `${explained(finding)} ${nextStep(setup)}`;

export const remind = (finding: Finding, setup: Setup): string =>
  finding.class === "abandoned_call"
    ? `${sentence(finding.message)} What it was meant to do has not been done. Do it yourself now: reply with a valid tool call and no other text.`
    : `${explained(finding)} ${nextStep(setup)}`;

export const listTools = (finding: Finding, { toolNames }: Setup): string =>
  `${sentence(finding.message)} ${toolNames.length ? `The tools are: ${toolNames.join(", ")}. Call the one that fits now.` : "There are no tools."}`;

export const askSmaller = ({ tool }: Finding): string =>
  "Your last reply was cut off at the output limit, so it was discarded and nothing in it was run. " +
  (tool
    ? `The call to ${tool} was too long. Do the work in several smaller calls, each complete in itself.`
    : "Send a shorter reply, or do the work in several smaller steps.");

export const reflect = ({ tool }: Finding): string =>
  `Tools are off for this one turn. In two sentences, say what was wrong with your last ${tool ? `${tool} call` : "reply"} and what the next one must contain.`;

export const AFTER_REFLECTION = "Tools are back on. Make that correction now, and do not explain it again.";

export const fillTemplate = ({ tool }: Finding, template: string): string =>
  `Tools are off for this one turn. Reply with nothing but this JSON, every <<fill in>> replaced by the real, complete value. ${
    tool ? `It will be run as your ${tool} call.` : "It will be your final answer."
  }\n\n${template}`;

export const forcedCall = ({ tool }: Finding): string => `Call ${tool} now, with every required argument.`;

export const TOOLS_OFF =
  "Tools are off for this one turn. Reply with the final JSON alone, using what you already know.";

export const warn = (finding: Finding): string =>
  `${sentence(finding.message)} Repeating it will not change the result. Take a different approach, or say what blocks you.`;

export const outputContract = (schema: string): string =>
  `When the work is done, reply with one JSON value and no other text. It must match this JSON Schema:\n${schema}\nWrite only the value, and never the schema.`;

export const INTERRUPTED =
  "This call was interrupted, and may or may not have taken effect. Check the current state before you repeat it.";
