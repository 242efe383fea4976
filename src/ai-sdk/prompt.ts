import { asString, parseJson } from "../base/json.js";
import type { ContentPart } from "../conversation/content.js";
import type { AssistantMessage, Message } from "../conversation/messages.js";
import { isTextFile, mediaApart, plainest, UnsendableMedia } from "../wires/media.js";
import { inputOf, metadataOf, nativeData } from "./reply.js";
import type { Metadata, SdkMessage } from "./spec.js";

export type AssistantPart = Extract<SdkMessage, { role: "assistant" }>["content"][number];

type UserPart = Extract<SdkMessage, { role: "user" }>["content"][number];

/** The machine's messages as a provider package takes them. AI SDK 7 tags a file's data. Throws `UnsendableMedia`. */
export const promptOf = (messages: readonly Message[], modelId: string, tagsData = false): SdkMessage[] =>
  messages.flatMap((message): SdkMessage[] => {
    const user = (parts: ContentPart[]): SdkMessage => ({
      role: "user",
      content: parts.map((part) => userPart(plainest(part), tagsData)),
    });
    if (message.role === "user") return [user(message.parts ?? [{ type: "text", text: message.text }])];
    if (message.role === "assistant") {
      return [{ role: "assistant", content: message.parts.flatMap((part) => assistantPart(part, modelId)) }];
    }
    // Given media in a result, some packages write their bytes out as JSON, and others drop them. All take a user's.
    const results = message.results.map((result) => ({ ...result, ...mediaApart(result) }));
    const content = results.map(({ id, name, text, isError }) => ({
      type: "tool-result" as const,
      toolCallId: id,
      toolName: name,
      output: {
        type: isError ? ("error-text" as const) : ("text" as const),
        value: text.trim() ? text : "(no output)",
      },
    }));
    const media = results.flatMap((result) => result.media);
    return [{ role: "tool", content }, ...(media.length ? [user(media)] : [])];
  });

function userPart(part: ContentPart, tagsData: boolean): UserPart {
  if (part.type === "text") return { type: "text", text: part.text };
  if ("url" in part && !URL.canParse(part.url)) throw new UnsendableMedia(part, "its URL is not valid");
  // A package may send the address itself as the text.
  if (isTextFile(part)) throw new UnsendableMedia(part, "a file of text must be given as its bytes");
  const data = "url" in part ? new URL(part.url) : part.data;
  const tagged = typeof data === "string" ? { type: "data", data } : { type: "url", url: data };
  return { type: "file", mediaType: part.mediaType, filename: part.name, data: tagsData ? (tagged as never) : data };
}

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
