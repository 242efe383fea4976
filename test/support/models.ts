// A model on each wire, and through each real provider package of the AI SDK, aimed at the scripted server.
import { createAnthropic } from "@ai-sdk/anthropic";
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { fromAiSdk } from "../../src/ai-sdk/index.js";
import { anthropic, openai, openaiCompatible } from "../../src/index.js";

export function modelOn(
  wire,
  { origin },
  { id = wire.includes("anthropic") ? "claude-sonnet-4-6" : "gpt-5.5", ...options } = {},
) {
  const given = { baseURL: `${origin}/v1`, apiKey: "key" };
  if (wire === "anthropic") return anthropic(id, { ...given, baseURL: origin, ...options });
  if (wire === "responses") return openai(id, { ...given, ...options });
  if (wire === "chat") return openaiCompatible(id, { ...given, ...options });
  const provider =
    wire === "sdk chat"
      ? createOpenAICompatible({ ...given, name: "scripted", supportsStructuredOutputs: true })
      : createAnthropic(given);
  return fromAiSdk(provider(id), options);
}
