import { copyJson, type JsonObject } from "../base/json.js";
import type { Call } from "../conversation/messages.js";
import { INTERRUPTED } from "../recovery/notes.js";
import type { CheckedCall, TimedResult } from "../recovery/state.js";
import { type Execution, execute } from "./execute.js";
import type { CallsRun, PendingCall } from "./pause.js";
import type { Tool } from "./tool.js";

/** What `approve` returns for a call whose answer will come later. */
export const PAUSE = Object.freeze({ pause: true } as const);

export type Approval = boolean | string | typeof PAUSE;

/** Sees each call as it will run, after any repair. A string refuses it, and is the reason that the model is given. */
export type Approve<Answer extends Approval = boolean | string> = (call: PendingCall) => Answer | Promise<Answer>;

export interface CallRunner extends Omit<Execution, "callId"> {
  tools: readonly Tool[];
  approve?: Approve<Approval>;
  /** Calls that had begun when an earlier process stopped. None of them is run again. */
  begun?: ReadonlyMap<string, TimedResult | undefined>;
  /** `cutShort` is the call's result if it never finishes. */
  onStart(call: Call, cutShort: TimedResult): void | Promise<void>;
  onFinish(result: TimedResult): void | Promise<void>;
}

/** Runs neighbouring read-only calls side by side, and every other call alone and in order. */
export async function runCalls(calls: readonly CheckedCall[], runner: CallRunner): Promise<CallsRun> {
  const batches: CheckedCall[][] = [];
  for (const call of calls) {
    const last = batches.at(-1);
    if (call.readOnly && last?.[0]?.readOnly) last.push(call);
    else batches.push([call]);
  }
  const run: CallsRun = { results: [], pending: [] };
  for (const batch of batches) {
    // Nothing overtakes a call that waits. Those behind it are only asked about, so that one pause lists them all.
    const ended = await Promise.all(batch.map((call) => runOne(call, runner, run.pending.length > 0)));
    for (const result of ended) {
      if (result && "input" in result) run.pending.push(result);
      else if (result) run.results.push(result);
    }
  }
  return run;
}

async function runOne(
  call: CheckedCall,
  runner: CallRunner,
  isBehind: boolean,
): Promise<TimedResult | PendingCall | undefined> {
  const { id, name, arguments: values } = call;
  const { begun, signal } = runner;
  const tool = runner.tools.find((offered) => offered.name === name);
  const target = tool?.target && (await tool.target(values));
  const subject = { id, name, ...(typeof target === "string" && { target }) };
  const failed = (content: string): TimedResult => ({ ...subject, content, isError: true, durationMs: 0 });
  if (begun?.has(id) || signal.aborted) return begun?.get(id) ?? failed(INTERRUPTED);
  // A tool whose schema no longer takes these arguments fails when it is run, with that reason.
  const input = runner.approve && (await tool?.parse?.(values).catch(() => undefined));
  const asked = () => ({ id, name, arguments: copyJson(values) as JsonObject, input: input ?? copyJson(values) });
  const approval = runner.approve ? await runner.approve(asked()) : true;
  if (signal.aborted) return failed(INTERRUPTED);
  if (typeof approval === "object" && approval?.pause === true) return asked();
  if (isBehind) return undefined;
  await runner.onStart({ id, name, arguments: values }, failed(INTERRUPTED));
  const refusal = `This call was not approved${typeof approval === "string" && approval ? `: ${approval}` : "."}`;
  let result: TimedResult = { ...failed(refusal), refused: true };
  if (!tool) result = failed(`The tool ${name} is no longer offered.`);
  else if (approval === true) result = { ...subject, ...(await execute(tool, values, { ...runner, callId: id })) };
  if (!signal.aborted) await runner.onFinish(result);
  return result;
}
