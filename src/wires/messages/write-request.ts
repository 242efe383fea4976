import { asObject, type Json, type JsonObject } from "../../base/json.js";
import type { ContentPart } from "../../conversation/content.js";
import type { AssistantMessage, Message, ToolResult } from "../../conversation/messages.js";
import type { RequestOptions } from "../../conversation/request-options.js";
import type { Encodings, ModelRequest, WriteOptions } from "../codec.js";
import {
  bodyWithHistory,
  CACHE_MARK,
  defined,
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
import { mediaApart, PDF, plainest, UnsendableMedia } from "../media.js";
import { ANTHROPIC_RULES, plainSchema } from "../strict-schema.js";

const encodeTools = toolEncoder("messages", ANTHROPIC_RULES, (tool, strict) => ({
  name: tool.name,
  ...(tool.description && { description: tool.description }),
  input_schema: strict ?? plainSchema(tool),
  ...(strict && { strict: true }),
}));

export function encodeAnthropic(
  id: string,
  options: WriteOptions & { caching?: boolean },
  request: ModelRequest,
  encodings?: Encodings,
): EncodedRequest {
  const { system, adaptations } = request;
  const asked = optionsFor(options, request);
  const tools = encodeTools(request, options, encodings);
  const wantsOutput = options.structuredOutput ?? takesStructuredOutput(id, tools !== undefined);
  const hasOwnFormat = asObject(options.extraBody?.output_config)?.format ?? options.extraBody?.output_format;
  const output = wantsOutput && !hasOwnFormat ? outputFormat(request, ANTHROPIC_RULES, tools) : undefined;
  const caches = options.caching !== false && !adaptations.includes("no_caching");
  // Thinking is signed over the tools, so once any request of a run has gone without them, none of it is sent.
  const signs = !adaptations.includes("no_signed_thinking") && !adaptations.includes("omit_tools");
  const fields = {
    ...withExtraBody(optionFields(id, { ...asked, format: asked.format ?? output }, request), options),
    model: id,
    max_tokens: request.maxTokens,
    stream: true,
    system: system ? [{ type: "text", text: system, cache_control: caches ? CACHE_MARK : undefined }] : undefined,
    // At the top level the mark moves to the last block by itself, and no earlier message has to change.
    cache_control: caches ? CACHE_MARK : undefined,
    tool_choice: choiceOf(asked),
  };
  const body = bodyWithHistory(fields, tools?.json, {
    key: "messages",
    lead: [],
    messages: request.messages,
    encodings,
    variant: `anthropic ${signs}`,
    encode: (message) => encodeAnthropicMessage(message, signs),
  });
  return {
    body,
    applicable: [
      ...toolAdaptations(request, tools),
      ...optionAdaptations(asked, output),
      "no_caching",
      "no_signed_thinking",
    ],
  };
}

function choiceOf({ toolChoice: choice, oneCall }: RequestOptions) {
  if (choice === "none") return { type: "none" };
  const given = typeof choice === "object" ? { type: "tool", name: choice.tool } : choice && { type: "any" };
  return oneCall ? { type: "auto", ...given, disable_parallel_tool_use: true } : given;
}

export const THINKING_BUDGETS = { low: 2048, medium: 8192, high: 24_576 };
const LEAST_BUDGET = 1024;
/** From these models on, Claude takes an effort in place of a budget. */
const ADAPTIVE = /claude-\w+-(?:4-[6-9]|[5-9])\b/;

/** How Claude is asked for an effort in this request: by its name, or by a budget. `wire` is the one that signed its thinking. */
export function thinkingFor(
  id: string,
  { effort, toolChoice }: RequestOptions,
  { maxTokens = 0, messages }: ModelRequest,
  wire = "anthropic",
): { effort?: RequestOptions["effort"]; budget?: number } | undefined {
  // Thinking cannot go with a forced call, or begin in the middle of a turn whose calls came without any.
  if (!effort || (toolChoice && toolChoice !== "none")) return undefined;
  if (ADAPTIVE.test(id)) return { effort };
  const budget = Math.min(THINKING_BUDGETS[effort], Math.floor(maxTokens / 2));
  const latest = messages.findLast((message) => message.role === "assistant")?.parts ?? [];
  const isUnsigned =
    latest.some(({ type }) => type === "call") &&
    !latest.some(({ type, native }) => type === "reasoning" && native?.wire === wire);
  return budget >= LEAST_BUDGET && !isUnsigned ? { budget } : undefined;
}

function optionFields(id: string, asked: RequestOptions, request: ModelRequest) {
  const { format } = asked;
  if (format && !format.schema) throw new NotPortable("JSON output with no schema");
  const thinking = thinkingFor(id, asked, request);
  const config = defined({
    effort: thinking?.effort,
    format: format && { type: "json_schema", schema: format.schema },
  });
  return {
    ...(thinking
      ? { thinking: thinking.effort ? { type: "adaptive" } : { type: "enabled", budget_tokens: thinking.budget } }
      : { temperature: asked.temperature, top_p: asked.temperature === undefined ? asked.topP : undefined }),
    stop_sequences: asked.stop,
    output_config: Object.keys(config).length ? config : undefined,
  };
}

/** Ids from another wire, such as Kimi's `functions.x:0`, may hold characters that this one refuses. */
const safeId = (id: string): string => id.replace(/[^\w-]/g, (character) => `_${character.charCodeAt(0).toString(16)}`);

export function encodeAnthropicMessage(message: Message, withThinking = true): Json[] {
  if (message.role === "user")
    return [
      {
        role: "user",
        content: message.parts?.flatMap(contentBlock) ?? [
          { type: "text", text: message.text.trim() ? message.text : "(no text)" },
        ],
      },
    ];
  if (message.role === "assistant") {
    const content = message.parts.flatMap((part) => blockFor(part, withThinking));
    return content.length ? [{ role: "assistant", content }] : [];
  }
  // An error's result may hold only text, so its media come after all the results.
  const media = message.results.flatMap((result) => (result.isError ? mediaApart(result).media : []));
  return [{ role: "user", content: [...message.results.map(resultBlock), ...media.flatMap(contentBlock)] }];
}

function resultBlock(result: ToolResult): JsonObject {
  const { id, content, parts, isError } = result;
  const text = isError ? mediaApart(result).text : content;
  const blocks = isError ? undefined : parts?.flatMap(contentBlock);
  return {
    type: "tool_result",
    tool_use_id: safeId(id),
    content: blocks?.length ? blocks : text.trim() ? text : "(no output)",
    ...(isError && { is_error: true }),
  };
}

function blockFor(part: AssistantMessage["parts"][number], withThinking: boolean): Json[] {
  const native = part.native?.wire === "anthropic" ? part.native.data : undefined;
  if (part.type === "text") return part.text.trim() ? [{ ...native, type: "text", text: part.text }] : [];
  if (part.type === "call")
    return [{ ...native, type: "tool_use", id: safeId(part.id), name: part.name, input: part.arguments }];
  return native && (withThinking || part.type === "opaque") ? [native] : [];
}

const IMAGE_TYPE = /^image\/(?:jpeg|png|gif|webp)$/;

function contentBlock(given: ContentPart): JsonObject[] {
  const part = plainest(given);
  if (part.type === "text") return part.text.trim() ? [{ type: "text", text: part.text }] : [];
  const hasForm = part.type === "image" ? "url" in part || IMAGE_TYPE.test(part.mediaType) : part.mediaType === PDF;
  if (!hasForm)
    throw new UnsendableMedia(part, "the Messages API takes JPEG, PNG, GIF, WebP, PDFs and the bytes of a text");
  const source: JsonObject =
    "url" in part ? { type: "url", url: part.url } : { type: "base64", media_type: part.mediaType, data: part.data };
  return [
    part.type === "image"
      ? { type: "image", source }
      : { type: "document", source, ...(part.name && { title: part.name }) },
  ];
}
