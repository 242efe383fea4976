import { setMaxListeners } from "node:events";

/** A longer timer fires at once. */
export const MAX_TIMER_MS = 2 ** 31 - 1;

/** What stops a run from outside: the caller's signal and the time limit, as one signal that remembers which. */
export class Interruption {
  cause: "cancelled" | "out_of_time" | undefined;
  private readonly controller = new AbortController();
  private readonly timer: NodeJS.Timeout | undefined;
  private readonly cancel = () => this.interrupt("cancelled");

  constructor(
    private readonly callers: AbortSignal | undefined,
    remainingMs: number | undefined,
  ) {
    // Every call that runs side by side listens, and each stops listening when it ends.
    setMaxListeners(0, this.controller.signal);
    if (callers?.aborted) this.cancel();
    callers?.addEventListener("abort", this.cancel);
    if (remainingMs === undefined || remainingMs > MAX_TIMER_MS) return;
    this.timer = setTimeout(() => this.interrupt("out_of_time"), remainingMs);
  }

  get signal(): AbortSignal {
    return this.controller.signal;
  }

  /** Also aborts whatever is still running, as it is when the caller's own hook has thrown. */
  release(): void {
    clearTimeout(this.timer);
    this.callers?.removeEventListener("abort", this.cancel);
    this.controller.abort("the run has ended");
  }

  private interrupt(cause: "cancelled" | "out_of_time"): void {
    this.cause ??= cause;
    this.controller.abort(new Error(cause === "cancelled" ? "the run was cancelled" : "the run is out of time"));
  }
}
