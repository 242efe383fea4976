import { createHash } from "node:crypto";
import { withoutLastReply } from "../conversation/messages.js";
import type { GatewayError } from "./gateway-error.js";
import type { ModelVisit } from "./visit.js";

const REMEMBERED_MS = 60_000;
const MAX_REMEMBERED = 1024;

export interface RecentFailure {
  /** What the client was told, if the failure was the model's doing and not the upstream's. */
  error: GatewayError | undefined;
  /** A repeat has failed too, so any further one gets that error at once. */
  isFinal: boolean;
}

/**
 * Requests that have just spent a budget. Agents send a request again after an error in its stream or a server's
 * error, whatever they are told, and each time would pay for every hidden turn again.
 */
export class RecentFailures {
  private readonly failures = new Map<string, RecentFailure & { until: number }>();

  of(visit: ModelVisit): RecentFailure | undefined {
    for (const [key, { until }] of this.failures) {
      if (until > performance.now() && this.failures.size <= MAX_REMEMBERED) break;
      this.failures.delete(key);
    }
    return this.failures.size ? this.failures.get(keyOf(visit)) : undefined;
  }

  add(visit: ModelVisit, failure: RecentFailure): void {
    this.forget(visit);
    this.failures.set(keyOf(visit), { ...failure, until: performance.now() + REMEMBERED_MS });
  }

  forget(visit: ModelVisit): void {
    this.failures.delete(keyOf(visit));
  }
}

/** A retry may go without streaming, differ in its cap or its metadata, and end in what the failed reply had said. */
function keyOf({ headers, body, request }: ModelVisit): string {
  const { system, messages } = request.history;
  const asked = [
    headers.authorization,
    headers["x-api-key"],
    body.model,
    system,
    withoutLastReply(messages),
    request.tools,
  ];
  return createHash("sha256").update(JSON.stringify(asked)).digest("base64");
}
