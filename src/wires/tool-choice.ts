import { asArray, asObject, asString, type Json, type JsonObject } from "../base/json.js";
import type { RequestOptions } from "../conversation/request-options.js";
import type { ToolSpec } from "../reading/schema.js";
import type { ClientRequest } from "./wire.js";

/** A tool whose schema the provider keeps, or whose input is no JSON, takes anything, and is never taken from text. */
export function toolSpec(name: Json | undefined, schema: Json | undefined, said?: Json): ToolSpec[] {
  if (typeof name !== "string") return [];
  const given = asObject(schema);
  return [given ? { name, schema: given, description: asString(said) } : { name, schema: {}, rescue: false }];
}

const nameIn = (entry: JsonObject | undefined) => asString(entry?.name ?? asObject(entry?.function)?.name);

/** What a `tool_choice` leaves of the tools. The three wires spell it in ways that do not clash. */
export function underChoice(
  tools: ToolSpec[],
  choice: Json | undefined,
): Pick<ClientRequest, "tools" | "requiresCall"> {
  const [mode, allowed, forced] = [modeOf(choice), allowedIn(choice), nameIn(asObject(choice))];
  if (mode === "none") return { tools: [], requiresCall: false };
  const names = allowed ? asArray(allowed.tools).map((entry) => nameIn(asObject(entry))) : forced && [forced];
  const chosen = names && new Set(names);
  const left = chosen ? tools.filter(({ name }) => chosen.has(name)) : tools;
  return { tools: left, requiresCall: left.length > 0 && (Boolean(forced) || mode === "required" || mode === "any") };
}

/** A `tool_choice` in neutral form. A list of allowed tools is enforced by checking the reply. */
export function portableChoice(choice: Json | undefined): RequestOptions["toolChoice"] {
  const [mode, tool] = [modeOf(choice), nameIn(asObject(choice))];
  if (tool) return { tool };
  return mode === "none" ? "none" : mode === "required" || mode === "any" ? "required" : undefined;
}

function allowedIn(choice: Json | undefined): JsonObject | undefined {
  const given = asObject(choice);
  return given?.type === "allowed_tools" ? (asObject(given.allowed_tools) ?? given) : undefined;
}

const modeOf = (choice: Json | undefined) => allowedIn(choice)?.mode ?? asObject(choice)?.type ?? choice;
