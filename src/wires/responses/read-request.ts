import { asArray, asNumber, asObject, asString, isObject, type JsonObject, without } from "../../base/json.js";
import { isCarrier } from "../../conversation/carrier.js";
import type { ReadContent } from "../../conversation/client-history.js";
import { ClientHistory } from "../../conversation/client-history.js";
import { mediaAt } from "../../conversation/content.js";
import { effortNamed } from "../../conversation/request-options.js";
import { NotPortable } from "../codec.js";
import { fileOf, formatOf } from "../openai-shapes.js";
import { portableChoice, underChoice } from "../tool-choice.js";
import type { ClientRequest, HiddenRequest, PortableRequest, Unchecked } from "../wire.js";
import { refuseFields } from "../wire.js";
import { checkedTools, inputOf, namesIn, portableTools, toolEntries, toolsFound } from "./client-tools.js";
import { joinedText } from "./read-reply.js";
import { encodeResponsesMessage } from "./write-request.js";

export function readResponses(body: JsonObject): ClientRequest | Unchecked {
  const items = inputOf(body);
  if (!items.length) return { reason: "it has no input" };
  if (body.background) return { reason: "it runs in the background" };
  if (body.conversation) return { reason: "every turn would be added to its stored conversation" };
  const entries = toolEntries(body);
  const searches = entries.some((entry) => asObject(entry)?.type === "tool_search");
  return {
    isStreamed: body.stream === true,
    maxTokens: asNumber(body.max_output_tokens),
    ...underChoice(checkedTools(body), body.tool_choice),
    hasUnlistedTools: Boolean(body.prompt || (searches && body.previous_response_id)),
    allowsSeveralCalls: body.parallel_tool_calls !== false,
    isStructured: (asObject(asObject(body.text)?.format)?.type ?? "text") !== "text",
    prunesHistory: body.truncation === "auto" || Boolean(body.context_management),
    canForce: true,
    history: responsesHistory(body),
  };
}

const readContent: ReadContent = (content) =>
  (isObject(content) ? [content] : asArray(content).filter(isObject)).map((part) => {
    const { image_url: image, file_data: data, file_url: url, filename } = part;
    const text = asString(part.text ?? part.refusal);
    if (text !== undefined) return { type: "text", text };
    if (typeof image === "string") return mediaAt("image", image);
    if (typeof data === "string") return fileOf(data, filename);
    return typeof url === "string" ? mediaAt("file", url, asString(filename)) : { type: "unknown", data: part };
  });

const PORTABLE_ITEMS =
  /^(?:message|reasoning|additional_tools|tool_search_(?:call|output)|(?:function|custom_tool)_call(?:_output)?)$/;

export function responsesHistory(body: JsonObject): ClientHistory {
  const history = new ClientHistory(readContent);
  if (body.instructions) history.instructions(body.instructions);
  const nameOf = namesIn(body);
  let carrier: string | undefined;
  for (const item of inputOf(body)) {
    const { role, type = role ? "message" : "item_reference", content, call_id: id } = item;
    if (type === "item_reference") history.cannotCarry("a reference to a stored item (set `store` to false)");
    else if (!PORTABLE_ITEMS.test(String(type))) history.cannotCarry(`an input item of the type "${type}"`);
    if (type === "additional_tools") continue;
    if (role === "system" || role === "developer") history.instructions(content);
    else if (role === "user") history.user(content);
    else if (role === "assistant") history.text(content);
    else if (isCarrier(item.encrypted_content)) carrier = item.encrypted_content;
    else if (type === "reasoning") history.reasoning(joinedText(item.content) || joinedText(item.summary));
    else if (id && asString(type)?.endsWith("_output")) {
      history.restore(carrier);
      carrier = undefined;
      history.result(id, item.output ?? toolsFound(item, nameOf));
    } else if (type === "custom_tool_call") history.call(id, nameOf(item), { input: item.input ?? "" });
    else if (id)
      history.call(
        id,
        nameOf(item) ?? String(type).replace(/_call$/, ""),
        item.arguments ?? without(item, "id", "call_id", "status"),
      );
  }
  return history;
}

export function readPortableResponses(body: JsonObject): PortableRequest {
  refuseFields(body, ["previous_response_id", "prompt", "top_logprobs"]);
  if (asArray(body.include).includes("message.output_text.logprobs")) throw new NotPortable("log probabilities");
  const format = asObject(asObject(body.text)?.format);
  return {
    tools: portableTools(body),
    showsReasoning: true,
    options: {
      temperature: asNumber(body.temperature),
      topP: asNumber(body.top_p),
      effort: effortNamed(asObject(body.reasoning)?.effort),
      format: format && format.type !== "text" ? formatOf(format) : undefined,
      toolChoice: portableChoice(body.tool_choice),
      oneCall: body.parallel_tool_calls === false,
    },
  };
}

export function hiddenResponsesBody(body: JsonObject, request: HiddenRequest): JsonObject {
  const { hidden, maxTokens, adaptations } = request;
  const added = hidden.flatMap((message) =>
    encodeResponsesMessage(message, !adaptations.includes("no_signed_thinking")),
  );
  return {
    ...withChoice(body, request),
    ...(maxTokens && { max_output_tokens: maxTokens }),
    input: [...inputOf(body), ...added],
  };
}

/** With tools off the model fills in a template, which the client's own format would forbid. */
function withChoice(body: JsonObject, { choice }: HiddenRequest): JsonObject {
  if (choice === "auto") return body;
  if (typeof choice === "object") return { ...body, tool_choice: { type: "function", name: choice.tool } };
  const free = isObject(body.text) ? { ...body, text: without(body.text, "format") } : body;
  return choice === "omit"
    ? without(free, "tools", "tool_choice", "parallel_tool_calls")
    : { ...free, tool_choice: "none" };
}
