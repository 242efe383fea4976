import type { JsonObject } from "../../base/json.js";
import type { ProviderFault } from "../../conversation/messages.js";

/** A fault from one wire, in the words that the clients of another act on. */

type Words = [status: number, anthropicType: string, openaiType: string, openaiCode?: string];

const REFUSED: Words = [400, "invalid_request_error", "invalid_request_error"];

const WORDS: Partial<Record<ProviderFault["kind"], Words>> = {
  auth: [401, "authentication_error", "invalid_request_error", "invalid_api_key"],
  quota: [429, "billing_error", "insufficient_quota", "insufficient_quota"],
  rate_limit: [429, "rate_limit_error", "rate_limit_error", "rate_limit_exceeded"],
  overflow: [400, "invalid_request_error", "invalid_request_error", "context_length_exceeded"],
  refusal: [400, "invalid_request_error", "invalid_request_error", "content_policy_violation"],
  transient: [503, "api_error", "server_error", "server_error"],
  unknown: [502, "api_error", "server_error", "server_error"],
};

const wordsFor = ({ kind, status }: ProviderFault): Words =>
  WORDS[kind] ?? (status === 404 ? [404, "not_found_error", "invalid_request_error", "model_not_found"] : REFUSED);

export const statusFor = (fault: ProviderFault): number => wordsFor(fault)[0];

/** Claude Code compacts its history on these words. */
export const anthropicError = (fault: ProviderFault): JsonObject => ({
  type: wordsFor(fault)[1],
  message: fault.kind === "overflow" ? `prompt is too long: ${fault.message}` : fault.message,
});

export function openaiError(fault: ProviderFault): JsonObject {
  const [, , type, code = null] = wordsFor(fault);
  return { message: fault.message, type, param: null, code };
}
