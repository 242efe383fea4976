import type { Json } from "../../base/json.js";
import { asArray, asNumber, asObject, asString, isObject, type JsonObject, without } from "../../base/json.js";
import { CARRIER_MARK, isCarrier } from "../../conversation/carrier.js";
import type { ReadContent } from "../../conversation/client-history.js";
import { ClientHistory } from "../../conversation/client-history.js";
import { mediaAt } from "../../conversation/content.js";
import { effortNamed } from "../../conversation/request-options.js";
import type { ToolSpec } from "../../reading/schema.js";
import { NotPortable } from "../codec.js";
import { fileOf, formatOf } from "../openai-shapes.js";
import { portableChoice, toolSpec, underChoice } from "../tool-choice.js";
import type { ClientRequest, HiddenRequest, PortableRequest, Unchecked } from "../wire.js";
import { refuseFields } from "../wire.js";
import type { Quirks } from "./quirks.js";
import { adaptedQuirks, encodeChatMessage } from "./write-request.js";

export function readChat(body: JsonObject, quirks: Quirks): ClientRequest | Unchecked {
  const messages = asArray(body.messages).filter(isObject);
  const entries = asArray(body.tools).map((entry) => asObject(asObject(entry)?.function));
  if (!messages.length) return { reason: "it has no messages" };
  if (messages.at(-1)?.role === "assistant") return { reason: "it ends in a prefilled reply" };
  if (Number(body.n) > 1) return { reason: "it asks for several choices" };
  if (body.audio) return { reason: "it asks for audio" };
  if (body.functions || entries.includes(undefined)) return { reason: "it has tools that are not function tools" };
  return {
    isStreamed: body.stream === true,
    maxTokens: asNumber(body.max_completion_tokens ?? body.max_tokens),
    ...underChoice(toolsOf(body), body.tool_choice),
    hasUnlistedTools: false,
    allowsSeveralCalls: body.parallel_tool_calls !== false,
    isStructured: (asObject(body.response_format)?.type ?? "text") !== "text",
    prunesHistory: Boolean(body.transforms || body.truncate_prompt_tokens),
    canForce: quirks.forcedCalls,
    history: chatHistory(body),
  };
}

const readContent: ReadContent = (content) =>
  (isObject(content) ? [content] : asArray(content).filter(isObject)).map((part) => {
    const [text, file] = [asString(part.text ?? part.refusal), asObject(part.file)];
    const image = asString(asObject(part.image_url)?.url ?? part.image_url);
    if (text !== undefined) return { type: "text", text };
    if (image) return mediaAt("image", image);
    return typeof file?.file_data === "string"
      ? fileOf(file.file_data, file.filename)
      : { type: "unknown", data: part };
  });

const carrierIn = ({ tool_calls: calls }: JsonObject) => asObject(asObject(asArray(calls)[0])?.extra_content)?.unloop;

export function chatHistory(body: JsonObject): ClientHistory {
  const history = new ClientHistory(readContent);
  for (const message of asArray(body.messages).filter(isObject)) {
    const { role, content, tool_call_id: answered, tool_calls: calls } = message;
    if (role === "system" || role === "developer") history.instructions(content);
    else if (role === "user") history.user(content);
    else if (role === "tool") history.result(answered, content);
    else if (role !== "assistant") history.cannotCarry(`a message with the role "${role}"`);
    else {
      history.reasoning(asString(message.reasoning_content ?? message.reasoning));
      history.text(content ?? message.refusal);
      for (const { id, function: made } of asArray(calls).filter(isObject))
        history.call(id, asObject(made)?.name, asObject(made)?.arguments);
      history.restore(carrierIn(message));
    }
  }
  return history;
}

export function readPortableChat(body: JsonObject): PortableRequest {
  refuseFields(body, ["logprobs", "logit_bias"]);
  if (body.web_search_options) throw new NotPortable("`web_search_options`");
  const { type = "text", json_schema: given } = asObject(body.response_format) ?? {};
  const stop = [body.stop ?? []].flat().flatMap((text) => asString(text) ?? []);
  return {
    tools: toolsOf(body),
    showsReasoning: true,
    options: {
      temperature: asNumber(body.temperature),
      topP: asNumber(body.top_p),
      stop: stop.length ? stop : undefined,
      effort: effortNamed(body.reasoning_effort),
      format: type === "text" ? undefined : formatOf(asObject(given) ?? {}),
      toolChoice: portableChoice(body.tool_choice),
      oneCall: body.parallel_tool_calls === false,
    },
  };
}

const toolsOf = (body: JsonObject): ToolSpec[] =>
  asArray(body.tools)
    .map((entry) => asObject(asObject(entry)?.function))
    .flatMap((entry) => toolSpec(entry?.name, entry?.parameters ?? {}, entry?.description));

/** A carrier means nothing to an upstream of the client's own wire. */
export function withoutChatCarriers(body: JsonObject, bytes: Buffer): JsonObject | undefined {
  const isCarrying = (message: Json) => isObject(message) && isCarrier(carrierIn(message));
  if (!bytes.includes(CARRIER_MARK) || !asArray(body.messages).some(isCarrying)) return undefined;
  const plain = (message: JsonObject) => ({
    ...message,
    tool_calls: asArray(message.tool_calls).map((call) => without(asObject(call) ?? {}, "extra_content")),
  });
  return {
    ...body,
    messages: asArray(body.messages).map((message) => (isCarrying(message) ? plain(message as JsonObject) : message)),
  };
}

export function hiddenChatBody(body: JsonObject, request: HiddenRequest): JsonObject {
  const { hidden, previous, maxTokens } = request;
  const quirks = adaptedQuirks(request.quirks, request.adaptations);
  const added = hidden.flatMap((message, at) => encodeChatMessage(message, hidden[at - 1] ?? previous, quirks));
  return {
    ...withChoice(body, request),
    ...(maxTokens && { [quirks.capField]: maxTokens }),
    messages: [...asArray(body.messages), ...added],
  };
}

/** With tools off the model fills in a template, which the client's own format would forbid. */
function withChoice(body: JsonObject, { choice }: HiddenRequest): JsonObject {
  if (choice === "auto") return body;
  if (choice === "omit") return without(body, "response_format", "tools", "tool_choice", "parallel_tool_calls");
  if (choice === "none") return { ...without(body, "response_format"), tool_choice: "none" };
  return { ...body, tool_choice: { type: "function", function: { name: choice.tool } } };
}
