import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { asArray, asNumber, asObject, asString, isObject, type Json, type JsonObject } from "../base/json.js";
import { faultIn } from "./about-reply.js";
import { aside, callOf, entryOf, exited, type LogRecord, resultOf } from "./agent-parts.js";
import type { LogLine, TranscriptEntry, Utterance } from "./entries.js";
import { followsSummary, GeminiHistory, textsIn } from "./gemini-history.js";
import { field, said, tag, timeIn, withoutBlocks } from "./messages.js";
import { SubAgentLog } from "./no-transcript.js";
import { hasUnknownContent, notUnderstood } from "./unread.js";

const INJECTED = /<(session_context|hook_context|state_snapshot)>/g;
const NOTICE =
  /^(?:\[?System: |Please continue\.$|Here is (?:the|a summary of changes in the) user's editor context|I ran the following shell command:|This is the Gemini CLI\. We are setting up)/;
const STEERING = /^User (?:steering update|hints):\n<user_input>\n(.*)\n<\/user_input>/s;
const REFERENCED_FILES = "--- Content from referenced files ---";
/** The program writes this in place of a reply that never came. */
const NO_REPLY = /^\[The previous response was interrupted.*\]$/;
/** The calls of one reply are logged together, within this time. */
const BATCH_MS = 10;
const WORKSPACE = /^- \*\*Workspace Directories:\*\*\n {2}- (.+)/m;
const UNTRUSTED = /^<untrusted_context>\n(.*)\n<\/untrusted_context>$/s;
/** The lines around a command's output. The process ids differ in every call. */
const SHELL_FIELDS =
  /^(?:(?:Command|Directory|Exit Code|Signal|Background PIDs|Process Group PGID): .*|\w+: \(none\))$/gm;

/** `logs.json`, in which Gemini CLI keeps what was typed. */
export const isGeminiPromptHistory = (value: Json): boolean =>
  asNumber(field(asObject(asArray(value)[0]), "messageId")) !== undefined &&
  asArray(value).every((item) => tag(asObject(item), "type") === "user");

/** A session of Gemini CLI: one document, or a log in which a message is written again whenever it changes. */
export function* readGemini(records: LogRecord[], path?: string): Generator<TranscriptEntry> {
  const header = records[0]?.value;
  if (tag(header, "kind") === "subagent") throw new SubAgentLog();
  const { messages, others } = new GeminiHistory(records);
  const context = messages.slice(0, 1).flatMap(({ value }) => textsIn(field(value, "content")));
  yield {
    type: "conversation",
    id: `gemini-cli:${field(header, "sessionId")}`,
    agent: "gemini-cli",
    time: timeIn(field(header, "startTime")),
    project: WORKSPACE.exec(context.join("\n"))?.[1] ?? projectBeside(path),
  };
  yield* others;
  for (const [at, { value, where, line }] of messages.entries()) {
    if (messages.slice(at, at + 2).some(followsSummary)) continue;
    const lines = readLines(value);
    if (!lines) yield notUnderstood(where);
    for (const read of lines ?? []) yield entryOf({ time: timeIn(field(value, "timestamp")), line, ...read });
  }
}

function projectBeside(path: string | undefined): string | undefined {
  const marker = path && join(path, "..", "..", ".project_root");
  return marker && existsSync(marker) ? readFileSync(marker, "utf8").trim() : undefined;
}

function readLines(message: JsonObject): LogLine[] | undefined {
  const [type, content] = [tag(message, "type"), field(message, "content")];
  if (content === undefined || hasUnknownContent({ role: "user", content })) return undefined;
  const text = textsIn(content).join("");
  if (type === "user") return [{ parts: typed(textsIn(field(message, "displayContent") ?? content)) }];
  if (type === "gemini") return NO_REPLY.test(text) ? [] : readReply(message, text);
  if (type === "info" || type === "warning") return [{ parts: [], isInterrupted: text === "Request cancelled." }];
  if (type !== "error") return undefined;
  // The other errors are those of slash commands and the like.
  const [, cause] = /^\[API Error: (.*)\]/s.exec(text) ?? [];
  const status = Number(/\(Status: (\d{3})\)/.exec(text)?.[1]) || undefined;
  return cause ? [{ parts: [], fault: faultIn(cause, status) }] : [];
}

function typed(texts: string[]): Utterance[] {
  const [words = ""] = withoutBlocks(texts.join("\n"), INJECTED).trim().split(REFERENCED_FILES, 1);
  const steering = STEERING.exec(words)?.[1];
  if (steering) return aside(steering);
  return NOTICE.test(words) ? [] : said("user", words);
}

function readReply(message: JsonObject, text: string): LogLine[] {
  const calls = asArray(field(message, "toolCalls")).filter(isObject);
  const tokens = asObject(field(message, "tokens"));
  const count = (name: string) => asNumber(field(tokens, name)) ?? 0;
  const usage = tokens && {
    inputTokens: count("input"),
    outputTokens: count("output") + count("thoughts"),
    cacheReadTokens: count("cached"),
  };
  return batchesOf(calls).flatMap((batch, at) => {
    const made = batch.flatMap((call) => callOf(field(call, "id"), field(call, "name"), field(call, "args")));
    const reply = {
      parts: at ? made : [...said("assistant", text), ...made],
      replyId: `${field(message, "id")} ${at}`,
      model: asString(field(message, "model")),
      usage: at ? undefined : usage,
    };
    return [reply, ...batch.map((call) => ({ parts: readResult(call), time: timeIn(field(call, "timestamp")) }))];
  });
}

/** Older releases add the calls of a reply that has no text to the message before it, which would hide a loop. */
function batchesOf(calls: JsonObject[]): JsonObject[][] {
  const times = calls.map((call) => Date.parse(timeIn(field(call, "timestamp")) ?? ""));
  const starts = [0, ...times.flatMap((time, at) => (time - (times[at - 1] ?? time) > BATCH_MS ? at : []))];
  return starts.map((start, at) => calls.slice(start, starts[at + 1]));
}

function readResult(call: JsonObject): Utterance[] {
  const [id, name, status] = [field(call, "id"), field(call, "name"), tag(call, "status") ?? ""];
  if (!["success", "error", "cancelled"].includes(status)) return [];
  // A call may be given the responses to all the calls of its reply.
  const responses = asArray(field(call, "result")).map((part) => asObject(field(asObject(part), "functionResponse")));
  const response = asObject(field(responses.find((one) => field(one, "id") === id) ?? responses[0], "response"));
  const written = field(response, "error") ?? field(response, "output") ?? response ?? field(call, "resultDisplay");
  const content = asString(written)?.replace(UNTRUSTED, "$1") ?? written;
  if (status === "cancelled") return resultOf({ id, name, content, refusedBy: "person" });
  const isError = status === "error" || field(response, "error") !== undefined;
  if (isError || name !== "run_shell_command" || typeof content !== "string")
    return resultOf({ id, name, content, isError });
  const code = Number([...content.matchAll(/^Exit Code: (\d+)$/gm)].at(-1)?.[1] ?? 0);
  const output = content.replace(SHELL_FIELDS, "").replace(/^Output: (?:\(empty\))?/m, "");
  return resultOf({ id, name, ...exited(code, output.trim()) });
}
