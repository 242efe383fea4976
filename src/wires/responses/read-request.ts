import { isDeepStrictEqual } from "node:util";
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
import { isCarrier } from "../../conversation/carrier.js";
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
import { joinedText } from "./read-reply.js";
import { encodeResponsesMessage } from "./write-request.js";

const itemsOf = ({ input }: JsonObject): JsonObject[] =>
  typeof input === "string" ? [{ role: "user", content: input }] : asArray(input).filter(isObject);

/** The built-in tools that the client runs. Their calls are named after them, as `shell_call` is. */
const RUN_BY_CLIENT = ["local_shell", "shell", "apply_patch", "computer"];

export function readResponses(body: JsonObject): ClientRequest | Unchecked {
  const items = itemsOf(body);
  if (!items.length) return { reason: "it has no input" };
  if (body.background) return { reason: "it runs in the background" };
  if (body.conversation) return { reason: "every turn would be added to its stored conversation" };
  const entries = toolEntries(body);
  const searches = entries.some((entry) => asObject(entry)?.type === "tool_search");
  return {
    isStreamed: body.stream === true,
    maxTokens: asNumber(body.max_output_tokens),
    ...underChoice(distinct(entries.flatMap(toolsIn)), body.tool_choice),
    hasUnlistedTools: Boolean(body.prompt || (searches && body.previous_response_id)),
    allowsSeveralCalls: body.parallel_tool_calls !== false,
    isStructured: (asObject(asObject(body.text)?.format)?.type ?? "text") !== "text",
    prunesHistory: body.truncation === "auto" || Boolean(body.context_management),
    canForce: true,
    history: responsesHistory(body),
  };
}

/** A search for tools, or the client, can add some in the middle of the input. */
const toolEntries = (body: JsonObject): Json[] => [
  ...asArray(body.tools),
  ...itemsOf(body).flatMap(({ type, tools }) => (type === "mcp_list_tools" ? [] : asArray(tools))),
];

function toolsIn(entry: Json): ToolSpec[] {
  const { type, name, parameters, tools, execution } = asObject(entry) ?? {};
  if (type === "namespace") return asArray(tools).flatMap(toolsIn);
  if (type === "function") return toolSpec(name, parameters ?? {});
  if (type === "custom") return toolSpec(name, undefined);
  return RUN_BY_CLIENT.includes(asString(type) ?? "") || execution === "client" ? toolSpec(type, undefined) : [];
}

/** Two namespaces may use one name, and then neither schema is known to be the one that is meant. */
function distinct(tools: ToolSpec[]): ToolSpec[] {
  const byName = new Map<string, ToolSpec[]>();
  for (const tool of tools) byName.set(tool.name, byName.has(tool.name) ? toolSpec(tool.name, undefined) : [tool]);
  return [...byName.values()].flat();
}

/** How the client declared a tool, and in which namespace, which a call of it must name. */
export function declarationOf(tool: string, body: JsonObject): { type?: Json; namespace?: string } {
  for (const entry of toolEntries(body).filter(isObject)) {
    const members = entry.type === "namespace" ? asArray(entry.tools).filter(isObject) : [entry];
    const found = members.find(({ name, type }) => (name ?? type) === tool);
    if (found) return { type: found.type, namespace: found === entry ? undefined : asString(entry.name) };
  }
  return {};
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
  let carrier: string | undefined;
  for (const item of itemsOf(body)) {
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
      history.result(id, item.output ?? toolsFound(item));
    } else if (type === "custom_tool_call") history.call(id, item.name, { input: item.input ?? "" });
    else if (id)
      history.call(
        id,
        item.name ?? String(type).replace(/_call$/, ""),
        item.arguments ?? without(item, "id", "call_id", "status"),
      );
  }
  return history;
}

function toolsFound({ tools }: JsonObject): string {
  const names = asArray(tools)
    .flatMap(toolsIn)
    .map(({ name }) => name);
  return names.length ? `You can call these now: ${names.join(", ")}` : "No tool was found.";
}

export function readPortableResponses(body: JsonObject): PortableRequest {
  refuseFields(body, ["previous_response_id", "prompt", "top_logprobs"]);
  // Two searches may find the same tool.
  const tools = new Map<string, ToolSpec>();
  for (const tool of toolEntries(body).flatMap(portableTools)) {
    if (!isDeepStrictEqual(tools.get(tool.name) ?? tool, tool))
      throw new NotPortable(`two tools with the name ${tool.name}`);
    tools.set(tool.name, tool);
  }
  const format = asObject(asObject(body.text)?.format);
  return {
    tools: [...tools.values()],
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

/** A free-form tool becomes a function with one text argument. */
function portableTools(entry: Json): ToolSpec[] {
  const { type, name, description, parameters, tools, format, external_web_access: webAccess } = asObject(entry) ?? {};
  if (type === "namespace") return asArray(tools).flatMap(portableTools);
  if (type === "function") return toolSpec(name, parameters ?? {}, description);
  if (type === "tool_search" && asObject(entry)?.execution === "client")
    return toolSpec(type, parameters ?? {}, description);
  // Codex offers this to every model, unasked, and works without it.
  if (type === "web_search" && webAccess !== undefined) return [];
  if (type !== "custom") throw new NotPortable(`the built-in tool ${type}`);
  const { syntax, definition } = asObject(format) ?? {};
  const grammar = definition ? ` It must match this ${syntax} grammar:\n${definition}` : "";
  const input = { type: "string", description: `The tool's whole input, as plain text.${grammar}` };
  return toolSpec(name, { type: "object", properties: { input }, required: ["input"] }, description);
}

export function hiddenResponsesBody(body: JsonObject, request: HiddenRequest): JsonObject {
  const { hidden, maxTokens, adaptations } = request;
  const added = hidden.flatMap((message) =>
    encodeResponsesMessage(message, !adaptations.includes("no_signed_thinking")),
  );
  return {
    ...withChoice(body, request),
    ...(maxTokens && { max_output_tokens: maxTokens }),
    input: [...itemsOf(body), ...added],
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
