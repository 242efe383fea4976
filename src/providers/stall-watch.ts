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
