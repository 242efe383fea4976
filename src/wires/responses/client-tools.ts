import { clip } from "../../base/clip.js";
import type { Json, JsonObject } from "../../base/json.js";
import { asArray, asObject, asString, isObject } from "../../base/json.js";
import type { ToolSpec } from "../../reading/schema.js";
import { NotPortable } from "../codec.js";
import { toolSpec } from "../tool-choice.js";
export const inputOf = ({ input }: JsonObject): JsonObject[] =>
  typeof input === "string" ? [{ role: "user", content: input }] : asArray(input).filter(isObject);

/** The built-in tools that the client runs. Their calls are named after them, as `shell_call` is. */
const RUN_BY_CLIENT = ["local_shell", "shell", "apply_patch", "computer"];

/** A search for tools, or the client, can add some in the middle of the input. */
export const toolEntries = (body: JsonObject): Json[] => [
  ...asArray(body.tools),
  ...inputOf(body).flatMap(({ type, tools }) => (type === "mcp_list_tools" ? [] : asArray(tools))),
];

/** Each tool by itself, with its `namespace` if it has one. */
const flattened = (entries: Json[]): JsonObject[] =>
  entries.filter(isObject).flatMap((entry) => {
    if (entry.type !== "namespace") return [entry];
    const { name: namespace = null, description: about = null } = entry;
    return asArray(entry.tools)
      .filter(isObject)
      .map((tool) => ({ ...tool, namespace, about }));
  });

type NameOf = (toolOrCall: JsonObject) => string | undefined;

/** Other wires have no namespaces, so a name that several use gets its namespace in front. */
export function namesIn(body: JsonObject): NameOf {
  const homes = new Map<Json | undefined, Set<Json | undefined>>();
  for (const { name, namespace } of flattened(toolEntries(body)))
    homes.set(name, (homes.get(name) ?? new Set()).add(namespace));
  return ({ name, namespace }) =>
    namespace && (homes.get(name)?.size ?? 0) > 1 ? `${namespace}__${name}` : asString(name);
}

/** The tools that a reply on this wire is checked against. Of a name that two use, neither schema is known to be meant. */
export function checkedTools(body: JsonObject): ToolSpec[] {
  const byName = new Map<string, ToolSpec[]>();
  for (const tool of flattened(toolEntries(body)).flatMap(checkedTool))
    byName.set(tool.name, byName.has(tool.name) ? toolSpec(tool.name, undefined) : [tool]);
  return [...byName.values()].flat();
}

function checkedTool({ type, name, parameters, execution }: JsonObject): ToolSpec[] {
  if (type === "function") return toolSpec(name, parameters ?? {});
  if (type === "custom") return toolSpec(name, undefined);
  return RUN_BY_CLIENT.includes(asString(type) ?? "") || execution === "client" ? toolSpec(type, undefined) : [];
}

/** How the client declared a tool. A call of it must give its own name and its namespace. */
export function declarationOf(tool: string, body: JsonObject): JsonObject {
  const [tools, nameOf] = [flattened(toolEntries(body)), namesIn(body)];
  return tools.find((one) => (nameOf(one) ?? one.type) === tool) ?? tools.find(({ name }) => name === tool) ?? {};
}

export function toolsFound({ tools }: JsonObject, nameOf: NameOf): string {
  const names = flattened(asArray(tools)).map(nameOf);
  return names.length ? `You can call these now: ${names.join(", ")}` : "No tool was found.";
}

/** The tools as another wire is offered them. Two searches may have found the same one. */
export function portableTools(body: JsonObject): ToolSpec[] {
  const nameOf = namesIn(body);
  const tools = flattened(toolEntries(body)).flatMap((tool) => portableTool(tool, nameOf(tool)));
  return [...new Map(tools.map((tool) => [tool.name, tool])).values()];
}

/** A free-form tool becomes a function with one text argument. */
function portableTool(tool: JsonObject, name: string | undefined): ToolSpec[] {
  const { type, parameters = {}, namespace, about, format, execution } = tool;
  const home =
    namespace && namespace !== "functions" ? `From ${namespace}${about ? `: ${clip(String(about), 200)}` : "."}` : "";
  const description = [home, tool.description].filter(Boolean).join("\n");
  if (type === "function") return toolSpec(name, parameters ?? {}, description);
  if (type === "tool_search" && execution === "client") return toolSpec(type, parameters, description);
  // Codex offers this to every model, unasked, and works without it.
  if (type === "web_search" && tool.external_web_access !== undefined) return [];
  if (type !== "custom") throw new NotPortable(`the built-in tool ${type}`);
  const { syntax, definition } = asObject(format) ?? {};
  const grammar = definition ? ` It must match this ${syntax} grammar:\n${definition}` : "";
  const input = { type: "string", description: `The tool's whole input, as plain text.${grammar}` };
  return toolSpec(name, { type: "object", properties: { input }, required: ["input"] }, description);
}
