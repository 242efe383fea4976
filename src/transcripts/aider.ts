/**
 * aider's chat history. A person's lines begin with `#### ` and aider's notices with `> `. Both end with two spaces,
 * which tell them from the headings and quotes in a model's reply.
 */

import { basename, dirname } from "node:path";
import { own } from "../base/json.js";
import { faultIn } from "./about-reply.js";
import { callOf, entryOf, openingTurn, resultOf } from "./agent-parts.js";
import type { Circumstances, LogLine, TranscriptEntry, Utterance } from "./entries.js";
import { said } from "./messages.js";

export const AIDER_HISTORY = ".aider.chat.history.md";
export const AIDER_START = /^# aider chat started at (\d[\d :-]{0,20}\d)/im;

const MODEL = /^(?:Main model|Models?): (\S+)/m;
const TOKENS = /^Tokens: ([\d.]+k?) sent,.{0,80}? ([\d.]+k?) received/m;
const EDIT_FAILED = /^The LLM did not conform to the edit format\.\n(?:https:.*\n)?/m;
const FAILED_FILE = /(?:failed to exactly match lines in|^UnifiedDiff\w+: .*\n+) ?(\S+)/m;

const STATUSES: Record<string, number> = { AuthenticationError: 401, RateLimitError: 429, BadRequestError: 400 };

interface Block {
  kind: "prompt" | "reply" | "notices";
  lines: string[];
  line: number;
}

/** Nothing when the text is something else. */
export function readAider(lines: string[], path?: string): TranscriptEntry[] | undefined {
  const starts = lines.flatMap((line, at) => (AIDER_START.test(line) ? at : []));
  const isNamed = path !== undefined && basename(path) === AIDER_HISTORY;
  if (starts[0] !== 0 && !(isNamed && starts.length)) return undefined;
  // A history that was cut short at its start begins in the middle of a session.
  if (starts[0] !== 0) starts.unshift(0);
  return starts.flatMap((start, at): TranscriptEntry[] => {
    const time = AIDER_START.exec(lines[start] ?? "")?.[1];
    const from = time ? start + 1 : start;
    const blocks = blocksIn(lines.slice(from, starts[at + 1]), from + 1, at === starts.length - 1);
    const name = time && `the session of ${time}`;
    const read = blocks.flatMap((block, place) => readBlock(block, blocks[place + 1]));
    return [
      { type: "conversation", name, agent: "aider", time, project: isNamed ? dirname(path) : undefined },
      ...read.map((line) => entryOf({ ...line, time })),
    ];
  });
}

function blocksIn(lines: string[], firstLine: number, isLast: boolean): Block[] {
  // An editor may have trimmed the spaces.
  const hasSpaces = lines.some((line) => /^(?:####|>) /.test(line) && line.endsWith("  "));
  // Then every reply is followed by a notice, and never at once by a prompt.
  const countsTokens = lines.some((line) => line.startsWith("> Tokens: "));
  const blocks: Block[] = [];
  let isNoticeOpen = false;
  for (const [at, text] of lines.entries()) {
    const last = blocks.at(-1);
    const isEnded = !hasSpaces || text.endsWith("  ") || (isLast && at === lines.length - 1);
    const isInReply = last?.kind === "reply";
    // A notice of several lines has its mark on the first, and its spaces on the last.
    const opensNotice = /^>(?: |$)/.test(text) && (isEnded || !last || (!isInReply && lines[at - 1] !== ""));
    const isPrompt = /^####(?: |$)/.test(text) && isEnded && !(isInReply && countsTokens);
    const kind: Block["kind"] = isNoticeOpen || opensNotice ? "notices" : isPrompt ? "prompt" : "reply";
    if (kind === "reply" && !isInReply && !text.trim()) continue;
    const words = kind === "reply" || isNoticeOpen ? text : text.replace(/^\S+ ?/, "").trimEnd();
    isNoticeOpen = kind === "notices" && !isEnded;
    const isNext = last?.kind === kind && (kind !== "prompt" || lines[at - 1]?.trim());
    if (isNext) last.lines.push(words);
    else blocks.push({ kind, lines: [words], line: firstLine + at });
  }
  return blocks;
}

function readBlock({ kind, lines, line }: Block, next: Block | undefined): LogLine[] {
  const text = lines.join("\n");
  if (kind === "prompt") return [{ parts: text === "<blank>" ? [] : said("user", text), line }];
  if (kind === "notices") return [{ parts: [], model: MODEL.exec(text)?.[1], ...troubleIn(text, next) }];
  const notices = next?.kind === "notices" ? next.lines.join("\n") : "";
  const [, sent, received] = TOKENS.exec(notices) ?? [];
  const usage = sent && received ? { inputTokens: countIn(sent), outputTokens: countIn(received) } : undefined;
  // The reply is both the edit and the answer, so it is put after what came of the edit.
  return [{ parts: [...openingTurn(editsIn(notices)), ...openingTurn(said("assistant", text))], usage }];
}

const countIn = (written: string): number =>
  Math.round(Number.parseFloat(written) * (written.endsWith("k") ? 1000 : 1));

function editsIn(notices: string): Utterance[] {
  const failure = EDIT_FAILED.exec(notices);
  const cause = failure && notices.slice(failure.index + failure[0].length);
  const commit = /^Commit .*/m.exec(notices)?.[0] ?? "";
  const edits = [...notices.matchAll(/^Applied edit to (.+)/gm)].map(([content, path]) => ({
    path,
    content: `${content}\n${commit}`,
    isError: false,
  }));
  if (cause !== null) edits.push({ path: FAILED_FILE.exec(cause)?.[1], content: cause, isError: true });
  const calls = edits.flatMap(({ path }) => callOf(undefined, "edit", path ? { path } : {}));
  return [...calls, ...edits.flatMap(({ content, isError }) => resultOf({ content, isError }))];
}

function troubleIn(notices: string, next: Block | undefined): Circumstances {
  if (/^Model \S+ has hit a token limit/m.test(notices)) return { finish: "length" };
  // After the count of tokens the reply was whole, and the keys only closed aider.
  const isInterrupted = /^(?:\^C|Tokens:) /m.exec(notices)?.[0] === "^C ";
  const [error, type] = [...notices.matchAll(/^litellm\.(\w+Error): .*/gm)].at(-1) ?? [];
  if (!error) return { isInterrupted };
  const fault = faultIn(error, own(STATUSES, type ?? ""));
  return next?.kind === "reply" ? { retriedFault: fault } : { fault };
}
