import type { StandardJSONSchemaV1, StandardSchemaV1 } from "@standard-schema/spec";
import type { Tool as SdkTool } from "ai";
import { checkTools, type Tool } from "../agent/tool.js";
import type { JsonObject } from "../base/json.js";

/** The SDK takes any Standard Schema that can give its JSON Schema, so nothing of it has to be imported. */
function schemaOf(tool: Tool): StandardSchemaV1<JsonObject> & StandardJSONSchemaV1<JsonObject> {
  // The SDK edits the schema that it is given.
  const copy = () => structuredClone(tool.schema);
  return {
    "~standard": {
      version: 1,
      vendor: "unloop",
      jsonSchema: { input: copy, output: copy },
      async validate(given) {
        const value = given as JsonObject;
        const issues = await tool.validate(value);
        return issues.length
          ? { issues: issues.map(({ path, message }) => ({ message: `${path} ${message}` })) }
          : { value };
      },
    },
  };
}

/** unloop's tools, such as those of a memory folder, as the `tools` of `generateText` and `streamText`. */
export function toAiSdkTools(tools: readonly Tool[]): Record<string, SdkTool<JsonObject, unknown>> {
  checkTools(tools, false);
  const converted = (tool: Tool): SdkTool<JsonObject, unknown> => ({
    description: tool.description,
    inputSchema: schemaOf(tool),
    execute: (values, { toolCallId, abortSignal = new AbortController().signal }) =>
      tool.run(values, { callId: toolCallId, signal: abortSignal }),
  });
  return Object.fromEntries(tools.map((tool) => [tool.name, converted(tool)]));
}
