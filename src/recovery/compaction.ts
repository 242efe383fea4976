import { clip, clipMiddle } from "../base/clip.js";
import { asString } from "../base/json.js";
import { sizeOf } from "../conversation/estimate.js";
import { type AssistantMessage, callsOf, type Message, textOf } from "../conversation/messages.js";

/** A compaction that leaves more than this share has not really shrunk anything. */
const MUST_SHRINK_TO = 0.85;
const DIGEST_SHARE = 0.2;
const MIN_RESULT_LENGTH = 400;
const DIGEST_HEADING = "Earlier turns were removed to save room. This is a record of them, oldest first:";

const totalSize = (messages: readonly Message[]): number => messages.reduce((sum, message) => sum + sizeOf(message), 0);

/**
 * Shrinks a history to about `share` of its size, or returns nothing when it cannot. The messages in `pinned`, which
 * state the task, stay whole. Turns are kept or dropped whole, so calls stay paired with their results. Only results
 * are ever shortened: a marker inside arguments would be copied into the model's next write.
 */
export function compact(
  history: readonly Message[],
  pinned: Message | undefined,
  share: number,
): Message[] | undefined {
  const before = totalSize(history);
  const room = Math.max(0, before * share - (pinned ? sizeOf(pinned) : 0));
  const rest = history.filter((message) => message !== pinned).flatMap(withoutSignedParts);
  const start = firstKept(rest, room * (1 - DIGEST_SHARE));
  const kept = fitResults(rest.slice(start), room * (1 - DIGEST_SHARE));
  const digest = digestOf(rest.slice(0, start), Math.max(MIN_RESULT_LENGTH, room * DIGEST_SHARE));
  const compacted = [...(pinned ? [pinned] : []), ...digest, ...kept];
  return totalSize(compacted) <= before * MUST_SHRINK_TO ? compacted : undefined;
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
  return parts.some((part) => part.type !== "reasoning") ? [{ role: "assistant", parts }] : [];
}

/** Where the newest whole turns that fit begin. The last turn stays if shortening its results is enough. */
function firstKept(messages: Message[], room: number): number {
  let start = messages.length;
  let size = 0;
  for (const [at, message] of [...messages.entries()].reverse()) {
    size += sizeOf(message);
    if (message.role === "tool") continue;
    const isLastTurn = !messages.slice(at + 1, at + 8).some((later) => later.role === "assistant");
    if (size > room && !(isLastTurn && sizeOf(message) <= Math.max(room / 2, MIN_RESULT_LENGTH * 4))) break;
    start = at;
  }
  return start;
}

function fitResults(messages: Message[], room: number): Message[] {
  if (totalSize(messages) <= room) return messages;
  const count = messages.flatMap((message) => (message.role === "tool" ? message.results : [])).length;
  const each = Math.max(MIN_RESULT_LENGTH, Math.floor(room / 2 / count));
  return messages.map((message) =>
    message.role === "tool"
      ? {
          role: "tool",
          results: message.results.map((result) => ({ ...result, content: clipMiddle(result.content, each) })),
        }
      : message,
  );
}

function digestOf(dropped: Message[], room: number): Message[] {
  if (!dropped.length) return [];
  const lines: string[] = [];
  let size = 0;
  for (const line of dropped.flatMap(linesFor).reverse()) {
    size += line.length;
    if (size > room) break;
    lines.push(line);
  }
  return [{ role: "user", text: [DIGEST_HEADING, ...lines.reverse()].join("\n") }];
}

function linesFor(message: Message): string[] {
  const brief = (text: string, length: number) =>
    clip(
      text
        .slice(0, length * 2)
        .replace(/\s+/g, " ")
        .trim(),
      length,
    );
  if (message.role === "user") {
    const isDigest = message.text.startsWith(DIGEST_HEADING);
    return isDigest ? message.text.split("\n").slice(1) : [`- You were told: ${brief(message.text, 300)}`];
  }
  if (message.role === "tool") {
    return message.results.map(
      ({ name, isError, content }) => `  ${name} ${isError ? "failed" : "gave"}: ${brief(content, 120)}`,
    );
  }
  const said = brief(textOf(message.parts), 300);
  const calls = callsOf(message).map(({ name, arguments: values }) => {
    const short = Object.entries(values).map(([key, value]) => `${key} ${JSON.stringify(value)}`);
    return `- You called ${name}: ${short.filter((entry) => entry.length <= 120).join(", ")}`;
  });
  return [...(said ? [`- You said: ${said}`] : []), ...calls];
}
