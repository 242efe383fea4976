// Signals are joined with `AbortSignal.any`, except for one that each turn hands to a model's adapter or a tool. Node
// keeps a joined signal until its last listener is removed, which such code may never do.

/** Settles with the work, or rejects as soon as the signal aborts, even when the work ignores it. */
export function untilAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = () => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener("abort", abort);
    work.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
  });
}
