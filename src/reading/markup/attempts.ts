import { barePython } from "./dialects/name-first.js";
import { intentOf, leadsToSample, REACH } from "./intent.js";
import type { Part } from "./parts.js";
import type { LeakedCall, MarkupProblem } from "./reading.js";
import { withoutRepeats } from "./repeats.js";
import { followsWord, interruptsProse, isInSentence, sentenceGoesOn } from "./sentences.js";

interface Attempt {
  part: Part;
  calls: LeakedCall[];
  problem?: MarkupProblem;
}

interface Place {
  isFirst: boolean;
  isLast: boolean;
  /** No other markup stands in the answer. */
  isAlone: boolean;
  /** The prose that leads up to it. */
  before: string;
}

export const unreadableCall = (detail: string, tool?: string): MarkupProblem => ({
  kind: "unreadable",
  ...(tool && { tool }),
  detail,
});

/** Markup in the answer is an attempt. Markup in reasoning is one only when nothing at all follows it. */
export function attemptsIn(text: string, parts: Part[]): Attempt[] {
  const answer = parts.filter((part) => !part.isReasoning);
  const isAlone = answer.filter((part) => part.marks.length).length === 1;
  const inTheAnswer: Attempt[] = [];
  let followsSample = false;
  for (const [at, part] of answer.entries()) {
    if (!part.marks.length) continue;
    const before = proseOf(text, answer[at - 1]);
    // Once a reply shows markup, more of it is shown too, until the reply says that it is making a call.
    if (followsSample && intentOf({ before, after: "" }) !== "making") continue;
    const attempt = attemptOf(text, part, { isFirst: at === 0, isLast: at === answer.length - 1, isAlone, before });
    if (attempt) inTheAnswer.push(attempt);
    followsSample = !attempt && !isUnmarked(part);
  }
  const last = parts.at(-1);
  if (inTheAnswer.length || !last?.isReasoning || !last.marks.length) return inTheAnswer;
  const before = proseOf(text, parts.at(-2));
  return [attemptOf(text, last, { isFirst: false, isLast: false, isAlone: true, before }) ?? []].flat();
}

const proseOf = (text: string, part: Part | undefined): string =>
  part && !part.marks.length ? text.slice(Math.max(part.start, part.end - REACH), part.end) : "";

const isUnmarked = ({ marks }: Part): boolean => marks.every((mark) => mark.role === "call" && mark.isUnmarked);

function attemptOf(text: string, part: Part, place: Place): Attempt | undefined {
  const { marks, start, end } = part;
  const read = marks.filter((mark) => mark.role === "call");
  const calls = withoutRepeats(read);
  const problem = marks.flatMap((mark) => (mark.role !== "fragment" && mark.problem) || [])[0];
  const attempt = { part, calls, problem };
  // A reply that is cut off must be asked for again, even in an example.
  const isSample = problem?.kind !== "cut_off" && (leadsToSample(place.before) || isBrokenMention(text, part, place));
  if (isSample || (read.length && isInSentence(text, start, end))) return undefined;
  if (isUnmarked(part)) return unmarkedAttempt(text, attempt, place);
  if (problem || marks.at(-1)?.role !== "fragment") return attempt;
  return refused(attempt, "it holds a piece of a call and not a whole one");
}

/** Broken markup has no known end, so only the start of its sentence can show that it is talked about. */
const isBrokenMention = (text: string, { start, marks }: Part, { before }: Place): boolean =>
  marks.at(-1)?.role === "broken" && followsWord(text, start) && intentOf({ before, after: "" }) === "showing";

/** Markup that ordinary text could match runs only as the whole answer. Set apart in one, it is asked for again. */
function unmarkedAttempt(text: string, attempt: Attempt, { isFirst, isLast, isAlone }: Place): Attempt | undefined {
  const { start, end } = attempt.part;
  if (attempt.problem) {
    // With no offered name either, only the API's own `arguments` key tells a call from data.
    return isFirst && isLast && /^[[{].*"arguments"/s.test(text.slice(start, end)) ? attempt : undefined;
  }
  if (isFirst && isLast) return attempt;
  if (attempt.part.marks.some((mark) => mark.role === "call" && mark.dialect === barePython)) return undefined;
  // One call that begins a sentence is its subject. With a second one after it, the two are a plan.
  const opensReply = isFirst && !(isAlone && sentenceGoesOn(text, end));
  const standsApart = isLast || opensReply || interruptsProse(text, start, end);
  return standsApart ? refused(attempt, "it has no marker and is not the whole reply") : undefined;
}

const refused = (attempt: Attempt, detail: string): Attempt => ({
  ...attempt,
  problem: unreadableCall(detail, attempt.calls[0]?.name),
});
