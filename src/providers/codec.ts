import type { Json, JsonObject } from "../reading/json.js";
import type { ToolSpec } from "../reading/schema.js";
import type { Adaptation, Message, ModelResult } from "../recovery/messages.js";
import type { ModelRequest } from "./model.js";
import { wellFormed } from "./well-formed.js";

export interface DecoderListener {
  /** Called for each piece that the model produced, and for nothing else. */
  onProgress(kind: "text" | "reasoning" | "call", text: string): void;
}

/** Turns one response into a neutral reply. */
export interface Decoder {
  /** One event of a stream. */
  event(data: JsonObject): void;
  /** A whole body, from a server that did not stream. */
  whole(body: JsonObject): void;
  /** The error that the response carried, if it did. */
  readonly error: Json | undefined;
  /** The model is working on something that the server holds back until it is whole. */
  readonly isBuffering: boolean;
  /** The last event that matters has arrived. */
  readonly isDone: boolean;
  result(): ModelResult;
}

export interface EncodedRequest {
  body: Uint8Array;
  /** The adaptations that would change this request. */
  applicable: Adaptation[];
  nullMeansAbsent?: boolean;
}

export interface Codec {
  path: string;
  encode(request: ModelRequest): EncodedRequest;
  decoder(listener: DecoderListener, tools: readonly ToolSpec[]): Decoder;
}

/** Asks for Claude's prompt to be cached up to here. */
export const CACHE_MARK = { type: "ephemeral" };

const encodings = new Map<string, WeakMap<Message, Buffer>>();

/**
 * A request body whose history is pieced together from each message's cached bytes, so that a turn encodes only what
 * is new. `variant` must name everything, other than the message itself and those before it, that `encode` depends on.
 */
export function bodyWithHistory(
  fields: Record<string, unknown>,
  toolsJson: string | undefined,
  history: {
    key: string;
    lead: Json[];
    messages: readonly Message[];
    variant: string;
    encode(message: Message, at: number): Json[];
  },
): Buffer {
  const cache = encodings.get(history.variant) ?? new WeakMap();
  encodings.set(history.variant, cache);
  const head = `${JSON.stringify(wellFormed(fields)).slice(0, -1)}${toolsJson ? `,"tools":${toolsJson}` : ""},"${history.key}":[`;
  const chunks: Buffer[] = [Buffer.from(head + JSON.stringify(wellFormed(history.lead)).slice(1, -1))];
  let isFirst = !history.lead.length;
  for (const [at, message] of history.messages.entries()) {
    let bytes = cache.get(message);
    if (!bytes) {
      const items = history.encode(wellFormed(message), at);
      bytes = Buffer.from(items.length ? `,${JSON.stringify(items).slice(1, -1)}` : "");
      cache.set(message, bytes);
    }
    chunks.push(isFirst ? bytes.subarray(1) : bytes);
    isFirst &&= !bytes.length;
  }
  chunks.push(Buffer.from("]}"));
  return Buffer.concat(chunks);
}

export interface EncodedTools {
  json: string;
  anyStrict: boolean;
}

/** Encodes a run's tools once, so that every request carries the same bytes. */
export function toolEncoder(
  encode: (tools: readonly ToolSpec[], strict: boolean) => { entries: Json[]; anyStrict: boolean },
) {
  const caches = { strict: new WeakMap<object, EncodedTools>(), plain: new WeakMap<object, EncodedTools>() };
  return (request: ModelRequest, wantsStrict: boolean): EncodedTools | undefined => {
    if (!request.tools.length || request.choice === "omit") return undefined;
    const strict = wantsStrict && !request.adaptations.includes("no_strict");
    const cache = strict ? caches.strict : caches.plain;
    let encoded = cache.get(request.tools);
    if (!encoded) {
      const { entries, anyStrict } = encode(request.tools, strict);
      encoded = { json: JSON.stringify(wellFormed(entries)), anyStrict };
      cache.set(request.tools, encoded);
    }
    return encoded;
  };
}

/** The adaptations that concern the tools of a request, on any wire. */
export function toolAdaptations({ choice }: ModelRequest, tools: EncodedTools | undefined): Adaptation[] {
  if (!tools) return [];
  const byChoice: Adaptation[] = choice === "none" ? ["omit_tools"] : typeof choice === "object" ? ["no_forcing"] : [];
  return tools.anyStrict ? [...byChoice, "no_strict"] : byChoice;
}
