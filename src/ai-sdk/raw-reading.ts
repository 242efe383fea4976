import { asObject } from "../base/json.js";
import type { Finish, ReplyPart, TokenCounts } from "../conversation/messages.js";
import type { ToolSpec } from "../reading/schema.js";
import { ChatDecoder } from "../wires/chat/read-reply.js";
import type { Decoder } from "../wires/codec.js";
import { AnthropicDecoder } from "../wires/messages/read-reply.js";
import { type SdkFinish, usageOf } from "./reply.js";
import type { Content, FinishReason } from "./spec.js";

const NO_LISTENER = { onProgress() {} };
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
    if (Array.isArray(data.choices)) this.decoder ??= new ChatDecoder(NO_LISTENER, this.tools);
    if (data.type === "message_start" || data.type === "message") this.decoder ??= new AnthropicDecoder(NO_LISTENER);
    this.decoder?.[form](data);
  }

  get usage(): TokenCounts | undefined {
    return this.decoder?.result().usage;
  }

  /** On Chat Completions, a package that cannot tell which call a delta belongs to drops it or adds it to another. */
  get mayMixCalls(): boolean {
    return this.decoder instanceof ChatDecoder;
  }

  /** The reply, if it arrived whole and holds nothing that only its package could put into the SDK's terms. */
  reply(): { content: Content[]; ending: SdkFinish } | undefined {
    const { decoder } = this;
    if (!decoder || decoder.error !== undefined || this.lostAChunk) return undefined;
    const result = decoder.result();
    if (result.type === "fault") return undefined;
    const parts = result.parts.filter((part) => part.type !== "opaque");
    if (parts.length < result.parts.length) return undefined;
    const finishReason = { unified: UNIFIED[result.finish] ?? "other", raw: result.finishDetail } as const;
    return { content: parts.map(contentOf), ending: { finishReason, usage: usageOf(result.usage) } };
  }
}

function contentOf(part: Exclude<ReplyPart, { type: "opaque" }>): Content {
  if (part.type === "call")
    return { type: "tool-call", toolCallId: part.id ?? "", toolName: part.name, input: part.raw };
  const { signature, data } = part.native?.wire === "anthropic" ? part.native.data : {};
  const seal = signature ? { signature } : data && { redactedData: data };
  return { type: part.type, text: part.text, ...(seal && { providerMetadata: { anthropic: seal } }) };
}
