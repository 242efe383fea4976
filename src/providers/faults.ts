import { clip } from "../reading/clip.js";
import { asNumber, asObject, asString, type Json, type JsonObject, parseJson } from "../reading/json.js";
import type { Adaptation, ModelResult, ProviderFault } from "../recovery/messages.js";

export interface ErrorResponse {
  /** Absent for an error inside a stream or a 200. */
  status?: number;
  body: Json;
  header?(name: string): string | undefined;
}

export const transient = (message: string): ProviderFault => ({ type: "fault", kind: "transient", message });

const QUOTA =
  /insufficient_quota|credit_balance|spend_limit|usage_limit_exceeded|exceeded_current_quota|billing_error|credit balance is too low|insufficient (?:balance|credits)|per[ _]?day/i;
const AUTH = /authentication_error|permission_error|invalid_api_key|API key not valid/i;
const RATE_LIMIT = /rate_?limit|slow_down|RESOURCE_EXHAUSTED/i;
/** Anthropic, OpenAI, vLLM, Kimi, Gemini, Groq, Mistral, SGLang, llama.cpp and Ollama each have their own words. */
const OVERFLOW =
  /context_length_exceeded|exceed_context_size|request_too_large|prompt is too long|maximum context length|context window|maximum model length|model token limit|input token count.{0,40}exceeds|reduce the length of the messages|available context size|longer than the (?:model's )?context length|exceed context limit/i;
const CAP_FIELD = /max_(?:completion_|output_|new_)?tokens|maxOutputTokens/i;
const TOO_HIGH = /too large|maximum|at most|less than|exceed|range|>|<=/i;
/** llama.cpp gives this as a 500, and it comes again however often the request is retried. */
const POISONED_HISTORY = /Failed to parse tool call arguments as JSON/i;
const BAD_GENERATION =
  /tool_use_failed|error parsing tool call|output_parse_failed|Failed to parse input at pos|does not match the expected .{0,40}format/i;
const REFUSED_REQUEST = /invalid_request_error|not_found_error|INVALID_ARGUMENT|BadRequest/;

/** The first row whose pattern matches, among the adaptations that would change this request, is used. */
const REFUSALS: [Adaptation, RegExp][] = [
  [
    "no_signed_thinking",
    /signature.{0,20}thinking|thinking.{0,60}cannot be modified|must start with a thinking|encrypted.content|reasoning.{0,40}required following item/i,
  ],
  ["always_reasoning_content", /reasoning_content.{0,60}(?:must be passed|is missing)/i],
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
  ["no_strict", /strict|schema|grammar|invalid_function_parameters/i],
];

/** The error object in any of the shapes that servers use: wrapped, in an array (Gemini), or flat (Mistral). */
function errorIn(body: Json): JsonObject {
  const outer = asObject(Array.isArray(body) ? body[0] : body) ?? { message: body };
  return asObject(outer.error) ?? (typeof outer.error === "string" ? { ...outer, message: outer.error } : outer);
}

function wordsOf(error: JsonObject): string {
  const said = error.message ?? error.detail ?? error;
  const upstream = asString(asObject(error.metadata)?.raw);
  const text = `${asString(said) ?? JSON.stringify(said)}${upstream ? ` (${upstream})` : ""}`.slice(0, 4000);
  return (/^\s*</.test(text) ? text.replace(/<[^<>]*>/g, " ") : text).replace(/\s+/g, " ").trim();
}

/** Classes an error by its status and codes first, and by its words last. `applicable` lists what could be adapted. */
export function readError(
  { status: outer, body, header }: ErrorResponse,
  applicable: readonly Adaptation[] = [],
): ModelResult {
  const error = errorIn(typeof body === "string" ? (parseJson(body) ?? body) : body);
  const coded = Number(error.code);
  const status = outer ?? (coded >= 400 && coded < 600 ? coded : undefined);
  const words = wordsOf(error);
  const codes = [error.type, error.code, error.status, asObject(error.details)?.error_code].filter(asString).join(" ");
  const all = `${codes} ${words}`;
  const retryAfterMs = header && retryAfter(header);
  const fault = (kind: ProviderFault["kind"], more: Partial<ProviderFault> = {}): ProviderFault => ({
    type: "fault",
    kind,
    message: clip(`${status ? `HTTP ${status}` : "the provider failed"}${words ? `: ${words}` : ""}`, 400),
    status,
    retryAfterMs,
    ...more,
  });

  if (BAD_GENERATION.test(all)) return badGeneration(error, words);
  if (status === 402 ? retryAfterMs === undefined : QUOTA.test(all) && !(/per[ _]?day/i.test(all) && retryAfterMs)) {
    return fault("quota");
  }
  if (status === 401 || AUTH.test(all)) return fault("auth");
  if (status === 429 || status === 402 || RATE_LIMIT.test(codes)) return fault("rate_limit");
  const maxTokens = roomForOutput(words);
  if (maxTokens) return fault("cap_too_high", { maxTokens });
  if (status === 413 || OVERFLOW.test(all)) return fault("overflow", { fits: shareThatFits(error, words) });
  if (status === 403) return fault(/moderation|flagged/i.test(all) ? "fatal" : "auth");
  if (POISONED_HISTORY.test(words)) return fault("fatal");
  const isRefused = status ? status < 500 && ![408, 409, 425].includes(status) : REFUSED_REQUEST.test(codes);
  const refusal = REFUSALS.find(([name, pattern]) => applicable.includes(name) && pattern.test(all));
  if (refusal && (isRefused || refusal[0] === "alternate_roles"))
    return fault("refused_option", { adaptation: refusal[0] });
  if (!isRefused) return fault(header?.("x-should-retry") === "false" ? "fatal" : "transient");
  if (CAP_FIELD.test(all) && TOO_HIGH.test(words)) return fault("cap_too_high", { maxTokens: statedCeiling(words) });
  return fault(header?.("x-should-retry") === "true" ? "transient" : "fatal");
}

/** Groq and Ollama answer a call that they could not parse with an error. It is the model's reply, and is read as one. */
function badGeneration(error: JsonObject, words: string): ModelResult {
  const text = asString(error.failed_generation) ?? /raw='(.*)'/s.exec(asString(error.message) ?? "")?.[1] ?? "";
  return {
    type: "reply",
    parts: text ? [{ type: "text", text }] : [],
    finish: "malformed",
    finishDetail: clip(words, 300),
  };
}

function retryAfter(header: (name: string) => string | undefined): number | undefined {
  const [milliseconds, value] = [header("retry-after-ms"), header("retry-after")];
  const inSeconds = value?.trim() ? Number(value) * 1000 : Number.NaN;
  const readings = [Number.parseFloat(milliseconds ?? ""), inSeconds, Date.parse(value ?? "") - Date.now()];
  const wait = readings.find(Number.isFinite);
  return wait === undefined ? undefined : Math.max(0, wait);
}

const numbersIn = (words: string): number[] =>
  (words.match(/\d[\d,]*/g) ?? []).map((digits) => Number(digits.replaceAll(",", "")));
const MIN_USEFUL_CAP = 1024;

/** vLLM and DeepSeek count the output cap against the window, so a lower cap can be all that is needed. */
function roomForOutput(words: string): number | undefined {
  const window = /(?:context|model) length (?:is|of) (\d+)/.exec(words)?.[1];
  const input = /(\d+) (?:in the messages|input tokens|tokens from the input|of text input)/.exec(words)?.[1];
  const room = Number(window) - Number(input);
  // Half is left over, since the history will grow.
  return room >= MIN_USEFUL_CAP * 2 ? Math.floor(room / 2) : undefined;
}

function statedCeiling(words: string): number | undefined {
  const stated = numbersIn(words.replace(/[a-z][\w.-]*\d[\w.-]*/gi, "")).filter((number) => number >= 256);
  return stated.length ? Math.min(...stated) : undefined;
}

function shareThatFits(error: JsonObject, words: string): number | undefined {
  const given = [asNumber(error.n_ctx), asNumber(error.n_prompt_tokens)].filter((number) => number !== undefined);
  const figures =
    given.length === 2
      ? given
      : numbersIn(words)
          .filter((number) => number >= 1000)
          .slice(0, 2);
  return figures.length === 2 ? Math.min(...figures) / Math.max(...figures) : undefined;
}
