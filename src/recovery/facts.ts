import type { Execution, Facts, FailedCall } from "./state.js";

export const NO_FACTS: Facts = { wrote: false, failedWrites: [] };

/** A failed write is redone by a write to its target or, if it has none, by any call of its tool. */
const keyOf = ({ tool, target }: FailedCall): string => (target === undefined ? `tool ${tool}` : `target ${target}`);

export function factsAfter(before: Facts, round: readonly Execution[]): Facts {
  let { wrote } = before;
  const failedWrites = new Map(before.failedWrites.map((write) => [keyOf(write), write]));
  let lastFailed: FailedCall | undefined;
  for (const { call, result } of round) {
    const { target, refused, isError } = result;
    if (isError && call.errorsAreResults && !refused) continue;
    const failed = isError ? { tool: call.name, target, refused } : undefined;
    lastFailed = failed ?? (lastFailed?.tool === call.name && !call.readOnly ? undefined : lastFailed);
    if (call.readOnly) continue;
    wrote ||= !isError;
    failedWrites.delete(keyOf({ tool: call.name }));
    failedWrites.delete(keyOf({ tool: call.name, target }));
    if (failed) failedWrites.set(keyOf(failed), failed);
  }
  return { wrote, failedWrites: [...failedWrites.values()], ...(lastFailed && { lastFailed }) };
}
