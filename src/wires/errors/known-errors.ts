// What servers say when they refuse a request. Each row has a real body, with its source, in test/support/error-bodies.ts.
import type { Adaptation } from "../../conversation/messages.js";

export type ErrorMeaning =
  /** The server could not parse the model's call, so the error is the model's reply. */
  | "bad_generation"
  | "refusal"
  | "quota"
  /** A quota, unless the server says that some of it comes back soon. */
  | "daily_limit"
  | "auth"
  /** The input and the output cap together pass a limit, so a lower cap may be enough. */
  | "no_room"
  | "overflow"
  | "rate_limit"
  | "fatal";

export interface KnownError {
  means: ErrorMeaning;
  /** The servers that word it so. */
  from: string;
  /** Held against the error's codes, its message and its details, each on a line of its own. */
  pattern: RegExp;
  /** Words that are too common to trust alone count only with one of these statuses, or with none. */
  statuses?: number[];
}

const row = (means: ErrorMeaning, from: string, pattern: RegExp, ...statuses: number[]): KnownError => ({
  means,
  from,
  pattern,
  ...(statuses.length && { statuses }),
});

/** The first row that matches decides. An error that matches none is classed by its status. */
export const KNOWN_ERRORS: readonly KnownError[] = [
  row("bad_generation", "Groq", /tool_use_failed|output_parse_failed/),
  row("bad_generation", "Ollama", /error parsing tool call/i),
  row("bad_generation", "llama.cpp", /Failed to parse input at pos|does not match the expected .{0,40}format/i),

  row("refusal", "OpenAI", /^.*\binvalid_prompt\b|\b(?:bio|cyber)_policy\b|_policy_violation\b/),
  row("refusal", "OpenAI, without its code", /flagged (?:as potentially violating|for possible)|our safety system/i),
  row("refusal", "Azure", /\bcontent_filter\b|ResponsibleAIPolicyViolation|content management policy/i),
  row("refusal", "Anthropic, Bedrock", /blocked by content filtering/i),
  row("refusal", "Gemini", /PROHIBITED_CONTENT|The response was blocked/),
  row("refusal", "xAI", /violates usage guidelines/i),
  row("refusal", "OpenRouter", /requires moderation|input was flagged/i, 403),
  row("refusal", "DeepSeek, Qwen", /Content Exists Risk|data_?inspection_?failed/i),
  row("refusal", "LiteLLM", /ContentPolicyViolationError/),

  row("quota", "OpenAI", /insufficient_quota|credit_balance|usage_limit_(?:exceeded|reached)|billing_(?:hard|not_)/),
  // Gemini begins a limit of one minute with the same sentence.
  row("quota", "OpenAI, without its code", /exceeded your current quota.{0,200}platform\.openai\.com/i),
  row("quota", "Anthropic, OpenAI", /spend_limit|billing_error/),
  row("quota", "Anthropic", /credit balance is too low|reached your (?:specified )?(?:\w+ )?API usage limit/i),
  // Its `retryDelay` is under a minute even when the day's quota is spent.
  row(
    "quota",
    "Gemini",
    /(?:RESOURCE_EXHAUSTED|Quota exceeded for|QuotaFailure).{0,4000}(?:per[ _]?day|, limit: 0\b)/is,
  ),
  row("quota", "Gemini, xAI", /monthly spending (?:cap|limit)|credits are depleted|used all available credits/i),
  row("quota", "Kimi", /exceeded_current_quota/),
  row("quota", "DeepSeek, OpenRouter", /insufficient (?:balance|credits)|Key limit exceeded/i),
  row("quota", "LiteLLM", /budget_exceeded|Budget has been exceeded|ExceededBudget/),
  row("quota", "DashScope", /\bArrearage\b|account is in good standing|free tier of the model has been exhausted/i),
  row("quota", "Ollama's cloud", /reached your (?:hourly|session|daily|weekly|monthly) usage limit/i),
  row("daily_limit", "Groq, Bedrock, OpenRouter, GitHub Models", /per[ _-]?day|per 86400s/i, 403, 429),

  row("auth", "Anthropic, OpenAI", /authentication_error|permission_error|invalid_api_key/),
  row("auth", "Gemini, xAI", /API key (?:not valid|expired)|API_KEY_INVALID|Incorrect API key/i),

  // No wait makes room for a request that is larger than a whole minute's allowance.
  row("no_room", "Groq, OpenAI", /Request too large.{0,300}tokens per min|\(TPM\): Limit [1-9]\d*, Used 0,/i),
  row("no_room", "Anthropic", /exceed context limit/i),
  row(
    "no_room",
    "OpenAI, DeepSeek, OpenRouter, SGLang",
    /context length.{0,300}\d (?:\w+ ){2,3}(?:completion|output)\b/i,
  ),
  row("no_room", "vLLM", /requested [1-9]\d* output tokens|tokens' is too large.{0,80}context length/i),
  row("no_room", "vLLM, for the cap alone", /tokens=\d+ cannot be greater than max_/),
  row("no_room", "Together, TGI", /`inputs` tokens \+ `max_new_tokens`/),

  row("overflow", "OpenAI", /context_length_exceeded|exceeds? the configured limit|context window/i),
  row("overflow", "Anthropic", /prompt is too long|request_too_large/i),
  row("overflow", "OpenAI, vLLM, Mistral", /maximum (?:context|model) length|context length is only/i),
  row("overflow", "Gemini", /input token count.{0,40}exceeds/i),
  row("overflow", "Groq, Cerebras", /reduce the length of the messages/i),
  row("overflow", "Kimi", /model token limit/i),
  row("overflow", "xAI", /maximum prompt length/i),
  row("overflow", "Bedrock", /input is too long|too many (?:total text bytes|input tokens)/i, 400),
  row("overflow", "llama.cpp", /exceed_context_size|available context size/i),
  row("overflow", "SGLang, Ollama, LM Studio", /(?:(?:longer|greater) than|exceeds) the (?:model's )?context length/i),
  // As a 500, llama.cpp means by the last that other requests have filled its cache, which passes.
  row("overflow", "LM Studio", /context length of only|Context size has been exceeded/i, 400),
  row("overflow", "Copilot", /prompt token count of \d+ exceeds/i),
  row("overflow", "LiteLLM", /ContextWindowExceededError/),

  row("rate_limit", "OpenAI, Anthropic, Gemini", /^.*(?:rate_?limit|slow_down|too_many_requests|RESOURCE_EXHAUSTED)/i),
  row("rate_limit", "Bedrock", /Throttling|Too many (?:tokens|requests), please wait/i, 400, 429),

  // Each may come as a 500, and comes again however often the request is sent.
  row("fatal", "llama.cpp", /Failed to parse tool call arguments as JSON|JSON schema conversion failed/i),
  row("fatal", "llama.cpp", /image input is not supported|unsupported content\[\]\.type|Failed to load image/i),
  row("fatal", "Ollama", /missing data required for image input/i),
  row("fatal", "vLLM", /Unknown part type/i),
];

/** Tried on a refused request. The first row that matches, and that would change this request, is used. */
export const REFUSED_OPTIONS: readonly [Adaptation, RegExp][] = [
  [
    "no_signed_thinking",
    /signature.{0,20}thinking|thinking.{0,60}cannot be modified|must start with a thinking|encrypted.content|reasoning.{0,40}required following item/i,
  ],
  ["always_reasoning_content", /reasoning_content.{0,60}(?:must be passed|is missing)/i],
  // Before the other options, because the error may quote a schema that holds their names.
  [
    "no_format",
    /response.?(?:format|mime|schema)|output_config(?!.effort)|text\.format|output.format|structured.output|json.mode/i,
  ],
  ["no_sampling", /temperature|top_p/i],
  [
    "no_effort",
    /reasoning.effort|output_config(?!.format)|(?:not support|unsupported).{0,40}(?:thinking|effort)|thinking.{0,40}not supported/i,
  ],
  [
    "no_reasoning_echo",
    /reasoning(?:_content|_details)?\b.{0,60}(?:unsupported|not (?:supported|permitted|allowed))|(?:extra|unknown|unrecognized).{0,120}reasoning/i,
  ],
  ["alternate_roles", /unexpected role|roles must alternate/i],
  ["no_forcing", /tool.choice/i],
  ["omit_tools", /tool.choice/i],
  ["no_stream_usage", /stream_options|include_usage/i],
  ["no_caching", /cache_control/i],
  [
    "other_cap_field",
    /use .{0,3}max_(?:completion_)?tokens|(?:unsupported|unknown|unrecognized|extra).{0,80}max_(?:completion_)?tokens/i,
  ],
  // A limit that the answer's schema shares with the tools. It goes first, because thinking is signed over the tools.
  ["no_format", /schema|grammar/i],
  // A parameter's name is refused whether or not its tool is strict.
  ["no_strict", /^(?!.*Property keys should match).*(?:strict|schema|grammar|invalid_function_parameters)/i],
];
