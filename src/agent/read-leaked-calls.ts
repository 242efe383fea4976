import type { JsonObject } from "../base/json.js";
import { fitArguments } from "../reading/fit.js";
import { readMarkup } from "../reading/markup/read-markup.js";
import type { MarkupOptions, MarkupReading } from "../reading/markup/reading.js";
import type { ToolSpec } from "../reading/schema.js";
import { explainIssues } from "../recovery/issues.js";
import { compileJsonSchema } from "./json-schema.js";

export interface LeakedCalls extends Pick<MarkupReading, "text" | "problem" | "unrunCall" | "inventsResult"> {
  /** Whole calls of offered tools that fit their schemas. */
  calls: { name: string; arguments: JsonObject }[];
  /** Calls that were read and must not run. */
  rejected: { name: string; arguments: JsonObject; reason: string }[];
}

/** Reads the calls that a server left in a reply's text or reasoning. */
export function readLeakedCalls(
  reply: { text?: string | null; reasoning?: string | null },
  tools: readonly ToolSpec[],
  options?: MarkupOptions,
): LeakedCalls {
  const { calls, answer, ...found } = readMarkup(
    { text: reply.text ?? "", reasoning: reply.reasoning ?? "" },
    tools,
    options,
  );
  const result: LeakedCalls = { calls: [], rejected: [], ...found };
  for (const { name, arguments: written } of calls) {
    const tool = tools.find((offered) => offered.name === name);
    if (!tool) continue;
    const { value } = fitArguments(written, tool, { source: `${reply.reasoning ?? ""}\n${reply.text ?? ""}` });
    const issues = compileJsonSchema(tool.schema)(value);
    const invalid = issues.length ? explainIssues(`\`${name}\``, issues, value, tool.schema).message : undefined;
    const reason = tool.rescue === false ? `rescue is off for \`${name}\`` : invalid;
    if (reason) result.rejected.push({ name, arguments: value, reason });
    else result.calls.push({ name, arguments: value });
  }
  return result;
}
