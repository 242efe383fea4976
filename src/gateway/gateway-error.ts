import type { JsonObject } from "../base/json.js";
import type { Failure } from "../recovery/outcome.js";
import { defaultPolicy } from "../recovery/policy.js";

const TYPES: Record<number, string> = {
  401: "authentication_error",
  403: "permission_error",
  404: "not_found_error",
  413: "request_too_large",
  429: "rate_limit_error",
  504: "timeout_error",
};

/** An answer of the gateway's own, in place of the upstream's. */
export class GatewayError extends Error {
  override readonly name = "GatewayError";

  constructor(
    readonly status: number,
    /** Stable, for programs: a failure class, or the name of a refusal. */
    readonly code: string,
    message: string,
    /** Whether the same request might do better another time. */
    readonly isRetryable = false,
  ) {
    super(message);
  }

  /** What stands under `error` in the body, on every wire. */
  get details(): JsonObject {
    const type = TYPES[this.status] ?? (this.status < 500 ? "invalid_request_error" : "api_error");
    return { type, code: `unloop_${this.code}`, message: `unloop: ${this.message}`, param: null };
  }

  /** How the journal has it. */
  get failure(): Failure {
    const { code, status, message } = this;
    if (Object.hasOwn(defaultPolicy, code)) return { class: code, message };
    const isLimit = status < 500 && !["invalid_body", "not_portable", "unknown_model"].includes(code);
    return { class: isLimit ? "limit" : "environment", message };
  }
}

export const outOfTime = (limitMs: number): GatewayError =>
  new GatewayError(504, "limit", `the limit of ${limitMs / 1000} s is spent`);

/** The client would follow a redirect that was passed on, and take its key along. */
export const redirected = (status: number): GatewayError =>
  new GatewayError(
    502,
    "provider_fatal",
    `the upstream answered with a redirect (HTTP ${status}), which is not followed`,
  );
