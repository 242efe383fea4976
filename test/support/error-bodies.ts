// What servers answer when they refuse a request, and how each answer must be read. Ids and long links are shortened,
// and where a source gives only the words, the envelope is that server's usual one.
// A row is [server, source, status, body, reading]. One with no status comes inside a stream.

/** The server's code is closed and its docs do not give the words, so they are as its clients' logs and tests quote them. */
const QUOTED = "quoted by its clients";
const PI = "badlogic/pi-mono, packages/ai/src/utils/overflow.ts";
const LITELLM = "litellm 1.114, litellm_core_utils/exception_mapping_utils.py";
const ANTHROPIC_SDK = "@anthropic-ai/sdk, src/resources/shared.ts";
const OPENAI_SDK = "openai, src/resources/responses/responses.ts";
const VLLM = "vllm-project/vllm, vllm/renderers/params.py";
const SGLANG = "sgl-project/sglang, its checks of a request";
const thread = (repository, number) => `https://github.com/${repository}/issues/${number}`;

const openai = (message, code = null, type = "invalid_request_error", more = {}) => ({
  error: { message, type, param: null, code, ...more },
});
const anthropic = (message, type = "invalid_request_error", more = {}) => ({
  type: "error",
  error: { type, message, ...more },
});
const google = (code, status, message, ...details) => [{ error: { code, message, status, details } }];
const exhausted = (message, ...details) => google(429, "RESOURCE_EXHAUSTED", message, ...details);
const violated = (quotaId) => ({ "@type": "type.googleapis.com/google.rpc.QuotaFailure", violations: [{ quotaId }] });
const retryIn = (retryDelay) => ({ "@type": "type.googleapis.com/google.rpc.RetryInfo", retryDelay });
const flat = (message) => ({ object: "error", message, type: "BadRequestError", param: null, code: 400 });
const router = (code, message, metadata = undefined) => ({ error: { code, message, metadata } });
const groq = (message) => ({ error: { message, type: "tokens", code: "rate_limit_exceeded" } });
const githubDay = (seconds) => {
  const message = `Rate limit of 8 per 86400s exceeded for UserByModelByDay. Please wait ${seconds} seconds before retrying.`;
  return { error: { code: "RateLimitReached", message, details: message } };
};

const [QUOTA, REFUSAL, AUTH, FATAL, TRANSIENT] = ["quota", "refusal", "auth", "fatal", "transient"].map((kind) => ({
  kind,
}));
const wait = (retryAfterMs) => ({ kind: "rate_limit", retryAfterMs });
const overflow = (limit = undefined, size = undefined) => ({ kind: "overflow", ...(limit && { fits: limit / size }) });
const noRoom = (room) => ({ kind: "cap_too_high", room });
const ceiling = (maxTokens) => ({ kind: "cap_too_high", maxTokens });
const tool = (toolClue) => ({ kind: "fatal", toolClue });

const OVER_QUOTA = "You exceeded your current quota, please check your plan and billing details.";
const OPENAI_QUOTA = `${OVER_QUOTA} For more information on this error, read the docs: https://platform.openai.com/docs/guides/error-codes/api-errors.`;
const FLAGGED =
  "Invalid prompt: your prompt was flagged as potentially violating our usage policy. Please try again with a different prompt.";
const GROQ_MODEL =
  "for model `llama-3.3-70b-versatile` in organization `org_01` service tier `on_demand` on tokens per";
const WINDOW = "This model's maximum context length is";

// biome-ignore format: a row a line
export const ERROR_BODIES = [
  // A wait
  ["Gemini", thread("continuedev/continue", 9570), 429, exhausted(`${OVER_QUOTA} Please retry in 45.578569677s.`, violated("GenerateRequestsPerMinutePerProjectPerModel-FreeTier"), retryIn("45s")), wait(45_579)],
  ["Gemini", "google.rpc.RetryInfo", 429, exhausted(OVER_QUOTA, retryIn("7s")), wait(7000)],
  ["Gemini", thread("googleapis/python-genai", 2065), 429, exhausted("Resource has been exhausted (e.g. check quota)."), wait(undefined)],
  ["OpenAI", OPENAI_SDK, undefined, { error: { code: "rate_limit_exceeded", message: "Rate limit reached on tokens per min (TPM): Limit 30000, Used 29000, Requested 1400. Please try again in 820ms." } }, wait(820)],
  ["Groq", thread("elizaOS/eliza", 4040), 429, groq(`Rate limit reached ${GROQ_MODEL} minute (TPM): Limit 6000, Used 5034, Requested 1443. Please try again in 4.77s.`), wait(4770)],
  ["Groq", thread("continuedev/continue", 10920), 429, groq(`Rate limit reached ${GROQ_MODEL} day (TPD): Limit 100000, Used 97050, Requested 3619. Please try again in 9m38.016s.`), wait(578_016)],
  ["Azure", QUOTED, 429, { error: { code: "429", message: "Requests to the ChatCompletions_Create Operation under Azure OpenAI API version 2025-04-01-preview have exceeded token rate limit of your current OpenAI S0 pricing tier. Please retry after 6 seconds." } }, wait(6000)],
  ["OpenRouter", QUOTED, 429, router(429, "Provider returned error", { raw: "The model is temporarily rate-limited upstream.", retry_after_seconds: 26, retry_after_seconds_raw: 25.917 }), wait(26_000)],
  ["LiteLLM", "litellm 1.114, types/router.py", 429, openai("No deployments available for selected model, Try again in 5 seconds.", "429", "None"), wait(5000)],
  ["Bedrock", QUOTED, undefined, { message: "Too many requests, please wait before trying again." }, wait(undefined)],
  ["GitHub Models", QUOTED, 429, githubDay(4), wait(4000)],

  // A spent allowance
  ["Anthropic", thread("anthropics/claude-code", 38035), 400, anthropic("You have reached your specified API usage limits. You will regain access on 2026-04-01 at 00:00 UTC."), QUOTA],
  ["Anthropic", ANTHROPIC_SDK, 429, anthropic("", "rate_limit_error", { details: { error_code: "enforced_spend_limit_reached" } }), QUOTA],
  ["Anthropic", QUOTED, 400, anthropic("Your credit balance is too low to access the Anthropic API."), QUOTA],
  ["OpenAI", QUOTED, 429, openai(OPENAI_QUOTA, "insufficient_quota", "insufficient_quota"), QUOTA],
  ["OpenAI", QUOTED, 429, { error: { type: "usage_limit_reached", message: "The usage limit has been reached", resets_in_seconds: 7140 } }, QUOTA],
  ["LiteLLM", LITELLM, 429, openai(`litellm.RateLimitError: OpenAIException - ${OPENAI_QUOTA}`, "429", null), QUOTA],
  ["LiteLLM", "litellm 1.114, exceptions.py", 422, openai("Budget has been exceeded! Current cost: 10.2, Max budget: 10.0", "422", "budget_exceeded"), QUOTA],
  ["Gemini", thread("google-gemini/gemini-cli", 8437), 429, exhausted(OVER_QUOTA, violated("GenerateRequestsPerDayPerProjectPerModel-FreeTier"), retryIn("31s")), QUOTA],
  ["Gemini", thread("continuedev/continue", 10062), 429, exhausted(`${OVER_QUOTA}\n* Quota exceeded for metric: generativelanguage.googleapis.com/generate_content_free_tier_requests, limit: 0, model: gemini-2.5-pro\nPlease retry in 20.04466179s.`), QUOTA],
  ["Gemini", QUOTED, 429, exhausted("Your project has exceeded its monthly spending cap. Please go to AI Studio."), QUOTA],
  ["xAI", QUOTED, 403, { code: "permission-denied", error: "Your team has either used all available credits or reached its monthly spending limit." }, QUOTA],
  ["Bedrock", QUOTED, 429, { message: "Too many tokens per day, please wait before trying again." }, QUOTA],
  ["OpenRouter", QUOTED, 429, router(429, "Rate limit exceeded: free-models-per-day. Add 10 credits to unlock 1000 free model requests per day", { headers: { "X-RateLimit-Reset": "4102444800000" } }), QUOTA],
  ["OpenRouter", QUOTED, 403, router(403, "Key limit exceeded (total limit)"), QUOTA],
  ["OpenRouter", QUOTED, 402, router(402, "This request requires more credits, or fewer max_tokens. You requested up to 16384 tokens, but can only afford 59."), QUOTA],
  ["DeepSeek", QUOTED, 402, openai("Insufficient Balance"), QUOTA],
  ["Kimi", QUOTED, 429, { error: { type: "exceeded_current_quota_error", message: "" } }, QUOTA],
  ["GitHub Models", QUOTED, 429, githubDay(83_652), QUOTA],
  ["DashScope", thread("hsliuping/TradingAgents-CN", 170), 400, openai("Access denied, please make sure your account is in good standing.", "Arrearage", "Arrearage"), QUOTA],
  ["DashScope, without its code", thread("anomalyco/opencode", 22994), undefined, openai("Access denied, please make sure your account is in good standing. For details, see: https://help.aliyun.com/zh/model-studio/error-code#overdue-payment"), QUOTA],
  ["DashScope", thread("APIParkLab/APIPark", 394), 400, openai('The free tier of the model has been exhausted. If you wish to continue access the model on a paid basis, please disable the "use free tier only" mode in the management console.'), QUOTA],
  ["Ollama's cloud", thread("continuedev/continue", 9233), 429, { error: "you've reached your hourly usage limit, please wait or upgrade to continue" }, QUOTA],
  ["Ollama's cloud", thread("continuedev/continue", 11444), 429, { error: "you (name) have reached your session usage limit, upgrade for higher limits: https://ollama.com/upgrade" }, QUOTA],
  ["Ollama's cloud", thread("HomericIntelligence/Scylla", 346), 429, { error: "you've reached your weekly usage limit, please wait or upgrade to continue" }, QUOTA],

  // A policy block
  ["OpenAI", thread("MDX-Tom/gpt-instruct", 56), 400, openai(FLAGGED, "invalid_prompt"), REFUSAL],
  ["OpenAI", thread("openai/codex", 7250), undefined, { error: { message: FLAGGED } }, REFUSAL],
  ["OpenAI", OPENAI_SDK, undefined, { error: { code: "bio_policy", message: "" } }, REFUSAL],
  ["OpenAI", QUOTED, undefined, { error: { code: "cyber_policy", message: "This request was flagged for possible cybersecurity risk." } }, REFUSAL],
  ["Azure", LITELLM, 400, openai("The response was filtered due to the prompt triggering Azure OpenAI's content management policy.", "content_filter", null, { innererror: { code: "ResponsibleAIPolicyViolation" } }), REFUSAL],
  ["Anthropic", LITELLM, 400, anthropic("Output blocked by content filtering policy"), REFUSAL],
  ["Gemini", LITELLM, 400, google(400, "INVALID_ARGUMENT", "The response was blocked."), REFUSAL],
  ["xAI", QUOTED, 403, { code: "The caller does not have permission to execute the specified operation", error: "Content violates usage guidelines. Failed check: SAFETY_CHECK_TYPE_BIO" }, REFUSAL],
  ["OpenRouter", QUOTED, 403, router(403, 'Your chosen model requires moderation and your input was flagged for "harassment".', { reasons: ["harassment"], flagged_input: "insufficient credits per day" }), REFUSAL],
  ["DeepSeek", QUOTED, 400, openai("Content Exists Risk"), REFUSAL],
  ["LiteLLM", "litellm 1.114, exceptions.py", 400, openai("litellm.ContentPolicyViolationError: blocked", "400", null), REFUSAL],

  // A bad key
  ["Anthropic", ANTHROPIC_SDK, undefined, anthropic("invalid x-api-key", "authentication_error"), AUTH],
  ["Gemini", LITELLM, 400, google(400, "INVALID_ARGUMENT", "API key not valid. Please pass a valid API key."), AUTH],

  // A cap that does not fit beside the input
  ["Groq", thread("ITSpecialist111/ai_automation_suggester", 61), 413, groq(`Request too large ${GROQ_MODEL} minute (TPM): Limit 6000, Requested 14810, please reduce your message size and try again.`), noRoom({ limit: 6000, total: 14_810 })],
  ["Groq", thread("danielmiessler/Fabric", 364), 429, groq(`Rate limit reached ${GROQ_MODEL} minute (TPM): Limit 7000, Used 0, Requested ~12903. Please try again in 50.597142857s.`), noRoom({ limit: 7000, total: 12_903 })],
  ["OpenAI", thread("TheR1D/shell_gpt", 653), 429, openai("Request too large for gpt-4o in organization org-78 on tokens per min (TPM): Limit 30000, Requested 31538. The input or output tokens must be reduced in order to run successfully.", "rate_limit_exceeded", "tokens"), noRoom({ limit: 30_000, total: 31_538 })],
  ["Anthropic", thread("continuedev/continue", 8454), 400, anthropic("input length and `max_tokens` exceed context limit: 143653 + 64000 > 200000, decrease input length or `max_tokens` and try again"), noRoom({ limit: 200_000, input: 143_653 })],
  ["vLLM", QUOTED, 400, flat(`${WINDOW} 8192 tokens. However, you requested 9096 tokens (5000 in the messages, 4096 in the completion). Please reduce the length of the messages or completion.`), noRoom({ limit: 8192, input: 5000 })],
  ["vLLM", QUOTED, 400, flat(`'max_tokens' or 'max_completion_tokens' is too large: 16000. ${WINDOW} 16384 tokens and your request has 602 input tokens (16000 > 16384 - 602).`), noRoom({ limit: 16_384, input: 602 })],
  ["vLLM", QUOTED, 400, flat(`${WINDOW} 32768 tokens. However, you requested 8192 output tokens and your prompt contains at least 24577 input tokens, for a total of at least 32769 tokens.`), noRoom({ limit: 32_768, input: 24_577 })],
  ["vLLM", QUOTED, 400, flat("You passed 170753 input tokens and requested 32000 output tokens. However, the model's context length is only 202752 tokens, resulting in a maximum input length of 170752 tokens."), noRoom({ limit: 202_752, input: 170_753 })],
  ["vLLM", VLLM, 400, flat("max_completion_tokens=8192 cannot be greater than max_model_len=4096. Please request fewer output tokens."), noRoom({ limit: 4096 })],
  ["SGLang", SGLANG, 400, flat("Requested token count exceeds the model's maximum context length of 65536 tokens. You requested a total of 66644 tokens: 50260 tokens from the input messages and 16384 tokens for the completion."), noRoom({ limit: 65_536, input: 50_260 })],
  ["OpenRouter", PI, 400, router(400, "This endpoint's maximum context length is 32768 tokens. However, you requested about 36192 tokens (20000 of text input, 8000 of tool input, 8192 in the output)."), noRoom({ limit: 32_768, input: 28_000 })],
  ["Together, TGI", LITELLM, 422, { error: "Input validation error: `inputs` tokens + `max_new_tokens` must be <= 4096. Given: 17 `inputs` tokens and 10000 `max_new_tokens`" }, noRoom({ limit: 4096, input: 17 })],

  // A cap above the model's own limit
  ["Anthropic", QUOTED, 400, anthropic("max_tokens: 64000 > 32000, which is the maximum allowed number of output tokens for claude-opus-4-20250514"), ceiling(32_000)],
  ["Bedrock", QUOTED, 400, { message: "The maximum tokens you requested exceeds the model limit of 10000. Try again with a maximum tokens value that is lower than 10000." }, ceiling(10_000)],
  ["Qwen", QUOTED, 400, openai("<400> InternalError.Algo.InvalidParameter: Range of max_tokens should be [1, 8192]"), ceiling(8192)],

  // A full window
  ["Anthropic", PI, 400, anthropic("prompt is too long: 213462 tokens > 200000 maximum"), overflow(200_000, 213_462)],
  ["Anthropic", thread("continuedev/continue", 6080), 400, anthropic("input length and `max_tokens` exceed context limit: 199759 + 8192 > 200000, decrease input length or `max_tokens` and try again"), overflow(200_000, 199_759)],
  ["OpenAI", PI, undefined, openai("Your input exceeds the context window of this model.", "context_length_exceeded"), overflow()],
  ["OpenAI", thread("webtimemachine/wtm2", 579), 400, openai(`${WINDOW} 128000 tokens. However, your messages resulted in 204308 tokens. Please reduce the length of the messages.`), overflow(128_000, 204_308)],
  ["vLLM", thread("vllm-project/vllm", 20409), 400, flat(`${WINDOW} 16384 tokens. However, you requested 122946 tokens (112946 in the messages, 10000 in the completion).`), overflow(16_384, 112_946)],
  ["vLLM", VLLM, 400, flat(`${WINDOW} 8192 tokens. However, your prompt contains at least 8193 input tokens, which exceeds this limit even without any output tokens.`), overflow(8192, 8193)],
  ["Mistral", PI, 400, { object: "error", message: "Prompt contains 40000 tokens and 0 draft tokens, too large for model with 32768 maximum context length", type: "invalid_request_error" }, overflow(32_768, 40_000)],
  ["Gemini", PI, 400, google(400, "INVALID_ARGUMENT", "The input token count (1196265) exceeds the maximum number of tokens allowed (1048575)."), overflow(1_048_575, 1_196_265)],
  ["Groq", PI, 400, openai("Please reduce the length of the messages or completion."), overflow()],
  ["Kimi", PI, 400, openai("Your request exceeded model token limit: 262144 (requested: 291351)"), overflow(262_144, 291_351)],
  ["xAI", PI, 400, { code: "Client specified an invalid argument", error: "This model's maximum prompt length is 131072 but the request contains 537812 tokens." }, overflow(131_072, 537_812)],
  ["Bedrock", PI, 400, { message: "Input is too long for requested model." }, overflow()],
  ["llama.cpp", PI, 400, { error: { code: 400, message: "the request exceeds the available context size, try increasing it", type: "exceed_context_size_error", n_prompt_tokens: 10_000, n_ctx: 4096 } }, overflow(4096, 10_000)],
  ["LM Studio", PI, 400, { error: "The number of tokens to keep from the initial prompt is greater than the context length (n_keep: 8700 >= n_ctx: 8192)." }, overflow(8192, 8700)],
  ["LM Studio", QUOTED, undefined, { error: { message: "Trying to keep the first 15857 tokens when context the overflows. However, the model is loaded with context length of only 4096 tokens, which is not enough." } }, overflow(4096, 15_857)],
  ["Ollama", "ollama/ollama, llm/llama_server.go", 400, { error: "the prompt is longer than the context length" }, overflow()],
  ["Copilot", PI, 400, openai("prompt token count of 70000 exceeds the limit of 64000"), overflow(64_000, 70_000)],
  ["OpenRouter", thread("charmbracelet/crush", 279), 400, router(400, "Provider returned error", { raw: JSON.stringify(anthropic("prompt is too long: 8000 tokens > 4000 maximum")) }), overflow(4000, 8000)],
  ["LiteLLM", "litellm 1.114, exceptions.py", 400, openai("litellm.ContextWindowExceededError: length limit exceeded", "400", null), overflow()],

  // One tool
  ["Anthropic", thread("twilio-labs/mcp", 56), 400, anthropic("tools.178.custom.input_schema.properties: Property keys should match pattern '^[a-zA-Z0-9_.-]{1,64}$'"), tool({ index: 178 })],
  ["OpenAI", QUOTED, 400, openai("Invalid schema for function 'get_spend_limit': got 'type: \"None\"'.", "invalid_function_parameters", undefined, { param: "tools[0].parameters" }), tool({ name: "get_spend_limit", index: 0 })],
  ["Gemini", QUOTED, 400, google(400, "INVALID_ARGUMENT", "* GenerateContentRequest.tools[0].function_declarations[52].parameters.properties[max_tokens].items: missing field."), tool({ index: 52 })],
  ["Vertex", QUOTED, 400, google(400, "INVALID_ARGUMENT", "Unable to submit request because `edit_file` functionDeclaration `parameters.dryRun` schema specified other fields alongside any_of."), tool({ name: "edit_file" })],
  ["Groq", QUOTED, 400, openai("invalid JSON schema for tool bash, tools[0].function.parameters: `additionalProperties:false` must be set on every object"), tool({ name: "bash" })],
  ["Bedrock", QUOTED, 400, { message: "toolConfig.tools.1.toolSpec.inputSchema.json.type must be object" }, tool({ index: 1 })],
  ["SGLang", SGLANG, 400, flat("Tool 4 function has invalid 'parameters' schema: {} is not of type 'array'"), tool({ index: 4 })],
  ["Kimi", QUOTED, 400, openai("tools.function.parameters is not a valid moonshot flavored json schema, details: <At path 'properties.jobs.items': items must be an object>"), tool({ quote: '"jobs":' })],
  ["llama.cpp", QUOTED, 400, { error: { code: 400, message: 'JSON schema conversion failed:\nUnrecognized schema: {"description":"Any value"}', type: "invalid_request_error" } }, tool({ quote: '{"description":"Any value"}' })],

  // A call that the server could not parse
  ["Groq", thread("groq/groq-typescript", 28), 400, openai("Failed to call a function. Please adjust your prompt.", "tool_use_failed", undefined, { failed_generation: "<function=a>{}" }), { type: "reply", finish: "malformed", parts: [{ text: "<function=a>{}" }] }],
  ["Ollama", "ollama/ollama, harmony/harmonyparser.go", 500, { error: "error parsing tool call: raw='{\"a\": 1', err=unexpected end" }, { type: "reply", parts: [{ text: '{"a": 1' }] }],
  ["llama.cpp", QUOTED, 500, { error: { code: 500, message: "Failed to parse input at pos 12", type: "server_error" } }, { type: "reply", finish: "malformed", parts: [] }],

  // An image or a file that the model cannot take
  ["llama.cpp", QUOTED, 500, { error: { code: 500, message: "image input is not supported - hint: if this is unexpected, you may need to provide the mmproj", type: "server_error" } }, FATAL],
  ["Ollama", QUOTED, 500, { error: "this model is missing data required for image input" }, FATAL],
  ["vLLM", QUOTED, 501, { error: { message: "Unknown part type: file", code: 501 } }, FATAL],

  // The rest
  ["llama.cpp", thread("ggml-org/llama.cpp", 25510), 500, { error: { code: 500, message: "Failed to parse tool call arguments as JSON", type: "server_error" } }, FATAL],
  ["OpenAI", OPENAI_SDK, undefined, { error: { code: "image_too_large", message: "" } }, FATAL],
  ["OpenAI", OPENAI_SDK, undefined, { error: { code: "server_error", message: "" } }, TRANSIENT],
  ["Anthropic", ANTHROPIC_SDK, 529, anthropic("Overloaded", "overloaded_error"), TRANSIENT],
  ["llama.cpp", QUOTED, 500, { error: { code: 500, message: "Context size has been exceeded.", type: "server_error" } }, TRANSIENT],
].map(([server, source, status, body, reading]) => ({ server, source, status, body, reading }));
