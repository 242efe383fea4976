import { asObject, type Json, type JsonObject } from "../base/json.js";
import { wellFormedJson } from "../base/well-formed.js";
import type { Adaptation, Message, ModelResult } from "../conversation/messages.js";
import type { OnPiece } from "../conversation/reply-events.js";
import type { RequestOptions } from "../conversation/request-options.js";
import type { ToolSpec } from "../reading/schema.js";
import type { RequestPlan } from "../recovery/state.js";
import { emptyTally, type StrictRules, type StrictTally, strictOutput, strictSchemas } from "./strict-schema.js";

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

/** How a model is to answer, in terms that hold for any provider. */
export interface AnswerOptions {
  /** From 0 to 2. */
  temperature?: number;
  /** How hard the model is to think. */
  effort?: RequestOptions["effort"];
  /** Ask the provider to hold the answer to the run's `output` schema, where the schema allows it. */
  structuredOutput?: boolean;
}

/** How a request is written, besides what it holds. */
export interface WriteOptions extends AnswerOptions {
  /** More fields for the body of every request. Its `tools` are the provider's own, and go beside the run's. */
  extraBody?: Record<string, unknown>;
  /** Ask the provider to hold arguments to the schema, for the tools whose schema allows it. */
  strictTools?: boolean;
  /** What a client of the gateway asked for. */
  portable?: RequestOptions;
}

const providerTools = ({ extraBody }: WriteOptions): unknown[] =>
  Array.isArray(extraBody?.tools) ? extraBody.tools : [];

/** What is left of the options in a request that the machine has shaped. A template turn has no use for a format. */
export function optionsFor(options: WriteOptions, { choice, adaptations, tools }: ModelRequest): RequestOptions {
  const portable = options.portable ?? { temperature: options.temperature, effort: options.effort };
  const hasTools = tools.length + providerTools(options).length > 0 && choice !== "omit";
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

/** The run's output schema as a format, if the provider can hold a reply to it beside the strict `tools`. */
export function outputFormat(
  { output, choice, adaptations }: ModelRequest,
  rules: StrictRules,
  tools?: EncodedTools,
): RequestOptions["format"] {
  if (!output || choice !== "auto" || adaptations.includes("no_format")) return undefined;
  const schema = strictOutput(output, rules, tools?.used);
  return schema && { name: "answer", schema, strict: true };
}

/** The fields that hold several settings, of which an option and `extraBody` may each give some. */
const SHARED_FIELDS = ["output_config", "reasoning", "text"];

/** The options' fields under those of `extraBody`, less its tools. */
export function withExtraBody(fields: Record<string, unknown>, { extraBody }: WriteOptions): Record<string, unknown> {
  if (!extraBody) return defined(fields);
  const { tools, ...extra } = extraBody;
  const shared = SHARED_FIELDS.filter((name) => fields[name] && asObject(extra[name]));
  const joined = shared.map((name) => [name, { ...asObject(fields[name]), ...asObject(extra[name]) }]);
  return { ...defined(fields), ...extra, ...Object.fromEntries(joined) };
}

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
  /** What the strict ones use of the provider's limits. */
  used: StrictTally;
}

/**
 * Encodes a run's tools once, so that every request carries the same bytes. The provider's own tools come last, so that
 * an error which points at a tool by its position points at the same one in `request.tools`, or at none.
 */
export function toolEncoder(
  wire: string,
  rules: StrictRules,
  entryFor: (tool: ToolSpec, strictSchema: JsonObject | undefined) => Json,
) {
  return (request: ModelRequest, options: WriteOptions, encodings?: Encodings): EncodedTools | undefined => {
    const others = providerTools(options);
    if (!(request.tools.length + others.length) || request.choice === "omit") return undefined;
    const strict = options.strictTools !== false && !request.adaptations.includes("no_strict");
    const cache = tableIn<EncodedTools>(encodings, `${wire} tools ${strict}`);
    let encoded = cache.get(request.tools);
    if (!encoded) {
      const used = emptyTally();
      const schemas = strict ? strictSchemas(request.tools, rules, used) : [];
      encoded = { json: wellFormedJson(request.tools.map((tool, at) => entryFor(tool, schemas[at]))), used };
      cache.set(request.tools, encoded);
    }
    if (!others.length) return encoded;
    const lists = [encoded.json, wellFormedJson(others)].map((list) => list.slice(1, -1));
    return { ...encoded, json: `[${lists.filter(Boolean).join(",")}]` };
  };
}

/** The adaptations that concern the tools of a request, on any wire. */
export const toolAdaptations = (request: ModelRequest, tools: EncodedTools | undefined): Adaptation[] =>
  tools ? [...choiceAdaptations(request), ...(tools.used.tools ? ["no_strict" as const] : [])] : [];

/** Many models refuse these. Only the run's own `output` can be dropped: a client's format is checked by nobody else. */
export const optionAdaptations = (
  { effort, temperature, topP }: RequestOptions,
  output?: RequestOptions["format"],
): Adaptation[] => [
  ...(output ? ["no_format" as const] : []),
  ...(effort ? ["no_effort" as const] : []),
  ...((temperature ?? topP) === undefined ? [] : ["no_sampling" as const]),
];

export const choiceAdaptations = ({ choice }: Pick<ModelRequest, "choice">): Adaptation[] =>
  choice === "none" ? ["omit_tools"] : typeof choice === "object" ? ["no_forcing"] : [];
