import { asArray, asNumber, asObject, isObject, type JsonObject, without } from "../../base/json.js";
import { ClientHistory } from "../../conversation/client-history.js";
import { toolSpec, underChoice } from "../tool-choice.js";
import type { ClientRequest, HiddenRequest, Unchecked } from "../wire.js";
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
  const tools = entries.flatMap((entry) => toolSpec(entry?.name, entry?.parameters ?? {}));
  return {
    isStreamed: body.stream === true,
    maxTokens: asNumber(body.max_completion_tokens ?? body.max_tokens),
    ...underChoice(tools, body.tool_choice),
    hasUnlistedTools: false,
    allowsSeveralCalls: body.parallel_tool_calls !== false,
    isStructured: (asObject(body.response_format)?.type ?? "text") !== "text",
    prunesHistory: Boolean(body.transforms || body.truncate_prompt_tokens),
    canForce: quirks.forcedCalls,
    messages: historyOf(messages),
  };
}

function historyOf(messages: JsonObject[]) {
  const history = new ClientHistory();
  for (const { role, content, tool_call_id: answered, tool_calls: calls } of messages) {
    if (role === "user") history.human(content);
    if (role === "tool") history.result(answered, content);
    if (role !== "assistant") continue;
    history.text(content);
    for (const { id, function: made } of asArray(calls).filter(isObject))
      history.call(id, asObject(made)?.name, asObject(made)?.arguments);
  }
  return history.messages;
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
