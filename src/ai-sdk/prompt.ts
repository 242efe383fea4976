import type { ModelRequest } from "../providers/model.js";
import { asString, parseJson } from "../reading/json.js";
import type { Adaptation, AssistantMessage, Message } from "../recovery/messages.js";
import { inputOf, metadataOf, nativeData } from "./reply.js";
import type { CallOptions, Metadata, SdkMessage } from "./spec.js";

type AssistantTurn = Extract<SdkMessage, { role: "assistant" }>;
type AssistantPart = AssistantTurn["content"][number];

/** The machine's messages as a provider package takes them. */
export const promptOf = (messages: readonly Message[], modelId: string): SdkMessage[] =>
  messages.map((message) => {
    if (message.role === "user") return { role: "user", content: [{ type: "text", text: message.text }] };
    if (message.role === "assistant") {
      return { role: "assistant", content: message.parts.flatMap((part) => assistantPart(part, modelId)) };
    }
    const content = message.results.map(({ id, name, content: text, isError }) => ({
      type: "tool-result" as const,
      toolCallId: id,
      toolName: name,
      output: {
        type: isError ? ("error-text" as const) : ("text" as const),
        value: text.trim() ? text : "(no output)",
      },
    }));
    return { role: "tool", content };
  });

function assistantPart(part: AssistantMessage["parts"][number], modelId: string): AssistantPart[] {
  const providerOptions = metadataOf(part.native);
  if (part.type === "text") return [{ type: "text", text: part.text, providerOptions }];
  if (part.type === "call") {
    const call = { toolCallId: part.id, toolName: part.name, input: inputOf(part) };
    return [{ type: "tool-call", ...call, providerOptions: signedFor(modelId, providerOptions) }];
  }
  const data = nativeData(part.native);
  if (!data) return [];
  if (part.type === "reasoning") return [{ type: "reasoning", text: part.text, providerOptions }];
  const { providerMetadata, input, result, isError, ...rest } = data;
  const fields =
    data.type === "tool-call"
      ? { input: parseJson(asString(input) ?? "") ?? {} }
      : data.type === "tool-result" && { output: { type: isError ? "error-json" : "json", value: result } };
  return [{ ...rest, ...fields, providerOptions } as AssistantPart];
}

/** Gemini wants a thought signature with its calls, and has a stand-in for a call that the model did not make. */
export function signedFor(modelId: string, metadata: Metadata | undefined): Metadata | undefined {
  if (metadata || !/gemini/i.test(modelId)) return metadata;
  return { google: { thoughtSignature: "skip_thought_signature_validator" } };
}

/** The adaptations that would change this request. The others concern fields that the provider package writes. */
export function adaptationsFor({ choice }: ModelRequest): Adaptation[] {
  const byChoice: Adaptation[] = choice === "none" ? ["omit_tools"] : typeof choice === "object" ? ["no_forcing"] : [];
  return [...byChoice, "no_signed_thinking", "no_reasoning_echo", "always_reasoning_content", "alternate_roles"];
}

/** `params` with the machine's choice of tools, its cap and its adaptations. A plain request changes nothing. */
export function paramsFor(params: CallOptions, { choice, maxTokens, adaptations }: ModelRequest): CallOptions {
  const prompt = adaptations.reduce((messages, name) => ADAPTERS[name]?.(messages) ?? messages, params.prompt);
  const base = { ...params, prompt, maxOutputTokens: maxTokens };
  if (choice === "auto") return base;
  // The caller's format is for the final answer, and would keep a template from being filled.
  const special = { ...base, responseFormat: undefined };
  if (choice === "omit")
    return { ...special, prompt: withoutReasoning(prompt), tools: undefined, toolChoice: undefined };
  return { ...special, toolChoice: choice === "none" ? { type: "none" } : { type: "tool", toolName: choice.tool } };
}

const ADAPTERS: Partial<Record<Adaptation, (prompt: SdkMessage[]) => SdkMessage[]>> = {
  no_signed_thinking: (prompt) => withoutReasoning(prompt).map(withoutItemIds),
  no_reasoning_echo: withoutReasoning,
  always_reasoning_content: (prompt) => prompt.map(withReasoningField),
  alternate_roles: (prompt) =>
    prompt.flatMap((message, at): SdkMessage[] =>
      message.role === "user" && ["user", "tool"].includes(prompt[at - 1]?.role ?? "")
        ? [{ role: "assistant", content: [{ type: "text", text: "Understood." }] }, message]
        : [message],
    ),
};

function withoutReasoning(prompt: SdkMessage[]): SdkMessage[] {
  return prompt.flatMap((message): SdkMessage[] => {
    if (message.role !== "assistant") return [message];
    const content = message.content.filter((part) => part.type !== "reasoning");
    return content.length ? [{ ...message, content }] : [];
  });
}

/** OpenAI refuses a reference to a stored message whose reasoning is left out, so the text is sent instead. */
function withoutItemIds(message: SdkMessage): SdkMessage {
  if (message.role !== "assistant") return message;
  const isStored = (part: AssistantPart) => Object.values(part.providerOptions ?? {}).some((fields) => fields.itemId);
  const content = message.content.map((part) =>
    part.type === "text" && isStored(part) ? { type: part.type, text: part.text } : part,
  );
  return { ...message, content };
}

/** The compatible provider leaves out an empty `reasoning_content`, but copies these options into the message. */
function withReasoningField(message: SdkMessage): SdkMessage {
  if (message.role !== "assistant" || message.content.some((part) => part.type === "reasoning" && part.text))
    return message;
  const openaiCompatible = { ...message.providerOptions?.openaiCompatible, reasoning_content: "" };
  return { ...message, providerOptions: { ...message.providerOptions, openaiCompatible } };
}
