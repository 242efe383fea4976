import { parseJson } from "../../base/json.js";
import { resolveTool } from "../names.js";
import type { ToolSpec } from "../schema.js";
import { continuesList, type Intent, intentOf, REACH } from "./intent.js";
import { findNarrated, type WrittenCall } from "./narrated.js";
import type { Part } from "./parts.js";
import { matchAt } from "./patterns.js";
import { MAX_REREADS, readCall } from "./read-call.js";
import type { Scan } from "./scanner.js";
import { type Span, spanAt } from "./spans.js";

/** A call in the answer that is not run, with the fence or quotation around it. */
export interface DeclinedCall extends Span {
  tool: string;
  intent: Intent;
  /** Why it is not run, in words for the model. */
  detail: string;
}

/** The calls that share one fence or quotation, or a call that stands in none. */
interface Block extends Span {
  calls: [WrittenCall, ...WrittenCall[]];
  isQuoted: boolean;
}

const BODY_STARTS = /\s{0,80}[{[<]/y;
const MARKUP_TOKENS = /<[^<>\n]{0,200}>|\[[A-Z_]{1,20}\]/g;
/** What may share a fence with Python calls and leave it no program: its language, comments, and Gemini's `print`. */
const AROUND_CALLS = /^[`~]+[\w+-]*|(?:#|\/\/).*|\b(?:print|await)\b/g;
const DEFINITION = /\b(?:def|function|fn|func|import) (\w{1,128})(?=\(|$)/gm;

/** Finds the calls of offered tools that the answer holds besides `attempts`, and says what it means by each. */
export function findDeclined(
  { text, parts, attempts }: { text: string; parts: Part[]; attempts: Part[] },
  scan: Scan,
  tools: readonly ToolSpec[],
): DeclinedCall[] {
  const tried = new Set(attempts);
  const isInProse = ({ start }: Span) => spanAt(parts, start)?.marks.length === 0;
  const unquoted = parts.flatMap((part) => (tried.has(part) ? [] : markupIn(part, tools)));
  // Beside calls that run, a quoted or narrated one is their description.
  const others = attempts.length ? [] : [...quotedMarkup(text, scan, tools), ...findNarrated(text, tools)];
  const calls = [...unquoted, ...others.filter(isInProse)]
    .filter(({ start }) => spanAt(parts, start)?.isReasoning === false)
    .sort((first, second) => first.start - second.start);
  if (!calls.length) return [];
  // A reply that is JSON holds calls as data, unless it is one itself.
  const isJson = parseJson(text) !== undefined;
  const kept = calls.filter(({ start }) => !isJson || (scan.readsBareJson && !text.slice(0, start).trim()));
  return judge(text, blocksOf(kept, scan.quotes), answerSpans(parts));
}

function markupIn({ start, end, marks }: Part, tools: readonly ToolSpec[]): WrittenCall[] {
  const names = marks.map((mark) =>
    mark.role === "call" ? mark.calls[0]?.name : mark.role === "broken" && mark.problem.tool,
  );
  const tool = resolveTool(names.find(Boolean) || "", tools);
  const form = marks.some(({ role }) => role === "broken") ? "broken" : "markup";
  return tool ? [{ tool: tool.name, start, end, form }] : [];
}

function quotedMarkup(text: string, scan: Scan, tools: readonly ToolSpec[]): WrittenCall[] {
  const found: WrittenCall[] = [];
  let failures = 0;
  for (const { start, dialect } of scan.quotedOpeners) {
    if (start < (found.at(-1)?.end ?? 0) || failures >= MAX_REREADS) continue;
    const opener = matchAt(dialect.opener, text, start);
    if (!opener) continue;
    const reading = readCall(opener, dialect, tools);
    const form = dialect.unmarked && dialect.body.kind === "python" ? "code" : "markup";
    if (reading.kind === "whole" && reading.calls[0]) {
      found.push({ tool: reading.calls[0].name, start, end: reading.end, form });
      continue;
    }
    failures++;
    // A slip in the body does not make it less of an attempt, but an opener with no body is a mention.
    if (reading.kind !== "broken" || form === "code" || !matchAt(BODY_STARTS, text, start + opener[0].length)) continue;
    const tool = resolveTool(reading.problem.tool ?? "", tools);
    if (tool) found.push({ tool: tool.name, start, end: spanAt(scan.quotes, start)?.end ?? start + 1, form });
  }
  return found;
}

function blocksOf(calls: WrittenCall[], quotes: readonly Span[]): Block[] {
  const blocks: Block[] = [];
  for (const call of calls) {
    const last = blocks.at(-1);
    if (last && call.start < last.end) {
      if (call.start >= (last.calls.at(-1)?.end ?? 0)) last.calls.push(call);
      continue;
    }
    const [opening, closing] = [spanAt(quotes, call.start), spanAt(quotes, call.end - 1)];
    const [start, end] = [opening?.start ?? call.start, closing?.end ?? call.end];
    blocks.push({ start, end, calls: [call], isQuoted: opening !== undefined && opening.end >= call.end });
  }
  return blocks;
}

function answerSpans(parts: Part[]): Span[] {
  const spans: Span[] = [];
  for (const { start, end } of parts.filter((part) => !part.isReasoning)) {
    const last = spans.at(-1);
    if (last?.end === start) last.end = end;
    else spans.push({ start, end });
  }
  return spans;
}

/** Blocks that only a comma, a bullet or an "and" divides. What leads to the first speaks for all. */
function listsOf(text: string, blocks: Block[]): (Span & { blocks: Block[] })[] {
  const lists: (Span & { blocks: Block[] })[] = [];
  for (const block of blocks) {
    const last = lists.at(-1);
    if (last && block.start - last.end < REACH && continuesList(text.slice(last.end, block.start))) {
      last.blocks.push(block);
      last.end = block.end;
    } else lists.push({ start: block.start, end: block.end, blocks: [block] });
  }
  return lists;
}

function judge(text: string, blocks: Block[], answer: Span[]): DeclinedCall[] {
  const defined = new Set(Array.from(text.matchAll(DEFINITION), (found) => found[1]));
  return listsOf(text, blocks).flatMap((list, at, lists) => {
    const bounds = spanAt(answer, list.start) ?? list;
    const before = text.slice(Math.max(bounds.start, list.start - REACH, lists[at - 1]?.end ?? 0), list.start);
    const after = text.slice(list.end, Math.min(bounds.end, list.end + REACH, lists[at + 1]?.start ?? Infinity));
    const said = intentOf({ before, after });
    return list.blocks.map((block) => {
      const { tool, form } = block.calls[0];
      const isOwnFunction = form !== "markup" && defined.has(tool);
      const intent = isOwnFunction ? "showing" : limited(said, text, block, after);
      return { start: block.start, end: block.end, tool, intent, detail: detailOf(text, block) };
    });
  });
}

/** What the prose says of a call counts only as far as the call's own form bears it out. */
function limited(said: Intent, text: string, block: Block, after: string): Intent {
  const { form } = block.calls[0];
  // A real call may stand in the text that a broken one has swallowed.
  if (said === "showing") return form === "broken" ? "unclear" : said;
  if (block.isQuoted && isInProgram(text, block)) {
    const isWholeReply = block.end - block.start >= text.trim().length;
    return said === "making" && !isWholeReply ? "unclear" : "showing";
  }
  return form === "loose" || (form === "code" && after.length >= REACH) ? "unclear" : said;
}

function isInProgram(text: string, { start, end, calls }: Block): boolean {
  const head = text.slice(start + 1, calls[0].start);
  if (calls[0].form === "markup" || calls[0].form === "narrated") {
    return /[=("']/.test(head.slice(head.lastIndexOf("\n") + 1).replace(MARKUP_TOKENS, ""));
  }
  const gaps = calls.map((call, at) => text.slice(call.end, calls[at + 1]?.start ?? end));
  return /\p{L}/u.test([text.slice(start, calls[0].start), ...gaps].join(" ").replace(AROUND_CALLS, ""));
}

function detailOf(text: string, { start, calls, isQuoted }: Block): string {
  if (!isQuoted)
    return ["markup", "broken"].includes(calls[0].form) ? "it stands inside a sentence" : "it is only described";
  if (matchAt(/```|~~~/y, text, start)) return "it stands in a code fence";
  return text[start] === "`" ? "it stands in backticks" : "it stands in a quotation";
}
