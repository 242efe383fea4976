import { asNumber, asObject, asString, type Json, type JsonObject, own } from "../base/json.js";
import type { ProviderFault, TokenCounts } from "../conversation/messages.js";
import { readError } from "../wires/errors/read-error.js";
import { countsOf, FINISHES } from "../wires/messages/read-reply.js";
import type { Circumstances } from "./entries.js";
import { field, tag } from "./messages.js";

/** What a stored reply of the Messages or the Chat Completions API says of itself. */
export function aboutReply(message: JsonObject): Circumstances {
  if (tag(message, "role") !== "assistant") return {};
  const reason = tag(message, "stop_reason") ?? tag(message, "finish_reason") ?? "";
  return {
    model: asString(field(message, "model")),
    finish: reason === "length" ? reason : own(FINISHES, reason),
    usage: usageIn(asObject(field(message, "usage"))),
  };
}

function usageIn(usage: JsonObject | undefined): TokenCounts | undefined {
  const inputTokens = asNumber(usage?.prompt_tokens);
  if (inputTokens === undefined) return usage && countsOf(usage);
  const cacheReadTokens = asNumber(asObject(usage?.prompt_tokens_details)?.cached_tokens);
  return { inputTokens, outputTokens: asNumber(usage?.completion_tokens) ?? 0, cacheReadTokens };
}

/** A provider's error, as an agent's program noted it. */
export function faultIn(body: Json, status?: number): ProviderFault | undefined {
  const read = readError({ status, body });
  return read.type === "fault" ? read : undefined;
}
