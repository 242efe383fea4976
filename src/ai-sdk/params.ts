import { wellFormed } from "../base/well-formed.js";
import type { Adaptation } from "../conversation/messages.js";
import type { ModelRequest } from "../wires/codec.js";
import { choiceAdaptations } from "../wires/codec.js";
import { hasSignature } from "./content.js";
import { outputText } from "./history.js";
import type { AssistantPart } from "./prompt.js";
import type { CallOptions, Metadata, SdkMessage, SdkModel } from "./spec.js";
import { isConverse } from "./traits.js";

/** The adaptations that would change this request. The others concern fields that the provider package writes. */
export function adaptationsFor(request: ModelRequest): Adaptation[] {
  return [
    ...choiceAdaptations(request),
    "no_signed_thinking",
    "no_reasoning_echo",
    "always_reasoning_content",
    "alternate_roles",
  ];
}

/** `params` with the machine's choice of tools, its cap and its adaptations. A sound, plain request is unchanged. */
export function paramsFor(model: SdkModel, params: CallOptions, request: ModelRequest): CallOptions {
  const { choice, maxTokens, adaptations } = request;
  const prompt = adaptations.reduce(
    (messages, name) => ADAPTERS[name]?.(messages) ?? messages,
    wellFormed(params.prompt),
  );
  const base = { ...params, prompt, tools: wellFormed(params.tools), maxOutputTokens: maxTokens };
  if (choice === "auto") return base;
  // The caller's format is for the final answer, and would keep a template from being filled.
  const special = { ...base, responseFormat: undefined };
  if (choice === "omit") {
    const plain = withoutReasoning(isConverse(model) ? prompt.map(withToolsAsText) : prompt, hasSignature);
    return { ...special, prompt: plain, tools: undefined, toolChoice: undefined };
  }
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

function withoutReasoning(prompt: SdkMessage[], isDropped: (options?: Metadata) => boolean = () => true): SdkMessage[] {
  return prompt.flatMap((message): SdkMessage[] => {
    if (message.role !== "assistant") return [message];
    const content = message.content.filter((part) => part.type !== "reasoning" || !isDropped(part.providerOptions));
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

/** A model that could not see what its tools returned would have to invent the values of a template. */
function withToolsAsText(message: SdkMessage): SdkMessage {
  const said = (text: string) => ({ type: "text" as const, text });
  if (message.role === "tool") {
    const content = message.content
      .filter((part) => part.type === "tool-result")
      .map(({ toolName, output }) => said(`Result of ${toolName}:\n${outputText(output, () => "[not shown]")}`));
    return { role: "user", content };
  }
  if (message.role !== "assistant") return message;
  const content = message.content.map((part) =>
    part.type === "tool-call" ? said(`I called ${part.toolName} with ${JSON.stringify(part.input)}`) : part,
  );
  return { ...message, content };
}
