import type { Json } from "../../base/json.js";
import type { AssistantMessage, Message } from "../../conversation/messages.js";
import type { Encodings, ModelRequest, WriteOptions } from "../codec.js";
import { bodyWithHistory, CACHE_MARK, type EncodedRequest, toolAdaptations, toolEncoder } from "../codec.js";
import { ANTHROPIC_RULES, plainSchema, strictSchemas } from "../strict-schema.js";

const encodeTools = toolEncoder("messages", (tools, strict) => {
  const schemas = strict ? strictSchemas(tools, ANTHROPIC_RULES) : [];
  const entries = tools.map((tool, at) => ({
    name: tool.name,
    ...(tool.description && { description: tool.description }),
    input_schema: schemas[at] ?? plainSchema(tool),
    ...(schemas[at] && { strict: true }),
  }));
  return { entries, anyStrict: schemas.some(Boolean) };
});

export function encodeAnthropic(
  id: string,
  options: WriteOptions & { caching?: boolean },
  request: ModelRequest,
  encodings?: Encodings,
): EncodedRequest {
  const { system, choice, adaptations } = request;
  const tools = encodeTools(request, options.strictTools ?? true, encodings);
  const caches = options.caching !== false && !adaptations.includes("no_caching");
  // Thinking is signed over the tools, so once any request of a run has gone without them, none of it is sent.
  const signs = !adaptations.includes("no_signed_thinking") && !adaptations.includes("omit_tools");
  const fields = {
    ...options.extraBody,
    model: id,
    max_tokens: request.maxTokens,
    stream: true,
    system: system ? [{ type: "text", text: system, cache_control: caches ? CACHE_MARK : undefined }] : undefined,
    // At the top level the mark moves to the last block by itself, and no earlier message has to change.
    cache_control: caches ? CACHE_MARK : undefined,
    tool_choice:
      !tools || choice === "auto"
        ? undefined
        : typeof choice === "object"
          ? { type: "tool", name: choice.tool }
          : { type: "none" },
  };
  const body = bodyWithHistory(fields, tools?.json, {
    key: "messages",
    lead: [],
    messages: request.messages,
    encodings,
    variant: `anthropic ${signs}`,
    encode: (message) => encodeAnthropicMessage(message, signs),
  });
  return { body, applicable: [...toolAdaptations(request, tools), "no_caching", "no_signed_thinking"] };
}

/** Ids from another wire, such as Kimi's `functions.x:0`, may hold characters that this one refuses. */
const safeId = (id: string): string => id.replace(/[^\w-]/g, (character) => `_${character.charCodeAt(0).toString(16)}`);

export function encodeAnthropicMessage(message: Message, withThinking = true): Json[] {
  if (message.role === "user") return [{ role: "user", content: [{ type: "text", text: message.text }] }];
  if (message.role === "assistant") {
    const content = message.parts.flatMap((part) => blockFor(part, withThinking));
    return content.length ? [{ role: "assistant", content }] : [];
  }
  const content = message.results.map(({ id, content: text, isError }) => ({
    type: "tool_result",
    tool_use_id: safeId(id),
    content: text.trim() ? text : "(no output)",
    ...(isError && { is_error: true }),
  }));
  return [{ role: "user", content }];
}

function blockFor(part: AssistantMessage["parts"][number], withThinking: boolean): Json[] {
  const native = part.native?.wire === "anthropic" ? part.native.data : undefined;
  if (part.type === "text") return part.text.trim() ? [{ ...native, type: "text", text: part.text }] : [];
  if (part.type === "call")
    return [{ ...native, type: "tool_use", id: safeId(part.id), name: part.name, input: part.arguments }];
  return native && (withThinking || part.type === "opaque") ? [native] : [];
}
