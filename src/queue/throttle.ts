import { setTimeout as sleep } from "node:timers/promises";
import PQueue from "p-queue";
import type { ModelResult } from "../conversation/messages.js";
import type { Model } from "../providers/model.js";
import { defaultPolicy } from "../recovery/policy.js";
import { msUntil } from "./clock.js";

const { firstDelayMs, maxRetryAfterMs } = defaultPolicy.provider_transient;
/** How soon a waiting request notices that its hold was lifted. */
const LOOK_MS = 250;

/**
 * Paces the requests of one batch to one model. A rate limit holds all of them back for as long as the provider asks, and halves how
 * many may be under way. Each full round of replies then allows one more. Until the first rate limit it does nothing.
 */
export class Throttle {
  /** No request starts before this time, by `performance.now`. */
  private heldUntil = 0;
  private isHoldOwn = false;
  private storedHold = 0;
  private readonly requests = new PQueue();
  private width = Infinity;
  /** Requests that were sent before the last slow-down say nothing of the pace since. */
  private slowDowns = 0;
  private readonly fallbacks: Throttle[] = [];

  get heldForMs(): number {
    return Math.max(0, this.heldUntil - performance.now());
  }

  /** Takes on the hold that the batch's processes have stored. Returns how long a longer one of its own lasts, once. */
  shareHold(stored: number): number {
    if (stored !== this.storedHold) this.hold(msUntil(stored), { isOwn: false });
    this.storedHold = stored;
    const own = this.isHoldOwn ? this.heldForMs : 0;
    this.isHoldOwn = false;
    return own;
  }

  /** A fallback has rate limits of its own. Its holds are not stored, so each process learns them itself. */
  ofFallback(at: number): Throttle {
    this.fallbacks[at] ??= new Throttle();
    return this.fallbacks[at];
  }

  /** Lifts the hold, and leaves the pace as it is. */
  release(): void {
    [this.heldUntil, this.isHoldOwn] = [0, false];
  }

  pace(model: Model, onSend?: () => void): Model {
    const { provider, id, traits } = model;
    return {
      provider,
      id,
      traits,
      send: (request, options) => {
        onSend?.();
        return this.inTurn(() => model.send(request, options), options.signal);
      },
    };
  }

  private async inTurn(send: () => Promise<ModelResult>, signal: AbortSignal): Promise<ModelResult> {
    for (;;) {
      while (this.heldForMs) await sleep(Math.min(this.heldForMs, LOOK_MS), undefined, { signal });
      // A hold that began while the request stood in line sends it back to wait.
      const result = await this.requests.add(async () => (this.heldForMs ? undefined : this.watch(send)), {
        signal,
      });
      if (result) return result;
    }
  }

  private async watch(send: () => Promise<ModelResult>): Promise<ModelResult> {
    const sentAt = this.slowDowns;
    const result = await send();
    if (result.type === "reply") this.resize(this.width + 1 / this.width);
    else if (result.kind === "rate_limit") this.slowDown(sentAt, result.retryAfterMs);
    return result;
  }

  private slowDown(sentAt: number, retryAfterMs = firstDelayMs): void {
    this.hold(retryAfterMs, { isOwn: true });
    if (sentAt < this.slowDowns) return;
    this.slowDowns++;
    this.resize(Math.max(1, Math.min(this.width, this.requests.pending) / 2));
  }

  private hold(ms: number, { isOwn }: { isOwn: boolean }): void {
    const until = performance.now() + Math.min(ms, maxRetryAfterMs);
    if (until > this.heldUntil) [this.heldUntil, this.isHoldOwn] = [until, isOwn];
  }

  private resize(width: number): void {
    this.width = width;
    if (Number.isFinite(width)) this.requests.concurrency = Math.floor(width);
  }
}
