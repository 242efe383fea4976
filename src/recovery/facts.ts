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

export function factsAfter(before: Facts, round: readonly Execution[]): Facts {
  let { wrote, failedWrites } = before;
  let lastFailed: FailedCall | undefined;
  for (const { call, result } of round) {
    const { target, refused, isError } = result;
    if (isError && call.errorsAreResults && !refused) continue;
    const failed = isError ? { tool: call.name, target, refused } : undefined;
    lastFailed = failed ?? (lastFailed?.tool === call.name && !call.readOnly ? undefined : lastFailed);
    if (call.readOnly) continue;
    wrote ||= !isError;
    const isRedone = (write: FailedCall) =>
      write.target === undefined ? write.tool === call.name : write.target === target;
    if (failed || failedWrites.length)
      failedWrites = [...failedWrites.filter((write) => !isRedone(write)), ...(failed ? [failed] : [])];
  }
  return { wrote, failedWrites, ...(lastFailed && { lastFailed }) };
}
