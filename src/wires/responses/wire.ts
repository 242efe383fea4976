import { GrowingText } from "../../base/growing-text.js";
import type { JsonObject } from "../../base/json.js";
import type { Finish, ReplyPart } from "../../conversation/messages.js";
import { openaiError } from "../errors/write-error.js";
import { bearerHeader, KEEP_ALIVE_COMMENT } from "../openai-shapes.js";
import type { LiveEvents, Wire } from "../wire.js";
import { withBeforeCalls } from "../wire.js";
import { ownId, restoreResponses } from "./own-ids.js";
import { ResponsesDecoder } from "./read-reply.js";
import { hiddenResponsesBody, readPortableResponses, readResponses, responsesHistory } from "./read-request.js";
import {
  detachResponsesPart,
  foldResponsesEnvelope,
  newResponse,
  outputText,
  ResponsesWriter,
  wholeResponses,
} from "./write-reply.js";
import { encodeResponses } from "./write-request.js";

const INCOMPLETE_REASONS: Partial<Record<Finish, string>> = {
  length: "max_output_tokens",
  window: "max_output_tokens",
  refusal: "content_filter",
};

const summaryText = (text: string): JsonObject => ({ type: "summary_text", text });

function liveEvents(envelope: JsonObject): LiveEvents {
  let open: { kind: string; item: JsonObject; text: GrowingText } | undefined;
  let [sequence, index] = [0, -1];
  const event = (type: string, fields: JsonObject) => ({
    type: `response.${type}`,
    sequence_number: sequence++,
    ...fields,
  });
  const inItem = (type: string, fields: JsonObject) => {
    const place = { [open?.kind === "text" ? "content_index" : "summary_index"]: 0 };
    return event(type, { item_id: open?.item.id ?? null, output_index: index, ...place, ...fields });
  };
  function begin(kind: string): JsonObject[] {
    const isText = kind === "text";
    const item: JsonObject = isText
      ? { type: "message", id: ownId("msg"), role: "assistant", status: "in_progress", content: [] }
      : { type: "reasoning", id: ownId("rs"), summary: [] };
    [open, index] = [{ kind, item, text: new GrowingText() }, index + 1];
    return [
      event("output_item.added", { output_index: index, item }),
      isText
        ? inItem("content_part.added", { part: outputText("") })
        : inItem("reasoning_summary_part.added", { part: summaryText("") }),
    ];
  }
  function close(): JsonObject[] {
    if (!open) return [event("created", { response: { ...envelope, status: "in_progress", output: [], usage: null } })];
    const [text, isText] = [String(open.text), open.kind === "text"];
    const part = isText ? outputText(text) : summaryText(text);
    const item = {
      ...open.item,
      ...(isText ? { status: "completed", content: [part] } : { summary: [part] }),
    } as JsonObject;
    return [
      isText ? inItem("output_text.done", { text, logprobs: [] }) : inItem("reasoning_summary_text.done", { text }),
      inItem(isText ? "content_part.done" : "reasoning_summary_part.done", { part }),
      event("output_item.done", { output_index: index, item }),
    ];
  }
  return {
    piece(kind, delta) {
      const events = kind === open?.kind ? [] : [...close(), ...begin(kind)];
      open?.text.add(delta);
      return [
        ...events,
        kind === "text"
          ? inItem("output_text.delta", { delta, logprobs: [] })
          : inItem("reasoning_summary_text.delta", { delta }),
      ];
    },
    end: () => (open?.kind === "reasoning" ? close() : []),
  };
}

const reasoningItem = (text: string, more: JsonObject = {}): ReplyPart => ({
  type: "reasoning",
  text,
  native: {
    wire: "responses",
    data: { type: "reasoning", id: ownId("rs"), summary: text ? [summaryText(text)] : [], ...more },
  },
});

export const RESPONSES: Wire = {
  name: "responses",
  provider: "responses",
  path: "/v1/responses",
  keyHeaders: bearerHeader,
  writeRequest: (id, options, _, request, encodings) => encodeResponses(id, options, request, encodings),
  decoder: (listener) => new ResponsesDecoder(listener),
  read: readResponses,
  historyOf: responsesHistory,
  readPortable: readPortableResponses,
  restore: restoreResponses,
  hiddenBody: hiddenResponsesBody,
  adaptations: ["no_signed_thinking"],
  foldEnvelope: foldResponsesEnvelope,
  detach: detachResponsesPart,
  whole: wholeResponses,
  streamWriter: () => new ResponsesWriter(),
  newEnvelope: (body) => ({ ...newResponse(body), store: false }),
  endEnvelope(envelope, { finish }, { inputTokens, outputTokens, cacheReadTokens = 0 }) {
    const reason = INCOMPLETE_REASONS[finish];
    const usage = {
      input_tokens: inputTokens,
      input_tokens_details: { cached_tokens: cacheReadTokens },
      output_tokens: outputTokens,
      output_tokens_details: { reasoning_tokens: 0 },
      total_tokens: inputTokens + outputTokens,
    };
    return {
      ...envelope,
      status: reason ? "incomplete" : "completed",
      incomplete_details: reason ? { reason } : null,
      usage,
    };
  },
  liveEvents,
  adopt: (parts, carrier) =>
    withBeforeCalls(
      parts.map((part) => (part.type === "reasoning" ? reasoningItem(part.text) : part)),
      carrier ? reasoningItem("", { encrypted_content: carrier }) : undefined,
    ),
  errorOf: openaiError,
  errorBody: (error) => ({ error }),
  keepAlive: KEEP_ALIVE_COMMENT,
};
