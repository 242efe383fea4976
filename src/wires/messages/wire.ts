import type { JsonObject } from "../../base/json.js";
import { CARRIER_MARK } from "../../conversation/carrier.js";
import type { Finish, ReplyPart } from "../../conversation/messages.js";
import { anthropicError } from "../errors/write-error.js";
import { bearerHeader } from "../openai-shapes.js";
import type { LiveEvents, Wire } from "../wire.js";
import { namedEvent, withBeforeCalls } from "../wire.js";
import { AnthropicDecoder } from "./read-reply.js";
import {
  anthropicHistory,
  hiddenAnthropicBody,
  readAnthropic,
  readPortableAnthropic,
  withoutForeignThinking,
} from "./read-request.js";
import {
  AnthropicWriter,
  foldAnthropicEnvelope,
  isStandardMessages,
  newMessage,
  wholeAnthropic,
} from "./write-reply.js";
import { encodeAnthropic } from "./write-request.js";

const STOP_REASONS: Partial<Record<Finish, string>> = {
  length: "max_tokens",
  window: "model_context_window_exceeded",
  refusal: "refusal",
};

function liveEvents(envelope: JsonObject): LiveEvents {
  let [index, open] = [-1, ""];
  return {
    piece(kind, text) {
      const events: JsonObject[] = [];
      const add = (delta: JsonObject) => events.push({ type: "content_block_delta", index, delta });
      if (kind !== open) {
        const start = { type: "message_start", message: { ...envelope, content: [], stop_reason: null } };
        events.push(open ? { type: "content_block_stop", index } : start);
        [index, open] = [index + 1, kind];
        const block: JsonObject =
          kind === "text" ? { type: "text", text: "" } : { type: "thinking", thinking: "", signature: "" };
        events.push({ type: "content_block_start", index, content_block: block });
        // It comes first, so that the block is whole wherever the stream breaks.
        if (kind === "reasoning") add({ type: "signature_delta", signature: CARRIER_MARK });
      }
      add(kind === "text" ? { type: "text_delta", text } : { type: "thinking_delta", thinking: text });
      return events;
    },
  };
}

const thinkingBlock = (text: string, data: JsonObject): ReplyPart => ({
  type: "reasoning",
  text,
  native: { wire: "anthropic", data },
});

export const MESSAGES: Wire = {
  name: "messages",
  provider: "anthropic",
  path: "/v1/messages",
  // Later versions refuse `temperature`. Servers that imitate this wire differ in where they look for the key.
  keyHeaders: (key) => ({ "anthropic-version": "2023-06-01", ...(key && { "x-api-key": key, ...bearerHeader(key) }) }),
  writeRequest: (id, options, _, request, encodings) => encodeAnthropic(id, options, request, encodings),
  decoder: (listener) => new AnthropicDecoder(listener),
  read: readAnthropic,
  historyOf: anthropicHistory,
  readPortable: readPortableAnthropic,
  restore: withoutForeignThinking,
  hiddenBody: hiddenAnthropicBody,
  adaptations: ["no_signed_thinking"],
  foldEnvelope: foldAnthropicEnvelope,
  isStandardShape: isStandardMessages,
  detach: (part) => (part.type === "reasoning" ? [] : [part]),
  whole: wholeAnthropic,
  streamWriter: () => new AnthropicWriter(),
  newEnvelope: (body, inputTokens) => ({ ...newMessage(body), usage: { input_tokens: inputTokens, output_tokens: 0 } }),
  endEnvelope: (
    envelope,
    { finish, finishDetail = null },
    { inputTokens, outputTokens, cacheReadTokens = 0, cacheWriteTokens = 0 },
  ) => ({
    ...envelope,
    stop_reason: STOP_REASONS[finish] ?? "end_turn",
    ...(finish === "refusal" && { stop_details: { type: "refusal", category: null, explanation: finishDetail } }),
    usage: {
      input_tokens: inputTokens - cacheReadTokens - cacheWriteTokens,
      cache_read_input_tokens: cacheReadTokens,
      cache_creation_input_tokens: cacheWriteTokens,
      output_tokens: outputTokens,
    },
  }),
  liveEvents,
  adopt: (parts, carrier) =>
    withBeforeCalls(
      parts.map((part) =>
        part.type === "reasoning"
          ? thinkingBlock(part.text, { type: "thinking", thinking: part.text, signature: CARRIER_MARK })
          : part,
      ),
      carrier ? thinkingBlock("", { type: "redacted_thinking", data: carrier }) : undefined,
    ),
  errorOf: anthropicError,
  errorBody: (error) => ({ type: "error", error }),
  keepAlive: namedEvent("ping"),
};
