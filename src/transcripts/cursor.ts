/** Cursor's transcripts record calls, but never their results. */

import { asArray, asObject, asString, findInStrings, type JsonObject, parseJson } from "../base/json.js";
import { faultIn } from "./about-reply.js";
import { entryOf, type LogRecord, openingTurn } from "./agent-parts.js";
import type { Circumstances, LogLine, TranscriptEntry, Utterance } from "./entries.js";
import { field, readMessage, said, tag } from "./messages.js";
import { hasUnknownContent, notUnderstood, unread } from "./unread.js";

const BLOCK = /<([a-z][\w-]*)(?: [^<>]{0,500})?>/g;
/** Each costs a search to the end of the text. */
const MAX_UNCLOSED = 50;
const PROJECT_FOLDER = /[\\/]([a-zA-Z\d-]+)[\\/]agent-transcripts[\\/]/;
/** It stands for reasoning that was withheld. */
const REDACTED = /(?:^|\n)\[REDACTED\]$/gm;

export function opensCursor(first: JsonObject): boolean {
  const type = tag(first, "type");
  if (type === "metadata") return field(asObject(field(first, "metadata")), "overview") !== undefined;
  if (type === "turn_ended") return true;
  const holdsBlocks = Array.isArray(field(asObject(field(first, "message")), "content"));
  return !type && holdsBlocks && tag(first, "role") !== undefined && !readMessage(first);
}

export function* readCursor(records: LogRecord[], path?: string): Generator<TranscriptEntry> {
  const entries = records.flatMap(({ value, where, line }) => {
    const type = tag(value, "type");
    if (type === "turn_ended")
      return entryOf({ parts: [], ...turnEnded(tag(value, "status"), asString(field(value, "error"))) });
    if (type) return type === "metadata" ? [] : unread(value, where);
    const read = readLine(value);
    return read ? entryOf({ ...read, line }) : notUnderstood(where);
  });
  const lines = entries.filter((entry) => "parts" in entry);
  const project = cursorProject(
    path,
    lines.flatMap(({ parts }) => parts),
  );
  yield { type: "conversation", agent: "cursor", hidesCalls: true, time: lines[0]?.time, project };
  yield* entries;
}

function readLine(record: JsonObject): LogLine | undefined {
  const message = { ...asObject(field(record, "message")), role: tag(record, "role") ?? null };
  const parts = hasUnknownContent(message) ? undefined : readMessage(message);
  if (!parts) return undefined;
  if (message.role !== "user") return { parts: openingTurn(parts.flatMap(withoutRedactions)) };
  const texts = asArray(field(message, "content")).map((block) => asString(field(asObject(block), "text")) ?? "");
  const text = texts.join("\n").trim();
  return { parts: said("user", queryIn(text) ?? (text.startsWith("<") ? "" : text)), time: cursorTime(text) };
}

const withoutRedactions = (part: Utterance): Utterance[] =>
  part.call ? [part] : said(part.role, part.text.replace(REDACTED, ""));

export function turnEnded(status: string | undefined, error = ""): Circumstances {
  if (status === "aborted" || /^User aborted/i.test(error)) return { isInterrupted: true };
  return status === "error" ? { fault: faultIn(error) } : {};
}

/** What a person typed. The blocks before it hold files and rules, in which the same tag is nobody's words. */
export function queryIn(text: string): string | undefined {
  const unclosed = new Set<string>();
  let from = 0;
  for (const { index, 0: opening, 1: name = "" } of text.matchAll(BLOCK)) {
    if (index < from || unclosed.has(name)) continue;
    const end = text.indexOf(`</${name}>`, index);
    if (name === "user_query") return text.slice(index + opening.length, end < 0 ? undefined : end);
    if (end >= 0) from = end;
    else if (unclosed.add(name).size > MAX_UNCLOSED) break;
  }
  return undefined;
}

/** From `<timestamp>Monday, Aug 3, 2026, 9:00 AM (UTC+2)</timestamp>`. `Date` would take the brackets for a comment. */
export function cursorTime(text: string): string | undefined {
  const written = /<timestamp>([^<]{1,60})<\/timestamp>/.exec(text)?.[1];
  const time = Date.parse(written?.replace(/[()]/g, "") ?? "");
  return Number.isNaN(time) ? written : new Date(time).toISOString();
}

/** A project's folder is named after its path with dashes for all punctuation, so a call has to show the path itself. */
export function cursorProject(path: string | undefined, parts: Utterance[]): string | undefined {
  const words = PROJECT_FOLDER.exec(path ?? "")?.[1]?.match(/[^-]+/g);
  if (!words) return undefined;
  const root = new RegExp(`^(?=/|\\w:)/?${words.join("[^a-z\\d]+")}(?=[\\\\/]|$)`, "i");
  for (const { call } of parts) {
    const found = call && findInStrings(parseJson(call.raw) ?? "", (text) => root.exec(text)?.[0]);
    if (found) return found;
  }
  return undefined;
}
