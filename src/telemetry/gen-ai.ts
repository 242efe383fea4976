/** unloop's values under the names of OpenTelemetry's GenAI conventions, which are still in development. */
import type { Attributes } from "@opentelemetry/api";
import { parseJson } from "../base/json.js";
import type { Reply, ReplyPart, TokenCounts } from "../conversation/messages.js";

export const modelAttributes = ({ provider, model }: { provider: string; model: string }): Attributes => ({
  "gen_ai.provider.name": provider,
  "gen_ai.request.model": model,
});

export const usageAttributes = (usage: TokenCounts): Attributes => ({
  "gen_ai.usage.input_tokens": usage.inputTokens,
  "gen_ai.usage.output_tokens": usage.outputTokens,
  "gen_ai.usage.cache_read.input_tokens": usage.cacheReadTokens,
  "gen_ai.usage.cache_write.input_tokens": usage.cacheWriteTokens,
});

export const inputMessages = (prompt: string | undefined) => [
  { role: "user", parts: [{ type: "text", content: prompt }] },
];

export const outputMessages = ({ parts, finish }: Reply) => [
  { role: "assistant", parts: parts.flatMap(partOf), finish_reason: finish },
];

function partOf(part: ReplyPart): object[] {
  if (part.type === "opaque") return [];
  if (part.type !== "call") return [{ type: part.type, content: part.text }];
  return [{ type: "tool_call", id: part.id, name: part.name, arguments: parseJson(part.raw) ?? part.raw }];
}
