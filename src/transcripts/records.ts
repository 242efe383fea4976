import { asObject, asString, isObject, isTooDeep, type Json, type JsonObject } from "../base/json.js";
import { aboutReply } from "./about-reply.js";
import { readChatGpt } from "./chatgpt.js";
import { readClaudeCode } from "./claude-code.js";
import { readCodex } from "./codex.js";
import { message, type TranscriptEntry } from "./entries.js";
import { dated, field, readBlock, readMessage, tag, timeIn, timeOf } from "./messages.js";
import { readOwnRun } from "./own-run.js";

/** A whole conversation, or a list of them. `position` says where it stands in a file that holds several. */
function readConversation(value: Json, position: string | undefined): TranscriptEntry[] | undefined {
  const record = asObject(value);
  const [mapping, run] = [asObject(field(record, "mapping")), asObject(field(record, "run"))];
  if (record && mapping) return [...readChatGpt(record, mapping, position ?? "the conversation")];
  if (record && run && field(record, "events")) return [...readOwnRun(record, run)];
  const list = Array.isArray(value) ? value : (field(record, "messages") ?? field(record, "conversations"));
  if (!Array.isArray(list)) return undefined;
  const placeOf = (at: number) => `${position ? `${position}, ` : ""}item ${at}`;
  const items = list.map((item, at) => readRecord(item, placeOf(at)));
  if (list.length && !items.some(Boolean)) return undefined;
  const entries = items.map((read, at): TranscriptEntry[] => {
    if (read || isBookkeeping(list[at])) return read ?? [];
    // It keeps its index, so that those after it are still cited by their place in the list.
    return [{ type: "problem", message: `${placeOf(at)} is not a message` }, message([])];
  });
  const model = asString(field(record, "model"));
  const setting: TranscriptEntry[] = model ? [{ type: "event", parts: [], model }] : [];
  const start = { type: "conversation", name: position, time: timeOf(record) } as const;
  return [start, ...setting, ...oldestFirst(entries).flat(), { type: "conversation" }];
}

/** An export lists its newest conversation first. Items of any other list keep their order. */
function oldestFirst(items: TranscriptEntry[][]): TranscriptEntry[][] {
  if (!items.every(([first]) => first?.type === "conversation" || first?.type === "problem")) return items;
  const startOf = ([first]: TranscriptEntry[]) => (first?.type === "conversation" && Date.parse(first.time ?? "")) || 0;
  return items.toSorted((one, other) => startOf(one) - startOf(other));
}

function readOne(record: JsonObject): TranscriptEntry[] | undefined {
  const parts = readMessage(record) ?? (/call|reasoning/.test(tag(record, "type") ?? "") && readBlock(record, "tool"));
  const written = field(record, "timestamp");
  if (parts) {
    const timed = dated(parts, written ?? field(record, "created_at"));
    return [{ type: "message", parts: timed, ...aboutReply(record), time: timeOf(record) }];
  }
  const type = tag(record, "type");
  const line = type === undefined ? undefined : (readCodex(record, type) ?? readClaudeCode(record, type));
  if (!line) return undefined;
  const takesIndex = line.parts.some(({ isAdded }) => !isAdded);
  return [
    { ...line, type: takesIndex ? "message" : "event", parts: dated(line.parts, written), time: timeIn(written) },
  ];
}

/** Logs gain new types of line with every release. One that holds no message is passed over without complaint. */
export function isBookkeeping(value: Json | undefined): boolean {
  const record = asObject(value);
  const type = tag(record, "type");
  const holdsMessage = [record, asObject(field(record, "message")), asObject(field(record, "payload"))].some(
    (inner) => field(inner, "role") !== undefined,
  );
  return type !== undefined && type !== "user" && type !== "assistant" && !holdsMessage;
}

/** What one JSON value of a transcript says. The formats share no shape, so each value tells its own. */
function readRecord(value: Json, position: string | undefined): TranscriptEntry[] | undefined {
  return (isObject(value) ? readOne(value) : undefined) ?? readConversation(value, position);
}

/** Undefined when the value is in no format that we know. */
export const readJson = (value: Json, position?: string): TranscriptEntry[] | undefined =>
  isTooDeep(value) ? undefined : readRecord(value, position);
