import { asNumber, asObject, type JsonObject } from "../base/json.js";

/**
 * The reasoning that a usage report leaves out of its output, as xAI's and Gemini's do. It is billed as output all the
 * same. Both of OpenAI's wires are read.
 */
export function uncountedReasoning(usage: JsonObject): number {
  const input = asNumber(usage.prompt_tokens ?? usage.input_tokens);
  const output = asNumber(usage.completion_tokens ?? usage.output_tokens) ?? 0;
  const total = asNumber(usage.total_tokens);
  const details = asObject(usage.completion_tokens_details ?? usage.output_tokens_details);
  const reasoning = asNumber(details?.reasoning_tokens ?? usage.reasoning_tokens) ?? 0;
  // With no total to go by, only reasoning that is larger than the output is surely no part of it.
  if (input === undefined || total === undefined) return reasoning > output ? reasoning : 0;
  // A proxy for Claude may have the cache in its total, and not in its input.
  const cached = (asNumber(usage.cache_read_input_tokens) ?? 0) + (asNumber(usage.cache_creation_input_tokens) ?? 0);
  const rest = total - input - output - cached;
  return Math.max(0, reasoning - output, reasoning ? Math.min(reasoning, rest) : rest);
}
