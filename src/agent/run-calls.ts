import { clipMiddle } from "../base/clip.js";
import { messageOf } from "../base/errors.js";
import { copyJson, type JsonObject } from "../base/json.js";
import type { Call } from "../conversation/messages.js";
import { INTERRUPTED } from "../recovery/notes.js";
import type { CheckedCall, TimedResult } from "../recovery/state.js";
import { MAX_TIMER_MS } from "./interruption.js";
import type { Tool } from "./tool.js";

/** Sees each call as it will run, after any repair. A string refuses it, and is the reason that the model is given. */
export type Approve = (call: Call) => boolean | string | Promise<boolean | string>;

export interface CallRunner {
  tools: readonly Tool[];
  approve?: Approve;
  signal: AbortSignal;
  /** Calls that had begun when an earlier process stopped. None of them is run again. */
  begun?: ReadonlyMap<string, TimedResult | undefined>;
  onStart(call: Call): void | Promise<void>;
  onFinish(result: TimedResult): void | Promise<void>;
}

const DEFAULT_TIMEOUT_MS = 10 * 60_000;
/** More than the largest windows hold. A longer result could only swell the history and the journal. */
const MAX_RESULT_LENGTH = 4_000_000;

/** Runs neighbouring read-only calls side by side, and every other call alone and in order. */
export async function runCalls(calls: readonly CheckedCall[], runner: CallRunner): Promise<TimedResult[]> {
  const batches: CheckedCall[][] = [];
  for (const call of calls) {
    const last = batches.at(-1);
    if (call.readOnly && last?.[0]?.readOnly) last.push(call);
    else batches.push([call]);
  }
  const results: TimedResult[] = [];
  for (const batch of batches) results.push(...(await Promise.all(batch.map((call) => runOne(call, runner)))));
  return results;
}

async function runOne({ id, name, arguments: values }: CheckedCall, runner: CallRunner): Promise<TimedResult> {
  const { begun, signal } = runner;
  const tool = runner.tools.find((offered) => offered.name === name);
  const target = tool?.target && (await tool.target(values));
  const subject = { id, name, ...(typeof target === "string" && { target }) };
  const failed = (content: string): TimedResult => ({ ...subject, content, isError: true, durationMs: 0 });
  if (begun?.has(id) || signal.aborted) return begun?.get(id) ?? failed(INTERRUPTED);
  const approval = runner.approve
    ? await runner.approve({ id, name, arguments: copyJson(values) as JsonObject })
    : true;
  if (signal.aborted) return failed(INTERRUPTED);
  await runner.onStart({ id, name, arguments: values });
  const refusal = `This call was not approved${typeof approval === "string" && approval ? `: ${approval}` : "."}`;
  let result: TimedResult = { ...failed(refusal), refused: true };
  if (!tool) result = failed(`The tool ${name} is no longer offered.`);
  else if (approval === true) result = { ...subject, ...(await execute(tool, values, id, signal)) };
  if (!signal.aborted) await runner.onFinish(result);
  return result;
}

async function execute(tool: Tool, values: JsonObject, callId: string, runSignal: AbortSignal) {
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
  // Node makes a signal when it is first asked for, which costs more than a quick tool does.
  const context = {
    callId,
    get signal() {
      return controller.signal;
    },
  };
  const began = performance.now();
  const ended = (content: string, isError: boolean) => ({
    content: clipMiddle(content, MAX_RESULT_LENGTH),
    isError,
    durationMs: Math.round(performance.now() - began),
  });
  try {
    runSignal.throwIfAborted();
    const value = await Promise.race([stopped, tool.run(values, context)]);
    return ended(typeof value === "string" ? value : (JSON.stringify(value, bigintAsText) ?? "Done."), false);
  } catch (error) {
    return ended(`Error: ${messageOf(error)}`, true);
  } finally {
    clearTimeout(timer);
    runSignal.removeEventListener("abort", abort);
  }
}

const bigintAsText = (_key: string, value: unknown): unknown => (typeof value === "bigint" ? String(value) : value);
