const LEAD = /(?:(?:ok(?:ay)?|now|next|first|then|so|great|alright)[,!]? ){0,2}/.source;
const INTENT =
  /(?:I['’]ll|I will|let me|let['’]s|I['’]m going to|I am going to|I need to)(?: now| first| just| go ahead and)?/
    .source;
/** What is done with a tool, and seldom otherwise. */
const STEP =
  /(?:run|launch|read|open|search|look|check|inspect|examine|list|write|create|edit|update|fix|fetch|implement)/.source;
/** As common in talk as in work: "I'll use metric units", "Let's make it count". */
const LOOSE = /(?:call|use|start|apply|add|try|make|proceed)/.source;
const DOING =
  /(?:I['’]m|I am)(?: now)? (?:calling|running|launching|starting|reading|searching|checking|writing|creating|editing|updating)/
    .source;

const MAY_ANNOUNCE = new RegExp(`^${LEAD}(?:${INTENT} (?:${STEP}|${LOOSE})|${DOING})\\b`, "i");
/** A step on one particular thing, unlike "I'll write in French" or "I'll list prices in euros". */
const ON_A_THING = new RegExp(
  `^${LEAD}(?:(?:let me|I need to)(?: \\w+)? ${STEP}|${DOING}|${INTENT} (?:start by|${STEP} (?:(?:up|at|into|for|through) )?(?:the|this|that|these|those|it|them|an?|all|each|what|which|how|whether)))\\b`,
  "i",
);
/** It is about to happen, or it names a tool, a file or some code. */
const AT_HAND =
  /\b(?:now|first|next|again|right away|tools?|functions?|commands?|files?)\b|`|\w[./_]\w|(?::|\.\.\.|…)$/i;
/** An offer, a question, a habit or a plan for another day is a fair way to end. */
const CONDITIONAL =
  /\b(?:if|once|when|whenever|unless|after|later|tomorrow|tonight|next (?:time|week|month)|from now on|going forward|always|in (?:the )?future|you|your|sure|a note)\b|\?/i;

const MAX_LENGTH = 400;

/** Whether a short reply ends by saying what the model is about to do, which makes it a preamble and no answer. */
export function onlyAnnounces(text: string, toolNames: readonly string[]): boolean {
  if (text.length > MAX_LENGTH) return false;
  const last =
    text
      .trim()
      .split(/(?<=[.!?])\s+|\n+/)
      .at(-1) ?? "";
  if (!MAY_ANNOUNCE.test(last) || CONDITIONAL.test(last) || /:\s*\S/.test(last)) return false;
  return ON_A_THING.test(last) || AT_HAND.test(last) || last.split(/[^\w-]+/).some((word) => toolNames.includes(word));
}

const INTENDS = new RegExp(`${INTENT} (?:${STEP}|${LOOSE})\\b`, "i");

/** Whether a text says, anywhere, that the model still means to act. */
export const intendsToAct = (text: string): boolean => INTENDS.test(text);
