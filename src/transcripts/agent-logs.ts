import { asObject, type JsonObject } from "../base/json.js";
import type { Utterance } from "./entries.js";
import { dated, field, readBlock, readMessage, tag } from "./messages.js";

const CLAUDE_CODE_MARKS = ["sessionId", "leafUuid", "snapshot"];
const NOT_THE_CONVERSATION = ["isSidechain", "isMeta", "isCompactSummary", "isApiErrorMessage"];
const CODEX_BOOKKEEPING = ["session_meta", "turn_context", "event_msg", "compacted"];
const CODEX_INSTRUCTIONS = "# AGENTS.md instructions for ";

/** What a line of a Claude Code log or a Codex rollout says: often nothing. Undefined when it is neither. */
export function readLogLine(record: JsonObject): Utterance[] | undefined {
  const type = tag(record, "type");
  const parts = type === undefined ? undefined : (readCodex(record, type) ?? readClaudeCode(record, type));
  return parts && dated(parts, field(record, "timestamp"));
}

function readCodex(record: JsonObject, type: string): Utterance[] | undefined {
  // An `event_msg` repeats what a `response_item` says.
  if (CODEX_BOOKKEEPING.includes(type)) return [];
  const item = type === "response_item" ? asObject(field(record, "payload")) : undefined;
  if (!item) return undefined;
  const parts = tag(item, "type") === "message" ? readMessage(item) : (readBlock(item, "assistant") ?? []);
  return parts?.filter(({ text }) => !text.startsWith(CODEX_INSTRUCTIONS));
}

function readClaudeCode(record: JsonObject, type: string): Utterance[] | undefined {
  if (type !== "user" && type !== "assistant") {
    return CLAUDE_CODE_MARKS.some((key) => field(record, key) !== undefined) ? [] : undefined;
  }
  const inner = asObject(field(record, "message"));
  if (!inner) return undefined;
  return NOT_THE_CONVERSATION.some((key) => field(record, key) === true) ? [] : readMessage({ role: type, ...inner });
}
