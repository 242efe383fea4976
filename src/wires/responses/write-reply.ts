import { GrowingText } from "../../base/growing-text.js";
import {
  asArray,
  asNumber,
  asObject,
  asString,
  isObject,
  type JsonObject,
  parseJson,
  without,
} from "../../base/json.js";
import type { ReplyPart } from "../../conversation/messages.js";
import type { Passage } from "../../conversation/reply-events.js";
import { namedEvent, type StreamWriter, type WrittenReply } from "../wire.js";
import { declarationOf } from "./client-tools.js";
import { ownCallId, ownId } from "./own-ids.js";

export const foldResponsesEnvelope = (envelope: JsonObject, event: JsonObject): JsonObject =>
  asObject(event.response) ?? envelope;

export function detachResponsesPart(part: ReplyPart): ReplyPart[] {
  if (part.type !== "opaque") return part.type === "reasoning" ? [] : [part];
  const [prefix] = /^[a-z]+/.exec(asString(part.native.data.id) ?? "") ?? ["item"];
  return [{ ...part, native: { ...part.native, data: { ...part.native.data, id: ownId(prefix) } } }];
}

export const outputText = (text: string): JsonObject => ({ type: "output_text", text, annotations: [] });

function itemsOf({ parts, source, body }: WrittenReply): JsonObject[] {
  const message = (content: JsonObject) => ({
    type: "message",
    id: ownId("msg"),
    role: "assistant",
    status: "completed",
    content: [content],
  });
  const items = parts.map((part): JsonObject => {
    const native = part.native?.data;
    if (part.type === "text") return { ...native, ...message(outputText(part.text)) };
    if (part.type !== "call") return native ?? {};
    const { id, name, raw } = part;
    const isStored = id && source.parts.some((made) => made.type === "call" && made.id === id);
    const { type, namespace, name: declared = name } = declarationOf(name, body);
    const call = { type: "function_call", id: ownId("fc"), call_id: isStored ? id : ownCallId(name), name: declared };
    const common = { ...(namespace && { namespace }), status: "completed", ...native, ...call };
    if (type === "tool_search") {
      const search = { type: "tool_search_call", id: ownId("tsc"), execution: "client", status: "completed" };
      return { ...search, call_id: call.call_id, arguments: parseJson(raw) ?? {} };
    }
    const input = type === "custom" ? asString(asObject(parseJson(raw))?.input) : undefined;
    return input === undefined ? { ...common, arguments: raw } : { ...common, type: "custom_tool_call", input };
  });
  const refusal = source.finish === "refusal" && source.finishDetail !== "content_filter" && source.finishDetail;
  return refusal ? [...items, message({ type: "refusal", refusal })] : items;
}

export const newResponse = (body: JsonObject): JsonObject => ({
  id: ownId("resp"),
  object: "response",
  created_at: Math.floor(Date.now() / 1000),
  model: body.model ?? null,
});

/** The id is the last turn's, so that `previous_response_id` leads to a history that holds the hidden turns. */
function responseOf({ envelope, body, usage, endsInCalls }: WrittenReply, output: JsonObject[]): JsonObject {
  const asked = ["tool_choice", "tools", "text", "max_output_tokens"].filter((key) => key in envelope && key in body);
  return {
    ...newResponse(body),
    ...without(envelope, "output_text"),
    ...(envelope.tool_choice && { tool_choice: "auto" }),
    ...Object.fromEntries(asked.map((key) => [key, body[key] ?? null])),
    status: envelope.status === "incomplete" && !endsInCalls ? "incomplete" : "completed",
    error: null,
    output,
    usage: usage ?? null,
  };
}

export const wholeResponses = (ending: WrittenReply): JsonObject => responseOf(ending, itemsOf(ending));

interface SentItem {
  item: JsonObject;
  isDone: boolean;
  /** For a message: the text of each content part, and which of the last part's closing events have gone. */
  texts: GrowingText[];
  closed: Set<string>;
}

const isReasoning = (type: string, item: JsonObject | undefined) =>
  item?.type === "reasoning" || type.startsWith("response.reasoning");

export class ResponsesWriter implements StreamWriter {
  partsSent = 0;
  readonly canGoOn = true;
  private readonly items: SentItem[] = [];
  private started: JsonObject | undefined;
  private sequence = 0;
  private events: string[] = [];
  /** Some servers give a message's text only in the events that close it, which must then wait for the verdict. */
  private hasTextDelta = false;

  passageOf(event: JsonObject): Passage {
    const [type, item] = [asString(event.type) ?? "", asObject(event.item)];
    const isCall = item?.call_id !== undefined || item?.type === "function_call";
    if (isCall || /^response\.(?:completed|incomplete|failed|refusal)/.test(type)) return "held";
    if (type === "response.output_item.added") this.hasTextDelta = false;
    if (type === "response.output_text.delta") this.hasTextDelta = true;
    if (type.endsWith(".added")) return "opens";
    if (isReasoning(type, item)) return "content";
    const closesText = item?.type === "message" || /^response\.(?:output_text|content_part)\.done$/.test(type);
    if (closesText) return this.hasTextDelta ? "follows" : "held";
    return item || type.endsWith(".partial_image") ? "content" : "follows";
  }

  sent(event: JsonObject): void {
    const [type, item] = [asString(event.type) ?? "", asObject(event.item)];
    this.sequence = (asNumber(event.sequence_number) ?? this.sequence) + 1;
    if (type === "response.created") this.started = asObject(event.response);
    const last = this.items.at(-1);
    if (item && (!last || last.isDone || type.endsWith(".added"))) {
      this.items.push({ item, isDone: type.endsWith(".done"), texts: [], closed: new Set() });
      if (item.type !== "message") this.partsSent++;
    } else if (item && last) Object.assign(last, { item, isDone: true });
    else if (last && type === "response.output_text.delta") {
      const at = Math.min(asNumber(event.content_index) ?? 0, last.texts.length);
      last.texts[at] ??= new GrowingText();
      last.texts[at].add(asString(event.delta) ?? "");
      if (last.closed.size) last.closed.clear();
    } else last?.closed.add(type);
  }

  finish(ending: WrittenReply): string {
    const blank = { status: "in_progress", usage: null };
    if (!this.started) this.add("response.created", { response: { ...responseOf(ending, []), ...blank } });
    const [first, last] = [ending.parts[0], this.items.at(-1)];
    const continues = first?.type === "text" && last?.isDone === false && last.texts.length > 0 && !last.closed.size;
    if (continues) this.addText(first.text);
    if (last && !last.isDone) this.close(last);
    for (const item of itemsOf({ ...ending, parts: ending.parts.slice(continues ? 1 : 0) })) this.addItem(item);
    const response = responseOf(
      ending,
      this.items.map(({ item }) => item),
    );
    this.add(`response.${response.status}`, { response });
    return this.events.splice(0).join("");
  }

  /** The official clients throw for the first of these events, and some agents read only the second. */
  failure(error: JsonObject): string {
    const { code = null, message = null } = error;
    this.add("error", { code, message, param: error.param ?? null, error });
    this.add("response.failed", { response: { ...this.started, status: "failed", error: { code, message } } });
    return this.events.splice(0).join("");
  }

  private add(type: string, fields: JsonObject): void {
    const event = { sequence_number: this.sequence, ...fields };
    this.events.push(namedEvent(type, event));
    this.sent({ type, ...event });
  }

  private addToLast(type: string, fields: JsonObject): void {
    const place = { item_id: this.items.at(-1)?.item.id ?? null, output_index: this.items.length - 1 };
    this.add(type, { ...place, ...fields });
  }

  private addText(delta: string): void {
    const content_index = Math.max(0, (this.items.at(-1)?.texts.length ?? 0) - 1);
    this.addToLast("response.output_text.delta", { content_index, delta, logprobs: [] });
  }

  private addItem(item: JsonObject): void {
    const text = item.type === "message" ? asString(asArray(item.content).find(isObject)?.text) : undefined;
    const raw = item.type === "function_call" ? asString(item.arguments) : undefined;
    const blank: JsonObject = text
      ? { content: [], status: "in_progress" }
      : raw
        ? { arguments: "", status: "in_progress" }
        : {};
    this.add("response.output_item.added", { output_index: this.items.length, item: { ...item, ...blank } });
    if (text) {
      this.addToLast("response.content_part.added", { content_index: 0, part: outputText("") });
      this.addText(text);
    } else if (raw) {
      this.addToLast("response.function_call_arguments.delta", { delta: raw });
      this.addToLast("response.function_call_arguments.done", { name: item.name ?? null, arguments: raw });
    }
    this.close({ texts: text ? [new GrowingText(text)] : [], closed: new Set(), item });
  }

  private close({ item, texts: pieces, closed }: Omit<SentItem, "isDone">): void {
    const texts = pieces.map(String);
    const [text, content_index] = [texts.at(-1), texts.length - 1];
    if (text !== undefined && !closed.has("response.output_text.done"))
      this.addToLast("response.output_text.done", { content_index, text, logprobs: [] });
    if (text !== undefined && !closed.has("response.content_part.done"))
      this.addToLast("response.content_part.done", { content_index, part: outputText(text) });
    const done = texts.length ? { ...item, status: "completed", content: texts.map(outputText) } : item;
    this.add("response.output_item.done", { output_index: this.items.length - 1, item: done });
  }
}
