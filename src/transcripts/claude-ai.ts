import { asArray, asObject, asString, isObject, type Json, type JsonObject } from "../base/json.js";
import { branchTo, entryOf, openingTurn } from "./agent-parts.js";
import type { TranscriptEntry, Utterance } from "./entries.js";
import { field, readBlock, said, tag, timeOf } from "./messages.js";
import { hasUnknownContent, notUnderstood } from "./unread.js";

/** One conversation of a Claude.ai export. */
export function* readClaudeAi(
  conversation: JsonObject,
  messages: Json[],
  position: string,
): Generator<TranscriptEntry> {
  const [id, title] = [asString(field(conversation, "uuid")), asString(field(conversation, "name"))];
  yield {
    type: "conversation",
    id: id && `claude-ai:${id}`,
    name: title || id || position,
    about: title || undefined,
    time: timeOf(conversation),
    hidesCalls: true,
  };
  const model = asString(field(conversation, "model"));
  if (!messages.every(isObject)) yield notUnderstood(`an item of ${position}`);
  for (const [at, message] of currentBranch(conversation, messages.filter(isObject)).entries()) {
    const parts = readParts(message);
    yield parts ? entryOf({ parts, time: timeOf(message), model }) : notUnderstood(`${position}, message ${at}`);
  }
}

/** An export lists the edits and retries too. Older ones name no parents, and are read as they stand. */
function currentBranch(conversation: JsonObject, messages: JsonObject[]): JsonObject[] {
  const byId = new Map(messages.map((message) => [field(message, "uuid") ?? message, message]));
  const named = (record: JsonObject, key: string) => byId.get(field(record, key) ?? "");
  const parentOf = (message: JsonObject) => named(message, "parent_message_uuid");
  if (!messages.every((message, at) => !at || field(message, "parent_message_uuid"))) return messages;
  const latest = messages.reduce<JsonObject | undefined>(
    (one, other) => ((timeOf(one) ?? "") > (timeOf(other) ?? "") ? one : other),
    undefined,
  );
  return branchTo(named(conversation, "current_leaf_message_uuid") ?? latest, parentOf);
}

function readParts(message: JsonObject): Utterance[] | undefined {
  const sender = tag(message, "sender");
  const role = sender === "human" ? "user" : sender;
  if (role !== "user" && role !== "assistant") return undefined;
  const [text, content = []] = [asString(field(message, "text")), field(message, "content")];
  const blocks = asArray(content).flatMap((block) => (isObject(block) && readBlock(block, role)) || []);
  const isUnknown = Array.isArray(content) ? hasUnknownContent({ role, content }) : content !== null;
  if (!text && (isUnknown || (text === undefined && field(message, "content") === undefined))) return undefined;
  // One message holds all the steps of a reply. `text` repeats them, with a notice in place of each call.
  const steps = blocks.flatMap((part, at) => (blocks[at - 1]?.result && !part.result ? openingTurn([part]) : part));
  const files = [...asArray(field(message, "attachments")), ...asArray(field(message, "files"))];
  const names = new Set(files.map((file) => asString(field(asObject(file), "file_name")) || "pasted text"));
  const attached = role === "user" ? [...names].flatMap((name) => said(role, `[file: ${name}]`)) : [];
  return [...(steps.length ? steps : said(role, text ?? "")), ...attached];
}
