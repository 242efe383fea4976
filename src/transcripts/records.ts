import { asArray, asObject, asString, isObject, isTooDeep, type Json, type JsonObject } from "../base/json.js";
import { aboutReply } from "./about-reply.js";
import { entryOf } from "./agent-parts.js";
import { withSdkTools } from "./ai-sdk.js";
import { readChatGpt } from "./chatgpt.js";
import { readClaudeAi } from "./claude-ai.js";
import { isKnownToClaudeCode, readClaudeCode } from "./claude-code.js";
import { readCodex } from "./codex.js";
import { message, type TranscriptEntry } from "./entries.js";
import { readGemini } from "./gemini.js";
import { opensGemini } from "./gemini-history.js";
import { dated, field, readBlock, readMessage, tag, timeIn, timeOf } from "./messages.js";
import { SubAgentLog } from "./no-transcript.js";
import { isOpencodeSession, readOpencode } from "./opencode.js";
import { storedMessages } from "./opencode-store.js";
import { readOwnRun } from "./own-run.js";
import { hasUnknownContent, notUnderstood, unread } from "./unread.js";
import { wholeLogReader } from "./whole-logs.js";

/** A session or an export of a program that has a shape of its own. */
function readSession(value: Json, position: string | undefined, path?: string): Iterable<TranscriptEntry> | undefined {
  if (Array.isArray(value)) {
    if (!value.every(isObject) || field(value[0], "messages") !== undefined) return undefined;
    return wholeLogReader(value[0])?.(value.map((item, at) => ({ value: item, where: `item ${at}` })));
  }
  if (!isObject(value)) return undefined;
  const where = position ?? "the conversation";
  const [mapping, run] = [asObject(field(value, "mapping")), asObject(field(value, "run"))];
  if (mapping) return readChatGpt(value, mapping, where);
  if (run && field(value, "events")) return readOwnRun(value, run);
  const [chat, messages] = [field(value, "chat_messages"), field(value, "messages")];
  if (Array.isArray(chat)) return readClaudeAi(value, chat, where);
  if (opensGemini(value) && !readMessage(asObject(asArray(messages)[0]))) return readGemini([{ value, where }], path);
  const isStored = messages === undefined && field(value, "directory") !== undefined;
  const session = isStored ? value : asObject(field(value, "info"));
  if (!isOpencodeSession(session) || !(isStored || Array.isArray(messages))) return undefined;
  if (field(session, "parentID")) throw new SubAgentLog();
  return readOpencode(session, isStored ? storedMessages(session, path) : asArray(messages));
}

/** A whole conversation, or a list of them. `position` says where it stands in a file that holds several. */
function readConversation(value: Json, position: string | undefined, path?: string): TranscriptEntry[] | undefined {
  const session = readSession(value, position, path);
  if (session) return [...session];
  const record = asObject(value);
  const list = Array.isArray(value) ? value : (field(record, "messages") ?? field(record, "conversations"));
  if (!Array.isArray(list)) return undefined;
  const placeOf = (at: number) => `${position ? `${position}, ` : ""}item ${at}`;
  const items = list.map((item, at) => readRecord(item, placeOf(at)));
  if (list.length && !items.some(Boolean)) return undefined;
  const entries = items.map((read, at): TranscriptEntry[] => {
    const known = read ?? readStrange(list[at], placeOf(at));
    // It keeps its index, so that those after it are still cited by their place in the list.
    return !read && known[0]?.type === "problem" ? [...known, message([])] : known;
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

function readOne(record: JsonObject, where: string): TranscriptEntry[] | undefined {
  const [type, written] = [tag(record, "type"), field(record, "timestamp")];
  const problemsIn = (inner: Json | undefined) => (hasUnknownContent(asObject(inner)) ? [notUnderstood(where)] : []);
  const words = readMessage(record);
  const parts = words ? withSdkTools(record, words) : /call|reasoning/.test(type ?? "") && readBlock(record, "tool");
  if (parts) {
    const timed = dated(parts, written ?? field(record, "created_at"));
    const time = timeOf(record) ?? timeOf(asObject(field(record, "metadata")));
    return [{ type: "message", parts: timed, ...aboutReply(record), time }, ...problemsIn(record)];
  }
  const line = type && (readCodex(record, type) ?? readClaudeCode(record, type));
  if (!line) return undefined;
  // Any line with a session's id passes for Claude Code's.
  const isNewType = line.agent === "claude-code" && !isKnownToClaudeCode(type);
  // Codex repeats each reply in an event, which shows it if the reply itself has taken a new form.
  if (tag(asObject(field(record, "payload")), "type") === "agent_message") line.unreadAt = where;
  const doubts = isNewType ? unread(record, where) : problemsIn(field(record, "message") ?? field(record, "payload"));
  return [entryOf({ ...line, parts: dated(line.parts, written), time: timeIn(written) }), ...doubts];
}

/** What stands for a value that no reader knows, among others that one does. */
export function readStrange(value: Json | undefined, where: string): TranscriptEntry[] {
  const record = asObject(value);
  const type = tag(record, "type");
  const hasRole = [record, asObject(field(record, "message")), asObject(field(record, "payload"))].some(
    (inner) => field(inner, "role") !== undefined,
  );
  const isMessage = type === undefined || type === "user" || type === "assistant" || hasRole;
  return !record || isMessage ? [notUnderstood(where)] : unread(record, where);
}

/** What one JSON value of a transcript says. The formats share no shape, so each value tells its own. */
function readRecord(value: Json, position: string | undefined, path?: string): TranscriptEntry[] | undefined {
  return (isObject(value) ? readOne(value, position ?? "it") : undefined) ?? readConversation(value, position, path);
}

/** Undefined when the value is in no format that we know. `path` is that of a file which is all this value. */
export const readJson = (value: Json, position?: string, path?: string): TranscriptEntry[] | undefined =>
  isTooDeep(value) ? undefined : readRecord(value, position, path);
