import { type CallPart, type Message, type ToolResult, textOf } from "../conversation/messages.js";
import { isConfirmation } from "../conversation/withdrawn.js";
import type { StoredRun } from "../journal/journal.js";
import { readMarkup } from "../reading/markup/read-markup.js";
import { requestOf, standingTurns, type Turn, turnsOf } from "../review/turns.js";

/**
 * A finished run as a conversation that any model can carry on: what was asked, the calls that ran, and the last words.
 * It comes from the journal, so it has its secrets masked, and no pictures, reasoning or notes.
 */
export function historyOf({ request, events, details }: StoredRun): Message[] {
  if (!request?.prompt) return [];
  const turns = standingTurns(turnsOf(events)).flatMap((turn) => messagesOf(turn, request.tools));
  const answer = String(details?.answer ?? "").trim();
  const last: Message[] = answer ? [{ role: "assistant", parts: [{ type: "text", text: answer }] }] : [];
  return [...(request.messages ?? []), { role: "user", text: request.prompt }, ...turns, ...last];
}

function messagesOf(turn: Turn, tools: NonNullable<StoredRun["request"]>["tools"]): Message[] {
  const calls = new Map<string, CallPart>();
  const results: ToolResult[] = [];
  let text = "";
  for (const event of turn.events) {
    if (event.type === "call_started") calls.set(event.call.id, { type: "call", ...event.call });
    if (event.type === "call_finished") {
      const { id, name, content, isError } = event.result;
      results.push({ id, name, content, isError });
    }
    if (event.type === "reply" && requestOf(turn)?.plan.purpose.kind === "work")
      text = readMarkup({ text: textOf(event.reply.parts) }, tools).answer.trim();
  }
  if (!calls.size) return [];
  const said = text && !isConfirmation(text) ? [{ type: "text" as const, text }] : [];
  return [
    { role: "assistant", parts: [...said, ...calls.values()] },
    { role: "tool", results: results.filter(({ id }) => calls.has(id)) },
  ];
}
