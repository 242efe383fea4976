import type { Outcome } from "../recovery/outcome.js";

/** No good reply could be had. The AI SDK retries only its own errors, so this one ends the call. */
export class RecoveryError extends Error {
  override readonly name = "RecoveryError";

  constructor(
    /** Its `errors` name the causes, first cause first. */
    readonly outcome: Omit<Outcome, "messages">,
    options?: ErrorOptions,
  ) {
    const causes = outcome.errors.map(
      (error) => `${error.class}: ${error.message}${error.count > 1 ? ` (${error.count} times)` : ""}`,
    );
    super(`unloop could not get a good reply. ${causes.join("; then ")}`, options);
  }
}
