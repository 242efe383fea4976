import { isDeepStrictEqual } from "node:util";
import { isObject, type JsonObject, parseJson } from "../base/json.js";
import {
  type AssistantMessage,
  type CallPart,
  type RawCallPart,
  type Reply,
  type ReplyPart,
  textOf,
} from "../conversation/messages.js";
import type { UpstreamTurn } from "./turn.js";

export const rawCallsIn = (parts: readonly ReplyPart[]): RawCallPart[] => parts.filter((part) => part.type === "call");

const partsOf = ({ result }: UpstreamTurn): ReplyPart[] => (result.type === "reply" ? result.parts : []);

/**
 * The machine's message with its calls as text. A call that needed no repair keeps the text that the model wrote, since
 * parsing would lose the last digits of a long number.
 */
export function spelledOut({ parts }: AssistantMessage, turns: readonly UpstreamTurn[]): ReplyPart[] {
  const replies = turns.map((turn) => rawCallsIn(partsOf(turn)));
  const byId = new Map(replies.flat().map(({ id, raw }) => [id, raw]));
  const inOrder = replies.at(-1)?.values();
  const spell = ({ arguments: values, ...call }: CallPart): RawCallPart => {
    const written = [byId.get(call.id), inOrder?.next().value?.raw];
    return {
      ...call,
      raw: written.find((raw) => raw && isDeepStrictEqual(parseJson(raw), values)) ?? JSON.stringify(values),
    };
  };
  return parts.map((part) => (part.type === "call" ? spell(part) : part));
}

/** Whether the upstream's own reply says the same as these parts. */
export function isUnchanged(parts: readonly ReplyPart[], reply: Reply): boolean {
  const [calls, written] = [rawCallsIn(parts), rawCallsIn(reply.parts)];
  const isSame = ({ id, name, raw }: RawCallPart, at: number) =>
    id === written[at]?.id && name === written[at]?.name && raw === written[at]?.raw;
  const visible = (some: readonly ReplyPart[]) =>
    textOf(some.filter((part) => part.type === "text" && part.text.trim()));
  return calls.length === written.length && calls.every(isSame) && visible(parts) === visible(reply.parts);
}

/** Signed thinking without its signature was cut off, and no later request could hold it. */
const isWholeReasoning = (part: ReplyPart): boolean => part.type === "reasoning" && part.native?.data.signature !== "";

/**
 * A hidden turn's parts, fit for a history without the hidden turns. The reasoning is that of the last turn that saw
 * only the client's history: its signature holds there, and some models want a turn with calls to begin with some.
 */
export function detached(parts: ReplyPart[], turns: readonly UpstreamTurn[], detach: (part: ReplyPart) => ReplyPart[]) {
  const clean = turns.findLast((turn) => turn.isClean && turn.result.type === "reply");
  const reasoning = clean ? partsOf(clean).filter(isWholeReasoning) : [];
  const own = parts.flatMap(detach);
  return reasoning.length ? [...reasoning, ...own.filter(({ type }) => type !== "reasoning")] : own;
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

/**
 * What a client that has had `sent` is still to get. A reply that begins with that text goes on from it. Otherwise an
 * answer follows as a paragraph of its own, and the words beside a call, which speak of hidden turns, are left out.
 */
export function afterText(parts: ReplyPart[], sent: string): { parts: ReplyPart[]; continues: boolean } {
  const text = textOf(parts);
  const shared = [sent, sent.trimEnd()].find((start) => text.startsWith(start));
  if (shared !== undefined) return { parts: withoutText(parts, shared.length), continues: true };
  if (rawCallsIn(parts).length) return { parts: withoutText(parts, text.length), continues: true };
  const first = parts.findIndex(({ type }) => type === "text");
  const apart = (part: ReplyPart, at: number) =>
    at === first && part.type === "text" ? { ...part, text: `\n\n${part.text}` } : part;
  return { parts: parts.map(apart), continues: false };
}

/** The parts without the first `count` that are neither text nor calls. */
export function afterParts(parts: ReplyPart[], count: number): ReplyPart[] {
  const sent = new Set(parts.filter(({ type }) => type === "reasoning" || type === "opaque").slice(0, count));
  return parts.filter((part) => !sent.has(part));
}

/** Every count that the upstream reported, summed over the turns. */
export function totalUsage(turns: readonly UpstreamTurn[]): JsonObject | undefined {
  const reported = turns.map(({ envelope }) => envelope.usage).filter(isObject);
  return reported.length ? reported.reduce(sum) : undefined;
}

function sum(first: JsonObject, second: JsonObject): JsonObject {
  const added = Object.entries(second).map(([key, value]) => {
    const earlier = first[key];
    if (typeof value === "number" && typeof earlier === "number") return [key, earlier + value];
    if (Array.isArray(value) && Array.isArray(earlier)) return [key, [...earlier, ...value]];
    return [key, isObject(value) && isObject(earlier) ? sum(earlier, value) : (value ?? earlier ?? null)];
  });
  return { ...first, ...Object.fromEntries(added) };
}
