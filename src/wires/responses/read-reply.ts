import { GrowingText } from "../../base/growing-text.js";
import { asArray, asNumber, asObject, asString, isObject, type Json, type JsonObject, own } from "../../base/json.js";
import type { Finish, ModelResult, ReplyPart, TokenCounts } from "../../conversation/messages.js";
import type { Decoder, DecoderListener } from "../codec.js";
import { transient } from "../errors/read-error.js";
import { uncountedReasoning } from "../reasoning-tokens.js";

const INCOMPLETE: Record<string, Finish> = {
  max_output_tokens: "length",
  max_tokens: "length",
  content_filter: "refusal",
};
const DELTAS: Record<string, "text" | "reasoning" | "call"> = {
  "response.output_text.delta": "text",
  "response.reasoning_summary_text.delta": "reasoning",
  "response.reasoning_text.delta": "reasoning",
  "response.function_call_arguments.delta": "call",
};

interface Item {
  item: JsonObject;
  streamed: GrowingText;
  isDone: boolean;
}

export class ResponsesDecoder implements Decoder {
  error: Json | undefined;
  private readonly items = new Map<Json | undefined, Item>();
  private latest: Item | undefined;
  private response: JsonObject | undefined;

  constructor(private readonly listener: DecoderListener) {}

  /** Reasoning gives no events unless summaries were asked for. */
  get isBuffering(): boolean {
    return this.latest?.item.type !== "message" || this.latest.isDone;
  }

  get isDone(): boolean {
    return this.response !== undefined;
  }

  event(data: JsonObject): void {
    const type = asString(data.type) ?? "";
    const kind = own(DELTAS, type);
    if (kind) {
      const piece = asString(data.delta) ?? "";
      const item = this.items.get(data.output_index) ?? this.latest;
      item?.streamed.add(piece);
      if (piece) this.listener.onProgress(kind, piece);
    } else if (type === "response.output_item.added" || type === "response.output_item.done") {
      const item = asObject(data.item) ?? {};
      const key = data.output_index ?? item.id;
      this.latest = {
        item,
        streamed: this.items.get(key)?.streamed ?? new GrowingText(),
        isDone: type.endsWith("done"),
      };
      this.items.set(key, this.latest);
      this.listener.onProgress("call", "");
    } else if (/^response\.(?:completed|incomplete|failed)$/.test(type)) {
      this.end({ status: type.slice("response.".length), ...asObject(data.response) });
    } else if (type === "error" || data.error) {
      this.error = data;
    }
  }

  whole(body: JsonObject): void {
    this.end(body);
    for (const part of this.parts()) if (part.type === "text") this.listener.onProgress("text", part.text);
  }

  result(): ModelResult {
    const { response } = this;
    if (!response) return transient("the stream ended before the reply did");
    const usage = isObject(response.usage) ? countsOf(response.usage) : undefined;
    const reason = asString(asObject(response.incomplete_details)?.reason);
    if (response.status !== "completed" && response.status !== "incomplete") {
      return { ...transient(`the response ended as ${asString(response.status) ?? "nothing"}`), usage };
    }
    const items = this.finalItems();
    const refusal = items
      .flatMap(({ item }) => asArray(item.content))
      .flatMap((part) => asString(asObject(part)?.refusal) ?? []);
    const parts = this.parts();
    const hasCutCall = items.some(({ item }) => item.type === "function_call" && item.status === "incomplete");
    let finish: Finish = hasCutCall ? "length" : parts.some((part) => part.type === "call") ? "calls" : "stop";
    if (response.status === "incomplete") finish = own(INCOMPLETE, reason ?? "") ?? "unknown";
    if (refusal.length) finish = "refusal";
    return { type: "reply", parts, finish, finishDetail: refusal.join(" ") || reason || response.status, usage };
  }

  private end(response: JsonObject): void {
    this.response = response;
    if (response.error) this.error = { error: response.error };
  }

  /** The closing event repeats the items, but some servers leave that list empty. */
  private finalItems(): Item[] {
    const listed = asArray(this.response?.output).filter(isObject);
    const streamed = [...this.items.values()];
    const isComplete = streamed.length >= listed.length && streamed.every((entry) => entry.isDone);
    return isComplete || listed.length < streamed.length
      ? streamed
      : listed.map((item) => ({ item, streamed: new GrowingText(), isDone: true }));
  }

  private parts(): ReplyPart[] {
    return this.finalItems().map(partOf);
  }
}

export const joinedText = (parts: Json | undefined): string =>
  asArray(parts)
    .map((part) => asString(asObject(part)?.text) ?? "")
    .join("");

function partOf({ item, streamed: pieces }: Item): ReplyPart {
  const streamed = String(pieces);
  const native = (data: JsonObject) => ({ wire: "responses", data });
  if (item.type === "message") {
    return {
      type: "text",
      text: joinedText(item.content) || streamed,
      ...(item.phase === "commentary" && { isCommentary: true }),
      ...(item.phase && { native: native({ phase: item.phase }) }),
    };
  }
  if (item.type === "reasoning") {
    return {
      type: "reasoning",
      text: joinedText(item.content) || joinedText(item.summary) || streamed,
      native: native(item),
    };
  }
  if (item.type !== "function_call") return { type: "opaque", native: native(item) };
  const { type, call_id: id, name, arguments: raw, ...rest } = item;
  return {
    type: "call",
    id: asString(id) || undefined,
    name: asString(name) ?? "",
    raw: asString(raw) || streamed,
    native: native(rest),
  };
}

function countsOf(usage: JsonObject): TokenCounts {
  const details = asObject(usage.input_tokens_details);
  return {
    inputTokens: asNumber(usage.input_tokens) ?? 0,
    outputTokens: (asNumber(usage.output_tokens) ?? 0) + uncountedReasoning(usage),
    cacheReadTokens: asNumber(details?.cached_tokens) ?? 0,
    cacheWriteTokens: asNumber(details?.cache_write_tokens) ?? 0,
  };
}
