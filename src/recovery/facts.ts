import type { Execution } from "./state.js";

export interface FailedCall {
  tool: string;
  target?: string;
  refused?: boolean;
}

/** What the tools did, which no reply can talk away. */
export interface Facts {
  /** A tool that can change something has succeeded. */
  wrote: boolean;
  /** Writes that failed or were refused, and have not been made good. */
  failedWrites: FailedCall[];
  /** Since the latest round, a reply has announced a call and not made it. */
  hasPromisedCall?: boolean;
  /** A call of the latest round that failed. */
  lastFailed?: FailedCall;
}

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
