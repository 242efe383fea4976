import { expect, it } from "vitest";
import { readError } from "./faults.js";

const wrapped = (message, more = {}) => ({ error: { message, ...more } });

it.each([
  [429, wrapped("Spent", { details: { error_code: "enforced_spend_limit_reached" } }), { kind: "quota" }],
  [429, wrapped("Spent", { type: "exceeded_current_quota_error" }), { kind: "quota" }],
  [
    429,
    [{ error: { code: 429, status: "RESOURCE_EXHAUSTED", message: "Quota exceeded: requests per day" } }],
    { kind: "quota" },
  ],
  [
    429,
    [{ error: { code: 429, status: "RESOURCE_EXHAUSTED", message: "Quota exceeded: requests per minute" } }],
    { kind: "rate_limit" },
  ],
  [429, wrapped("Busy", { type: "engine_overloaded_error" }), { kind: "rate_limit" }],
  [400, wrapped("Your credit balance is too low"), { kind: "quota" }],
  [402, wrapped("Insufficient Balance"), { kind: "quota" }],
  [403, wrapped("Forbidden"), { kind: "auth" }],
  [404, wrapped("no such model"), { kind: "fatal", message: "HTTP 404: no such model" }],
  [408, "", { kind: "transient" }],
  [500, wrapped("Failed to parse tool call arguments as JSON"), { kind: "fatal" }],
  [undefined, wrapped("Upstream is down", { code: 502 }), { kind: "transient", status: 502 }],
  [undefined, wrapped("No credits", { code: 402 }), { kind: "quota" }],
  [undefined, wrapped("Bad field", { type: "invalid_request_error" }), { kind: "fatal" }],
  [
    400,
    wrapped("Provider returned error", { metadata: { raw: "prompt is too long: 8000 tokens > 4000 maximum" } }),
    { kind: "overflow", fits: 0.5 },
  ],
  [400, wrapped("Too big", { code: "context_length_exceeded" }), { kind: "overflow" }],
  [400, wrapped("Your request exceeded model token limit: 262144"), { kind: "overflow" }],
  [
    400,
    [{ error: { message: "The input token count (9000) exceeds the maximum number of tokens allowed (3000)" } }],
    { kind: "overflow" },
  ],
  [
    400,
    { object: "error", message: "Prompt contains 9000 tokens, too large for model with 4000 maximum context length" },
    { kind: "overflow" },
  ],
  [
    400,
    wrapped("No room", { type: "exceed_context_size_error", n_ctx: 2000, n_prompt_tokens: 8000 }),
    { kind: "overflow", fits: 0.25 },
  ],
  [400, { error: "the prompt is longer than the context length" }, { kind: "overflow" }],
  [
    400,
    wrapped(
      "This model's maximum context length is 8192 tokens. However, you requested 8384 tokens (192 in the messages, 8192 in the completion)",
    ),
    { kind: "cap_too_high", maxTokens: 4000 },
  ],
  [
    400,
    wrapped("max_completion_tokens is too large: 32768. qwen-2048b supports at most 16384"),
    { kind: "cap_too_high", maxTokens: 16_384 },
  ],
  [
    400,
    wrapped("Failed to call a function", { code: "tool_use_failed", failed_generation: "<function=a>{}" }),
    { type: "reply", parts: [{ text: "<function=a>{}" }] },
  ],
  [
    400,
    wrapped("Failed to call a function", { code: "tool_use_failed" }),
    { type: "reply", finish: "malformed", parts: [] },
  ],
  [
    500,
    { error: "error parsing tool call: raw='{\"a\": 1', err=unexpected end" },
    { type: "reply", parts: [{ text: '{"a": 1' }] },
  ],
])("reads HTTP %s %j", (status, body, expected) => {
  expect(readError({ status, body })).toMatchObject(expected);
});

it("reads retry-after as a date", () => {
  const header = (name) => (name === "retry-after" ? new Date(Date.now() + 3_600_000).toUTCString() : undefined);
  expect(readError({ status: 429, body: "", header }).retryAfterMs).toBeGreaterThan(3_000_000);
});

it("offers only an adaptation that would change the request", () => {
  const refused = { status: 400, body: wrapped("Invalid schema for function 'a'") };
  expect(readError(refused, ["no_strict"]).adaptation).toBe("no_strict");
  expect(readError(refused, []).kind).toBe("fatal");
});
