import { GrowingText } from "../../base/growing-text.js";
import { asArray, asNumber, asObject, asString, isObject, type Json, type JsonObject } from "../../base/json.js";
import type { Finish, ModelResult, ReplyPart, TokenCounts } from "../../conversation/messages.js";
import type { ToolSpec } from "../../reading/schema.js";
import type { Decoder, DecoderListener } from "../codec.js";
import { transient } from "../errors/read-error.js";
import { uncountedReasoning } from "../reasoning-tokens.js";
import { CallAssembler } from "./call-assembler.js";
import { addDetail } from "./reasoning-details.js";

/** The field is an open string, and proxies pass on the words of whatever stands behind them. */
const FINISHES: [RegExp, Finish | "failed"][] = [
  [/malformed|unexpected_tool_call/i, "malformed"],
  [/^(?:stop|end_turn|stop_sequence|eos|eos_token|complete|completed)$/i, "stop"],
  [/^(?:tool_calls?|tool_use|function_call)$/i, "calls"],
  [/^(?:length|max_tokens|max_output_tokens)$/i, "length"],
  [/^(?:model_length|model_context_window_exceeded)$/i, "window"],
  [/^repetition/i, "runaway"],
  [/content_filter|refusal|safety|recitation|prohibited|blocklist|sensitive/i, "refusal"],
  [/error|abort|insufficient_system_resource|timeout|cancel/i, "failed"],
];

export const finishNamed = (reason: string): Finish | "failed" | undefined =>
  FINISHES.find(([pattern]) => pattern.test(reason))?.[1];

export class ChatDecoder implements Decoder {
  error: Json | undefined;
  private readonly text = new GrowingText();
  private refusal = "";
  private readonly reasoning = new GrowingText();
  private reasoningField: string | undefined;
  private readonly reasoningDetails: Json[] = [];
  private readonly calls: CallAssembler;
  private finishReason: string | undefined;
  private usage: JsonObject | undefined;

  constructor(
    private readonly listener: DecoderListener,
    tools: readonly ToolSpec[],
  ) {
    this.calls = new CallAssembler(tools);
  }

  /** Hidden reasoning comes before the first delta, and many servers parse a whole call before they send any of it. */
  get isBuffering(): boolean {
    return !this.isDone;
  }

  get isDone(): boolean {
    return this.finishReason !== undefined;
  }

  event(data: JsonObject): void {
    this.take(data, false);
  }

  whole(body: JsonObject): void {
    this.take(body, true);
  }

  result(): ModelResult {
    const { finishReason, refusal } = this;
    const usage = this.usage && countsOf(this.usage);
    if (finishReason === undefined) return { ...transient("the stream ended before the reply did"), usage };
    const calls = this.calls.parts();
    const known = finishNamed(finishReason);
    if (known === "failed") return { ...transient(`the server gave up on the reply: ${finishReason}`), usage };
    const finish = refusal ? "refusal" : (known ?? (calls.length ? "calls" : "unknown"));
    const parts: ReplyPart[] = [];
    if (this.reasoningField !== undefined || this.reasoningDetails.length) {
      const details = this.reasoningDetails.length ? { reasoning_details: this.reasoningDetails } : undefined;
      const data = { field: this.reasoningField ?? "reasoning", ...details };
      parts.push({ type: "reasoning", text: String(this.reasoning), native: { wire: "chat", data } });
    }
    const text = String(this.text);
    if (text) parts.push({ type: "text", text });
    return { type: "reply", parts: [...parts, ...calls], finish, finishDetail: refusal || finishReason, usage };
  }

  private take(data: JsonObject, isWhole: boolean): void {
    const choice = asObject(asArray(data.choices)[0]);
    const groq = asObject(data.x_groq);
    const error = data.error || choice?.error || groq?.error || (data.object === "error" && data);
    if (error) this.error = { error };
    this.usage = asObject(data.usage ?? groq?.usage ?? choice?.usage) ?? this.usage;
    if (!choice) return;
    const delta = asObject(choice.delta);
    const content = delta ?? asObject(choice.message);
    if (content) this.takeContent(content, isWhole || !delta);
    if (!choice.finish_reason) return;
    const reason = asString(choice.finish_reason);
    const native = asString(choice.native_finish_reason);
    // A later chunk that says "stop" must not hide a cut.
    if (this.finishReason !== "length")
      this.finishReason = native && /malformed|length|max_tokens/i.test(native) ? native : reason;
  }

  private takeContent(delta: JsonObject, isWhole: boolean): void {
    const { content, tool_calls: calls, function_call: legacy } = delta;
    if (typeof delta.reasoning_content === "string") this.addReasoning("reasoning_content", delta.reasoning_content);
    else if (typeof delta.reasoning === "string") this.addReasoning("reasoning", delta.reasoning);
    for (const piece of asArray(delta.reasoning_details)) addDetail(this.reasoningDetails, piece);
    if (typeof content === "string") this.addText(content);
    else if (Array.isArray(content)) this.takeContentParts(content);
    if (delta.refusal) this.refusal += asString(delta.refusal) ?? "";
    const entries =
      Array.isArray(calls) && calls.length ? calls : isObject(legacy) ? [{ function: legacy }] : undefined;
    for (const entry of entries ?? []) {
      const added = isObject(entry) && this.calls.add(entry, isWhole);
      if (added) this.listener.onProgress("call", added);
    }
  }

  /** Mistral sends content as a list, with its thinking among the parts. */
  private takeContentParts(parts: Json[]): void {
    for (const part of parts.filter(isObject)) {
      this.addText(asString(part.text) ?? "");
      for (const thought of asArray(part.thinking))
        this.addReasoning("reasoning_content", asString(asObject(thought)?.text) ?? "");
    }
  }

  private addText(piece: string): void {
    if (!piece) return;
    this.text.add(piece);
    this.listener.onProgress("text", piece);
  }

  private addReasoning(field: string, piece: string): void {
    this.reasoningField ??= field;
    if (!piece) return;
    this.reasoning.add(piece);
    this.listener.onProgress("reasoning", piece);
  }
}

function countsOf(usage: JsonObject): TokenCounts {
  const details = asObject(usage.prompt_tokens_details);
  return {
    inputTokens: asNumber(usage.prompt_tokens) ?? 0,
    outputTokens: (asNumber(usage.completion_tokens) ?? 0) + uncountedReasoning(usage),
    cacheReadTokens: asNumber(details?.cached_tokens ?? usage.prompt_cache_hit_tokens) ?? 0,
    cacheWriteTokens: asNumber(details?.cache_write_tokens) ?? 0,
  };
}
