import type { ModelResult } from "../conversation/messages.js";
import { transient } from "../wires/errors/read-error.js";

const DEFAULT_STALL_MS = 120_000;
/** The slowest that a hosted model is taken to write while its output is held back: 40 tokens a second. */
const BUFFERED_MS_A_TOKEN = 25;
const CHECKS_A_PERIOD = 4;

/** Notices a stream on which the model makes no progress, however many keep-alives arrive. */
export class StallWatch {
  private quietChecks = 0;
  private readonly timer: NodeJS.Timeout;

  /**
   * While `isBuffering`, a whole cap's worth of output may be on its way, so the wait grows with the cap. A `stallMs`
   * other than the default scales that allowance with it.
   */
  constructor(
    stallMs: number | undefined,
    maxTokens: number | undefined,
    isBuffering: () => boolean,
    onStall: (ms: number) => void,
  ) {
    const limit = stallMs ?? DEFAULT_STALL_MS;
    const allowance = ((maxTokens ?? 0) * BUFFERED_MS_A_TOKEN * limit) / DEFAULT_STALL_MS;
    const interval = limit / CHECKS_A_PERIOD;
    this.timer = setInterval(() => {
      const quietMs = this.quietChecks++ * interval;
      if (quietMs >= limit + (isBuffering() ? allowance : 0)) onStall(quietMs);
    }, interval);
  }

  progress(): void {
    this.quietChecks = 0;
  }

  stop(): void {
    clearInterval(this.timer);
  }
}

export interface StallOptions {
  signal: AbortSignal;
  stallMs: number | undefined;
  maxTokens: number | undefined;
  isBuffering(): boolean;
  /** The silence is not the model's doing. */
  isExcused?(): boolean;
}

/**
 * Gets one reply, and gives it up if the model stalls. `read` gets a signal that aborts then, and also once it has
 * returned a fault, so that no connection is left open.
 */
export async function unlessStalled(
  { signal, stallMs, maxTokens, isBuffering, isExcused }: StallOptions,
  read: (signal: AbortSignal, onProgress: () => void) => Promise<ModelResult>,
): Promise<ModelResult> {
  const controller = new AbortController();
  const abort = () => controller.abort(signal.reason);
  let stalledMs: number | undefined;
  const watch = new StallWatch(stallMs, maxTokens, isBuffering, (ms) => {
    if (isExcused?.()) return watch.progress();
    stalledMs = ms;
    abort();
  });
  if (signal.aborted) abort();
  signal.addEventListener("abort", abort);
  try {
    const result = await read(controller.signal, () => watch.progress());
    if (result.type === "reply") return result;
    abort();
    if (stalledMs === undefined) return result;
    return { ...transient(`the model made no progress for ${Math.round(stalledMs / 1000)} s`), usage: result.usage };
  } finally {
    watch.stop();
    signal.removeEventListener("abort", abort);
  }
}
