import {
  asArray,
  asNumber,
  asObject,
  asString,
  isObject,
  type Json,
  type JsonObject,
  without,
} from "../../base/json.js";
import { ClientHistory } from "../../conversation/client-history.js";
import { knownTraits } from "../known-models.js";
import { toolSpec, underChoice } from "../tool-choice.js";
import type { ClientRequest, HiddenRequest, Unchecked } from "../wire.js";
import { encodeAnthropicMessage } from "./write-request.js";

const blocksOf = (content: Json | undefined): JsonObject[] =>
  typeof content === "string" ? [{ type: "text", text: content }] : asArray(content).filter(isObject);

export function readAnthropic(body: JsonObject): ClientRequest | Unchecked {
  const messages = asArray(body.messages).filter(isObject);
  if (!messages.length) return { reason: "it has no messages" };
  if (messages.at(-1)?.role === "assistant") return { reason: "it ends in a prefilled or paused reply" };
  const entries = asArray(body.tools).filter(isObject);
  const tools = entries.flatMap((entry) => toolSpec(entry.name, entry.input_schema));
  const addsTools = ({ role, content }: JsonObject) =>
    role === "system" && blocksOf(content).some(({ type }) => type === "tool_addition");
  const budgetsThinking = asObject(body.thinking)?.type === "enabled";
  return {
    isStreamed: body.stream === true,
    maxTokens: asNumber(body.max_tokens),
    ...underChoice(tools, body.tool_choice),
    hasUnlistedTools: tools.length < entries.length || messages.some(addsTools),
    allowsSeveralCalls: asObject(body.tool_choice)?.disable_parallel_tool_use !== true,
    isStructured: Boolean(asObject(body.output_config)?.format ?? body.output_format),
    prunesHistory: Boolean(body.context_management),
    canForce: !budgetsThinking && knownTraits(asString(body.model) ?? "").forcedCalls === true,
    messages: historyOf(messages),
  };
}

function historyOf(messages: JsonObject[]) {
  const history = new ClientHistory();
  for (const { role, content } of messages) {
    const blocks = blocksOf(content);
    for (const block of blocks) {
      if (block.type === "tool_result") history.result(block.tool_use_id, block.content, block.is_error === true);
      else if (block.type === "tool_use") history.call(block.id, block.name, block.input);
      else if (block.type === "text" && role === "assistant") history.text(block.text);
    }
    if (role === "user" && isFromHuman(blocks)) history.human(blocks);
  }
  return history.messages;
}

/** Agents put notes of their own beside a tool's result, and wrap them in a tag. */
function isFromHuman(blocks: JsonObject[]): boolean {
  const others = blocks.filter(({ type }) => type !== "tool_result");
  return others.length === blocks.length || others.some(({ text }) => !asString(text)?.trimStart().startsWith("<"));
}

export function hiddenAnthropicBody(body: JsonObject, request: HiddenRequest): JsonObject {
  const withThinking = !request.adaptations.includes("no_signed_thinking");
  const added = request.hidden.flatMap((message) => encodeAnthropicMessage(message, withThinking));
  const messages = [...asArray(body.messages), ...added];
  // Thinking is signed over the tools, so a request without them can hold none.
  const signs = !request.adaptations.includes("omit_tools");
  return { ...withChoice(body, request), messages: signs ? messages : messages.flatMap(withoutThinking) };
}

function withoutThinking(message: Json): Json[] {
  if (!isObject(message)) return [message];
  const content = blocksOf(message.content).filter(({ type }) => type !== "thinking" && type !== "redacted_thinking");
  return content.length ? [{ ...message, content }] : [];
}

/** With tools off the model fills in a template, which the client's own format would forbid. */
function withChoice(body: JsonObject, { choice }: HiddenRequest): JsonObject {
  if (choice === "auto") return body;
  if (typeof choice === "object")
    return { ...body, tool_choice: { ...asObject(body.tool_choice), type: "tool", name: choice.tool } };
  const config = asObject(body.output_config);
  const free = { ...without(body, "output_format"), ...(config && { output_config: without(config, "format") }) };
  return choice === "omit" ? without(free, "tools", "tool_choice") : { ...free, tool_choice: { type: "none" } };
}
