import type { Json } from "../base/json.js";
import { callsOf, type Message, textOf } from "./messages.js";

export const isConfirmation = (text: string): boolean =>
  /^(?:`{1,3}(?:json)?\s*)?\{\s*"done"\s*:\s*true\s*\}\s*`{0,3}\.?$/.test(text.trim());

/** Marks the replies since `request` that made no call and are not the run's `output`. */
export function withdrawnMarked(
  messages: Message[],
  request: Message | undefined,
  output: Json | undefined,
): Message[] {
  const from = request ? messages.lastIndexOf(request) : messages.length;
  const answer = output === undefined ? undefined : answerIn(messages.slice(from), output);
  return messages.map((message, at) => {
    if (at < from || message.role !== "assistant" || message === answer || callsOf(message).length) return message;
    // A provider's pause divides one reply into several messages.
    return messages[at + 1]?.role === "assistant" ? message : { ...message, isWithdrawn: true };
  });
}

/** A confirmation is no answer itself, and lets an earlier one stand. */
function answerIn(turns: Message[], output: Json): Message | undefined {
  const [asked, last] = [turns.at(-2), turns.at(-1)];
  if (last?.role !== "assistant") return undefined;
  if (!(asked?.role === "user" && asked.isNote && isConfirmation(textOf(last.parts)))) return last;
  const earlier = turns
    .filter((turn) => turn.role === "assistant")
    .filter(({ parts }) => !isConfirmation(textOf(parts)));
  return earlier.findLast(({ parts }) => textOf(parts).includes(String(output))) ?? earlier.at(-1);
}
