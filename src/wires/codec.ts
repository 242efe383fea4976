import type { Json, JsonObject } from "../base/json.js";
import { wellFormedJson } from "../base/well-formed.js";
import type { Adaptation, Message, ModelResult } from "../conversation/messages.js";
import type { OnPiece } from "../conversation/reply-events.js";
import type { RequestOptions } from "../conversation/request-options.js";
import type { ToolSpec } from "../reading/schema.js";
import type { RequestPlan } from "../recovery/state.js";

export interface ModelRequest {
  system?: string;
  /** The run's own history: read it before `send` returns, or copy it. */
  messages: readonly Message[];
  /** The same array, with the same content, on every request of a run, until the provider refuses one of them. */
  tools: readonly ToolSpec[];
  choice: RequestPlan["choice"];
  maxTokens?: number;
  adaptations: readonly Adaptation[];
  /** The schema that any text of this reply must fit. A wire may ask its provider to hold the reply to it. */
  output?: JsonObject;
}

/** How a request is written, besides what it holds. */
export interface WriteOptions {
  /** More fields for the body of every request, such as `temperature` or `thinking`. */
  extraBody?: Record<string, unknown>;
  /** Ask the provider to hold arguments to the schema, for the tools whose schema allows it. */
  strictTools?: boolean;
  portable?: RequestOptions;
}

/** What is left of the options in a request that the machine has shaped. A template turn has no use for a format. */
export function optionsFor(
  { portable = {} }: WriteOptions,
  { choice, adaptations, tools }: ModelRequest,
): RequestOptions {
  const hasTools = tools.length > 0 && choice !== "omit";
  const toolChoice = choice === "auto" || choice === "omit" ? portable.toolChoice : choice;
  return {
    ...portable,
    ...(adaptations.includes("no_sampling") && { temperature: undefined, topP: undefined }),
    effort: adaptations.includes("no_effort") ? undefined : portable.effort,
    format: choice === "auto" ? portable.format : undefined,
    toolChoice: hasTools ? toolChoice : undefined,
    oneCall: hasTools && portable.oneCall,
  };
}

/** For fields that must not hide those of `extraBody` by being undefined. */
export const defined = (fields: Record<string, unknown>): Record<string, unknown> =>
  Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined));

/** Something in a client's request that another wire has no way to say. */
export class NotPortable extends Error {}

/** What a run has encoded so far, so that each turn encodes only what is new. It lasts no longer than that run. */
export type Encodings = Map<string, WeakMap<object, unknown>>;

function tableIn<Value>(encodings: Encodings | undefined, variant: string): WeakMap<object, Value> {
  const table = encodings?.get(variant) ?? new WeakMap();
  encodings?.set(variant, table);
  return table as WeakMap<object, Value>;
}

export interface DecoderListener {
  onProgress: OnPiece;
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
  body: Buffer;
  /** The adaptations that would change this request. */
  applicable: Adaptation[];
  nullMeansAbsent?: boolean;
}

export interface Codec {
  encode(request: ModelRequest, encodings?: Encodings): EncodedRequest;
  decoder(listener: DecoderListener, tools: readonly ToolSpec[]): Decoder;
}

/** Asks for Claude's prompt to be cached up to here. */
export const CACHE_MARK = { type: "ephemeral" };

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
    encodings: Encodings | undefined;
    encode(message: Message, at: number): Json[];
  },
): Buffer {
  const cache = tableIn<Buffer>(history.encodings, history.variant);
  const head = `${wellFormedJson(fields).slice(0, -1)}${toolsJson ? `,"tools":${toolsJson}` : ""},"${history.key}":[`;
  const chunks: Buffer[] = [Buffer.from(head + wellFormedJson(history.lead).slice(1, -1))];
  let isFirst = !history.lead.length;
  for (const [at, message] of history.messages.entries()) {
    let bytes = cache.get(message);
    if (!bytes) {
      const items = history.encode(message, at);
      bytes = Buffer.from(items.length ? `,${wellFormedJson(items).slice(1, -1)}` : "");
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
  wire: string,
  encode: (tools: readonly ToolSpec[], strict: boolean) => { entries: Json[]; anyStrict: boolean },
) {
  return (request: ModelRequest, wantsStrict: boolean, encodings?: Encodings): EncodedTools | undefined => {
    if (!request.tools.length || request.choice === "omit") return undefined;
    const strict = wantsStrict && !request.adaptations.includes("no_strict");
    const cache = tableIn<EncodedTools>(encodings, `${wire} tools ${strict}`);
    let encoded = cache.get(request.tools);
    if (!encoded) {
      const { entries, anyStrict } = encode(request.tools, strict);
      encoded = { json: wellFormedJson(entries), anyStrict };
      cache.set(request.tools, encoded);
    }
    return encoded;
  };
}

/** The adaptations that concern the tools of a request, on any wire. */
export const toolAdaptations = (request: ModelRequest, tools: EncodedTools | undefined): Adaptation[] =>
  tools ? [...choiceAdaptations(request), ...(tools.anyStrict ? ["no_strict" as const] : [])] : [];

/** Clients set these for every model, and many models refuse them. */
export const optionAdaptations = ({ effort, temperature, topP }: RequestOptions): Adaptation[] => [
  ...(effort ? ["no_effort" as const] : []),
  ...((temperature ?? topP) === undefined ? [] : ["no_sampling" as const]),
];

export const choiceAdaptations = ({ choice }: Pick<ModelRequest, "choice">): Adaptation[] =>
  choice === "none" ? ["omit_tools"] : typeof choice === "object" ? ["no_forcing"] : [];
