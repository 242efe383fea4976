import type { Json, JsonObject } from "../base/json.js";
import type { ClientHistory } from "../conversation/client-history.js";
import type { Adaptation, Message, ProviderFault, Reply, ReplyPart, TokenCounts } from "../conversation/messages.js";
import type { OnWords, Passage } from "../conversation/reply-events.js";
import type { RequestOptions } from "../conversation/request-options.js";
import type { ToolSpec } from "../reading/schema.js";
import type { Quirks } from "./chat/quirks.js";
import type { Decoder, DecoderListener, EncodedRequest, Encodings, ModelRequest, WriteOptions } from "./codec.js";
import { NotPortable } from "./codec.js";

/** What the gateway must know of a client's request, on any wire. */
export interface ClientRequest {
  isStreamed: boolean;
  maxTokens: number | undefined;
  /** The tools that `tool_choice` lets the reply call. With none, any reply stands. */
  tools: ToolSpec[];
  /** The upstream may know of tools that the request does not list. */
  hasUnlistedTools: boolean;
  requiresCall: boolean;
  allowsSeveralCalls: boolean;
  /** The text is to be JSON, so nothing can be added to it. */
  isStructured: boolean;
  /** The client has asked the upstream to leave out part of the history. */
  prunesHistory: boolean;
  /** Whether a hidden turn may require a call of one tool. */
  canForce: boolean;
  history: ClientHistory;
}

/** The rest of a client's request, for an upstream that speaks another wire. */
export interface PortableRequest {
  /** All of them, whatever `tool_choice` says. */
  tools: ToolSpec[];
  options: RequestOptions;
  /** The client has asked to see the model's thinking, or is used to getting it unasked. */
  showsReasoning: boolean;
}

/** Writes the events of a reply that arrives as neutral pieces. `end` closes what the stream's writer could not. */
export interface LiveEvents {
  piece(...piece: Parameters<OnWords>): JsonObject[];
  end?(): JsonObject[];
}

/** A request whose reply cannot be judged or asked for again. It passes through. */
export interface Unchecked {
  reason: string;
}

/** A later request to the upstream: the client's, and after it `hidden`. */
export interface HiddenRequest extends Pick<ModelRequest, "choice" | "adaptations"> {
  hidden: readonly Message[];
  /** The last of the client's own messages. */
  previous: Message | undefined;
  /** Given only when the cap is not the client's. */
  maxTokens: number | undefined;
  quirks: Quirks;
}

/** A reply that the gateway writes itself, or the part of one that the client has yet to get. */
export interface WrittenReply {
  /** The client's request. */
  body: JsonObject;
  /** The last upstream response without its content, as `foldEnvelope` gathered it. */
  envelope: JsonObject;
  /** That response's content. */
  source: Reply;
  parts: ReplyPart[];
  /** The reply ends in calls that were checked. Otherwise it ends as the upstream said. */
  endsInCalls: boolean;
  /** In the wire's own fields. */
  usage: JsonObject | undefined;
  quirks: Quirks;
}

/** Follows the events that a client has been sent, so that it can end the stream validly at any point. */
export interface StreamWriter {
  passageOf(event: JsonObject): Passage;
  sent(event: JsonObject): void;
  /** How many parts other than text have begun. */
  readonly partsSent: number;
  /** False when something was sent that the client could never send back. */
  readonly canGoOn: boolean;
  finish(ending: WrittenReply): string;
  failure(error: JsonObject): string;
}

export const WIRE_NAMES = ["chat", "messages", "responses"] as const;
export type WireName = (typeof WIRE_NAMES)[number];

/** One wire, in both directions. */
export interface Wire {
  name: WireName;
  /** As the journal has it. */
  provider: string;
  path: string;
  keyHeaders(key: string | undefined): Record<string, string>;
  writeRequest(
    id: string,
    options: WriteOptions,
    quirks: Quirks,
    request: ModelRequest,
    encodings?: Encodings,
  ): EncodedRequest;
  /** Throws `NotPortable`. */
  readPortable(body: JsonObject): PortableRequest;
  /** The head of a reply that came on another wire. */
  newEnvelope(body: JsonObject, inputTokens: number): JsonObject;
  /** That head, with how the reply ended and what it used. */
  endEnvelope(envelope: JsonObject, ending: Pick<Reply, "finish" | "finishDetail">, usage: TokenCounts): JsonObject;
  liveEvents(envelope: JsonObject): LiveEvents;
  /** Parts from another wire, stripped of its data, with this wire's own and with their carrier. */
  adopt(parts: ReplyPart[], carrier: string | undefined): ReplyPart[];
  /** What stands under `error` for a fault from another wire. */
  errorOf(fault: ProviderFault): JsonObject;
  historyOf(body: JsonObject): ClientHistory;
  read(body: JsonObject, quirks: Quirks): ClientRequest | Unchecked;
  /** The request as the upstream can take it, when it refers to things that only the gateway and the client saw. */
  restore?(body: JsonObject, bytes: Buffer): JsonObject | undefined;
  hiddenBody(body: JsonObject, request: HiddenRequest): JsonObject;
  /** What can be changed in a later request that the upstream refuses, besides its `tool_choice`. */
  adaptations: readonly Adaptation[];
  decoder(listener: DecoderListener, tools: readonly ToolSpec[]): Decoder;
  foldEnvelope(envelope: JsonObject, event: JsonObject): JsonObject;
  /** Whether a plain client would find the same calls in these events, or this body, as the decoder did. */
  isStandardShape?(payloads: readonly JsonObject[], reply: Reply, request: ClientRequest): boolean;
  /** What is left of a hidden turn's part once it stands in a history without the hidden turns. */
  detach(part: ReplyPart): ReplyPart[];
  whole(ending: WrittenReply): JsonObject;
  streamWriter(): StreamWriter;
  errorBody(error: JsonObject): JsonObject;
  keepAlive: string;
}

export const dataEvent = (payload: JsonObject): string => `data: ${JSON.stringify(payload)}\n\n`;

export const namedEvent = (type: string, fields?: JsonObject): string =>
  `event: ${type}\n${dataEvent({ type, ...fields })}`;

/** Throws for the first of these fields that a request sets, since each changes what the reply must hold. */
export function refuseFields(body: JsonObject, fields: readonly string[]): void {
  const isSet = (value: Json | undefined) => (typeof value === "object" ? Object.keys(value ?? {}).length : value);
  const field = fields.find((name) => isSet(body[name]));
  if (field) throw new NotPortable(`\`${field}\``);
}

export function withBeforeCalls(parts: ReplyPart[], added: ReplyPart | undefined): ReplyPart[] {
  const first = parts.findIndex(({ type }) => type === "call");
  return added && first >= 0 ? parts.toSpliced(first, 0, added) : parts;
}
