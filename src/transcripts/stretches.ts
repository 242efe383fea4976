/** Joins a transcript's messages into the agent's turns, and those into stretches that each begin with a person's message. */

import { createHash } from "node:crypto";
import type { Finish, RawCallPart, TextPart, TokenCounts } from "../conversation/messages.js";
import type { Circumstances, LoggedResult, LogLine, TranscriptEntry, Utterance } from "./entries.js";

export interface LoggedCall extends RawCallPart {
  /** Milliseconds since 1970, like every time here. */
  at?: number;
  result?: LoggedResult & { at?: number };
}

/** One reply with the results of its calls, or a request that the provider failed. */
export interface LoggedTurn extends Pick<Circumstances, "replyId" | "model" | "fault"> {
  texts: TextPart[];
  calls: LoggedCall[];
  finish?: Finish;
  usage?: TokenCounts;
  /** When the reply was whole, and when the last of its results had come. */
  at?: number;
  endedAt?: number;
  /** What a person said before the next turn, without waiting for the agent to stop. */
  asides: string[];
  /** A hook did not let the agent stop at it. */
  isSentBack?: boolean;
}

export interface StretchStart extends Pick<Circumstances, "agent"> {
  /** The same whenever the stretch is read, and in a copy of a log that has ids of its own. */
  id: string;
  prompt: string;
  at?: number;
  /** Where the prompt is, in a log. */
  line?: number;
  hidesCalls: boolean;
  /** No stretch of its conversation came before it. */
  isFirst: boolean;
}

export interface StretchEnd {
  last: LoggedTurn;
  isInterrupted: boolean;
  /** A person spoke again. */
  isAnswered: boolean;
  /** Grows with everything that the log adds to the stretch. */
  extent: number;
}

export type StretchStep =
  ({ type: "start" } & StretchStart) | { type: "turn"; turn: LoggedTurn } | ({ type: "end" } & StretchEnd);

const UUID = /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/i;
/** `/exit` and `/model` answer no question. */
const COMMAND = /^\/[\w:-]+(?:\s|$)/;
/** What was typed during a call is logged as soon as the call returns. Later words found the agent stopped. */
const ASIDE_MS = 5000;
/** A fork writes its parent's history again with new times, and marks no end to it. No model replies this quickly. */
const COPY_MS = 100;
const NOT_THE_AGENT = ["user", "tool", "runner", "note"];

const isFromAgent = ({ role, isInjected }: Utterance): boolean => !isInjected && !NOT_THE_AGENT.includes(role);

/** A message that holds several turns, as a line for each. What it says of its ending belongs to the last. */
function turnsIn(line: LogLine): LogLine[] {
  const starts = line.parts.flatMap(({ opensTurn }, at) => (opensTurn || !at ? at : []));
  if (starts.length < 2) return [line];
  return starts.map((start, at) => ({
    ...(at === starts.length - 1 ? line : { time: line.time, model: line.model, line: line.line }),
    parts: line.parts.slice(start, starts[at + 1]),
  }));
}

/** Holds one turn at a time, so a stretch may be of any length. */
export class Stretches {
  private turn: LoggedTurn | undefined;
  /** Something has come between the turn and whatever the agent says next. */
  private isTurnOver = false;
  /** It begins a stretch only once the agent replies. */
  private next: StretchStart | undefined;
  private ending = { isInterrupted: false, isAnswered: false, extent: 0 };
  private session: Circumstances & { hidesCalls?: boolean } = {};
  private readonly seenLines = new Set<string>();
  /** The latest failed request, for as long as no retry has got a reply. */
  private retry: { fault: LoggedTurn["fault"]; at: number | undefined } | undefined;
  private prompts = 0;
  private line: number | undefined;

  constructor(private readonly source: string) {}

  *add(entry: TranscriptEntry): Generator<StretchStep> {
    if (entry.type === "place") this.line = entry.line;
    if ("parts" in entry && !this.isRepeated(entry)) for (const line of turnsIn(entry)) yield* this.read(line);
    if (entry.type !== "conversation") return;
    yield* this.end();
    [this.next, this.session] = [undefined, { sessionId: entry.id, agent: entry.agent, hidesCalls: entry.hidesCalls }];
    if (entry.id) this.prompts = 0;
  }

  *end(): Generator<StretchStep> {
    yield* this.endRetries();
    if (this.turn) yield { type: "end", last: this.turn, ...this.ending };
    [this.turn, this.ending] = [undefined, { isInterrupted: false, isAnswered: false, extent: 0 }];
  }

  /** A session that is resumed may write its history again. */
  private isRepeated({ lineId = "" }: LogLine): boolean {
    return UUID.test(lineId) && this.seenLines.size === this.seenLines.add(lineId).size;
  }

  private *read(line: LogLine): Generator<StretchStep> {
    const { session } = this;
    const at = Date.parse(line.time ?? line.parts[0]?.time ?? "") || undefined;
    session.agent ??= line.agent;
    session.isFork ||= line.isFork;
    session.model = line.model ?? session.model;
    if (UUID.test(line.sessionId ?? "")) session.sessionId ??= line.sessionId;
    if (line.parts[0]?.opensTurn) this.isTurnOver = true;
    if (line.fault || line.finish || line.replyId || line.parts.some(isFromAgent)) yield* this.readReply(line, at);
    if (line.retriedFault && this.awaitsReply()) this.retry = { fault: line.retriedFault, at };
    if (line.retriedFault && this.retry && !this.next) this.ending.extent++;
    if (line.lacksAnswer && this.awaitsReply()) yield* this.readReply({ parts: [], finish: "stop" }, at);
    if (line.isSentBack && this.turn && !this.next) {
      [this.turn.isSentBack, this.isTurnOver] = [true, true];
      this.ending.extent++;
    }
    const isPrompt = ({ role, isInjected, isAside }: Utterance) => role === "user" && !isInjected && !isAside;
    if (line.isInterrupted || line.parts.some(isPrompt)) yield* this.endRetries();
    if (line.usage) this.count(line, line.usage);
    for (const { result } of line.parts) if (result) this.answerCall(result, at);
    if (line.isInterrupted && !this.next)
      Object.assign(this.ending, { isInterrupted: true, extent: this.ending.extent + 1 });
    const heard = line.parts.filter(({ role }) => role === "user" || role === "runner");
    if (heard.length) this.isTurnOver = true;
    const words = heard.filter(({ role, isInjected }) => role === "user" && !isInjected);
    if (words.length) this.hear(words, line, at);
  }

  /** The agent has been told something, or has had results, and has yet to reply. */
  private awaitsReply(): boolean {
    const { turn, next, isTurnOver, ending } = this;
    return next !== undefined || (turn !== undefined && !turn.fault && isTurnOver && !ending.isInterrupted);
  }

  /** Retries that never got a reply are how the stretch ended. */
  private *endRetries(): Generator<StretchStep> {
    if (!this.retry) return;
    yield* this.readReply({ parts: [], fault: this.retry.fault }, this.retry.at);
    // It is no line of the log, and a reply that comes after all must count for more.
    this.ending.extent--;
  }

  private hear(words: Utterance[], { lineId = "", line: number, agent }: LogLine, at: number | undefined): void {
    const { turn, ending, session } = this;
    const prompt = words.map(({ text }) => text).join("\n\n");
    const isPrompt = !turn?.calls.length || (at ?? 0) - (turn.endedAt ?? at ?? 0) >= ASIDE_MS;
    const isAside = words.every((part) => part.isAside) || (!isPrompt && !ending.isInterrupted && !this.next);
    ending.extent++;
    if (isAside) return void turn?.asides.push(prompt);
    ending.isAnswered ||= !COMMAND.test(prompt);
    const place = UUID.test(lineId) ? lineId : [session.sessionId ?? this.source, this.prompts];
    const id = createHash("sha256")
      .update(JSON.stringify([place, at, prompt]))
      .digest("hex")
      .slice(0, 16);
    this.prompts++;
    const line = number ?? this.line ?? (agent && 1);
    this.next = { id, prompt, at, line, agent: session.agent, hidesCalls: session.hidesCalls ?? false, isFirst: !turn };
  }

  private *readReply(line: LogLine, at: number | undefined): Generator<StretchStep> {
    const { next } = this;
    this.retry = undefined;
    if (this.session.isFork && !this.turn && at && next?.at && at - next.at < COPY_MS) {
      this.next = undefined;
      return;
    }
    if (next) {
      this.ending.isAnswered = true;
      yield* this.end();
      yield { type: "start", ...next };
      this.next = undefined;
    } else if (!this.turn) return;
    let { turn } = this;
    if (!turn || !this.continues(turn, line)) {
      if (turn) yield { type: "turn", turn };
      turn = { texts: [], calls: [], asides: [], replyId: line.replyId, model: this.session.model, fault: line.fault };
      [this.turn, this.isTurnOver, this.ending.isInterrupted] = [turn, false, false];
    }
    for (const { role, text, call, isCommentary } of line.parts.filter(isFromAgent)) {
      if (call) turn.calls.push({ ...call, at });
      else if (role !== "tool_call")
        turn.texts.push({ type: "text", text: turn.texts.length ? `\n\n${text}` : text, isCommentary });
    }
    turn.finish = line.finish ?? turn.finish;
    turn.at = turn.endedAt = at ?? turn.at;
    this.ending.extent++;
  }

  /** Claude Code starts a call before the reply is whole, so results may stand between the lines of one reply. */
  private continues(turn: LoggedTurn, { replyId, fault, finish, parts }: LogLine): boolean {
    if (fault || turn.fault) return false;
    if (replyId) return replyId === turn.replyId;
    // The program's notice of a cut belongs to the reply before it.
    if (finish && !parts.length) return !this.isTurnOver;
    return !this.isTurnOver && (!turn.finish || turn.finish === "calls");
  }

  private answerCall(result: LoggedResult, at: number | undefined): void {
    const open = this.turn?.calls.filter((call) => !call.result) ?? [];
    const call = open.find(({ id }) => id === result.id) ?? open.find(({ id }) => !id || !result.id);
    if (!call || !this.turn) return;
    call.result = { ...result, at };
    this.turn.endedAt = at ?? this.turn.endedAt;
    this.isTurnOver = true;
    this.ending.extent++;
  }

  private count({ replyId, totalTokens }: LogLine, usage: TokenCounts): void {
    const { turn, session } = this;
    if (totalTokens !== undefined && totalTokens === session.totalTokens) return;
    session.totalTokens = totalTokens;
    if (!turn) return;
    const sum = (name: keyof TokenCounts) => (usage[name] ?? 0) + (replyId ? 0 : (turn.usage?.[name] ?? 0));
    turn.usage = {
      inputTokens: sum("inputTokens"),
      outputTokens: sum("outputTokens"),
      cacheReadTokens: sum("cacheReadTokens"),
      cacheWriteTokens: sum("cacheWriteTokens"),
    };
    this.ending.extent++;
  }
}
