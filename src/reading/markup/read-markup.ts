import { type JsonObject, setOwn } from "../json.js";
import { resolveTool } from "../names.js";
import type { ToolSpec } from "../schema.js";
import type { LeakedCall, MarkupOptions, MarkupReading } from "./reading.js";

const OPENER = /```[\s\S]*?```|`[^`\n]*`|<(｜DSML｜|)(?:tool_calls|function_calls|invoke)\b/g;

/** Reads the DSML and invoke/parameter calls that a server left in a reply's text. */
export function readMarkup(
  reply: { text: string; reasoning?: string },
  tools: readonly ToolSpec[],
  _options: MarkupOptions = {},
): MarkupReading {
  const opener = [...reply.text.matchAll(OPENER)].find((found) => found[1] !== undefined);
  if (!opener || !tools.length) return { calls: [], text: reply.text, answer: reply.text };
  const [prefix, text] = [opener[1], reply.text.slice(0, opener.index).trimEnd()];
  const invoke = new RegExp(`<${prefix}invoke name="([^"]+)">([\\s\\S]*?)</${prefix}invoke>`, "g");
  const parameter = new RegExp(`<${prefix}parameter name="([^"]+)"[^>]*>([\\s\\S]*?)</${prefix}parameter>`, "g");
  const calls: LeakedCall[] = [];
  for (const [, name = "", body = ""] of reply.text.slice(opener.index).matchAll(invoke)) {
    const tool = resolveTool(name, tools);
    if (!tool) return { calls: [], problem: { kind: "unknown_tool", tool: name, detail: name }, text, answer: text };
    const values: JsonObject = {};
    for (const [, key = "", value = ""] of body.matchAll(parameter)) setOwn(values, key, value);
    calls.push({ name: tool.name, arguments: values, dialect: prefix ? "dsml" : "invoke_xml" });
  }
  const problem = calls.length ? undefined : ({ kind: "unreadable", detail: "no whole call in it" } as const);
  return { calls, problem, text, answer: text };
}
