import type { ToolSpec } from "../schema.js";
import { attemptsIn, unreadableCall } from "./attempts.js";
import { findDeclined } from "./declined.js";
import { leadsToSample, REACH } from "./intent.js";
import { findResultLabel, findResultTags } from "./invented-results.js";
import { mayHoldArguments } from "./narrated.js";
import { isCallMarkup, type Part, partsOf } from "./parts.js";
import { findFrom, searchFor } from "./patterns.js";
import type { MarkupProblem, MarkupReading } from "./reading.js";
import type { Scan } from "./scanner.js";
import { spanAt } from "./spans.js";
import { findUntaught } from "./untaught.js";

interface Settled {
  reading: MarkupReading;
  parts: Part[];
  /** The markup that was taken for calls. */
  tried: Part[];
  /** Where the first call starts that is not plainly an example. */
  firstCall: number;
}

/** Decides, from a finished scan, which markup was meant as a call and whether all of it can run. */
export function settle(text: string, scan: Scan, tools: readonly ToolSpec[], isReasoning = false): MarkupReading {
  const isPlain = !scan.marks.length && !scan.tagStarts.length && !scan.quotedOpeners.length;
  if (isPlain && !isReasoning && !mayHoldArguments(text)) return { calls: [], text, answer: text };
  const { reading, parts, tried, firstCall } = settleCalls(text, scan, tools, isReasoning);
  // Reasoning may recall a real result, so it is looked at only when the call that would run stands in it.
  const counts = (at: number) => tried[0]?.isReasoning || !spanAt(parts, at)?.isReasoning;
  const tags = findResultTags(text, scan).filter(({ start }) => counts(start));
  const from = tried[0]?.isReasoning ? (parts.find(({ marks }) => marks.length)?.start ?? 0) : firstCall;
  const label = from < text.length ? findResultLabel(text, from, parts, scan) : undefined;
  const end = Math.min(
    tags.find(({ start }) => start > from)?.start ?? Infinity,
    label && counts(label) ? label : Infinity,
  );
  if (end < text.length) {
    const head = settleCalls(text.slice(0, end).trimEnd(), scanUpTo(scan, end), tools, isReasoning).reading;
    // A stream may have released what stands before the first held position.
    const kept = end < scan.heldFrom ? text.slice(0, scan.heldFrom) : head.text;
    // Some models end a call with the token that asks for its result.
    const isBlank = tags.length === 1 && /^<[^<>]{1,80}>\s{0,80}$/.test(text.slice(end));
    if (head.calls.length || head.problem) return { ...head, text: kept, ...(!isBlank && { inventsResult: true }) };
  }
  const invented = tags.find(({ mayBeMention }) => !mayBeMention);
  if (reading.calls.length && (tried.at(-1)?.start ?? 0) > Math.min(end, invented?.start ?? Infinity)) {
    const problem = unreadableCall("it follows a result that no tool gave", reading.calls.at(-1)?.name);
    return { ...reading, calls: [], problem, inventsResult: true };
  }
  return invented ? { ...reading, inventsResult: true } : reading;
}

/** What a scan had found when it came to an unquoted position. */
function scanUpTo(scan: Scan, end: number): Scan {
  return {
    ...scan,
    marks: scan.marks.filter((mark) => mark.end <= end),
    tagStarts: scan.tagStarts.filter((start) => start < end),
    quotedOpeners: scan.quotedOpeners.filter(({ start }) => start < end),
    quoting: { leavesCallInDoubt: false, fencesAreUneven: false },
  };
}

function settleCalls(text: string, scan: Scan, tools: readonly ToolSpec[], isReasoning: boolean): Settled {
  const { marks, tagStarts, quoting } = scan;
  const parts = partsOf(text, marks, isReasoning);
  const filled = parts.filter(({ start, end }) => text.slice(start, end).trim());
  const attempts = attemptsIn(text, filled);
  const tried = attempts.map(({ part }) => part);
  const declined = findDeclined({ text, parts, attempts: tried }, scan, tools);
  const unrun = declined.filter(({ intent }) => intent !== "showing");
  let removed = tried;
  let problem = attempts.find((attempt) => attempt.problem)?.problem ?? leftoverCloser(text, filled, tried);
  // The calls of a reply run together or not at all, so beside them an unclear one is asked for again too.
  const owed = unrun.find(({ intent }) => intent === "making" || tried.length);
  if (owed) problem ??= unreadableCall(owed.detail, owed.tool);
  const isLastShown = declined.at(-1)?.intent === "showing" && declined.at(-1)?.end === Infinity;
  if ((quoting.leavesCallInDoubt && !isLastShown) || (tried.length && quoting.fencesAreUneven))
    problem ??= unreadableCall("it stands in a fence or quotation that is never closed");
  // A call that follows markup of an unknown dialect may be inside one of that markup's values.
  const untaught = findUntaught(text.slice(0, tried[0]?.start), inAnswer(tagStarts, parts), tools);
  if (untaught && (tried.length || !leadsToSample(text.slice(Math.max(0, untaught.start - REACH), untaught.start)))) {
    problem ??= untaught.problem;
    // What came before the first held position may have been released already.
    if (untaught.start >= scan.heldFrom)
      removed = [{ start: untaught.start, end: text.length, marks: [], isReasoning }];
  }
  const hidden = new Set([...removed, ...parts.filter((part) => part.isReasoning)]);
  const shown = parts.filter((part) => !hidden.has(part)).map(({ start, end }) => text.slice(start, end));
  const kept = without(text, removed);
  const answer = marks.every(isCallMarkup) ? kept : shown.join("").trim();
  const calls = problem ? [] : attempts.flatMap((attempt) => attempt.calls);
  const doubt = problem ? { problem } : unrun[0] && { unrunCall: { tool: unrun[0].tool } };
  const firstCall = Math.min(tried[0]?.start ?? Infinity, unrun[0]?.start ?? Infinity);
  return { reading: { calls, ...doubt, text: kept, answer }, parts, tried, firstCall };
}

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
  return isLeft ? unreadableCall("a value holds its own closing tag, so its end is not known") : undefined;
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
