import { asArray, asNumber, asObject, asString, isObject, type JsonObject } from "../base/json.js";
import { faultIn } from "./about-reply.js";
import { aside, callOf, entryOf, exited, type LogRecord, resultOf } from "./agent-parts.js";
import type { Circumstances, LogLine, TranscriptEntry, Utterance } from "./entries.js";
import { field, said, tag, timeIn } from "./messages.js";
import { notUnderstood, unread } from "./unread.js";

const BOOKKEEPING =
  /^(?:(?:session|system|hook|skill|subagent|permission|tool|external_tool|mcp)\.|assistant\.(?:reasoning|turn|intent|usage|fusion))/;
/** The shell's id differs in every call. */
const EXIT = /\n?<(?:shellId: \S+ completed|exited) with exit code (-?\d+)>$/;
const FEEDBACK = /^The user rejected this tool call\. User feedback: (.+)/s;

export const opensCopilot = (first: JsonObject): boolean =>
  /^(?:session\.\w+|user\.message)$/.test(tag(first, "type") ?? "") && isObject(field(first, "data"));

/** The events of a GitHub Copilot CLI session. A reply's usage and finish are in an event before it. */
export function* readCopilot(records: LogRecord[]): Generator<TranscriptEntry> {
  const start = asObject(field(records.find(({ value }) => tag(value, "type") === "session.start")?.value, "data"));
  const id = asString(field(start, "sessionId"));
  yield {
    type: "conversation",
    id: id && `copilot-cli:${id}`,
    agent: "copilot-cli",
    time: timeIn(field(start, "startTime")),
    project: asString(field(asObject(field(start, "context")), "cwd")),
  };
  let request: Circumstances = {};
  for (const { value, where, line } of records) {
    const [type, data] = [tag(value, "type") ?? "", asObject(field(value, "data")) ?? {}];
    const isSubAgents = field(value, "agentId") || field(data, "parentToolCallId");
    if (isSubAgents || field(value, "ephemeral") === true) continue;
    if (type === "session.usage_record") request = aboutRequest(asObject(field(data, "usage")));
    const read = readEvent(type, data);
    const isReply = type === "assistant.message";
    if (read) yield entryOf({ ...(isReply && request), ...read, time: timeIn(field(value, "timestamp")), line });
    else if (isReply || type === "user.message") yield notUnderstood(where);
    else if (!BOOKKEEPING.test(type)) yield* unread(value, where);
    if (isReply) request = {};
  }
}

function aboutRequest(usage: JsonObject | undefined): Circumstances {
  const count = (name: string) => asNumber(field(usage, name)) ?? 0;
  return {
    finish: tag(usage, "finishReason") === "length" ? "length" : undefined,
    usage: {
      inputTokens: count("inputTokens"),
      outputTokens: count("outputTokens"),
      cacheReadTokens: count("cacheReadTokens"),
      cacheWriteTokens: count("cacheWriteTokens"),
    },
  };
}

function readEvent(type: string, data: JsonObject): LogLine | undefined {
  const content = asString(field(data, "content"));
  switch (type) {
    case "user.message":
      return content === undefined ? undefined : { parts: typed(content, data) };
    case "assistant.message":
      return content === undefined ? undefined : readReply(content, data);
    case "tool.execution_complete":
      return { parts: field(data, "isUserRequested") === true ? [] : readResult(data) };
    case "session.task_complete":
      return { parts: said("assistant", asString(field(data, "summary")) ?? "") };
    case "session.error":
      return { parts: [], fault: faultIn(field(data, "message") ?? "", asNumber(field(data, "statusCode"))) };
    case "session.model_change":
      return { parts: [], model: asString(field(data, "newModel")) };
    case "abort":
      return { parts: [], isInterrupted: true };
    default:
      return undefined;
  }
}

/** A `source` names the skill, the schedule or the agent that wrote it. */
function typed(content: string, data: JsonObject): Utterance[] {
  if ((tag(data, "source") ?? "user") !== "user" || field(data, "isAutopilotContinuation") === true) return [];
  return tag(data, "delivery") === "steering" ? aside(content) : said("user", content);
}

function readReply(content: string, data: JsonObject): LogLine {
  const isCommentary = tag(data, "phase") === "commentary" || undefined;
  const words = said("assistant", content).map((part) => ({ ...part, isCommentary }));
  const calls = asArray(field(data, "toolRequests"))
    .filter(isObject)
    .flatMap((call) => {
      const given = field(call, "arguments");
      // A patch is given as bare text.
      const input = typeof given === "string" && tag(call, "type") === "custom" ? { input: given } : given;
      return callOf(field(call, "toolCallId"), field(call, "name"), input);
    });
  return { parts: [...words, ...calls], model: asString(field(data, "model")) };
}

function readResult(data: JsonObject): Utterance[] {
  const [id, error] = [field(data, "toolCallId"), asObject(field(data, "error"))];
  const content = asString(field(error, "message") ?? field(asObject(field(data, "result")), "content")) ?? "";
  if (tag(error, "code") === "denied") return resultOf({ id, content, refusedBy: "rules" });
  if (tag(error, "code") === "rejected")
    return [...resultOf({ id, content, refusedBy: "person" }), ...aside(FEEDBACK.exec(content)?.[1] ?? "")];
  const exit = EXIT.exec(content);
  if (exit) return resultOf({ id, ...exited(Number(exit[1]), content.slice(0, exit.index)) });
  return resultOf({ id, content, isError: field(data, "success") === false });
}
