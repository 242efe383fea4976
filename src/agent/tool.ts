import type { JsonObject } from "../reading/json.js";
import { allowsType, shapesOf } from "../reading/schema.js";
import type { OfferedTool } from "../recovery/contract.js";
import { UsageError } from "../recovery/usage-error.js";
import { compileSchema, type Infer, type Schema } from "./schema.js";

export interface ToolContext {
  /** Aborts when the call times out, or the run is cancelled or out of time. */
  signal: AbortSignal;
  callId: string;
}

export interface ToolDefinition<S extends Schema = Schema, Input = Infer<S, JsonObject>> {
  name: string;
  description?: string;
  input: S;
  /** It changes nothing, so it may run beside other read-only calls. */
  readOnly?: boolean;
  /** Equal results are expected while it waits for something, so it spends time and is never taken for a loop. */
  polling?: boolean;
  timeoutMs?: number;
  /** False when a call of it that was left in the text must never be run. */
  rescue?: boolean;
  /** Other names that the model may use for the tool. */
  aliases?: readonly string[];
  /** Other names for a parameter, by its real name. */
  parameterAliases?: Readonly<Record<string, readonly string[]>>;
  /** A string goes to the model as it is, and anything else as JSON. A throw becomes an error result. */
  execute(input: Input, context: ToolContext): unknown;
}

export interface Tool extends OfferedTool {
  timeoutMs?: number;
  /** Runs the tool on arguments that have passed `validate`. */
  run(values: JsonObject, context: ToolContext): Promise<unknown>;
}

const VALID_NAME = /^[\w.:-]{1,128}$/;

export function defineTool<S extends Schema>(definition: ToolDefinition<S>): Tool {
  const { input, execute, ...facts } = definition;
  const refuse = (problem: string) => new UsageError("invalid_tool", `tool "${facts.name}" ${problem}`);
  if (typeof facts.name !== "string" || !VALID_NAME.test(facts.name))
    throw refuse("needs a name of letters, digits, _ and -");
  if (typeof execute !== "function") throw refuse("needs an execute function");
  if (facts.timeoutMs !== undefined && !(facts.timeoutMs > 0)) throw refuse("needs a timeoutMs above 0");
  const { json, validate, parse } = compileSchema(input, `the input of tool "${facts.name}"`);
  if (!shapesOf(json, json).some((shape) => allowsType(shape, "object"))) throw refuse("must take an object");
  return {
    ...facts,
    schema: json,
    validate,
    run: async (values, context) => definition.execute((await parse(values)) as Infer<S, JsonObject>, context),
  };
}

export function checkTools(tools: readonly Tool[]): void {
  const names = new Set<string>();
  for (const tool of tools) {
    if (typeof tool?.run !== "function") throw new UsageError("invalid_tool", "every tool must come from defineTool");
    if (names.has(tool.name)) throw new UsageError("invalid_tool", `two tools are named "${tool.name}"`);
    names.add(tool.name);
  }
}
