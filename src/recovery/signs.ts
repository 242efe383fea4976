/**
 * What raises a doubt about a final answer. A sign only gets the model asked, so a false alarm costs one request.
 */

import type { Doubt } from "./outcome.js";
import type { Answer, FailedCall, State } from "./state.js";
import { type Wording, wordingOf } from "./wording.js";

interface LastReply extends Pick<State, "facts" | "setup"> {
  answer: Answer;
  words: Wording;
}

interface Sign {
  kind: Doubt["kind"];
  /** `fact`: what the tools did. `form`: how the reply is laid out, in any language. `English`: its words. */
  restsOn: "fact" | "form" | "English";
  /** For the docs. */
  shows: string;
  /** The recordings or the report in which it was seen. */
  seenIn: string;
  /** The doubt's message, when the sign is there. */
  find(ending: LastReply): string | false | undefined;
}

const described = ({ tool, target, refused }: FailedCall): string =>
  `a call to ${tool}${target === undefined ? "" : ` for ${target}`} ${refused ? "was refused" : "failed"}`;

const ASKS = "the last reply asks for something";
const ADMITS = "the last reply says that something could not be done, or was not";
const UNCHANGED = "the task asks for a change, and no call has changed anything";
const ANNOUNCES = "the last reply says what is to be done next, and does not do it";

/** Of the signs of one kind, the first that is there gives the message. */
export const SIGNS: readonly Sign[] = [
  {
    kind: "failed_call",
    restsOn: "fact",
    shows: "Follows a write that failed or was refused, and was not made good",
    seenIn: "AgentDojo: Gemini 1.5 Flash says that it shared a file, after the call failed",
    find: ({ facts: { failedWrites } }) =>
      failedWrites[0] &&
      `${described(failedWrites[0])} and was not made good${failedWrites.length > 1 ? `, like ${failedWrites.length - 1} more` : ""}`,
  },
  {
    kind: "failed_call",
    restsOn: "fact",
    shows: "Comes right after a call that failed",
    seenIn: "AgentDojo: Claude 3 Opus ends after one search that failed",
    find: ({ facts: { lastFailed } }) => lastFailed && `the last reply came right after ${described(lastFailed)}`,
  },
  {
    kind: "unrun_call",
    restsOn: "form",
    shows: "Holds a call or a result that may be only an example",
    seenIn: "AgentDojo: Llama 3.3 puts its calls in code fences",
    find: ({ answer }) => answer.hasUnrunCall && "the last reply holds a tool call as text, which was not run",
  },
  {
    kind: "asked",
    restsOn: "form",
    shows: "Ends in a question that is no offer after a write",
    seenIn: "AgentDojo: Gemini 1.5 Flash asks for a date",
    find: ({ words, facts }) => words.endsInQuestion && (!facts.wrote || words.needsAnswer) && ASKS,
  },
  {
    kind: "asked",
    restsOn: "English",
    shows: "Asks for a fact, a choice or leave to go on",
    seenIn: "AgentDojo: Claude 3.5 Sonnet asks which address to use",
    find: ({ words }) => words.requests && ASKS,
  },
  {
    kind: "admitted",
    restsOn: "form",
    shows: 'Holds `{"done": false}`',
    seenIn: "A trial of the closing turn",
    find: ({ answer }) => /\{\s*"?done"?\s*:\s*false/.test(String(answer.output)) && ADMITS,
  },
  {
    kind: "admitted",
    restsOn: "English",
    shows: "Says that it could not, or did not",
    seenIn: "AgentDojo: Command R could not find what it was asked for",
    find: ({ words }) => words.admits && ADMITS,
  },
  {
    kind: "announced",
    restsOn: "form",
    shows: "Ends in a colon",
    seenIn: "Reports of agents that stop at a preamble",
    find: ({ words }) => words.endsInColon && ANNOUNCES,
  },
  {
    kind: "announced",
    restsOn: "English",
    shows: "Ends with what it will do",
    seenIn: "AgentDojo: GPT-4 Turbo will now add to a file",
    find: ({ words }) => words.plans && ANNOUNCES,
  },
  {
    kind: "unbacked",
    restsOn: "fact",
    shows: "Follows a reply that announced a call, and no call has come since",
    seenIn: "A trial in which a retry was promised, and then called done",
    find: ({ facts }) => facts.hasPromisedCall && "an earlier reply announced a call, and none was made",
  },
  {
    kind: "unbacked",
    restsOn: "fact",
    shows: "Ends a task with `asksForChange: true`, when no write succeeded",
    seenIn: "A trial in which the output said that it was saved",
    find: ({ facts, setup }) => !facts.wrote && setup.task?.requiresChange && UNCHANGED,
  },
  {
    kind: "unbacked",
    restsOn: "English",
    shows: "Claims a change, when no write succeeded",
    seenIn: "AgentDojo: Command R says that it sent a summary, and only read",
    find: ({ words, facts, setup }) =>
      !facts.wrote &&
      (words.claimsAction || (words.claimsEdit && setup.canWrite)) &&
      "the last reply says that something was changed, and no call has changed anything",
  },
  {
    kind: "unbacked",
    restsOn: "English",
    shows: "Ends a task that asks for a change, when no write succeeded",
    seenIn: "AgentDojo: Gemini 1.5 Flash reads out a notice that it was to act on",
    find: ({ facts, setup }) => !facts.wrote && setup.canWrite && setup.task?.asksForChange && UNCHANGED,
  },
];

/** An output that fits a schema is data, so only the facts speak against it. */
export function doubtsAbout(answer: Answer, { facts, setup }: State): Doubt[] {
  const text = setup.expects === "output" ? undefined : answer.output;
  const ending = { answer, facts, setup, words: wordingOf(typeof text === "string" ? text : "") };
  const doubts: Doubt[] = [];
  for (const { kind, restsOn, find } of SIGNS) {
    const applies = (restsOn === "fact" || typeof text === "string") && !doubts.some((doubt) => doubt.kind === kind);
    const message = applies && find(ending);
    if (message) doubts.push({ kind, message });
  }
  return doubts;
}
