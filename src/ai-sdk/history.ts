import { fingerprint } from "../conversation/client-history.js";
import type { AssistantMessage, Message } from "../conversation/messages.js";
import { boxed } from "./reply.js";
import type { SdkMessage, ToolOutput } from "./spec.js";

/** The caller's prompt as the machine reads it, to see loops and taken ids. The prompt itself is what gets sent. */
export function historyOf(prompt: readonly SdkMessage[]): Message[] {
  return prompt.flatMap((message): Message[] => {
    if (message.role === "system") return [];
    if (message.role === "user") {
      return [{ role: "user", text: message.content.map((part) => (part.type === "text" ? part.text : "")).join("") }];
    }
    if (message.role === "assistant") {
      const parts = message.content.flatMap((part): AssistantMessage["parts"] => {
        if (part.type === "text") return [{ type: "text", text: part.text }];
        if (part.type !== "tool-call" || part.providerExecuted) return [];
        return [{ type: "call", id: part.toolCallId, name: part.toolName, arguments: boxed(part.input) }];
      });
      return [{ role: "assistant", parts }];
    }
    const results = message.content
      .filter((part) => part.type === "tool-result")
      .map(({ toolCallId: id, toolName: name, output }) => ({
        id,
        name,
        content: outputText(output, fingerprint),
        isError: output.type.startsWith("error"),
      }));
    return [{ role: "tool", results }];
  });
}

/** `describe` gives the words for a part that is not text. */
export function outputText(output: ToolOutput, describe: (part: object) => string): string {
  if (output.type === "execution-denied") return `denied: ${output.reason}`;
  if (output.type === "content")
    return output.value.map((part) => (part.type === "text" ? part.text : describe(part))).join("\n");
  return typeof output.value === "string" ? output.value : (JSON.stringify(output.value, bigintAsText) ?? "");
}

const bigintAsText = (_key: string, value: unknown): unknown => (typeof value === "bigint" ? String(value) : value);
