import type { ModelResult, RawCallPart, ReasoningPart, ReplyPart } from "../conversation/messages.js";
import { rawCallsIn, textOf } from "../conversation/messages.js";
import { transient } from "../wires/errors/read-error.js";
import type { ClientAnswer } from "./hand-off.js";
import type { HandOffRules } from "./rules.js";
// How to complete what a client has had so that it amounts to the answer. Nothing can be taken back.

/** One request to the model. */
export interface AskedTurn {
  result: ModelResult;
  /** The model was sent the client's history and nothing more, so what it signs holds for the client too. */
  isDirect: boolean;
}

/** A turn's result until it has one. */
export const UNANSWERED = transient("the request was given up before its reply ended");

/** What a provider needs of the thinking in a history that has no hidden turns. */
export interface ThinkingRules {
  /** What is left of a hidden turn's part. */
  detach(part: ReplyPart): ReplyPart[];
  /** Whether a direct turn's thinking may stand before another turn's calls. */
  lends(part: ReasoningPart): boolean;
}

/** What the client has had already. */
export interface Sent {
  text: string;
  /** How many parts other than text, if they are the answer's own. */
  ownParts: number;
  /** It has had thinking, in whose place no other can go. */
  hasOtherThinking: boolean;
}

/** Whether the model's own reply says the same as the answer, so that it can go out as it came. */
export function isUnchanged({ parts, reply }: ClientAnswer): boolean {
  const [calls, written] = [rawCallsIn(parts), rawCallsIn(reply.parts)];
  const isSame = ({ id, name, raw }: RawCallPart, at: number) =>
    id === written[at]?.id && name === written[at]?.name && raw === written[at]?.raw;
  const visible = (some: readonly ReplyPart[]) =>
    textOf(some.filter((part) => part.type === "text" && part.text.trim()));
  return calls.length === written.length && calls.every(isSame) && visible(parts) === visible(reply.parts);
}

/**
 * The answer as it is to stand in the client's history. After hidden turns its thinking is that of the last direct turn:
 * that signature holds there, and some models want a turn with calls to begin with thinking.
 */
export function wholeAnswer(
  { parts, reply }: ClientAnswer,
  turns: readonly AskedTurn[],
  rules: HandOffRules,
  { detach, lends }: ThinkingRules,
): ReplyPart[] {
  const extraCalls = new Set<ReplyPart>(rules.allowsOneCall ? rawCallsIn(parts).slice(1) : []);
  const allowed = parts.filter((part) => !extraCalls.has(part));
  const direct = turns.findLast(({ isDirect, result }) => isDirect && result.type === "reply")?.result;
  if (direct === reply) return allowed;
  const lent = direct?.type === "reply" ? direct.parts.filter((part) => part.type === "reasoning" && lends(part)) : [];
  const own = allowed.flatMap(detach);
  return lent.length ? [...lent, ...own.filter(({ type }) => type !== "reasoning")] : own;
}

/**
 * What the client is still to get, and how many characters of its text will be no part of the answer. There is nothing
 * for JSON that does not go on from what was sent.
 */
export function stillDue(
  whole: ReplyPart[],
  sent: Sent,
  rules: HandOffRules,
): { parts: ReplyPart[]; staleCharacters: number } | undefined {
  const { parts, staleCharacters } = afterText(whole, sent.text);
  if (staleCharacters && rules.isStructured && !rawCallsIn(parts).length) return undefined;
  const gone = new Set(parts.filter(({ type }) => type === "reasoning" || type === "opaque").slice(0, sent.ownParts));
  const isDue = (part: ReplyPart) => !gone.has(part) && !(sent.hasOtherThinking && part.type === "reasoning");
  return { parts: parts.filter(isDue), staleCharacters };
}

const PARAGRAPH = "\n\n";

/**
 * A reply that begins with the text that was sent goes on from it. Otherwise an answer follows as a paragraph of its own,
 * and the words beside a call, which speak of hidden turns, are left out.
 */
function afterText(parts: ReplyPart[], sent: string): { parts: ReplyPart[]; staleCharacters: number } {
  const text = textOf(parts);
  const shared = [sent, sent.trimEnd()].find((start) => text.startsWith(start));
  if (shared !== undefined) return { parts: withoutText(parts, shared.length), staleCharacters: 0 };
  if (!text || rawCallsIn(parts).length)
    return { parts: withoutText(parts, text.length), staleCharacters: sent.length };
  const first = parts.findIndex(({ type }) => type === "text");
  const apart = (part: ReplyPart, at: number) =>
    at === first && part.type === "text" ? { ...part, text: PARAGRAPH + part.text } : part;
  return { parts: parts.map(apart), staleCharacters: sent.length + PARAGRAPH.length };
}

/** The parts without the first `count` characters of their text. */
function withoutText(parts: readonly ReplyPart[], count: number): ReplyPart[] {
  let left = count;
  return parts.flatMap((part): ReplyPart[] => {
    if (part.type !== "text") return [part];
    const text = part.text.slice(left);
    left = Math.max(0, left - part.text.length);
    return text ? [{ ...part, text }] : [];
  });
}
