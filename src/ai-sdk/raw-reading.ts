import { AnthropicDecoder } from "../providers/anthropic/decode.js";
import { ChatDecoder } from "../providers/chat/decode.js";
import type { Decoder } from "../providers/codec.js";
import { asObject } from "../reading/json.js";
import type { ToolSpec } from "../reading/schema.js";
import type { Finish, ReplyPart, TokenCounts } from "../recovery/messages.js";
import { type Ending, usageOf } from "./reply.js";
import type { Content, FinishReason } from "./spec.js";

const UNHEARD = { onProgress() {} };
const UNIFIED: Partial<Record<Finish, FinishReason["unified"]>> = {
  stop: "stop",
  calls: "tool-calls",
  length: "length",
  refusal: "content-filter",
};

/**
 * Reads a response's raw chunks with unloop's own decoders, where the wire is one that it knows. A provider package
 * refuses chunks that stray from the specification, and forgets the tokens of a stream that broke off.
 */
export class RawReading {
  private decoder: Decoder | undefined;
  private lostAChunk = false;

  constructor(private readonly tools: readonly ToolSpec[]) {}

  take(chunk: unknown, form: "event" | "whole" = "event"): void {
    const data = asObject(chunk);
    if (!data) {
      this.lostAChunk = true;
      return;
    }
    if (Array.isArray(data.choices)) this.decoder ??= new ChatDecoder(UNHEARD, this.tools);
    if (data.type === "message_start") this.decoder ??= new AnthropicDecoder(UNHEARD);
    this.decoder?.[form](data);
  }

  get usage(): TokenCounts | undefined {
    return this.decoder?.result().usage;
  }

  /** The whole reply, if it came over Chat Completions, which is the wire that servers stray from. */
  reply(): { content: Content[]; ending: Ending } | undefined {
    const { decoder } = this;
    if (!(decoder instanceof ChatDecoder) || decoder.error !== undefined || this.lostAChunk) return undefined;
    const result = decoder.result();
    if (result.type === "fault") return undefined;
    const finishReason = { unified: UNIFIED[result.finish] ?? "other", raw: result.finishDetail } as const;
    return { content: result.parts.flatMap(contentOf), ending: { finishReason, usage: usageOf(result.usage) } };
  }
}

function contentOf(part: ReplyPart): Content[] {
  if (part.type === "call")
    return [{ type: "tool-call", toolCallId: part.id ?? "", toolName: part.name, input: part.raw }];
  return part.type === "opaque" ? [] : [{ type: part.type, text: part.text }];
}
