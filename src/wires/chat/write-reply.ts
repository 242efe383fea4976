import { randomUUID } from "node:crypto";
import { asArray, asObject, asString, isObject, type JsonObject, without } from "../../base/json.js";
import { type Reply, textOf } from "../../conversation/messages.js";
import type { Passage } from "../../conversation/reply-events.js";
import { type ClientRequest, dataEvent, type StreamWriter, type WrittenReply } from "../wire.js";
import { GEMINI_STAND_IN } from "./write-request.js";

const choiceIn = (payload: JsonObject): JsonObject => asObject(asArray(payload.choices)[0]) ?? {};

function contentIn(payload: JsonObject): JsonObject {
  const { delta, message } = choiceIn(payload);
  return asObject(delta ?? message) ?? {};
}

const hasReasoning = (delta: JsonObject): boolean =>
  Boolean(delta.reasoning_content || delta.reasoning || asArray(delta.reasoning_details).length);

export function foldChatEnvelope(envelope: JsonObject, chunk: JsonObject): JsonObject {
  const { finish_reason } = choiceIn(chunk);
  if (envelope.id && !chunk.usage && !finish_reason) return envelope;
  const choices = finish_reason ? [{ finish_reason }] : (envelope.choices ?? []);
  return { ...envelope, ...without(chunk, "error"), choices, usage: chunk.usage ?? envelope.usage ?? null };
}

/** Joins calls as the official clients do: by index, with the id, type and name in one piece. */
export function isStandardChat(payloads: readonly JsonObject[], reply: Reply, request: ClientRequest): boolean {
  const made = reply.parts.filter((part) => part.type === "call");
  const joined: { head: JsonObject; raw: string }[] = [];
  for (const payload of payloads) {
    for (const [at, entry] of asArray(contentIn(payload).tool_calls).filter(isObject).entries()) {
      const index = request.isStreamed ? entry.index : at;
      const piece = asObject(entry.function)?.arguments ?? "";
      if (typeof index !== "number" || index < 0 || index > joined.length || typeof piece !== "string") return false;
      const earlier = joined[index]?.head;
      if (earlier && (asObject(entry.function)?.name || (entry.id && entry.id !== earlier.id))) return false;
      joined[index] ??= { head: entry, raw: "" };
      joined[index].raw += piece;
    }
  }
  const agree = made.every(({ id, name, raw }, at) => {
    const { head, raw: spelled } = joined[at] ?? {};
    return head?.id === id && head?.type === "function" && asObject(head.function)?.name === name && spelled === raw;
  });
  // OpenAI itself says "stop" after a call that was forced.
  const saysCalls = !made.length || reply.finishDetail === "tool_calls" || request.requiresCall;
  return joined.length === made.length && agree && saysCalls;
}

function reasoningFields({ parts, quirks }: WrittenReply): JsonObject {
  const part = parts.find(({ type }) => type === "reasoning");
  if (part?.type !== "reasoning") return quirks.reasoning === "always" ? { reasoning_content: "" } : {};
  const { field, ...rest } = part.native?.data ?? {};
  return { ...rest, [asString(field) ?? "reasoning_content"]: part.text };
}

const callsIn = ({ parts, quirks }: WrittenReply): JsonObject[] =>
  parts
    .filter((part) => part.type === "call")
    .map(({ id = "", name, raw, native }, at) => ({
      ...(quirks.thoughtSignatures && at === 0 && GEMINI_STAND_IN),
      ...native?.data,
      id,
      type: "function",
      function: { name, arguments: raw },
    }));

const finishOf = ({ endsInCalls, envelope }: WrittenReply) =>
  endsInCalls ? "tool_calls" : (choiceIn(envelope).finish_reason ?? "stop");

/** A reply that was rescued from an error has no envelope. */
export const headOf = ({ envelope, body }: Pick<WrittenReply, "envelope" | "body">): JsonObject => ({
  id: `chatcmpl-${randomUUID()}`,
  created: Math.floor(Date.now() / 1000),
  model: body.model ?? null,
  ...without(envelope, "choices", "usage"),
});

export function wholeChat(ending: WrittenReply): JsonObject {
  const { envelope, parts, usage } = ending;
  const calls = callsIn(ending);
  const written = ["tool_calls", "function_call", "reasoning", "reasoning_content", "reasoning_details"];
  const message = {
    ...without(contentIn(envelope), ...written),
    role: "assistant",
    content: textOf(parts) || null,
    ...reasoningFields(ending),
    ...(calls.length > 0 && { tool_calls: calls }),
  };
  const choice = { index: 0, ...choiceIn(envelope), message, finish_reason: finishOf(ending) };
  return { ...headOf(ending), object: "chat.completion", choices: [choice], ...(usage && { usage }) };
}

export class ChatWriter implements StreamWriter {
  partsSent = 0;
  readonly canGoOn = true;
  private head: JsonObject | undefined;
  private hasRole = false;

  passageOf(chunk: JsonObject): Passage {
    const delta = contentIn(chunk);
    const hasCall = asArray(delta.tool_calls).length || delta.function_call;
    if (hasCall || choiceIn(chunk).finish_reason) return "held";
    return hasReasoning(delta) || delta.refusal ? "content" : "follows";
  }

  sent(chunk: JsonObject): void {
    const delta = contentIn(chunk);
    if (chunk.id) this.head ??= without(chunk, "choices", "usage");
    if (delta.role) this.hasRole = true;
    if (hasReasoning(delta)) this.partsSent = 1;
  }

  finish(ending: WrittenReply): string {
    const { parts, usage, body, source } = ending;
    const head = { ...(this.head ?? headOf(ending)), object: "chat.completion.chunk" };
    const chunk = (delta: JsonObject, finish_reason: JsonObject[string] = null, more?: JsonObject) =>
      dataEvent({ ...head, choices: [{ index: 0, delta, finish_reason }], ...more });
    const text = textOf(parts);
    const isRefusal = source.finish === "refusal" && source.finishDetail !== finishOf(ending) && !this.hasRole;
    const deltas: JsonObject[] = [
      this.hasRole ? {} : { role: "assistant" },
      this.partsSent ? {} : reasoningFields(ending),
      text ? { content: text } : {},
      isRefusal ? { refusal: source.finishDetail ?? "" } : {},
      ...callsIn(ending).map((call, index) => ({ tool_calls: [{ index, ...call }] })),
    ];
    // A chunk without choices is only safe for a client that asked for one.
    const usageApart = usage && asObject(body.stream_options)?.include_usage;
    return [
      ...deltas.filter((delta) => Object.keys(delta).length).map((delta) => chunk(delta)),
      chunk({}, finishOf(ending), usage && !usageApart ? { usage } : undefined),
      usageApart ? dataEvent({ ...head, choices: [], usage }) : "",
      "data: [DONE]\n\n",
    ].join("");
  }

  failure(error: JsonObject): string {
    return dataEvent({ error });
  }
}
