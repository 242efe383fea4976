import type { ToolSpec } from "../schema.js";
import type { MarkupOptions, MarkupReading } from "./reading.js";
import { Scanner } from "./scanner.js";
import { settle } from "./settle.js";

interface ReplyText {
  text: string;
  reasoning?: string;
}

/** Reads the calls that a server left in a reply's text or reasoning. */
export function readMarkup(reply: ReplyText, tools: readonly ToolSpec[], options: MarkupOptions = {}): MarkupReading {
  const scanner = new Scanner(tools, options);
  scanner.finish(reply.text, 0);
  return finishReading(scanner, reply, tools, options);
}

/** Settles a finished scan of the text. The reasoning field is read only when the text says nothing. */
export function finishReading(
  scanner: Scanner,
  { text, reasoning }: ReplyText,
  tools: readonly ToolSpec[],
  options: MarkupOptions,
): MarkupReading {
  const reading = settle(text, scanner, tools);
  if (!reasoning || reading.calls.length || reading.problem || reading.answer.trim()) return reading;
  const thoughts = new Scanner(tools, options, true);
  thoughts.finish(reasoning, 0);
  const { calls, problem } = settle(reasoning, thoughts, tools, true);
  return { ...reading, calls, ...(problem && { problem }) };
}
