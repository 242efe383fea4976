import { asNumber, asObject, asString, type JsonObject, parseJson } from "../base/json.js";
import { faultIn } from "./about-reply.js";
import { exited } from "./agent-parts.js";
import type { Circumstances, LoggedResult, LogLine, Utterance } from "./entries.js";
import { field, narrowedTo, readBlock, readMessage, tag, withoutBlocks } from "./messages.js";

const INSTRUCTIONS = "# AGENTS.md instructions for ";
const INJECTED =
  /<(skill|user_shell_command|turn_aborted|subagents|subagent_notification|hook_prompt|user_action|goal_context|codex_internal_context|recommended_plugins|in-app-browser-context)(?: [^<>]{0,500})?>/g;
const NOTICE =
  /^(?:# AGENTS\.md instructions\n|<\/?image\b[^<>]*>$|Warning: (?:apply_patch was requested|The maximum number of unified exec|Your account was flagged)|Another language model started to solve this problem)/;
/** The editor's extension puts the open files ahead of what was typed. */
const AFTER_CONTEXT =
  /^# (?:Context from my IDE setup|Files mentioned by the user|Selected text).*?\n## My request(?: for Codex)?:/s;

/** What a command's output begins with. Its chunk id and its time differ in every call. */
const HEADER =
  /^(?:(?:Chunk ID|Wall time|Original token count|Total output lines|Exit code): .*\n|Process .*\n)+Output:\n?/;
const EXIT_CODE = /^(?:Exit code:|Process exited with code) (-?\d+)/m;
const REFUSAL =
  /^(?:Wall time: .*\n)?(?:[\w ]{0,40}(?:rejected|aborted) by user|aborted$|\w+ failed.{0,80}rejected by user)/;
/** The log has no flag for an error, so these are Codex's own words for one. */
const FAILURE =
  /^(?:(?:apply_patch|exec_command|write_stdin|unified_exec|tool call|collab \w+)[\w ]{0,20} (?:failed|error)|failed (?:to parse function arguments|in sandbox)|execution error|unsupported (?:custom tool )?call|patch rejected)/;

/** A line of a Codex rollout. Undefined when it is none. */
export function readCodex(record: JsonObject, type: string): LogLine | undefined {
  const payload = asObject(field(record, "payload"));
  const line: LogLine = { agent: "codex", project: asString(field(payload, "cwd")), parts: [] };
  if (type === "session_meta")
    return { ...line, sessionId: asString(field(payload, "id")), isFork: Boolean(field(payload, "forked_from_id")) };
  if (type === "turn_context") return { ...line, model: asString(field(payload, "model")) };
  // Its words only repeat those of a `response_item`.
  if (type === "event_msg") return { ...line, ...readEvent(payload) };
  if (type === "compacted") return line;
  if (type !== "response_item" || !payload) return undefined;
  const parts = tag(payload, "type") === "message" ? readMessage(payload) : readBlock(payload, "assistant");
  // What another agent sent is nobody's words.
  if (tag(payload, "type") === "agent_message" && !parts) return line;
  const read = (part: Utterance): Utterance[] => {
    if (part.text.startsWith(INSTRUCTIONS) && !part.result) return [];
    if (part.text.startsWith(INSTRUCTIONS)) return [{ ...part, text: "", isAdded: true }];
    if (part.result) return [{ ...part, result: readOutput(part.result) }];
    if (part.role === "user") return narrowedTo(wordsIn(part.text), part);
    return [payload.phase === "commentary" ? { ...part, isCommentary: true } : part];
  };
  return parts && { ...line, parts: parts.flatMap(read) };
}

const wordsIn = (text: string): string =>
  NOTICE.test(text) ? "" : withoutBlocks(text, INJECTED).replace(AFTER_CONTEXT, "");

function readEvent(event: JsonObject | undefined): Circumstances {
  const type = tag(event, "type");
  if (type === "turn_aborted") return { isInterrupted: true };
  const error = type === "error" ? event : type === "task_complete" ? asObject(event?.error) : undefined;
  if (error) return { fault: faultIn(asString(error.message) ?? "") };
  if (type === "task_complete") return { lacksAnswer: event?.last_agent_message === null };
  const info = type === "token_count" ? asObject(event?.info) : undefined;
  const last = asObject(info?.last_token_usage);
  if (!last) return {};
  const usage = {
    inputTokens: asNumber(last.input_tokens) ?? 0,
    outputTokens: asNumber(last.output_tokens) ?? 0,
    cacheReadTokens: asNumber(last.cached_input_tokens),
  };
  return { usage, totalTokens: asNumber(asObject(info?.total_token_usage)?.total_tokens) };
}

function readOutput(result: LoggedResult): LoggedResult {
  const { content } = result;
  const [header] = HEADER.exec(content) ?? [];
  if (header) return { ...result, ...exited(Number(EXIT_CODE.exec(header)?.[1] ?? 0), content.slice(header.length)) };
  const wrapped = /^\{\s*"(?:output|metadata)"/.test(content) ? asObject(parseJson(content)) : undefined;
  const code = asNumber(asObject(wrapped?.metadata)?.exit_code);
  if (code !== undefined) return { ...result, ...exited(code, asString(wrapped?.output) ?? "") };
  if (REFUSAL.test(content)) return { ...result, isError: true, refusedBy: "person" };
  return { ...result, isError: result.isError || FAILURE.test(content) };
}
