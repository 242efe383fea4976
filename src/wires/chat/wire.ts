import type { JsonObject } from "../../base/json.js";
import { without } from "../../base/json.js";
import type { Finish } from "../../conversation/messages.js";
import { openaiError } from "../errors/write-error.js";
import { bearerHeader, KEEP_ALIVE_COMMENT } from "../openai-shapes.js";
import type { LiveEvents, Wire } from "../wire.js";
import { ChatDecoder } from "./read-reply.js";
import { chatHistory, hiddenChatBody, readChat, readPortableChat, withoutChatCarriers } from "./read-request.js";
import { ChatWriter, foldChatEnvelope, headOf, isStandardChat, wholeChat } from "./write-reply.js";
import { encodeChat } from "./write-request.js";

const FINISH_REASONS: Partial<Record<Finish, string>> = {
  length: "length",
  window: "length",
  refusal: "content_filter",
};

function liveEvents(envelope: JsonObject): LiveEvents {
  const head = { ...envelope, object: "chat.completion.chunk" };
  let role: JsonObject = { role: "assistant" };
  return {
    piece(kind, text) {
      const delta = { ...role, [kind === "text" ? "content" : "reasoning_content"]: text };
      role = {};
      return [{ ...head, choices: [{ index: 0, delta, finish_reason: null }] }];
    },
  };
}

export const CHAT: Wire = {
  name: "chat",
  provider: "chat",
  path: "/v1/chat/completions",
  keyHeaders: bearerHeader,
  writeRequest: encodeChat,
  decoder: (listener, tools) => new ChatDecoder(listener, tools),
  read: readChat,
  historyOf: chatHistory,
  readPortable: readPortableChat,
  restore: withoutChatCarriers,
  hiddenBody: hiddenChatBody,
  adaptations: ["other_cap_field", "no_reasoning_echo", "always_reasoning_content", "alternate_roles"],
  foldEnvelope: foldChatEnvelope,
  isStandardShape: isStandardChat,
  // Thinking models want `reasoning_content` back. `reasoning_details` may be signed over the hidden turns.
  detach: (part) =>
    part.type === "reasoning" && part.native
      ? [{ ...part, native: { ...part.native, data: without(part.native.data, "reasoning_details") } }]
      : [part],
  whole: wholeChat,
  streamWriter: () => new ChatWriter(),
  newEnvelope: (body) => headOf({ body, envelope: {} }),
  endEnvelope: (envelope, { finish, finishDetail = null }, { inputTokens, outputTokens, cacheReadTokens = 0 }) => ({
    ...envelope,
    choices: [
      {
        finish_reason: FINISH_REASONS[finish] ?? "stop",
        message: { refusal: finish === "refusal" ? finishDetail : null },
      },
    ],
    usage: {
      prompt_tokens: inputTokens,
      completion_tokens: outputTokens,
      total_tokens: inputTokens + outputTokens,
      prompt_tokens_details: { cached_tokens: cacheReadTokens },
    },
  }),
  liveEvents,
  // Clients that know Gemini's signatures send a call's `extra_content` back.
  adopt(parts, carrier) {
    const first = parts.find(({ type }) => type === "call");
    const native = { wire: "chat", data: { extra_content: { unloop: carrier ?? null } } };
    return parts.map((part) => (carrier && part === first ? { ...part, native } : part));
  },
  errorOf: openaiError,
  errorBody: (error) => ({ error }),
  keepAlive: KEEP_ALIVE_COMMENT,
};
