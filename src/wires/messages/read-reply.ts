import { GrowingText } from "../../base/growing-text.js";
import {
  asArray,
  asNumber,
  asObject,
  asString,
  isObject,
  type Json,
  type JsonObject,
  own,
  parseJson,
} from "../../base/json.js";
import type { Finish, ModelResult, ReplyPart, TokenCounts } from "../../conversation/messages.js";
import type { Decoder, DecoderListener } from "../codec.js";
import { transient } from "../errors/read-error.js";

export const FINISHES: Record<string, Finish> = {
  end_turn: "stop",
  stop_sequence: "stop",
  tool_use: "calls",
  max_tokens: "length",
  model_context_window_exceeded: "window",
  refusal: "refusal",
  pause_turn: "pause",
  compaction: "pause",
  schema_enforcement_failed: "malformed",
};

interface StreamedBlock {
  start: JsonObject;
  /** Text, thinking or argument JSON, whichever the block holds. */
  streamed: GrowingText;
  signature: string;
  citations: Json[];
  isClosed: boolean;
}

export class AnthropicDecoder implements Decoder {
  error: Json | undefined;
  private readonly blocks: StreamedBlock[] = [];
  private readonly byIndex = new Map<Json | undefined, StreamedBlock>();
  private usage: JsonObject = {};
  private stopReason: string | undefined;
  private stopDetails: JsonObject | undefined;

  constructor(private readonly listener: DecoderListener) {}

  /** Each argument is held back until it is whole, and so is thinking that is not displayed. */
  get isBuffering(): boolean {
    const last = this.blocks.at(-1);
    return last !== undefined && !last.isClosed && last.start.type !== "text";
  }

  get isDone(): boolean {
    return this.stopReason !== undefined;
  }

  event(data: JsonObject): void {
    if (data.type === "content_block_delta") this.extend(this.byIndex.get(data.index), asObject(data.delta) ?? {});
    else if (data.type === "content_block_start")
      this.byIndex.set(data.index, this.open(asObject(data.content_block) ?? {}));
    else if (data.type === "content_block_stop") Object.assign(this.byIndex.get(data.index) ?? {}, { isClosed: true });
    else if (data.type === "message_start") this.note(asObject(data.message) ?? {});
    else if (data.type === "message_delta") this.note({ ...asObject(data.delta), usage: data.usage ?? null });
    else if (data.error) this.error = data;
  }

  whole(body: JsonObject): void {
    if (body.error) this.error = body;
    for (const block of asArray(body.content).filter(isObject)) this.open(block).isClosed = true;
    this.note(body);
  }

  result(): ModelResult {
    const { stopReason, stopDetails } = this;
    const usage = countsOf(this.usage);
    if (stopReason === undefined) return { ...transient("the stream ended before the reply did"), usage };
    if (stopReason === "server_timeout") return { ...transient("the server timed out while replying"), usage };
    const finish = own(FINISHES, stopReason) ?? "unknown";
    const explanation = [stopDetails?.category, stopDetails?.explanation].filter(asString).join(": ");
    const parts = finish === "malformed" ? [] : this.blocks.map(partOf);
    return { type: "reply", parts, finish, finishDetail: explanation || stopReason, usage };
  }

  private open(start: JsonObject): StreamedBlock {
    const streamed = asString(start.text) ?? asString(start.thinking) ?? "";
    const block = {
      start,
      streamed: new GrowingText(streamed),
      signature: asString(start.signature) ?? "",
      citations: [...asArray(start.citations)],
      isClosed: false,
    };
    this.blocks.push(block);
    this.listener.onProgress(kindOf(block), streamed);
    return block;
  }

  private extend(block: StreamedBlock | undefined, delta: JsonObject): void {
    if (!block) {
      this.error = { message: "the stream extended a block that it never began" };
      return;
    }
    const piece = asString(delta.partial_json ?? delta.text ?? delta.thinking);
    if (piece) {
      block.streamed.add(piece);
      this.listener.onProgress(kindOf(block), piece);
    } else if (delta.citation) block.citations.push(delta.citation);
    else if (typeof delta.content === "string") block.start = { ...block.start, content: delta.content };
    else block.signature += asString(delta.signature) ?? "";
  }

  private note(message: JsonObject): void {
    const reported = Object.entries(asObject(message.usage) ?? {}).filter(([, count]) => count !== null);
    this.usage = { ...this.usage, ...Object.fromEntries(reported) };
    this.stopReason = asString(message.stop_reason) ?? this.stopReason;
    this.stopDetails = asObject(message.stop_details) ?? this.stopDetails;
  }
}

const kindOf = ({ start }: StreamedBlock) =>
  start.type === "text" ? "text" : start.type === "thinking" ? "reasoning" : "call";

function partOf({ start, streamed: pieces, signature, citations }: StreamedBlock): ReplyPart {
  const streamed = String(pieces);
  const native = (data: JsonObject) => ({ wire: "anthropic", data });
  switch (start.type) {
    case "text":
      return { type: "text", text: streamed, ...(citations.length && { native: native({ citations }) }) };
    case "thinking":
      return { type: "reasoning", text: streamed, native: native({ ...start, thinking: streamed, signature }) };
    case "redacted_thinking":
      return { type: "reasoning", text: "", native: native(start) };
    case "tool_use": {
      const { type, id, name, input, ...rest } = start;
      const validId = /^[\w-]+$/.exec(asString(id) ?? "")?.[0];
      const raw = streamed || (asString(input) ?? JSON.stringify(input ?? {}));
      return {
        type: "call",
        id: validId,
        name: asString(name) ?? "",
        raw,
        ...(Object.keys(rest).length && { native: native(rest) }),
      };
    }
    default:
      return { type: "opaque", native: native(streamed ? { ...start, input: parseJson(streamed) ?? {} } : start) };
  }
}

/** This wire's `input_tokens` leaves out the cache. */
export function countsOf(usage: JsonObject): TokenCounts | undefined {
  if (usage.input_tokens === undefined && usage.output_tokens === undefined) return undefined;
  const cacheReadTokens = asNumber(usage.cache_read_input_tokens) ?? 0;
  const cacheWriteTokens = asNumber(usage.cache_creation_input_tokens) ?? 0;
  const inputTokens = (asNumber(usage.input_tokens) ?? 0) + cacheReadTokens + cacheWriteTokens;
  return { inputTokens, outputTokens: asNumber(usage.output_tokens) ?? 0, cacheReadTokens, cacheWriteTokens };
}
