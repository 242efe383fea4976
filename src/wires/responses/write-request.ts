import { asObject, type Json, type JsonObject } from "../../base/json.js";
import { wellFormedJson } from "../../base/well-formed.js";
import type { ContentPart } from "../../conversation/content.js";
import { urlOf } from "../../conversation/content.js";
import type { AssistantMessage, Message } from "../../conversation/messages.js";
import type { Encodings, ModelRequest, WriteOptions } from "../codec.js";
import {
  bodyWithHistory,
  type EncodedRequest,
  NotPortable,
  optionAdaptations,
  optionsFor,
  outputFormat,
  toolAdaptations,
  toolEncoder,
  withExtraBody,
} from "../codec.js";
import { takesStructuredOutput } from "../known-models.js";
import { isTextFile, PDF, plainest, UnsendableMedia } from "../media.js";
import { OPENAI_RULES, plainSchema } from "../strict-schema.js";

const encodeTools = toolEncoder("responses", OPENAI_RULES, (tool, strict) => ({
  type: "function",
  name: tool.name,
  description: tool.description ?? "",
  parameters: strict ?? plainSchema(tool),
  // Left unsaid, this wire would try strict by itself.
  strict: strict !== undefined,
}));

/** OpenAI refuses less, and clients of the other wires test a key with a cap of one. */
const LEAST_CAP = 16;

export function encodeResponses(
  id: string,
  options: WriteOptions,
  request: ModelRequest,
  encodings?: Encodings,
): EncodedRequest {
  const asked = optionsFor(options, request);
  const { toolChoice } = asked;
  if (asked.stop) throw new NotPortable("stop sequences");
  const tools = encodeTools(request, options, encodings);
  const wantsOutput = options.structuredOutput ?? takesStructuredOutput(id, tools !== undefined);
  const hasOwnFormat = asObject(options.extraBody?.text)?.format;
  const output = wantsOutput && !hasOwnFormat ? outputFormat(request, OPENAI_RULES) : undefined;
  const format = asked.format ?? output;
  const withReasoning = !request.adaptations.includes("no_signed_thinking");
  const fields = {
    // The history is unloop's own, so nothing is stored upstream and reasoning travels encrypted.
    store: false,
    include: withReasoning ? ["reasoning.encrypted_content"] : undefined,
    ...withExtraBody(
      {
        temperature: asked.temperature,
        top_p: asked.topP,
        // A gateway's client shows the summary. Only a verified organization may ask for one, so a run does not.
        reasoning: asked.effort && { effort: asked.effort, summary: options.portable && "auto" },
        text: format && {
          format: format.schema
            ? { type: "json_schema", ...format, name: format.name ?? "answer", strict: format.strict ?? false }
            : { type: "json_object" },
        },
        parallel_tool_calls: asked.oneCall ? false : undefined,
      },
      options,
    ),
    model: id,
    instructions: request.system,
    max_output_tokens:
      options.portable && request.maxTokens ? Math.max(request.maxTokens, LEAST_CAP) : request.maxTokens,
    stream: true,
    tool_choice: typeof toolChoice === "object" ? { type: "function", name: toolChoice.tool } : toolChoice,
  };
  const body = bodyWithHistory(fields, tools?.json, {
    key: "input",
    lead: [],
    messages: request.messages,
    encodings,
    variant: `responses ${withReasoning}`,
    encode: (message) => encodeResponsesMessage(message, withReasoning),
  });
  return {
    body,
    applicable: [...toolAdaptations(request, tools), ...optionAdaptations(asked, output), "no_signed_thinking"],
    nullMeansAbsent: Boolean(tools?.used.tools || output),
  };
}

export function encodeResponsesMessage(message: Message, withReasoning = true): Json[] {
  if (message.role === "user") return [{ role: "user", content: message.parts?.map(inputPart) ?? message.text }];
  if (message.role === "assistant")
    return message.parts.flatMap((part, at, parts) => itemFor(part, parts[at + 1], withReasoning));
  return message.results.map(({ id, content, parts }) => ({
    type: "function_call_output",
    call_id: id,
    output: parts?.map(inputPart) ?? content,
  }));
}

type Part = AssistantMessage["parts"][number];

/** Most uses of the provider's own tools need their id, and are then refused without that of the reasoning before them. */
const keepsId = (part: Part | undefined): boolean =>
  part?.type === "opaque" && part.native.data.type !== "web_search_call";

/** Item ids are left out: they refer to stored items, and tie a reasoning item to a successor that may be replaced. */
function itemFor(part: Part, next: Part | undefined, withReasoning: boolean): Json[] {
  const { id, status, ...native } = part.native?.wire === "responses" ? part.native.data : {};
  if (part.type === "text") return part.text ? [{ ...native, role: "assistant", content: part.text }] : [];
  if (part.type === "call") {
    return [
      {
        ...native,
        type: "function_call",
        call_id: part.id,
        name: part.name,
        arguments: wellFormedJson(part.arguments),
      },
    ];
  }
  if (part.native?.wire !== "responses") return [];
  if (part.type === "opaque") return [keepsId(part) ? part.native.data : { ...native, ...(status && { status }) }];
  const isSelfContained = native.encrypted_content || native.content;
  return withReasoning && isSelfContained ? [{ ...native, ...(id && keepsId(next) && { id }) }] : [];
}

const DOCUMENT_TYPE = /^application\/(?:pdf$|rtf$|msword$|vnd\.)|^message\//;

function inputPart(given: ContentPart): JsonObject {
  const part = plainest(given);
  if (part.type === "text") return { type: "input_text", text: part.text };
  if (part.type === "image") return { type: "input_image", image_url: urlOf(part), detail: "auto" };
  if (!DOCUMENT_TYPE.test(part.mediaType) && !isTextFile(part))
    throw new UnsendableMedia(part, "the Responses API takes images, PDFs, office documents and text");
  if ("url" in part) return { type: "input_file", file_url: part.url };
  const filename = part.name ?? (part.mediaType === PDF ? "document.pdf" : "document");
  return { type: "input_file", filename, file_data: urlOf(part) };
}
