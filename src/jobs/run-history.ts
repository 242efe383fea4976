import { clipMiddle } from "../base/clip.js";
import { type CallPart, type Message, type ToolResult, textOf } from "../conversation/messages.js";
import { isConfirmation } from "../conversation/withdrawn.js";
import type { StoredRun } from "../journal/journal.js";
import { readMarkup } from "../reading/markup/read-markup.js";
import { requestOf, standingTurns, type Turn, turnsOf } from "../review/turns.js";

/** Output that is over and done with would be paid for again on every turn. */
const MAX_OUTPUT_LENGTH = 4000;

/**
 * A finished run as a conversation that any model can carry on: what was asked, the calls that ran, the answers that were sent back, and the last words.
 * It comes from the journal, so it has its secrets masked, and no pictures or reasoning.
 */
export function historyOf({ request, events, details }: StoredRun): Message[] {
  if (!request?.prompt) return [];
  const turns = standingTurns(turnsOf(events)).flatMap((turn) => messagesOf(turn, request.tools));
  const answer = String(details?.answer ?? "").trim();
  const sentBack = turns.at(-2);
  const isThere = sentBack?.role === "assistant" && textOf(sentBack.parts) === answer;
  const last: Message[] = answer && !isThere ? [{ role: "assistant", parts: [{ type: "text", text: answer }] }] : [];
  return [...(request.messages ?? []), { role: "user", text: request.prompt }, ...turns, ...last];
}

function messagesOf(turn: Turn, tools: NonNullable<StoredRun["request"]>["tools"]): Message[] {
  const calls = new Map<string, CallPart>();
  const results: ToolResult[] = [];
  let [text, refusal] = ["", ""];
  for (const event of turn.events) {
    if (event.type === "call_started") calls.set(event.call.id, { type: "call", ...event.call });
    if (event.type === "call_finished") {
      const { id, name, content, isError } = event.result;
      results.push({
        id,
        name,
        content: name === "read_file" ? content : clipMiddle(content, MAX_OUTPUT_LENGTH),
        isError,
      });
    }
    if (event.type === "checked" && event.failure)
      refusal = [event.failure.message, event.failure.detail ?? ""].join("\n");
    if (event.type === "reply" && requestOf(turn)?.plan.purpose.kind === "work")
      text = readMarkup({ text: textOf(event.reply.parts) }, tools).answer.trim();
  }
  const said = text && !isConfirmation(text) ? [{ type: "text" as const, text }] : [];
  const note: Message = {
    role: "user",
    text: `That was sent back: ${clipMiddle(refusal.trim(), MAX_OUTPUT_LENGTH)}`,
    isNote: true,
  };
  if (!calls.size) return refusal ? [...(said.length ? [{ role: "assistant" as const, parts: said }] : []), note] : [];
  return [
    { role: "assistant", parts: [...said, ...calls.values()] },
    { role: "tool", results: results.filter(({ id }) => calls.has(id)) },
  ];
}
