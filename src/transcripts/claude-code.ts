import { asArray, asNumber, asObject, asString, type Json, type JsonObject, own } from "../base/json.js";
import { aboutReply, faultIn } from "./about-reply.js";
import { aside, injected } from "./agent-parts.js";
import type { Circumstances, LogLine, Utterance } from "./entries.js";
import { field, narrowedTo, readMessage, tag, withoutBlocks } from "./messages.js";

const MARKS = ["sessionId", "leafUuid", "snapshot"];
/** The types of line that hold text, and no message. */
const BOOKKEEPING = ["system", "summary", "attachment", "progress", "queue-operation", "last-prompt"];
const TITLES = ["customTitle", "aiTitle", "summary"];
const NOT_THE_CONVERSATION = ["isSidechain", "isMeta", "isCompactSummary"];
/** The model of a reply that Claude Code wrote itself. */
const SYNTHETIC = "<synthetic>";

const INJECTED =
  /<(command-(?:name|message|args|contents)|local-command-\w+|bash-(?:input|stdout|stderr|notification)|(?:task|agent)-notification|ide_\w+|[\w-]+-hook|teammate-message|cross-session-message|channel|tick)(?: [^<>]{0,500})?>/g;
const INTERRUPTION = /^\[Request interrupted by user[^\]]*\]/;
const NOTICE =
  /^(?:<task-notification>|<bash-std(?:out|err)>|<channel |Caveat: The messages below were generated|This session is being continued from a previous|Base directory for this skill: |\w+ hook feedback:|Unknown (?:slash command|skill): )/;
const PERSONS_REFUSAL =
  /^(?:The user doesn't want to (?:proceed with|take) this|(?:Exit code \d+\s)?\[Request interrupted by user)/;
const RULES_REFUSAL = /^(?:Claude requested permissions to|Permission (?:to use|for this) .* (?:denied|rejected))/s;
const REASON = /(?:the user said:|reason for the rejection:)\s*(.+?)(?:\n\nNote: The user's next message.*)?$/s;
const QUEUED =
  /<system-reminder>\s*The user sent (?:the following message|a new message while you were working):\n(.*?)\n\n(?:IMPORTANT: After completing|Please address this message)/s;
/** What the `error` of a line stands for, when its text names no status. */
const STATUSES: Record<string, number> = {
  authentication_failed: 401,
  billing_error: 402,
  rate_limit: 429,
  invalid_request: 400,
};

export const isKnownToClaudeCode = (type: string): boolean => ["user", "assistant", ...BOOKKEEPING].includes(type);

/** A line of a Claude Code log. Undefined when it is none. */
export function readClaudeCode(record: JsonObject, type: string): LogLine | undefined {
  const isMessage = type === "user" || type === "assistant";
  const inner = asObject(field(record, "message"));
  if (isMessage ? !inner : MARKS.every((key) => field(record, key) === undefined)) return undefined;
  const line: LogLine = { agent: "claude-code", project: asString(field(record, "cwd")), parts: [] };
  if (!isMessage) line.title = TITLES.map((key) => asString(field(record, key))).find(Boolean);
  if (type === "user" && field(record, "isSidechain") !== true && isStopHooks(field(inner, "content")))
    line.isSentBack = true;
  if (NOT_THE_CONVERSATION.some((key) => field(record, key) === true)) return line;
  line.lineId = asString(field(record, "uuid"));
  if (tag(record, "subtype") === "api_error")
    return { ...line, retriedFault: retried(asObject(field(record, "error"))) };
  if (!isMessage || !inner) return { ...line, parts: queuedIn(asObject(field(record, "attachment"))) };
  const message = { role: type, ...inner };
  const parts = readMessage(message);
  if (field(record, "isApiErrorMessage") === true) return { ...line, ...apiError(record, parts?.[0]?.text ?? "") };
  if (!parts) return undefined;
  if (field(inner, "model") === SYNTHETIC) return { ...line, parts: parts.map(injected) };
  if (type === "assistant") return { ...line, ...aboutReply(message), replyId: asString(field(inner, "id")), parts };
  const read = (part: Utterance) => (part.result ? readResult(part, record) : readUser(part, record));
  const isInterrupted = parts.some(({ role, text }) => role === "user" && INTERRUPTION.test(text));
  return { ...line, isInterrupted, parts: [...parts.flatMap(read), ...remindedOf(field(inner, "content"))] };
}

function isFromProgram(record: JsonObject): boolean {
  const origin = tag(asObject(field(record, "origin")), "kind");
  return origin !== undefined && origin !== "human";
}

function wordsIn(text: string): string {
  if (NOTICE.test(text)) return "";
  const inTag = (name: string) => new RegExp(`<${name}>(.*?)</${name}>`, "s").exec(text)?.[1] ?? "";
  if (text.startsWith("<command-")) return `${inTag("command-name").replace(/^(?=\w)/, "/")} ${inTag("command-args")}`;
  return withoutBlocks(text, INJECTED).replace(INTERRUPTION, "");
}

const readUser = (part: Utterance, record: JsonObject): Utterance[] =>
  narrowedTo(isFromProgram(record) ? "" : wordsIn(part.text), part);

/** A refusal's reason and the answers to the agent's questions are a person's words, inside a result. */
function readResult(part: Utterance, record: JsonObject): Utterance[] {
  const { result } = part;
  if (result?.isError && PERSONS_REFUSAL.test(result.content))
    return [{ ...part, result: { ...result, refusedBy: "person" } }, ...aside(REASON.exec(result.content)?.[1] ?? "")];
  if (result?.isError && RULES_REFUSAL.test(result.content))
    return [{ ...part, result: { ...result, refusedBy: "rules" } }];
  const answers = asObject(asObject(field(record, "toolUseResult"))?.answers) ?? {};
  return [part, ...aside(Object.values(answers).filter(asString).join("\n"))];
}

/** What a person typed while the agent was at work. The same queue carries the program's own notices. */
function queuedIn(attachment: JsonObject | undefined): Utterance[] {
  if (tag(attachment, "type") !== "queued_command" || !attachment) return [];
  if (isFromProgram(attachment) || attachment.isMeta || (attachment.commandMode ?? "prompt") !== "prompt") return [];
  const parts = readMessage({ role: "user", content: attachment.prompt ?? null }) ?? [];
  return parts.flatMap(({ text }) => aside(wordsIn(text)));
}

/** Older releases put it in a reminder. One inside a result is left there, since a file or a page could forge it. */
function remindedOf(content: Json | undefined): Utterance[] {
  const texts = typeof content === "string" ? [content] : asArray(content).map((block) => asObject(block)?.text);
  return texts.flatMap((text) => aside(wordsIn(QUEUED.exec(asString(text) ?? "")?.[1] ?? "")));
}

function isStopHooks(content: Json | undefined): boolean {
  const text = asString(content) ?? asString(asObject(asArray(content)[0])?.text);
  return text?.startsWith("Stop hook feedback:") === true;
}

/** With no status, the request never reached the provider. */
function retried(error: JsonObject | undefined): Circumstances["fault"] {
  const status = asNumber(error?.status);
  if (status) return faultIn(error?.error ?? "", status);
  return { type: "fault", kind: "transient", message: "the provider could not be reached" };
}

function apiError(record: JsonObject, text: string): Circumstances {
  const error = tag(record, "error") ?? "";
  if (/reached its context window limit/.test(text)) return { finish: "window" };
  if (error === "max_output_tokens" || /exceeded the \d+ output token maximum/.test(text)) return { finish: "length" };
  if (/^API Error: Request was aborted/.test(text)) return { isInterrupted: true };
  const [start = "", status] = /^API Error:? (?:(\d{3}) )?/.exec(text) ?? [];
  // With the hour at which a limit ends, no two of them would be in one group.
  const body = text.slice(start.length).replace(/ · (?:resets |Please run \/login).*/s, "");
  return { fault: faultIn(body, status ? Number(status) : own(STATUSES, error)) };
}
