import { clip } from "../../base/clip.js";
import { resolveTool } from "../names.js";
import type { ToolSpec } from "../schema.js";
import { readDelimited } from "./bodies/delimited.js";
import { readElements } from "./bodies/elements.js";
import { readJsonArguments, readJsonCalls } from "./bodies/json.js";
import { readParameters } from "./bodies/parameters.js";
import { readPythonCalls } from "./bodies/python.js";
import { BrokenCall, Cursor, type SpelledCall, unreadable } from "./cursor.js";
import type { Dialect } from "./dialect.js";
import type { LeakedCall, MarkupProblem } from "./reading.js";
import { Slot } from "./slot.js";

export type CallReading =
  /** The body was whole. It has a problem in place of calls when a name in it is not offered. Open, it awaits a closer. */
  | { kind: "whole"; end: number; isOpen: boolean; calls: LeakedCall[]; problem?: MarkupProblem }
  /** Its end is unknown. */
  | { kind: "broken"; problem: MarkupProblem; namesOfferedTool: boolean }
  /** JSON that is no call. */
  | { kind: "data" };

/** A failed body may have been read to the end of the reply, so only this many are read again as prose. */
export const MAX_REREADS = 32;

/** Reads what follows an opener. */
export function readCall(opener: RegExpExecArray, dialect: Dialect, tools: readonly ToolSpec[]): CallReading {
  const cursor = new Cursor(opener.input, opener.index + opener[0].length);
  try {
    const fused = opener.groups?.fused;
    cursor.tool = fused ? takeFusedName(cursor, fused, tools) : opener.groups?.name;
    const spelled = readBody(cursor, dialect, tools);
    if (!spelled) return { kind: "data" };
    if (opener[0].includes("```")) cursor.take(/```/y);
    const isOpen = !cursor.isClosed && (dialect.closer !== undefined || dialect.body.kind === "parameters");
    return { kind: "whole", end: cursor.at, isOpen, ...resolveCalls(spelled, dialect, tools) };
  } catch (error) {
    if (!(error instanceof BrokenCall)) throw error;
    const problem = { kind: error.kind, ...(cursor.tool && { tool: cursor.tool }), detail: error.message };
    return { kind: "broken", problem, namesOfferedTool: Boolean(toolFor(cursor.tool ?? "", dialect, tools)) };
  }
}

function readBody(cursor: Cursor, dialect: Dialect, tools: readonly ToolSpec[]): SpelledCall[] | undefined {
  const { body, closer } = dialect;
  const name = cursor.tool ?? "";
  const slot = Slot.of(toolFor(name, dialect, tools)?.schema);
  switch (body.kind) {
    case "calls":
      return readJsonCalls(cursor, { keyed: body.keyed, unmarked: Boolean(dialect.unmarked) });
    case "python":
      return readPythonCalls(cursor);
    case "arguments":
      return [{ name, arguments: closer && cursor.sees(closer) ? {} : readJsonArguments(cursor) }];
    case "parameters":
      return [{ name, arguments: readParameters(cursor, { dialect, tags: body, slot }) }];
    case "delimited":
      return [{ name, arguments: readDelimited(cursor, slot) }];
    case "elements":
      return [{ name, arguments: readElements(cursor, slot, body) }];
  }
}

/** Splits a name from the key that it runs into, and steps back to that key. */
function takeFusedName(cursor: Cursor, fused: string, tools: readonly ToolSpec[]): string {
  const [tool, ...rivals] = tools.filter(
    ({ name, schema }) => fused.startsWith(name) && Slot.of(schema).declares(fused.slice(name.length)),
  );
  if (!tool || rivals.length) throw unreadable("its name runs into its first key");
  cursor.at -= fused.length - tool.name.length;
  return tool.name;
}

function resolveCalls(spelled: SpelledCall[], dialect: Dialect, tools: readonly ToolSpec[]) {
  const calls: LeakedCall[] = [];
  for (const { name, arguments: values, strays } of spelled) {
    const tool = toolFor(name, dialect, tools);
    if (!tool) {
      const problem = { kind: "unknown_tool", tool: name, detail: `no tool is called \`${clip(name, 80)}\`` } as const;
      return { calls: [], problem };
    }
    const stray = strays?.find((key) => Slot.of(tool.schema).declares(key));
    if (stray) throw unreadable(`\`${stray}\` stands outside its arguments`);
    calls.push({ name: tool.name, arguments: values, dialect: dialect.name });
  }
  return { calls };
}

function toolFor(name: string, { nameNoise, exactName }: Dialect, tools: readonly ToolSpec[]): ToolSpec | undefined {
  if (exactName) return tools.find((tool) => tool.name === name);
  const tool = resolveTool(name, tools);
  return tool || !nameNoise ? tool : resolveTool(name.replace(new RegExp(nameNoise.source, "g"), ""), tools);
}
