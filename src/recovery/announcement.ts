const LEAD = /(?:(?:ok(?:ay)?|now|next|first|then|so|great|alright)[,!]? ){0,2}/.source;
const INTENT =
  /(?:I['’]ll|I will|let me|let['’]s|I['’]m going to|I am going to|I need to)(?: now| first| just| go ahead and)?/
    .source;
const ACT =
  /(?:call|use|run|launch|start|read|open|search|look|check|inspect|examine|list|write|create|edit|update|fix|apply|add|try|fetch|implement|make|proceed)/
    .source;
const DOING =
  /(?:I['’]m|I am)(?: now)? (?:calling|running|launching|starting|reading|searching|checking|writing|creating|editing|updating)/
    .source;
const ANNOUNCES = new RegExp(`^${LEAD}(?:${INTENT} ${ACT}|${DOING})\\b`, "i");
/** An offer, a question or a plan for another day is a fair way to end. */
const CONDITIONAL =
  /\b(?:if|once|when|whenever|unless|after|later|tomorrow|next time|from now on|in (?:the )?future|you|your|sure|a note)\b|\?/i;

const MAX_LENGTH = 400;

/** Whether a short reply ends by saying what the model is about to do, which makes it a preamble and no answer. */
export function onlyAnnounces(text: string): boolean {
  if (text.length > MAX_LENGTH) return false;
  const last =
    text
      .trim()
      .split(/(?<=[.!?])\s+|\n+/)
      .at(-1) ?? "";
  return ANNOUNCES.test(last) && !CONDITIONAL.test(last) && !/:\s*\S/.test(last);
}

const INTENDS = new RegExp(`${INTENT} ${ACT}\\b`, "i");

/** Whether a text says, anywhere, that the model still means to act. */
export const intendsToAct = (text: string): boolean => INTENDS.test(text);
