import { createHash } from "node:crypto";
import { asArray, asString, type Json, type JsonObject } from "../../base/json.js";
import { wellFormedJson } from "../../base/well-formed.js";
import type { ContentPart } from "../../conversation/content.js";
import { urlOf } from "../../conversation/content.js";
import type { ToolMessage } from "../../conversation/messages.js";
import { type Adaptation, type AssistantMessage, callsOf, type Message, textOf } from "../../conversation/messages.js";
import type { Encodings, ModelRequest, WriteOptions } from "../codec.js";
import {
  bodyWithHistory,
  CACHE_MARK,
  type EncodedRequest,
  optionAdaptations,
  optionsFor,
  outputFormat,
  toolAdaptations,
  toolEncoder,
  withExtraBody,
} from "../codec.js";
import { mediaApart, PDF, plainest, UnsendableMedia } from "../media.js";
import { ANTHROPIC_RULES, OPENAI_RULES, plainSchema } from "../strict-schema.js";
import { type Quirks, STANDARD } from "./quirks.js";
import { isUnsigned } from "./reasoning-details.js";

/** Grammars on self-hosted servers take optional properties, and have no limit on a request. */
const GRAMMAR_RULES = { ...ANTHROPIC_RULES, maxTools: Infinity, maxOptional: Infinity, maxUnions: Infinity };

const encodeTools = toolEncoder("chat", GRAMMAR_RULES, (tool, strict) => ({
  type: "function",
  function: {
    name: tool.name,
    description: tool.description ?? "",
    parameters: strict ?? plainSchema(tool),
    ...(strict && { strict: true }),
  },
}));

const ADAPTABLE: Adaptation[] = [
  "no_stream_usage",
  "no_signed_thinking",
  "other_cap_field",
  "no_reasoning_echo",
  "always_reasoning_content",
  "alternate_roles",
];

export function adaptedQuirks(quirks: Quirks, adaptations: readonly Adaptation[]): Quirks {
  if (!adaptations.length) return quirks;
  const has = (name: Adaptation) => adaptations.includes(name);
  const isEchoRefused = has("no_reasoning_echo") || has("no_signed_thinking");
  const otherField = quirks.capField === "max_tokens" ? "max_completion_tokens" : "max_tokens";
  return {
    ...quirks,
    streamUsage: quirks.streamUsage && !has("no_stream_usage"),
    capField: has("other_cap_field") ? otherField : quirks.capField,
    reasoning: has("always_reasoning_content") ? "always" : isEchoRefused ? "never" : quirks.reasoning,
    alternateRoles: quirks.alternateRoles || has("alternate_roles"),
    cachesClaude: quirks.cachesClaude && !has("no_caching"),
  };
}

export function encodeChat(
  id: string,
  options: WriteOptions,
  given: Quirks,
  request: ModelRequest,
  encodings?: Encodings,
): EncodedRequest {
  const { system, messages } = request;
  const asked = optionsFor(options, request);
  const { toolChoice } = asked;
  const quirks = adaptedQuirks(given, request.adaptations);
  const tools = encodeTools(request, { ...options, strictTools: options.strictTools ?? quirks.strictTools }, encodings);
  const wantsOutput = options.structuredOutput && !options.extraBody?.response_format;
  // The server may be OpenAI's, Azure's or Groq's, and every other takes what their rules allow.
  const output = wantsOutput ? outputFormat(request, OPENAI_RULES) : undefined;
  const format = asked.format ?? output;
  const mark = quirks.cachesClaude && /claude/i.test(id) && (options.extraBody?.cache_control ?? CACHE_MARK);
  const fields = {
    ...(mark ? { cache_control: mark } : {}),
    ...withExtraBody(
      {
        temperature: asked.temperature,
        top_p: asked.topP,
        stop: asked.stop,
        reasoning_effort: asked.effort,
        response_format:
          format &&
          (format.schema
            ? { type: "json_schema", json_schema: { ...format, name: format.name ?? "answer" } }
            : { type: "json_object" }),
        parallel_tool_calls: asked.oneCall ? false : undefined,
      },
      options,
    ),
    model: id,
    [quirks.capField]: request.maxTokens,
    stream: true,
    stream_options: quirks.streamUsage ? { include_usage: true } : undefined,
    tool_choice:
      typeof toolChoice === "object" ? { type: "function", function: { name: toolChoice.tool } } : toolChoice,
  };
  // The mark on the system prompt lets runs with different tasks share that much.
  const instructions = mark ? [{ type: "text", text: system ?? "", cache_control: mark as Json }] : (system ?? "");
  const body = bodyWithHistory(fields, tools?.json, {
    key: "messages",
    lead: system ? [{ role: "system", content: instructions }] : [],
    messages,
    encodings,
    variant: `chat ${quirks.reasoning} ${quirks.alternateRoles} ${quirks.callIds} ${quirks.thoughtSignatures}`,
    encode: (message, at) => encodeChatMessage(message, messages[at - 1], quirks),
  });
  return {
    body,
    applicable: [
      ...toolAdaptations(request, tools),
      ...optionAdaptations(asked, output),
      ...ADAPTABLE,
      ...(mark ? ["no_caching" as const] : []),
    ],
    nullMeansAbsent: output !== undefined,
  };
}

export function encodeChatMessage(message: Message, previous?: Message, quirks = STANDARD): Json[] {
  if (message.role === "assistant") return [assistantTurn(message, quirks)];
  if (message.role === "tool") return toolTurns(message, quirks);
  return userTurn(message.parts?.map(contentPart) ?? message.text, previous, quirks);
}

function userTurn(content: Json, previous: Pick<Message, "role"> | undefined, quirks: Quirks): Json[] {
  const needsBridge = quirks.alternateRoles && previous && previous.role !== "assistant";
  return [...(needsBridge ? [{ role: "assistant", content: "Understood." }] : []), { role: "user", content }];
}

/** A tool's message can hold only text, so its media follow in a user's. */
function toolTurns(message: ToolMessage, quirks: Quirks): Json[] {
  const results = message.results.map((result) => ({ ...result, ...mediaApart(result) }));
  const turns = results.map(({ id, name, text }) => ({
    role: "tool",
    tool_call_id: wireId(id, name, quirks),
    content: text,
  }));
  const media = results.flatMap((result) => result.media).map(contentPart);
  return media.length ? [...turns, ...userTurn(media, message, quirks)] : turns;
}

function contentPart(given: ContentPart): JsonObject {
  const part = plainest(given);
  if (part.type === "text") return { type: "text", text: part.text };
  if (part.type === "image") return { type: "image_url", image_url: { url: urlOf(part) } };
  if ("url" in part) throw new UnsendableMedia(part, "Chat Completions takes a file only as its bytes");
  if (part.mediaType !== PDF) throw new UnsendableMedia(part, "Chat Completions takes images, PDFs and text");
  return { type: "file", file: { filename: part.name ?? "document.pdf", file_data: urlOf(part) } };
}

export const GEMINI_STAND_IN = { extra_content: { google: { thought_signature: "skip_thought_signature_validator" } } };

function assistantTurn(message: AssistantMessage, quirks: Quirks): JsonObject {
  const calls = callsOf(message).map(({ id, name, arguments: values, native }, at) => ({
    ...(quirks.thoughtSignatures && at === 0 && GEMINI_STAND_IN),
    ...(native?.wire === "chat" && native.data),
    id: wireId(id, name, quirks),
    type: "function",
    function: { name, arguments: wellFormedJson(values) },
  }));
  const turn: JsonObject = { role: "assistant", content: textOf(message.parts) || (calls.length ? null : "") };
  if (calls.length) turn.tool_calls = calls;
  if (calls.length && quirks.reasoning === "always") turn.reasoning_content = "";
  for (const part of quirks.reasoning === "never" ? [] : message.parts) {
    if (part.type !== "reasoning" || part.native?.wire !== "chat") continue;
    const { field, ...rest } = part.native.data;
    const details = asArray(rest.reasoning_details);
    const signed = details.filter((detail) => !isUnsigned(detail));
    // From the text alone, OpenRouter would make the same unsigned block again.
    if (details.length && !signed.length) continue;
    const text = { [asString(field) ?? "reasoning_content"]: part.text };
    Object.assign(turn, rest, text, signed.length ? { reasoning_details: signed } : {});
  }
  return turn;
}

function wireId(id: string, name: string, { callIds }: Quirks): string {
  if (callIds === "any") return id;
  if (callIds === "mistral" ? /^[a-zA-Z\d]{9}$/.test(id) : /^functions\..+:\d+$/.test(id)) return id;
  const digest = createHash("sha256").update(id).digest("hex");
  return callIds === "mistral" ? digest.slice(0, 9) : `functions.${name}:${Number.parseInt(digest.slice(0, 5), 16)}`;
}
