import { clip } from "../base/clip.js";
import type { JsonObject } from "../base/json.js";
import type { Native, RawCallPart } from "../conversation/messages.js";
import { readArguments } from "../reading/arguments.js";
import { readMarkup } from "../reading/markup/read-markup.js";
import { resolveTool, splitGluedName } from "../reading/names.js";
import type { Contract } from "./contract.js";

/** A call whose text has been read, and whose name and values are yet to be checked. */
export interface ParsedCall {
  id?: string;
  name: string;
  arguments: JsonObject;
  native?: Native;
  source?: string;
  mends: string[];
  /** The dialect that it was rescued from. */
  dialect?: string;
  /** Why its arguments could not be read. */
  unreadable?: string;
}

/** The calls in one structured call, which is more than one when a server glued them; `open` when it is unfinished. */
export function readCall({ id, name, raw, native }: RawCallPart, contract: Contract): ParsedCall[] | "open" {
  const reading = readArguments(raw);
  if (reading.kind === "open") return "open";
  const call = { id, name, native, source: raw };
  if (reading.kind === "invalid") {
    return [{ ...call, arguments: {}, mends: [], unreadable: `${reading.reason}. They began: ${clip(raw, 200)}` }];
  }
  const { objects, mends } = reading;
  if (resolveTool(name, contract.tools)) {
    return distinct(objects).map((values, at) => ({
      ...(at ? { name, source: raw } : call),
      arguments: values,
      mends,
    }));
  }
  const names = splitGluedName(name, objects.length, contract.tools);
  if (names)
    return objects.map((values, at) => ({ ...(at ? {} : call), name: names[at] ?? name, arguments: values, mends }));
  const [values = {}] = objects;
  return (!Object.keys(values).length && markupInName(name, contract)) || [{ ...call, arguments: values, mends }];
}

/** Some proxies send `{}` ahead of the real arguments, or the real arguments twice. Neither is a second call. */
function distinct(objects: JsonObject[]): JsonObject[] {
  if (objects.length === 1) return objects;
  const filled = new Map(objects.map((values) => [JSON.stringify(values), values]));
  if (filled.size > 1) filled.delete("{}");
  return [...filled.values()];
}

/** A server's parser can put a whole GLM call into the name of a structured one. */
function markupInName(name: string, { tools, markup }: Contract): ParsedCall[] | undefined {
  if (!name.includes("<")) return undefined;
  const { calls } = readMarkup({ text: name.startsWith("<") ? name : `<tool_call>${name}` }, tools, markup);
  return calls.length ? calls.map((call) => ({ ...call, mends: [] })) : undefined;
}
