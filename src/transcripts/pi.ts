import { asArray, asNumber, asObject, asString, type JsonObject, own } from "../base/json.js";
import type { Finish } from "../conversation/messages.js";
import { faultIn } from "./about-reply.js";
import { branchTo, callOf, entryOf, exited, type LogRecord, resultOf } from "./agent-parts.js";
import type { LogLine, TranscriptEntry, Utterance } from "./entries.js";
import { field, readMessage, said, tag, timeIn, withoutBlocks } from "./messages.js";
import { hasUnknownContent, notUnderstood, unread } from "./unread.js";

const BOOKKEEPING = ["session", "custom", "custom_message", "compaction", "branch_summary", "label"];
const NOBODYS_WORDS = ["system", "custom", "hookmessage", "bashexecution", "branchsummary", "compactionsummary"];
const FINISHES: Record<string, Finish> = { stop: "stop", length: "length", tooluse: "calls" };
/** The text of an attached file or a skill goes ahead of what was typed. */
const INJECTED = /<(file|skill) name="[^"\n]*"[^<>]{0,1000}>/g;
const EXIT = /Command exited with code (\d+)$/;

export const opensPi = (first: JsonObject): boolean =>
  tag(first, "type") === "session" && field(first, "id") !== undefined && field(first, "cwd") !== undefined;

/** A session of pi. It is a tree, whose current branch ends at the last line. */
export function* readPi([header, ...records]: LogRecord[]): Generator<TranscriptEntry> {
  const branch = currentBranch(records);
  const first = branch.find(({ value }) => tag(value, "type") === "message")?.value;
  yield {
    type: "conversation",
    // A fork has an id of its own, but shares its first message with the history that it copied.
    id: `pi:${field(first ?? header?.value, "timestamp")}:${field(first, "id") ?? field(header?.value, "id")}`,
    agent: "pi",
    time: timeIn(field(header?.value, "timestamp")),
    project: asString(field(header?.value, "cwd")),
  };
  for (const [at, { value, where, line }] of branch.entries()) {
    const type = tag(value, "type") ?? "";
    if (type !== "message") {
      if (!BOOKKEEPING.includes(type)) yield* unread(value, where);
      continue;
    }
    const read = readLine(asObject(field(value, "message")) ?? {});
    const isRetried = read?.fault && tag(asObject(field(branch[at + 1]?.value, "message")), "role") === "assistant";
    const shown = isRetried ? { parts: [], retriedFault: read.fault } : read;
    yield shown ? entryOf({ ...shown, time: timeIn(field(value, "timestamp")), line }) : notUnderstood(where);
  }
}

/** The line before stands in for a parent that is damaged, or that the first version of the format does not name. */
function currentBranch(records: LogRecord[]): LogRecord[] {
  const byId = new Map<string | undefined, LogRecord>();
  const parents = new Map<LogRecord, LogRecord | undefined>();
  for (const [at, record] of records.entries()) {
    const [id, parentId] = [asString(field(record.value, "id")), field(record.value, "parentId")];
    if (parentId !== null) parents.set(record, byId.get(asString(parentId)) ?? records[at - 1]);
    if (id) byId.set(id, record);
  }
  return branchTo(records.at(-1), (record) => parents.get(record));
}

function readLine(message: JsonObject): LogLine | undefined {
  const role = tag(message, "role") ?? "";
  if (NOBODYS_WORDS.includes(role)) return { parts: [] };
  if (field(message, "content") === undefined || hasUnknownContent(message)) return undefined;
  if (role === "toolresult") return { parts: readResult(message) };
  if (role === "assistant") return readReply(message);
  if (role !== "user") return undefined;
  return { parts: (readMessage(message) ?? []).flatMap(({ text }) => said("user", withoutBlocks(text, INJECTED))) };
}

function readReply(message: JsonObject): LogLine {
  const content = field(message, "content") ?? [];
  const parts = (Array.isArray(content) ? content : [content]).flatMap((item) => {
    const block = asObject(item);
    if (tag(block, "type") !== "toolcall") return readMessage({ role: "assistant", content: [item] }) ?? [];
    return callOf(field(block, "id"), field(block, "name"), field(block, "arguments"));
  });
  const [reason, model] = [tag(message, "stopReason") ?? "", asString(field(message, "model"))];
  if (reason === "aborted") return { parts, model, isInterrupted: true };
  if (reason === "error") {
    const error = asString(field(message, "errorMessage")) ?? "";
    const [start = "", status] = /^([45]\d\d) /.exec(error) ?? [];
    return { parts: [], model, fault: faultIn(error.slice(start.length), Number(status) || undefined) };
  }
  const count = (name: string) => asNumber(field(asObject(field(message, "usage")), name)) ?? 0;
  const usage = {
    inputTokens: count("input") + count("cacheRead") + count("cacheWrite"),
    outputTokens: count("output"),
    cacheReadTokens: count("cacheRead"),
    cacheWriteTokens: count("cacheWrite"),
  };
  return { parts, model, usage, finish: own(FINISHES, reason) };
}

function readResult(message: JsonObject): Utterance[] {
  const [id, name, content] = ["toolCallId", "toolName", "content"].map((key) => field(message, key));
  const text = name === "bash" ? (asString(field(asObject(asArray(content)[0]), "text")) ?? "") : "";
  const isError = field(message, "isError") === true;
  if (isError && text.endsWith("Command aborted")) return resultOf({ id, name, content, refusedBy: "person" });
  const exit = isError && EXIT.exec(text);
  if (!exit) return resultOf({ id, name, content, isError });
  return resultOf({ id, name, ...exited(Number(exit[1]), text.slice(0, exit.index).replace(/^\(no output\)/, "")) });
}
