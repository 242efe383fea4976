import { asArray, asNumber, asObject, asString, isObject, type Json, type JsonObject, own } from "../base/json.js";
import type { Finish } from "../conversation/messages.js";
import { faultIn } from "./about-reply.js";
import { aside, callOf, entryOf, exited, resultOf } from "./agent-parts.js";
import type { Circumstances, LogLine, TranscriptEntry, Utterance } from "./entries.js";
import { field, said, tag, timeIn } from "./messages.js";
import { notUnderstood } from "./unread.js";

const FINISHES: Record<string, Finish> = { stop: "stop", length: "length", "tool-calls": "calls" };
const KNOWN_PARTS = /^(?:tool|reasoning|file|step-\w+|snapshot|patch|agent|subtask|retry|compaction)$/;
const PERSONS_REFUSAL = /^(?:Error: )?(?:The user (?:rejected permission|dismissed)|Tool execution aborted)/;
const RULES_REFUSAL = /^(?:Error: )?The user has specified a rule/;
const FEEDBACK = /with the following feedback: (.+)/s;
/** The result of a command that a person ran follows a message with this text. */
const OWN_COMMAND = "The following tool was executed by the user";

export const isOpencodeSession = (info: JsonObject | undefined): info is JsonObject =>
  asString(field(info, "id"))?.startsWith("ses_") === true && isObject(field(info, "time"));

const timeAt = (record: JsonObject | undefined, name: string) => timeIn(field(asObject(field(record, "time")), name));

/** One session of opencode. Each message is `{ info, parts }`, as in the output of `opencode export`. */
export function* readOpencode(session: JsonObject, messages: Json[]): Generator<TranscriptEntry> {
  const [id, title] = [asString(field(session, "id")), asString(field(session, "title"))];
  yield {
    type: "conversation",
    id: `opencode:${id}`,
    name: title || id,
    agent: "opencode",
    time: timeAt(session, "created"),
    project: asString(field(session, "directory")),
  };
  // What was undone stays stored until the next prompt.
  const undoneFrom = field(asObject(field(session, "revert")), "messageID");
  let isOwnCommand = false;
  for (const [at, message] of messages.entries()) {
    const [info = {}, stored] = [asObject(field(asObject(message), "info")), field(asObject(message), "parts")];
    if (undoneFrom && field(info, "id") === undoneFrom) return;
    const [role, parts] = [tag(info, "role"), asArray(stored).filter(isObject)];
    if ((role !== "user" && role !== "assistant") || !Array.isArray(stored) || hasUnknownParts(parts))
      yield notUnderstood(`session ${id}, item ${at}`);
    else if (role === "user") yield entryOf({ parts: wordsIn(parts, role), time: timeAt(info, "created") });
    else if (field(info, "summary") !== true && !isOwnCommand) yield* readReply(info, parts).map(entryOf);
    isOwnCommand = role === "user" && field(parts[0], "text") === OWN_COMMAND;
  }
}

const isText = (part: JsonObject): boolean => tag(part, "type") === "text" && typeof field(part, "text") === "string";

const hasUnknownParts = (parts: JsonObject[]): boolean =>
  !parts.some((part) => isText(part) || tag(part, "type") === "tool") &&
  parts.some((part) => !KNOWN_PARTS.test(tag(part, "type") ?? ""));

const wordsIn = (parts: JsonObject[], role: string): Utterance[] =>
  parts
    .filter((part) => isText(part) && !field(part, "synthetic") && !field(part, "ignored"))
    .flatMap((part) => said(role, asString(field(part, "text")) ?? ""));

function readReply(info: JsonObject, parts: JsonObject[]): LogLine[] {
  const calls = parts.filter((part) => tag(part, "type") === "tool");
  const made = calls.flatMap((call) =>
    callOf(field(call, "callID"), field(call, "tool"), field(asObject(field(call, "state")), "input")),
  );
  const [error, model] = [asObject(field(info, "error")), asString(field(info, "modelID"))];
  const endedAt = timeAt(info, "completed");
  const reply: LogLine = {
    parts: [...wordsIn(parts, "assistant"), ...made],
    time: calls.length ? timeAt(info, "created") : (endedAt ?? timeAt(info, "created")),
    finish: error ? undefined : own(FINISHES, tag(info, "finish") ?? ""),
    usage: error ? undefined : usageIn(asObject(field(info, "tokens"))),
    model,
  };
  const ending = error ? [{ parts: [], time: endedAt, ...readError(error) }] : [];
  return [reply, ...calls.map(readResult), ...ending];
}

function usageIn(tokens: JsonObject | undefined): Circumstances["usage"] {
  const cache = asObject(field(tokens, "cache"));
  const count = (name: string) => asNumber(field(tokens, name) ?? field(cache, name)) ?? 0;
  return {
    inputTokens: count("input") + count("read") + count("write"),
    outputTokens: count("output") + count("reasoning"),
    cacheReadTokens: count("read"),
    cacheWriteTokens: count("write"),
  };
}

function readError(error: JsonObject): Circumstances {
  const [name, data] = [tag(error, "name"), asObject(field(error, "data"))];
  if (name === "messageabortederror") return { isInterrupted: true };
  if (name === "messageoutputlengtherror") return { finish: "length" };
  const status = name === "providerautherror" ? 401 : asNumber(field(data, "statusCode"));
  return { fault: faultIn(field(data, "message") ?? name ?? "", status) };
}

function readResult(call: JsonObject): LogLine {
  const state = asObject(field(call, "state"));
  const [id, name, status] = [field(call, "callID"), field(call, "tool"), tag(state, "status")];
  const content = asString(field(state, "error") ?? field(state, "output")) ?? "";
  const line = (parts: Utterance[]) => ({ parts, time: timeAt(state, "end") });
  if (status === "error") {
    const refusedBy = PERSONS_REFUSAL.test(content) ? "person" : RULES_REFUSAL.test(content) ? "rules" : undefined;
    const reason = refusedBy === "person" ? aside(FEEDBACK.exec(content)?.[1] ?? "") : [];
    return line([...resultOf({ id, name, content, isError: true, refusedBy }), ...reason]);
  }
  if (status !== "completed") return line([]);
  const code = asNumber(field(asObject(field(state, "metadata")), "exit"));
  // A call that could not be read is turned into one of the tool `invalid`, which completes.
  if (code === undefined) return line(resultOf({ id, name, content, isError: name === "invalid" }));
  return line(resultOf({ id, name, ...exited(code, content.replace(/^\(no output\)$/, "")) }));
}
