import { randomBytes } from "node:crypto";
import { asArray, asObject, asString, type JsonObject, parseJson, without } from "../../base/json.js";
import type { Reply, ReplyPart } from "../../conversation/messages.js";
import type { Passage } from "../../conversation/reply-events.js";
import { namedEvent, type StreamWriter, type WrittenReply } from "../wire.js";

export function foldAnthropicEnvelope(envelope: JsonObject, event: JsonObject): JsonObject {
  if (event.type === "message_start") return asObject(event.message) ?? envelope;
  if (event.type !== "message_delta") return envelope;
  const reported = Object.entries(asObject(event.usage) ?? {}).filter(([, count]) => count !== null);
  const usage = { ...asObject(envelope.usage), ...Object.fromEntries(reported) };
  return { ...envelope, ...without(event, "type", "delta"), ...asObject(event.delta), usage };
}

/** Servers that only imitate this wire give `input` as text, or end a turn that has calls as if it had none. */
export function isStandardMessages(payloads: readonly JsonObject[], { parts, finish }: Reply): boolean {
  const blocks = payloads.flatMap(({ content, content_block }) => (content_block ? [content_block] : asArray(content)));
  const hasTextInput = blocks.some((block) => typeof asObject(block)?.input === "string");
  return !hasTextInput && (finish !== "stop" || !parts.some(({ type }) => type === "call"));
}

function blockOf(part: ReplyPart): JsonObject {
  const native = part.native?.data;
  if (part.type === "text") return { ...native, type: "text", text: part.text };
  if (part.type !== "call") return native ?? {};
  return { ...native, type: "tool_use", id: part.id ?? "", name: part.name, input: parseJson(part.raw) ?? {} };
}

/** The next request would be refused for a text block that is blank. */
const writable = (parts: ReplyPart[]) => parts.filter((part) => part.type !== "text" || part.text.trim());

export const newMessage = (body: JsonObject): JsonObject => ({
  id: `msg_${randomBytes(12).toString("hex")}`,
  type: "message",
  role: "assistant",
  model: body.model ?? null,
  stop_reason: "end_turn",
  stop_sequence: null,
});

export function wholeAnthropic({ envelope, body, parts, endsInCalls, usage }: WrittenReply): JsonObject {
  return {
    ...newMessage(body),
    ...envelope,
    content: writable(parts).map(blockOf),
    ...(endsInCalls && { stop_reason: "tool_use", stop_sequence: null }),
    usage: { input_tokens: 0, output_tokens: 0, ...usage },
  };
}

/** A block as it begins, and the deltas that fill it. */
function piecesOf(part: ReplyPart): [start: JsonObject, ...deltas: JsonObject[]] {
  const block = blockOf(part);
  if (part.type === "call")
    return [
      { ...block, input: {} },
      { type: "input_json_delta", partial_json: part.raw },
    ];
  if (part.type === "text") {
    const citations = asArray(block.citations).map((citation) => ({ type: "citations_delta", citation }));
    return [{ type: "text", text: "" }, ...citations, { type: "text_delta", text: part.text }];
  }
  if (block.type !== "thinking") return [block];
  return [
    { ...block, thinking: "", signature: "" },
    { type: "thinking_delta", thinking: block.thinking ?? "" },
    { type: "signature_delta", signature: block.signature ?? "" },
  ];
}

const CONTENT_DELTAS = ["thinking_delta", "signature_delta"];
const MESSAGE_FIELDS = ["id", "type", "role", "model", "content", "usage"];
const DELTA_FIELDS = ["stop_reason", "stop_sequence", "stop_details", "container"];

export class AnthropicWriter implements StreamWriter {
  partsSent = 0;
  private hasStarted = false;
  private blocks = 0;
  private open: { type: string | undefined; isSigned: boolean } | undefined;

  /** Thinking that broke off before its signature would make the client's next request fail. */
  get canGoOn(): boolean {
    return this.open?.type !== "thinking" || this.open.isSigned;
  }

  passageOf({ type, content_block: block, delta }: JsonObject): Passage {
    if (type === "message_delta" || type === "message_stop") return "held";
    if (type === "content_block_delta")
      return CONTENT_DELTAS.includes(asString(asObject(delta)?.type) ?? "") ? "content" : "follows";
    if (type !== "content_block_start") return "follows";
    const kind = asString(asObject(block)?.type) ?? "";
    if (kind === "tool_use") return "held";
    // A call that the provider runs goes out with its result, since a history may not hold one without the other.
    return kind === "redacted_thinking" || kind.endsWith("_result") ? "content" : "opens";
  }

  sent({ type, content_block: block, delta }: JsonObject): void {
    if (type === "message_start") this.hasStarted = true;
    if (type === "content_block_stop") this.open = undefined;
    if (this.open && asObject(delta)?.signature) this.open.isSigned = true;
    if (type !== "content_block_start") return;
    this.open = { type: asString(asObject(block)?.type), isSigned: Boolean(asObject(block)?.signature) };
    this.blocks++;
    if (this.open.type !== "text") this.partsSent++;
  }

  finish(ending: WrittenReply): string {
    const message = wholeAnthropic(ending);
    const parts = writable(ending.parts);
    const events: string[] = [];
    const add = (type: string, fields: JsonObject) =>
      events.push(namedEvent(type, { index: this.blocks - 1, ...fields }));
    if (!this.hasStarted) {
      const usage = { ...asObject(message.usage), output_tokens: 0 };
      const blank = { content: [], stop_reason: null, stop_sequence: null, usage };
      events.push(namedEvent("message_start", { message: { ...message, ...blank } }));
    }
    const [first] = parts;
    const continues = this.open?.type === "text" && first?.type === "text";
    if (continues) add("content_block_delta", { delta: { type: "text_delta", text: first.text } });
    if (this.open) add("content_block_stop", {});
    for (const [start, ...deltas] of parts.slice(continues ? 1 : 0).map(piecesOf)) {
      this.blocks++;
      add("content_block_start", { content_block: start });
      for (const delta of deltas) add("content_block_delta", { delta });
      add("content_block_stop", {});
    }
    const delta = Object.fromEntries(Object.entries(message).filter(([key]) => DELTA_FIELDS.includes(key)));
    const others = without(message, ...MESSAGE_FIELDS, ...DELTA_FIELDS);
    events.push(namedEvent("message_delta", { ...others, delta, usage: message.usage ?? null }));
    return events.join("") + namedEvent("message_stop");
  }

  failure(error: JsonObject): string {
    return namedEvent("error", { error });
  }
}
