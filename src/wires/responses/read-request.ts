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
import type { ToolSpec } from "../../reading/schema.js";
import { toolSpec, underChoice } from "../tool-choice.js";
import type { ClientRequest, HiddenRequest, Unchecked } from "../wire.js";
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
  // A search for tools, or the client, can add some in the middle of the input.
  const added = items.filter(({ type }) => type !== "mcp_list_tools").flatMap(({ tools }) => asArray(tools));
  const entries = [...asArray(body.tools), ...added];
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
    messages: historyOf(items),
  };
}

function toolsIn(entry: Json): ToolSpec[] {
  const { type, name, parameters, tools } = asObject(entry) ?? {};
  if (type === "namespace") return asArray(tools).flatMap(toolsIn);
  if (type === "function") return toolSpec(name, parameters ?? {});
  if (type === "custom") return toolSpec(name, undefined);
  return RUN_BY_CLIENT.includes(asString(type) ?? "") ? toolSpec(type, undefined) : [];
}

/** Two namespaces may use one name, and then neither schema is known to be the one that is meant. */
function distinct(tools: ToolSpec[]): ToolSpec[] {
  const byName = new Map<string, ToolSpec[]>();
  for (const tool of tools) byName.set(tool.name, byName.has(tool.name) ? toolSpec(tool.name, undefined) : [tool]);
  return [...byName.values()].flat();
}

/** The namespace that a call of this tool must name. */
export function namespaceOf(tool: string, body: JsonObject): string | undefined {
  const holds = ({ type, tools }: JsonObject) =>
    type === "namespace" && asArray(tools).some((member) => asObject(member)?.name === tool);
  return asString(asArray(body.tools).filter(isObject).find(holds)?.name);
}

function historyOf(items: JsonObject[]) {
  const history = new ClientHistory();
  for (const item of items) {
    const { type, role, content, call_id: id } = item;
    if (role === "user") history.human(content);
    else if (role === "assistant") history.text(content);
    else if (id && asString(type)?.endsWith("_output")) history.result(id, item.output ?? item.tools);
    else if (id) history.call(id, item.name ?? type, item.arguments ?? without(item, "id", "call_id", "status"));
  }
  return history.messages;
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
