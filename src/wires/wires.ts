import { without } from "../base/json.js";
import { ChatDecoder } from "./chat/read-reply.js";
import { hiddenChatBody, readChat } from "./chat/read-request.js";
import { ChatWriter, foldChatEnvelope, isStandardChat, wholeChat } from "./chat/write-reply.js";
import { AnthropicDecoder } from "./messages/read-reply.js";
import { hiddenAnthropicBody, readAnthropic } from "./messages/read-request.js";
import { AnthropicWriter, foldAnthropicEnvelope, isStandardMessages, wholeAnthropic } from "./messages/write-reply.js";
import { restoreResponses } from "./responses/own-ids.js";
import { ResponsesDecoder } from "./responses/read-reply.js";
import { hiddenResponsesBody, readResponses } from "./responses/read-request.js";
import {
  detachResponsesPart,
  foldResponsesEnvelope,
  ResponsesWriter,
  wholeResponses,
} from "./responses/write-reply.js";
import { namedEvent, type Wire } from "./wire.js";

const COMMENT = ": keep-alive\n\n";

const CHAT: Wire = {
  name: "chat",
  read: readChat,
  hiddenBody: hiddenChatBody,
  adaptations: ["other_cap_field", "no_reasoning_echo", "always_reasoning_content", "alternate_roles"],
  decoder: (listener, tools) => new ChatDecoder(listener, tools),
  foldEnvelope: foldChatEnvelope,
  isStandardShape: isStandardChat,
  // Thinking models want `reasoning_content` back. `reasoning_details` may be signed over the hidden turns.
  detach: (part) =>
    part.type === "reasoning" && part.native
      ? [{ ...part, native: { ...part.native, data: without(part.native.data, "reasoning_details") } }]
      : [part],
  whole: wholeChat,
  streamWriter: () => new ChatWriter(),
  errorBody: (error) => ({ error }),
  keepAlive: COMMENT,
};

const ANTHROPIC: Wire = {
  name: "anthropic",
  read: readAnthropic,
  hiddenBody: hiddenAnthropicBody,
  adaptations: ["no_signed_thinking"],
  decoder: (listener) => new AnthropicDecoder(listener),
  foldEnvelope: foldAnthropicEnvelope,
  isStandardShape: isStandardMessages,
  detach: (part) => (part.type === "reasoning" ? [] : [part]),
  whole: wholeAnthropic,
  streamWriter: () => new AnthropicWriter(),
  errorBody: (error) => ({ type: "error", error }),
  keepAlive: namedEvent("ping"),
};

const RESPONSES: Wire = {
  name: "responses",
  read: readResponses,
  restore: restoreResponses,
  hiddenBody: hiddenResponsesBody,
  adaptations: ["no_signed_thinking"],
  decoder: (listener) => new ResponsesDecoder(listener),
  foldEnvelope: foldResponsesEnvelope,
  detach: detachResponsesPart,
  whole: wholeResponses,
  streamWriter: () => new ResponsesWriter(),
  errorBody: (error) => ({ error }),
  keepAlive: COMMENT,
};

/** The wire that a path asks a model on. Only its end counts, since providers put their own prefixes in front. */
export function wireAt(path: string): Wire | undefined {
  if (/\/chat\/completions\/?$/.test(path)) return CHAT;
  if (/(?:^|\/v1)\/messages\/?$/.test(path)) return ANTHROPIC;
  return /\/responses\/?$/.test(path) ? RESPONSES : undefined;
}

/** The wire whose errors a client on any other path can read. */
export const wireForErrors = (sendsAnthropicVersion: boolean): Wire => (sendsAnthropicVersion ? ANTHROPIC : CHAT);
