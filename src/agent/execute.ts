import { types } from "node:util";
import { clipMiddle } from "../base/clip.js";
import { messageOf } from "../base/errors.js";
import type { JsonObject } from "../base/json.js";
import { type ContentPart, isMedia } from "../conversation/content.js";
import type { TimedResult } from "../recovery/state.js";
import { partsOf, resultWith } from "./content.js";
import { MAX_TIMER_MS } from "./interruption.js";
import { SUB_AGENTS, type SubAgents } from "./sub-agents.js";
import type { Tool, ToolContext } from "./tool.js";

const DEFAULT_TIMEOUT_MS = 10 * 60_000;
/** More than the largest windows hold. A longer result could only swell the history and the journal. */
const MAX_RESULT_LENGTH = 4_000_000;

export interface Execution {
  callId: string;
  signal: AbortSignal;
  /** Asked only when the tool starts a run. */
  newSubAgents(): SubAgents;
}

/** Runs one call within its time. Whatever goes wrong, in the tool or in a run that it started, is an error result. */
export async function execute(
  tool: Tool,
  values: JsonObject,
  { callId, signal: runSignal, newSubAgents }: Execution,
): Promise<Omit<TimedResult, "id" | "name">> {
  const controller = new AbortController();
  let stop: (reason: unknown) => void;
  const stopped = new Promise<never>((_, reject) => {
    stop = (reason) => {
      reject(reason);
      controller.abort(reason);
    };
  });
  const abort = () => stop(runSignal.reason);
  const timeoutMs = Math.min(tool.timeoutMs ?? DEFAULT_TIMEOUT_MS, MAX_TIMER_MS);
  const timer = setTimeout(() => stop(new Error(`${tool.name} timed out after ${timeoutMs / 1000} s`)), timeoutMs);
  runSignal.addEventListener("abort", abort);
  let subAgents: SubAgents | undefined;
  let isOver = false;
  // Node makes a signal when it is first asked for, which costs more than a quick tool does.
  const context = {
    callId,
    get signal() {
      return controller.signal;
    },
    [SUB_AGENTS]() {
      subAgents ??= newSubAgents();
      if (isOver) void subAgents.end();
      return subAgents;
    },
  };
  const began = performance.now();
  let parts: ContentPart[];
  let isError = false;
  try {
    runSignal.throwIfAborted();
    parts = partsFor(await Promise.race([stopped, finalValue(tool.run(values, context), context)]));
  } catch (error) {
    [parts, isError] = [[{ type: "text", text: `Error: ${messageOf(error)}` }], true];
  } finally {
    isOver = true;
    clearTimeout(timer);
    runSignal.removeEventListener("abort", abort);
  }
  const problems = subAgents ? await subAgents.end() : [];
  if (problems.length) parts = [{ type: "text", text: `Error: ${problems.join("; ")}\nThe tool gave:` }, ...parts];
  const shortened = parts.map((part) =>
    isMedia(part) ? part : { ...part, text: clipMiddle(part.text, MAX_RESULT_LENGTH) },
  );
  const durationMs = Math.round(performance.now() - began);
  return { ...resultWith(shortened), isError: isError || problems.length > 0, durationMs };
}

/** A generator does nothing until it is read. Its result is what it returns or, failing that, yields last. */
async function finalValue(running: Promise<unknown>, context: ToolContext): Promise<unknown> {
  const value = await running;
  if (!types.isGeneratorObject(value)) return value;
  for (let last: unknown; ; ) {
    context.signal.throwIfAborted();
    const step = await value.next();
    if (step.done) return step.value ?? last;
    last = step.value;
  }
}

function partsFor(value: unknown): ContentPart[] {
  // As JSON it would be an empty object, and pass for a good result.
  if (value instanceof Error) throw value;
  const parts = partsOf(value);
  if (parts) return parts.length ? parts : partsFor(undefined);
  return [{ type: "text", text: typeof value === "string" ? value : (JSON.stringify(value, asJson) ?? "Done.") }];
}

/** `this[key]` is the value before its `toJSON`, which makes a list of digits of a Buffer. */
function asJson(this: Record<string, unknown>, key: string, value: unknown): unknown {
  const given = this[key];
  const isBytes = given instanceof Uint8Array || given instanceof ArrayBuffer || given instanceof Blob;
  const { type, data, mediaType } = (given ?? {}) as Record<string, unknown>;
  if (isBytes || partsOf(given) || ((type === "image" || type === "file") && data && mediaType))
    throw new Error("the tool ran, and gave bytes that cannot be shown as text: it must return them as content([...])");
  return typeof value === "bigint" ? String(value) : value;
}
