/** What the readers of agents' logs have in common. */

import type { Json, JsonObject } from "../base/json.js";
import type { LoggedResult, LogLine, TranscriptEntry, Utterance } from "./entries.js";
import { added, readBlock, returned, said } from "./messages.js";

/** A record of a log that is read whole. */
export interface LogRecord {
  value: JsonObject;
  /** How a problem names it. */
  where: string;
  line?: number;
}

/** A line with nothing to show takes no index. */
export const entryOf = (line: LogLine): TranscriptEntry => ({
  ...line,
  type: line.parts.some(({ isAdded }) => !isAdded) ? "message" : "event",
});

export const callOf = (id: Json | undefined, name: Json | undefined, input: Json | undefined): Utterance[] =>
  readBlock({ type: "call", id: id ?? null, name: name ?? null, input: input ?? {} }, "assistant") ?? [];

interface Outcome extends Pick<LoggedResult, "refusedBy"> {
  id?: Json;
  name?: Json;
  content: Json | undefined;
  isError?: boolean;
}

export function resultOf({ id = null, name = null, content = "", isError, refusedBy }: Outcome): Utterance[] {
  const parts = returned({ id, name, content, is_error: Boolean(isError || refusedBy) });
  return parts.map((part) => (refusedBy && part.result ? { ...part, result: { ...part.result, refusedBy } } : part));
}

/** A command's result in one form for every agent, so that the audit has one to know. */
export const exited = (code: number, output: string): Pick<LoggedResult, "content" | "isError"> => ({
  content: code ? `Exit code ${code}\n${output}` : output,
  isError: code !== 0,
});

export const aside = (text: string): Utterance[] =>
  added(said("user", text)).map((part) => ({ ...part, isAside: true }));

export const injected = (part: Utterance): Utterance => ({ ...part, isInjected: true });

export const openingTurn = (parts: Utterance[]): Utterance[] =>
  parts.map((part, at) => (at ? part : { ...part, opensTurn: true }));

/** The nodes from the root of a tree down to `leaf`. A circle ends it. */
export function branchTo<Node>(leaf: Node | undefined, parentOf: (node: Node) => Node | undefined): Node[] {
  const branch = new Set<Node>();
  for (let node = leaf; node && !branch.has(node); node = parentOf(node)) branch.add(node);
  return [...branch].reverse();
}
