import { isMedia } from "./content.js";
import type { Message } from "./messages.js";

export const CHARACTERS_A_TOKEN = 4;
/** About what a provider charges for a picture of the largest size that it keeps. */
const TOKENS_A_MEDIUM = 1600;

export const mediaIn = (message: Message): number =>
  (message.role === "tool" ? message.results : message.role === "user" ? [message] : [])
    .flatMap(({ parts = [] }) => parts)
    .filter(isMedia).length;

/** A guess at a request's input, for where no tokenizer is at hand. */
export function estimateTokens(system: string, messages: readonly Message[], tools: readonly object[]): number {
  const characters = messages.reduce(
    (sum, message) => sum + sizeOf(message),
    system.length + JSON.stringify(tools).length,
  );
  const media = messages.reduce((sum, message) => sum + mediaIn(message), 0);
  return Math.ceil(characters / CHARACTERS_A_TOKEN) + media * TOKENS_A_MEDIUM;
}

/** Characters of a message that a model reads as text. */
export function sizeOf(message: Message): number {
  if (message.role === "user") return message.text.length;
  if (message.role === "tool") return message.results.reduce((sum, result) => sum + result.content.length, 0);
  return message.parts.reduce((sum, part) => {
    if (part.type === "call") return sum + JSON.stringify(part.arguments).length;
    return sum + (part.type === "text" ? part.text.length : 0);
  }, 0);
}
