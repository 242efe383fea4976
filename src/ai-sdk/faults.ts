import { clip } from "../base/clip.js";
import { messageOf, messageWithCause } from "../base/errors.js";
import { asNumber, asObject, asString, type Json, parseJson } from "../base/json.js";
import type { Adaptation, ModelResult, ProviderFault } from "../conversation/messages.js";
import { readError, transient } from "../wires/errors/read-error.js";

/** Errors are known by name and shape, since a provider package may bring its own copy of the classes. */
const BROKEN_RESPONSE = /^AI_(?:InvalidResponseData|JSONParse|EmptyResponseBody)Error$/;
const BROKEN_CONNECTION = /terminated|socket|ECONN|EPIPE|ETIMEDOUT|network|fetch failed/i;

export const isUnexpectedShape = (error: unknown): boolean => asObject(error)?.name === "AI_TypeValidationError";

/** The body of a successful response that the provider package could not read. */
export function unreadBody(error: unknown): Json | undefined {
  const { statusCode, responseBody } = asObject(error) ?? {};
  return statusCode === 200 && typeof responseBody === "string" ? parseJson(responseBody) : undefined;
}

/** Classes what a provider package threw, or put in its stream. */
export function readSdkError(error: unknown, applicable: readonly Adaptation[]): ModelResult {
  const fields = asObject(error) ?? {};
  const status = asNumber(fields.statusCode);
  const header = (name: string) => asString(asObject(fields.responseHeaders)?.[name]);
  const reported =
    error instanceof Error ? { ...fields, message: error.message } : (asObject(error) ?? messageOf(error));
  const body = asString(fields.responseBody) || reported;
  // Anthropic's package makes up a 500 for an error at the start of a stream, whatever that error is.
  if (status === 500 && header("content-type")?.includes("event-stream"))
    return readError({ body, header }, applicable);
  if (status && status >= 400) return readError({ status, body, header }, applicable);
  if (!(error instanceof Error)) return readError({ body }, applicable);
  if (asObject(unreadBody(error))?.error) return readError({ body, header }, applicable);

  const message = clip(messageWithCause(error), 400);
  const fault = (kind: ProviderFault["kind"]): ProviderFault => ({ type: "fault", kind, message });
  if (isUnexpectedShape(error)) return fault("unknown");
  if (fields.isRetryable || status || BROKEN_RESPONSE.test(error.name)) return transient(message);
  if (error.name === "AI_LoadAPIKeyError") return fault("auth");
  // What else the SDK throws is about the request, such as a file that the model cannot take.
  if (error.name.startsWith("AI_")) return fault("fatal");
  return BROKEN_CONNECTION.test(message) ? transient(message) : fault("unknown");
}
