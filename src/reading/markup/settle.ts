import type { ToolSpec } from "../schema.js";
import { isCallMarkup, type Part, partsOf } from "./parts.js";
import { findFrom, searchFor } from "./patterns.js";
import type { LeakedCall, MarkupProblem, MarkupReading } from "./reading.js";
import { withoutRepeats } from "./repeats.js";
import type { Scanner } from "./scanner.js";
import { interruptsProse, isShown, sentenceGoesOn } from "./sentences.js";
import { findUntaught } from "./untaught.js";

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
}

const unreadable = (detail: string, tool?: string): MarkupProblem => ({
  kind: "unreadable",
  ...(tool && { tool }),
  detail,
});

/** Decides, from a finished scan, which markup was meant as a call and whether all of it can run. */
export function settle(text: string, scanner: Scanner, tools: readonly ToolSpec[], isReasoning = false): MarkupReading {
  const { marks, tagStarts, quoting } = scanner;
  if (!marks.length && !tagStarts.length && !quoting.leavesCallInDoubt && !isReasoning) {
    return { calls: [], text, answer: text };
  }
  const parts = partsOf(text, marks, isReasoning);
  const filled = parts.filter(({ start, end }) => text.slice(start, end).trim());
  const attempts = attemptsIn(text, filled);
  let removed = attempts.map(({ part }) => part);
  let problem = attempts.find((attempt) => attempt.problem)?.problem ?? leftoverCloser(text, filled, removed);
  if (quoting.leavesCallInDoubt || (attempts.length && quoting.fencesAreUneven))
    problem ??= unreadable("it stands in a fence or quotation that is never closed");
  // A call that follows markup of an unknown dialect may be inside one of that markup's values.
  const untaught = findUntaught(text.slice(0, removed[0]?.start), inAnswer(tagStarts, parts), tools);
  if (untaught) {
    problem ??= untaught.problem;
    // What came before the first held position may have been released already.
    if (untaught.start >= scanner.heldFrom)
      removed = [{ start: untaught.start, end: text.length, marks: [], isReasoning }];
  }
  const hidden = new Set([...removed, ...parts.filter((part) => part.isReasoning)]);
  const shown = parts.filter((part) => !hidden.has(part)).map(({ start, end }) => text.slice(start, end));
  const kept = without(text, removed);
  const answer = marks.every(isCallMarkup) ? kept : shown.join("").trim();
  const calls = problem ? [] : attempts.flatMap((attempt) => attempt.calls);
  return { calls, ...(problem && { problem }), text: kept, answer };
}

/** Markup in the answer is an attempt. Markup in reasoning is one only when nothing at all follows it. */
function attemptsIn(text: string, parts: Part[]): Attempt[] {
  const answer = parts.filter((part) => !part.isReasoning);
  const isAlone = answer.filter((part) => part.marks.length).length === 1;
  const inTheAnswer = answer.flatMap((part, at) => {
    const place = { isFirst: at === 0, isLast: at === answer.length - 1, isAlone };
    return (part.marks.length && attemptOf(text, part, place)) || [];
  });
  const last = parts.at(-1);
  if (inTheAnswer.length || !last?.isReasoning || !last.marks.length) return inTheAnswer;
  return [attemptOf(text, last, { isFirst: false, isLast: false, isAlone: true }) ?? []].flat();
}

function attemptOf(text: string, part: Part, place: Place): Attempt | undefined {
  const { marks, start, end } = part;
  const read = marks.filter((mark) => mark.role === "call");
  const calls = withoutRepeats(read);
  const problem = marks.flatMap((mark) => (mark.role !== "fragment" && mark.problem) || [])[0];
  const attempt = { part, calls, problem };
  const isExample = read.length > 0 && isShown(text, start, end);
  if (marks.every((mark) => mark.role === "call" && mark.isUnmarked)) {
    return isExample ? undefined : unmarkedAttempt(text, attempt, place);
  }
  if (isExample && !calls.length) return undefined;
  if (problem) return attempt;
  if (marks.at(-1)?.role === "fragment") return refused(attempt, "it holds a piece of a call and not a whole one");
  return isExample ? refused(attempt, "the text around it presents it as an example") : attempt;
}

/** Markup that ordinary text could match runs only as the whole answer. Set apart in one, it is asked for again. */
function unmarkedAttempt(text: string, attempt: Attempt, { isFirst, isLast, isAlone }: Place): Attempt | undefined {
  const { start, end } = attempt.part;
  if (attempt.problem) {
    // With no offered name either, only the API's own `arguments` key tells a call from data.
    return isFirst && isLast && /^[[{].*"arguments"/s.test(text.slice(start, end)) ? attempt : undefined;
  }
  if (isFirst && isLast) return attempt;
  // One call that begins a sentence is its subject. With a second one after it, the two are a plan.
  const opensReply = isFirst && !(isAlone && sentenceGoesOn(text, end));
  const standsApart = isLast || opensReply || interruptsProse(text, start, end);
  return standsApart ? refused(attempt, "it has no marker and is not the whole reply") : undefined;
}

const refused = (attempt: Attempt, detail: string): Attempt => ({
  ...attempt,
  problem: unreadable(detail, attempt.calls[0]?.name),
});

/** A value's closer in the prose after a call shows that the value held a closer of its own, and was read short. */
function leftoverCloser(text: string, parts: Part[], attempts: Part[]): MarkupProblem | undefined {
  const bodies = attempts.flatMap(({ marks }) =>
    marks.flatMap((mark) => (mark.role === "call" ? mark.dialect.body : [])),
  );
  const closers = [...new Set(bodies.flatMap((body) => (body.kind === "parameters" ? body.close : [])))];
  const after = parts.filter(({ start, marks }) => !marks.length && start > (attempts[0]?.start ?? Infinity));
  const isLeft = after.some(({ start, end }) =>
    closers.some((closer) => findFrom(searchFor(closer), text.slice(start, end), 0)),
  );
  return isLeft ? unreadable("a value holds its own closing tag, so its end is not known") : undefined;
}

function inAnswer(positions: readonly number[], parts: Part[]): number[] {
  let index = 0;
  return positions.filter((position) => {
    while ((parts[index]?.end ?? Infinity) <= position) index++;
    return !parts[index]?.isReasoning;
  });
}

/** The start of the text keeps its bytes, because a stream has released them. */
function without(text: string, removed: Part[]): string {
  if (!removed.length) return text;
  const between = removed.map(({ end }, at) => text.slice(end, removed[at + 1]?.start).trim());
  return [text.slice(0, removed[0]?.start).trimEnd(), ...between].filter(Boolean).join("\n");
}
