import { UsageError } from "../base/errors.js";
import type { JsonObject } from "../base/json.js";
import { type OptionNames, warnOfUnknownOptions } from "../base/unknown-options.js";
import { foldName } from "../reading/names.js";
import { allowsType, shapesOf } from "../reading/schema.js";
import type { OfferedTool } from "../recovery/contract.js";
import { GIVE_UP } from "../recovery/give-up.js";
import { compileSchema, type Infer, type Schema } from "./schema.js";

/** Give it to `runAgent` as `parent` to start a sub-agent. */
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
  /** What a call changes, such as a path. A call that failed is then made good only by a good write to the same target. */
  target?(input: Input): string | undefined;
  /** A failure is an ordinary result, as a shell's is: it raises no doubt, and no number of them stops a run. */
  errorsAreResults?: boolean;
  timeoutMs?: number;
  /** False when a call of it that was left in the text must never be run, and `cautious` when one in a summary must not. */
  rescue?: boolean | "cautious";
  /** Other names that the model may use for the tool. */
  aliases?: readonly string[];
  /** Other names for a parameter, by its real name. */
  parameterAliases?: Readonly<Record<string, readonly string[]>>;
  /** A string goes to the model as it is, `content([...])` as pictures and files, and anything else as JSON. A throw becomes an error result. */
  execute(input: Input, context: ToolContext): unknown;
}

export interface Tool extends OfferedTool {
  timeoutMs?: number;
  target?(values: JsonObject): Promise<string | undefined>;
  /** What `execute` gets for these arguments. */
  parse?(values: JsonObject): Promise<unknown>;
  /** Runs the tool on arguments that have passed `validate`. */
  run(values: JsonObject, context: ToolContext): Promise<unknown>;
}

const FIELDS: OptionNames<ToolDefinition> = {
  name: true,
  description: true,
  input: true,
  readOnly: true,
  polling: true,
  target: true,
  errorsAreResults: true,
  timeoutMs: true,
  rescue: true,
  aliases: true,
  parameterAliases: true,
  execute: true,
};

const VALID_NAME = /^[\w.:-]{1,128}$/;

export function defineTool<S extends Schema>(definition: ToolDefinition<S>): Tool {
  const { input, execute, target, ...facts } = definition;
  warnOfUnknownOptions("defineTool", definition, FIELDS);
  const refuse = (problem: string) => new UsageError("invalid_tool", `tool "${facts.name}" ${problem}`);
  if (typeof facts.name !== "string" || !VALID_NAME.test(facts.name))
    throw refuse("needs a name of letters, digits, _ and -");
  if (typeof execute !== "function") throw refuse("needs an execute function");
  if (target !== undefined && typeof target !== "function") throw refuse("needs a function as its target");
  if (facts.timeoutMs !== undefined && !(facts.timeoutMs > 0)) throw refuse("needs a timeoutMs above 0");
  const { json, validate, parse } = compileSchema(input, `the input of tool "${facts.name}"`);
  if (!shapesOf(json, json).some((shape) => allowsType(shape, "object"))) throw refuse("must take an object");
  return {
    ...facts,
    schema: json,
    validate,
    parse,
    ...(target && { target: async (values) => definition.target?.((await parse(values)) as Infer<S, JsonObject>) }),
    run: async (values, context) => definition.execute((await parse(values)) as Infer<S, JsonObject>, context),
  };
}

const isGiveUp = (name: string): boolean => foldName(name) === foldName(GIVE_UP.name);

export function checkTools(tools: readonly Tool[], isTask: boolean): void {
  const names = new Set<string>();
  for (const tool of tools) {
    if (typeof tool?.run !== "function") throw new UsageError("invalid_tool", "every tool must come from defineTool");
    if (names.has(tool.name)) throw new UsageError("invalid_tool", `two tools are named "${tool.name}"`);
    if (isTask && [tool.name, ...(tool.aliases ?? [])].some(isGiveUp))
      throw new UsageError("invalid_tool", `tool "${tool.name}" cannot be called ${GIVE_UP.name}: a task has its own`);
    names.add(tool.name);
  }
}
