/**
 * Tells a log's bookkeeping from a message that no reader understood. Agents add types of line with every release, so
 * an unknown line cannot be an error by itself, and yet a log whose messages went unread must not pass for an empty one.
 */

import { asObject, asString, findInStrings, isObject, type Json, type JsonObject } from "../base/json.js";
import type { TranscriptEntry } from "./entries.js";
import { field, readBlock, tag } from "./messages.js";

const SPEAKER_KEYS = ["role", "sender", "speaker", "author", "from"];
const SPEAKER = /^(?:user|human|assistant|ai|model|gpt|bot|gemini)$/;
const MESSAGE_TYPE = /(?:^|[._:/-])(?:user|human|assistant|message|msg)(?:[._:/-]|$)|(?:user|assistant|agent)message/;
const TEXT_KEYS = /^(?:content|text|message|msg|body|prompt|value|parts)$/i;
/** Blocks that are known to hold nobody's words. */
const NOT_WORDS =
  /image|audio|video|file|document|media|attachment|upload|inline_?data|^data-|tool|function|code|source|search|step|cache|compaction/i;

const hasProse = (value: Json): boolean => findInStrings(value, (text) => /\S\s+\S/.test(text) || undefined) === true;
const hasText = (value: Json): boolean =>
  findInStrings(value, (text, key) => (text !== "" && TEXT_KEYS.test(key)) || undefined) === true;

function isMessageLike(record: JsonObject): boolean {
  const type = tag(record, "type") ?? tag(record, "kind") ?? tag(record, "event") ?? "";
  const hasSpeaker = SPEAKER.test(type) || SPEAKER_KEYS.some((key) => SPEAKER.test(tag(record, key) ?? ""));
  return hasSpeaker ? hasText(record) || hasProse(record) : MESSAGE_TYPE.test(type) && hasText(record);
}

/** Whether a value that no reader knows has something like a message anywhere in it. */
export function holdsMessages(value: Json | undefined): boolean {
  if (typeof value !== "object" || value === null) return false;
  return (isObject(value) && isMessageLike(value)) || Object.values(value).some(holdsMessages);
}

export const notUnderstood = (where: string): TranscriptEntry => ({
  type: "problem",
  message: `${where} is not a message in a form that unloop knows`,
});

/** What stands for a record of a type that its reader does not know. */
export function unread(record: JsonObject, where: string): TranscriptEntry[] {
  const isMessage = [record, ...Object.values(record).filter(isObject)].some(isMessageLike);
  if (isMessage) return [notUnderstood(where)];
  return hasText(record) ? [{ type: "event", parts: [], unreadAt: where }] : [];
}

/** A `{ role, content }` message whose words, if it has any, are where `readMessage` does not find them. */
export function hasUnknownContent(message: JsonObject | undefined): boolean {
  const role = tag(message, "role") ?? "";
  if (!message || !SPEAKER.test(role)) return false;
  const content = field(message, "content") ?? field(message, "parts") ?? field(message, "text") ?? [];
  const blocks = (Array.isArray(content) ? content : [content]).filter((block) => block !== "");
  if (!blocks.length) return role === "user" && hasText(message);
  const isUnknown = (block: Json) =>
    isObject(block) && !readBlock(block, role) && !NOT_WORDS.test(tag(block, "type") ?? Object.keys(block).join());
  const isWords = (block: Json) => Boolean(asString(block) ?? asString(field(asObject(block), "text")));
  return !blocks.some(isWords) && blocks.some(isUnknown);
}

/** Watches a transcript's entries from its start, for text that was passed over while nobody was heard to speak. */
export class Silence {
  isBroken = false;
  private unreadAt: string | undefined;

  hear(entry: TranscriptEntry): void {
    if (this.isBroken || !("parts" in entry)) return;
    this.isBroken = entry.parts.some(({ role }) => role !== "tool" && role !== "tool_call");
    this.unreadAt ??= entry.unreadAt;
  }

  problems(): TranscriptEntry[] {
    if (this.isBroken || !this.unreadAt) return [];
    const message = `no message was found, and ${this.unreadAt} holds text in a form that unloop does not know`;
    return [{ type: "problem", message }];
  }
}
