import { messageOf } from "../base/errors.js";
import type { Failure } from "../recovery/outcome.js";

/** Ends a job with a failure of its own class. Any other error counts as one of the environment. */
export class JobFailure extends Error {
  constructor(readonly failure: Failure) {
    super(failure.message);
  }
}

export const failureOf = (error: unknown, doing: string): Failure =>
  error instanceof JobFailure
    ? error.failure
    : { class: "environment", message: `could not ${doing}: ${messageOf(error)}` };
