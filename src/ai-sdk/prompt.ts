import { asString, parseJson } from "../base/json.js";
import type { AssistantMessage, Message } from "../conversation/messages.js";
import { inputOf, metadataOf, nativeData } from "./reply.js";
import type { Metadata, SdkMessage } from "./spec.js";

export type AssistantPart = Extract<SdkMessage, { role: "assistant" }>["content"][number];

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
