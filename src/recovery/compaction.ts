/**
 * The two rewrites of a history: a compaction, and a change of model. Both keep the order, and keep turns whole, so
 * that calls stay paired with their results. Only results are ever shortened: a marker inside arguments would be copied
 * into the model's next write.
 */
import { clip, clipMiddle } from "../base/clip.js";
import { asString } from "../base/json.js";
import { withUsableIds } from "../conversation/call-ids.js";
import { totalWeight, weightOf } from "../conversation/estimate.js";
import { type AssistantMessage, callsOf, type Message, type ToolResult } from "../conversation/messages.js";
import { digestsOf, ENTRY_SHARE, isDigest } from "./digest.js";

/** A compaction that leaves more than this share has not really shrunk anything. */
const MUST_SHRINK_TO = 0.85;
const DIGEST_SHARE = 0.4;
const MIN_DIGEST_LENGTH = 600;
const MIN_RESULT_LENGTH = 400;
/** The start of a result often holds the id or the status that cannot be had again. */
const STUB_LENGTH = 160;
const REMOVED = "[The rest was removed to save room.]";
const MEDIA_REMOVED = "[Its pictures and files were removed to save room.]";

export interface Compaction {
  messages: Message[];
  /** When turns had to go: the history up to the last of them, and how a summary of that, so long at most, is put in. */
  dropped?: { turns: Message[]; summaryLength: number; withSummary(summary: string): Message[] };
}

/**
 * Shrinks a history to about `share` of its weight, or gives nothing when it cannot. Old results go first, since they
 * can be read again, and whole turns only when that is not enough. `request`, the latest of the user's, stays whole.
 */
export function compact(
  history: readonly Message[],
  request: Message | undefined,
  share: number,
): Compaction | undefined {
  const before = totalWeight(history);
  const weigh = (message: Message) => (message === request ? 0 : weightOf(message));
  const room = Math.max(0, before * share - (request ? weightOf(request) : 0));
  const unread = history.findLastIndex(({ role }) => role !== "user");
  const hasUnread = history[unread]?.role === "tool" && unread > (request ? history.indexOf(request) : -1);
  const isUnread = (at: number) => hasUnread && at === unread;
  // The results that the model has yet to read are sure of half of the room.
  const weights = history.map((message, at) => (isUnread(at) ? Math.min(weigh(message), room / 2) : weigh(message)));
  let excess = weights.reduce((sum, weight) => sum + weight, -room);
  const thinned = history.map((message, at) => {
    if (excess <= 0 || message.role !== "tool" || isUnread(at)) return message;
    const stub: Message = { role: "tool", results: message.results.map(stubOf) };
    excess -= weigh(message) - weightOf(stub);
    weights[at] = weightOf(stub);
    return stub;
  });
  const digestRoom = excess > 0 ? Math.max(MIN_DIGEST_LENGTH, room * DIGEST_SHARE) : 0;
  const start = excess > 0 ? firstKept(thinned, weights, room - digestRoom, room) : 0;
  const spare = weights
    .slice(start)
    .reduce((left, weight, at) => left - (isUnread(start + at) ? 0 : weight), room - digestRoom);
  const kept = thinned.slice(start).map((message, at) => (isUnread(start + at) ? fitResults(message, spare) : message));

  const turns = history.slice(0, start);
  const pinnedAt = request ? turns.indexOf(request) : -1;
  const stretches = pinnedAt < 0 ? [turns] : [turns.slice(0, pinnedAt), turns.slice(pinnedAt + 1)];
  const assemble = (summary?: string): Message[] => {
    const [earlier = [], later = []] = digestsOf(stretches, digestRoom, summary);
    return [...earlier, ...turns.filter((turn) => turn === request), ...later, ...kept.flatMap(withoutSignedParts)];
  };
  const messages = assemble();
  if (totalWeight(messages) > before * MUST_SHRINK_TO) return undefined;
  const dropped = { turns, summaryLength: digestRoom * ENTRY_SHARE, withSummary: assemble };
  return stretches.some((stretch) => stretch.length) ? { messages, dropped } : { messages };
}

/**
 * The history for a model that takes over. Since `request`, it has the calls and their results, and none of the notes,
 * nor the replies that they answered: those were about the other model's mistakes, and speak of turns that are over.
 */
export function forNextModel(history: readonly Message[], request: Message | undefined): Message[] {
  const from = request ? history.indexOf(request) : history.length;
  const isStale = (message: Message) =>
    message.role === "assistant" ? !callsOf(message).length : message.role === "user" && !isDigest(message);
  const plain = (part: AssistantMessage["parts"][number]) =>
    part.type === "reasoning" ? [] : [{ ...part, native: undefined }];
  const cleaned = history
    .filter((message, at) => at <= from || !isStale(message))
    .flatMap(withoutSignedParts)
    .map((message) =>
      message.role === "assistant" ? ({ ...message, parts: message.parts.flatMap(plain) } as Message) : message,
    );
  return withUsableIds(cleaned, true);
}

/** Signatures cover the history that came before them, so none survives a rewrite. */
function withoutSignedParts(message: Message): Message[] {
  if (message.role !== "assistant") return [message];
  const parts = message.parts.flatMap((part): AssistantMessage["parts"] => {
    if (part.type === "text") return [{ type: "text", text: part.text }];
    if (part.type === "call") return [part.native?.wire === "chat" ? part : { ...part, native: undefined }];
    // Chat servers in thinking mode demand the reasoning field on every turn with calls, even when it is empty.
    const field = part.native?.wire === "chat" ? asString(part.native.data.field) : undefined;
    return field ? [{ type: "reasoning", text: "", native: { wire: "chat", data: { field } } }] : [];
  });
  return parts.some((part) => part.type !== "reasoning") ? [{ ...message, parts }] : [];
}

function stubOf({ parts, ...result }: ToolResult): ToolResult {
  if (!parts && result.content.length <= STUB_LENGTH * 2) return result;
  return { ...result, content: `${clip(result.content, STUB_LENGTH)}\n${parts ? MEDIA_REMOVED : REMOVED}` };
}

/** Where the newest whole turns that fit in `room` begin. The last turn stays unless its own words take half of `whole`. */
function firstKept(messages: Message[], weights: number[], room: number, whole: number): number {
  let start = messages.length;
  let size = 0;
  for (const [at, message] of [...messages.entries()].reverse()) {
    const weight = weights[at] ?? 0;
    size += weight;
    if (message.role === "tool") continue;
    const isLastTurn = !messages.slice(at + 1, at + 8).some((later) => later.role === "assistant");
    if (size > room && !(isLastTurn && weight <= Math.max(whole / 2, MIN_RESULT_LENGTH * 4))) break;
    start = at;
  }
  return start;
}

/** The smallest results are served first, so that one large result does not cost its siblings their ends or their pictures. */
function fitResults(message: Message, room: number): Message {
  if (message.role !== "tool" || weightOf(message) <= room) return message;
  const weigh = (result: ToolResult) => weightOf({ role: "tool", results: [result] });
  const fitted = new Map<ToolResult, ToolResult>();
  let left = room;
  for (const result of message.results.toSorted((one, other) => weigh(one) - weigh(other))) {
    const most = Math.max(MIN_RESULT_LENGTH, Math.floor(left / (message.results.length - fitted.size)));
    const { parts, ...text } = result;
    const content = `${clipMiddle(result.content, most)}${parts ? `\n${MEDIA_REMOVED}` : ""}`;
    const shortened = weigh(result) <= most ? result : { ...text, content };
    fitted.set(result, shortened);
    left -= weigh(shortened);
  }
  return { role: "tool", results: message.results.map((result) => fitted.get(result) ?? result) };
}
