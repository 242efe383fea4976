import type { Json, JsonObject } from "../../base/json.js";
import { wellFormedJson } from "../../base/well-formed.js";
import type { ContentPart } from "../../conversation/content.js";
import { urlOf } from "../../conversation/content.js";
import type { AssistantMessage, Message } from "../../conversation/messages.js";
import type { Encodings, ModelRequest, WriteOptions } from "../codec.js";
import {
  bodyWithHistory,
  defined,
  type EncodedRequest,
  NotPortable,
  optionAdaptations,
  optionsFor,
  toolAdaptations,
  toolEncoder,
} from "../codec.js";
import { OPENAI_RULES, plainSchema, strictSchemas } from "../strict-schema.js";

const encodeTools = toolEncoder("responses", (tools, strict) => {
  const schemas = strict ? strictSchemas(tools, OPENAI_RULES) : [];
  const entries = tools.map((tool, at) => ({
    type: "function",
    name: tool.name,
    description: tool.description ?? "",
    parameters: schemas[at] ?? plainSchema(tool),
    // Left unsaid, this wire would try strict by itself.
    strict: schemas[at] !== undefined,
  }));
  return { entries, anyStrict: schemas.some(Boolean) };
});

/** OpenAI refuses less, and clients of the other wires test a key with a cap of one. */
const LEAST_CAP = 16;

export function encodeResponses(
  id: string,
  options: WriteOptions,
  request: ModelRequest,
  encodings?: Encodings,
): EncodedRequest {
  const asked = optionsFor(options, request);
  const { format, toolChoice } = asked;
  if (asked.stop) throw new NotPortable("stop sequences");
  const tools = encodeTools(request, options.strictTools ?? true, encodings);
  const withReasoning = !request.adaptations.includes("no_signed_thinking");
  const fields = {
    // The history is unloop's own, so nothing is stored upstream and reasoning travels encrypted.
    store: false,
    include: withReasoning ? ["reasoning.encrypted_content"] : undefined,
    ...options.extraBody,
    ...defined({
      temperature: asked.temperature,
      top_p: asked.topP,
      reasoning: asked.effort && { effort: asked.effort, summary: "auto" },
      text: format && {
        format: format.schema
          ? { type: "json_schema", ...format, name: format.name ?? "answer", strict: format.strict ?? false }
          : { type: "json_object" },
      },
      parallel_tool_calls: asked.oneCall ? false : undefined,
    }),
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
    applicable: [...toolAdaptations(request, tools), ...optionAdaptations(asked), "no_signed_thinking"],
    nullMeansAbsent: tools?.anyStrict,
  };
}

export function encodeResponsesMessage(message: Message, withReasoning = true): Json[] {
  if (message.role === "user") return [{ role: "user", content: message.parts?.map(inputPart) ?? message.text }];
  if (message.role === "assistant") return message.parts.flatMap((part) => itemFor(part, withReasoning));
  return message.results.map(({ id, content, parts }) => ({
    type: "function_call_output",
    call_id: id,
    output: parts?.map(inputPart) ?? content,
  }));
}

/** Item ids are left out: they refer to stored items, and tie a reasoning item to a successor that may be replaced. */
function itemFor(part: AssistantMessage["parts"][number], withReasoning: boolean): Json[] {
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
  if (part.type === "opaque") return part.native.wire === "responses" ? [part.native.data] : [];
  const isSelfContained = native.encrypted_content || native.content;
  return withReasoning && isSelfContained ? [native] : [];
}

function inputPart(part: ContentPart): JsonObject {
  if (part.type === "text") return { type: "input_text", text: part.text };
  if (part.type === "image") return { type: "input_image", image_url: urlOf(part), detail: "auto" };
  if ("url" in part) return { type: "input_file", file_url: part.url };
  return { type: "input_file", filename: part.name ?? "document.pdf", file_data: urlOf(part) };
}
