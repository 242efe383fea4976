import { clip } from "../../base/clip.js";
import { asNumber, asObject, asString, type Json, type JsonObject, parseJson } from "../../base/json.js";
import type { Adaptation, ModelResult, ProviderFault, ToolClue } from "../../conversation/messages.js";
import { leavesRoom } from "../../recovery/output-cap.js";
import { type ErrorMeaning, KNOWN_ERRORS, type KnownError, REFUSED_OPTIONS } from "./known-errors.js";
import { toolClueIn } from "./refused-tool.js";
import { shareThatFits, statedCeiling, statedRoom } from "./stated-sizes.js";
import { statedWait } from "./stated-wait.js";

export interface ErrorResponse {
  /** Absent for an error inside a stream or a 200. */
  status?: number;
  body: Json;
  header?(name: string): string | undefined;
}

export const transient = (message: string): ProviderFault => ({ type: "fault", kind: "transient", message });

/** An error, taken out of whatever shape its server gave it. */
interface Said {
  error: JsonObject;
  status: number | undefined;
  codes: string;
  words: string;
  /** A line each for the codes, the words and the details, without what they quote of the request. */
  text: string;
  toolClue: ToolClue | undefined;
}

type FaultFields = Pick<ProviderFault, "kind"> & Partial<ProviderFault>;

const MAX_WORDS = 4000;
/** An allowance that stays spent for this long is the user's to deal with, and is not waited for. */
const SPENT_FOR_MS = 2 * 3_600_000;
/** The codes that stand for a 400 inside a stream, where there is no status. */
const REFUSED_REQUEST = /\binvalid_|not_found|BadRequest|ValidationException|image_|unsupported_|_mismatch/i;
const CAP_FIELD = /max_?(?:completion_?|output_?|new_)?tokens|maximum tokens/i;
const TOO_HIGH = /too large|maximum|at most|less than|exceed|range|>|<=/i;
/** A validation error repeats the value that it refused, which may hold any words. */
const QUOTED_INPUT = /['"](?:flagged_)?input\\*['"]: ?.*/;

/** The one reading of a provider's error, on every surface. `applicable` lists what could be adapted. */
export function readError(response: ErrorResponse, applicable: readonly Adaptation[] = []): ModelResult {
  const said = saidIn(response);
  const { status, words } = said;
  const means = meaningOf(said);
  if (means === "bad_generation") return badGeneration(said);
  const retryAfterMs = statedWait(said.text, response.header);
  const fault = (reading: FaultFields): ProviderFault => ({
    type: "fault",
    message: clip(`${status ? `HTTP ${status}` : "the provider failed"}${words ? `: ${words}` : ""}`, 400),
    status,
    retryAfterMs,
    ...reading,
  });

  if (means === "refusal" || means === "quota") return fault({ kind: means });
  if (means === "daily_limit" || status === 402)
    return fault({ kind: (retryAfterMs ?? Infinity) < SPENT_FOR_MS ? "rate_limit" : "quota" });
  if (means === "auth" || status === 401) return fault({ kind: "auth" });
  if (means === "no_room") return fault(sizeReading(said));
  if (means === "rate_limit" || status === 429) return fault({ kind: "rate_limit" });
  if (means === "overflow" || status === 413) return fault(overflow(said));
  if (status === 403) return fault({ kind: "auth" });
  const isRefused =
    means === "fatal" ||
    (status ? status < 500 && ![408, 409, 425].includes(status) : REFUSED_REQUEST.test(said.codes));
  const mend = mendFor(said, isRefused, applicable);
  const advice = response.header?.("x-should-retry");
  return fault(mend ?? { kind: (isRefused ? advice !== "true" : advice === "false") ? "fatal" : "transient" });
}

function meaningOf({ status, text, toolClue }: Said): ErrorMeaning | undefined {
  const applies = ({ statuses, means }: KnownError) =>
    // An error about a tool quotes its name and its schema, which may hold any words.
    toolClue ? means === "bad_generation" || means === "fatal" : !status || (statuses?.includes(status) ?? true);
  return KNOWN_ERRORS.find((known) => applies(known) && known.pattern.test(text))?.means;
}

/** What could be changed so that the server takes the request. */
function mendFor(said: Said, isRefused: boolean, applicable: readonly Adaptation[]): FaultFields | undefined {
  const { codes, words, text, toolClue } = said;
  const options = toolClue ? applicable.filter((name) => name === "no_strict") : applicable;
  const [adaptation] =
    REFUSED_OPTIONS.find(([name, pattern]) => options.includes(name) && pattern.test(`${codes} ${words}`)) ?? [];
  // A chat template that refuses the order of the roles gives a 500.
  if (adaptation && (isRefused || adaptation === "alternate_roles")) return { kind: "refused_option", adaptation };
  if (!isRefused) return undefined;
  if (toolClue) return { kind: "fatal", toolClue };
  return CAP_FIELD.test(text) && TOO_HIGH.test(words)
    ? { kind: "cap_too_high", maxTokens: statedCeiling(words) }
    : undefined;
}

const overflow = ({ error, words }: Said): FaultFields => ({ kind: "overflow", fits: shareThatFits(error, words) });

function sizeReading(said: Said): FaultFields {
  const room = statedRoom(said.words);
  if (room && leavesRoom(room)) return { kind: "cap_too_high", room };
  return room?.input ? { kind: "overflow", fits: room.limit / room.input } : overflow(said);
}

function saidIn({ status, body }: ErrorResponse): Said {
  const error = errorIn(typeof body === "string" ? (parseJson(body) ?? body) : body);
  const { type, code, details, param, innererror } = error;
  const { raw, flagged_input, ...metadata } = asObject(error.metadata) ?? {};
  const codes = [type, code, error.status].filter(asString).join(" ");
  const words = wordsOf(error.message ?? error.detail ?? error, raw);
  const more = JSON.stringify([param, details, innererror, metadata]).slice(0, MAX_WORDS);
  const coded = [code, error.status]
    .map((value) => asNumber(value) ?? Number(asString(value)))
    .find((number) => number >= 400 && number < 600);
  const text = [codes, words.replace(QUOTED_INPUT, ""), more].join("\n");
  return { error, status: status ?? coded, codes, words, text, toolClue: toolClueIn(text) };
}

/** The error object in any of the shapes that servers use: wrapped, in an array (Gemini), or flat (Mistral). */
function errorIn(body: Json): JsonObject {
  let error = asObject(Array.isArray(body) ? body[0] : body) ?? { message: body };
  for (let inner = wrappedIn(error); inner; inner = wrappedIn(error)) error = inner;
  return typeof error.error === "string"
    ? { ...error, message: [error.error, error.message].filter(asString).join(": ") }
    : error;
}

const wrappedIn = (outer: JsonObject) => asObject(outer.error ?? asObject(outer.response)?.error);

/** OpenRouter gives its upstream's own error apart. */
function wordsOf(message: Json, upstream: Json | undefined): string {
  const written = (value: Json) => asString(value) ?? JSON.stringify(value);
  const text = `${written(message)}${upstream ? ` (${written(upstream)})` : ""}`.slice(0, MAX_WORDS);
  return (/^\s*</.test(text) ? text.replace(/<[^<>]*>/g, " ") : text).replace(/\s+/g, " ").trim();
}

/** Groq and Ollama answer a call that they could not parse with an error. It is the model's reply, and is read as one. */
function badGeneration({ error, words }: Said): ModelResult {
  const text = asString(error.failed_generation) ?? /raw='(.*)'/s.exec(asString(error.message) ?? "")?.[1] ?? "";
  return {
    type: "reply",
    parts: text ? [{ type: "text", text }] : [],
    finish: "malformed",
    finishDetail: clip(words, 300),
  };
}
