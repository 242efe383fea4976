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
import { CARRIER_MARK, isCarrier } from "../../conversation/carrier.js";
import type { ReadContent } from "../../conversation/client-history.js";
import { ClientHistory } from "../../conversation/client-history.js";
import { mediaAt } from "../../conversation/content.js";
import { EFFORTS, effortNamed } from "../../conversation/request-options.js";
import { NotPortable } from "../codec.js";
import { knownTraits } from "../known-models.js";
import { portableChoice, toolSpec, underChoice } from "../tool-choice.js";
import type { ClientRequest, HiddenRequest, PortableRequest, Unchecked } from "../wire.js";
import { refuseFields } from "../wire.js";
import { encodeAnthropicMessage, THINKING_BUDGETS } from "./write-request.js";

const blocksOf = (content: Json | undefined): JsonObject[] =>
  typeof content === "string" ? [{ type: "text", text: content }] : asArray(content).filter(isObject);

export function readAnthropic(body: JsonObject): ClientRequest | Unchecked {
  const messages = asArray(body.messages).filter(isObject);
  if (!messages.length) return { reason: "it has no messages" };
  if (messages.at(-1)?.role === "assistant") return { reason: "it ends in a prefilled or paused reply" };
  const entries = asArray(body.tools).filter(isObject);
  const tools = entries.flatMap(specOf);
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
    history: anthropicHistory(body),
  };
}

const specOf = ({ name, input_schema, description }: JsonObject) => toolSpec(name, input_schema, description);

const readContent: ReadContent = (content) =>
  blocksOf(content).map((block) => {
    const { type: from, media_type: mediaType, data, url } = asObject(block.source) ?? {};
    const [type, name] = [block.type === "image" ? ("image" as const) : ("file" as const), asString(block.title)];
    const text = asString(from === "text" ? data : block.text);
    if (text !== undefined)
      return { type: "text", text: [name, asString(block.context), text].filter(Boolean).join("\n\n") };
    // The client has found a deferred tool. Another wire is offered those from the start.
    if (block.type === "tool_reference") return { type: "text", text: `You can call ${block.tool_name} now.` };
    if (from === "base64") return { type, name, mediaType: String(mediaType), data: String(data) };
    return from === "url"
      ? mediaAt(type, String(url), name)
      : { type: "unknown", data: without(block, "cache_control") };
  });

/** Claude Code's first block differs in each request, which would spoil any other server's prompt cache. */
const isBilling = ({ text }: JsonObject): boolean => asString(text)?.startsWith("x-anthropic-billing-header:") ?? false;

export function anthropicHistory({ system, messages }: JsonObject): ClientHistory {
  const history = new ClientHistory(readContent);
  if (system) history.instructions(blocksOf(system).filter((block) => !isBilling(block)));
  for (const { role, content } of asArray(messages).filter(isObject)) {
    const blocks = blocksOf(content);
    if (role === "assistant") addReply(history, blocks);
    else if (role === "system") history.instructions(blocks);
    else {
      for (const { type, tool_use_id: id, content: result, is_error } of blocks)
        if (type === "tool_result") history.result(id, result, is_error === true);
      const said = blocks.filter(({ type }) => type !== "tool_result");
      if (said.length) history.user(said, { isNote: !isFromHuman(blocks) });
    }
  }
  return history;
}

function addReply(history: ClientHistory, blocks: JsonObject[]): void {
  for (const block of blocks) {
    if (block.type === "tool_use") history.call(block.id, block.name, block.input);
    else if (block.type === "text") history.text(block.text);
    else if (block.type === "thinking") history.reasoning(asString(block.thinking));
    else if (block.type !== "redacted_thinking") history.cannotCarry(`a block of the type "${block.type}"`);
  }
  history.restore(blocks.find(({ data }) => isCarrier(data))?.data);
}

export function readPortableAnthropic(body: JsonObject): PortableRequest {
  refuseFields(body, ["mcp_servers", "container"]);
  const entries = asArray(body.tools).filter(isObject);
  const builtIn = entries.find(({ input_schema: schema }) => !isObject(schema));
  if (builtIn) throw new NotPortable(`the built-in tool ${builtIn.type ?? builtIn.name}`);
  const [config = {}, thinking = {}] = [asObject(body.output_config), asObject(body.thinking)];
  const [format, budget] = [asObject(config.format ?? body.output_format), asNumber(thinking.budget_tokens) ?? 0];
  const thinks = thinking.type === "enabled" || thinking.type === "adaptive";
  const budgeted = EFFORTS.findLast((effort) => THINKING_BUDGETS[effort] <= budget) ?? (budget ? "low" : "medium");
  const stop = asArray(body.stop_sequences).flatMap((text) => asString(text) ?? []);
  return {
    tools: entries.flatMap(specOf),
    showsReasoning: thinks,
    options: {
      temperature: asNumber(body.temperature),
      topP: asNumber(body.top_p),
      stop: stop.length ? stop : undefined,
      effort: thinks ? (effortNamed(config.effort) ?? budgeted) : undefined,
      format: format && { schema: asObject(format.schema) },
      toolChoice: portableChoice(body.tool_choice),
      oneCall: asObject(body.tool_choice)?.disable_parallel_tool_use === true,
    },
  };
}

/** Anthropic would refuse the thinking that came from another wire, since it did not sign it. */
export function withoutForeignThinking(body: JsonObject, bytes: Buffer): JsonObject | undefined {
  const isForeign = ({ signature, data }: JsonObject) => isCarrier(signature ?? data);
  const holdsSome = (message: Json) => blocksOf(asObject(message)?.content).some(isForeign);
  if (!bytes.includes(CARRIER_MARK) || !asArray(body.messages).some(holdsSome)) return undefined;
  return {
    ...body,
    messages: asArray(body.messages).flatMap((message) => (holdsSome(message) ? withoutThinking(message) : [message])),
  };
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
