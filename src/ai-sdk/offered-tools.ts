import { compileJsonSchema } from "../agent/json-schema.js";
import { messageOf } from "../base/errors.js";
import type { JsonSchema } from "../reading/schema.js";
import type { OfferedTool } from "../recovery/contract.js";
import type { CallOptions, Warning } from "./spec.js";

const UNCHECKED = { schema: { type: "object" }, validate: () => [], rescue: false };

/** The tools that the caller's `toolChoice` lets this reply call. A schema that cannot be used earns a warning. */
export function offeredTools(
  { tools = [], toolChoice }: CallOptions,
  pollingTools: readonly string[],
): { tools: OfferedTool[]; warnings: Warning[] } {
  const warnings: Warning[] = [];
  const isAllowed = ({ name }: { name: string }) =>
    toolChoice?.type === "tool" ? toolChoice.toolName === name : toolChoice?.type !== "none";
  const offered = tools.filter(isAllowed).map((tool): OfferedTool => {
    const facts = { name: tool.name, polling: pollingTools.includes(tool.name) };
    // A middleware is not shown the schema of a tool that the provider defines.
    if (tool.type !== "function") return { ...facts, ...UNCHECKED };
    const schema = tool.inputSchema as JsonSchema;
    try {
      return { ...facts, description: tool.description, schema, validate: compileJsonSchema(schema) };
    } catch (error) {
      const message = `unloop cannot check calls of ${tool.name} against its schema: ${messageOf(error)}`;
      warnings.push({ type: "other", message });
      return { ...facts, ...UNCHECKED };
    }
  });
  return { tools: offered, warnings };
}
