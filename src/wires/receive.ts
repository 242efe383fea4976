import { createParser, type EventSourceMessage } from "eventsource-parser";
import { clip } from "../base/clip.js";
import { messageOf } from "../base/errors.js";
import { asObject, type JsonObject, parseJson } from "../base/json.js";
import type { Adaptation, ModelResult } from "../conversation/messages.js";
import { MAX_REPLY_LENGTH } from "../recovery/diagnose-ending.js";
import type { Decoder } from "./codec.js";
import { readError, transient } from "./errors/read-error.js";

const MAX_ERROR_LENGTH = 1024 * 1024;
/** One event or whole body, which may spend several characters of JSON on each of the reply's. */
const MAX_UNPARSED_LENGTH = MAX_REPLY_LENGTH * 4;

export interface RawResponse {
  status: number;
  header(name: string): string | undefined;
  /** Resolves when the body has ended, and rejects when it broke off. */
  read(onText: (text: string) => void): Promise<void>;
}

class StopReading extends Error {}

/** For a relay, which must pass on what arrived and not only what it meant. Each is called after the decoder. */
export interface ResponseTap {
  /** `payload` is absent when the event's data is no JSON object. */
  onEvent(message: EventSourceMessage, payload: JsonObject | undefined): void;
  /** A body that was no stream. `whole` is absent for an error status. */
  onBody(text: string, whole: JsonObject | undefined): void;
}

/** Reads a response, streamed or not, into a reply or a fault. Whatever the server does, this does not throw. */
export async function receive(
  response: RawResponse,
  decoder: Decoder,
  applicable: readonly Adaptation[],
  tap?: ResponseTap,
): Promise<ModelResult> {
  const { status, header } = response;
  const failed = status < 200 || status >= 300;
  let [body, unparsed, isStream] = ["", 0, failed ? false : (undefined as boolean | undefined)];
  let garbled: string | undefined;
  const parser = createParser({
    onEvent(message) {
      const { event, data } = message;
      unparsed = 0;
      if (data === "[DONE]" || !data || event === "ping") return tap?.onEvent(message, undefined);
      const payload = asObject(parseJson(data));
      if (event === "error" && !payload?.error) decoder.event({ type: "error", error: payload ?? data });
      else if (payload) decoder.event(payload);
      else garbled ??= data;
      tap?.onEvent(message, payload);
    },
  });
  let broke: unknown;
  try {
    await response.read((text) => {
      unparsed += text.length;
      if (isStream) parser.feed(text);
      else body += text;
      // The content type is not to be trusted, in either direction.
      if (isStream === undefined && text.trim()) {
        isStream = !/^\s*[{[<]/.test(body);
        if (isStream) parser.feed(body.trimStart());
      }
      if (unparsed > (failed ? MAX_ERROR_LENGTH : MAX_UNPARSED_LENGTH))
        throw new StopReading("the response is too large");
      if (decoder.error !== undefined) throw new StopReading();
    });
    if (isStream) parser.feed("\n\n");
  } catch (error) {
    broke = error;
  }

  if (status >= 300 && status < 400) {
    return {
      type: "fault",
      kind: "fatal",
      status,
      message: `HTTP ${status}: redirects are not followed. Use the base URL that ${header("location")} belongs to`,
    };
  }
  if (failed) {
    tap?.onBody(body, undefined);
    return readError({ status, body, header }, applicable);
  }
  if (!isStream && !broke) {
    const parsed = parseJson(body);
    const whole = asObject(Array.isArray(parsed) ? parsed[0] : parsed);
    if (!whole) return transient(`HTTP ${status} with a body that is no reply: ${JSON.stringify(clip(body, 120))}`);
    decoder.whole(whole);
    tap?.onBody(body, whole);
  }
  const paidFor = (fault: ModelResult): ModelResult => {
    const { usage } = decoder.result();
    return usage ? { ...fault, usage } : fault;
  };
  if (decoder.error !== undefined) return paidFor(readError({ body: decoder.error, header }, applicable));
  if (broke && !decoder.isDone) return paidFor(transient(`the stream broke off: ${messageOf(broke)}`));
  // A lost event may have held part of a value.
  if (garbled !== undefined)
    return paidFor(transient(`the stream held an event that is not JSON: ${JSON.stringify(clip(garbled, 80))}`));
  return decoder.result();
}
