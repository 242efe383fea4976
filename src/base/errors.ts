/** The caller's own mistake. A model's or a provider's failure is never thrown: it is a value in the outcome. */
export class UsageError extends Error {
  override readonly name = "UsageError";

  constructor(
    /** Stable, for programs; the message is for people. */
    readonly code: string,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

/** The message of anything that was thrown. */
export function messageOf(error: unknown): string {
  if (error instanceof AggregateError && !error.message) return error.errors.map(messageOf).join("; ");
  if (error instanceof Error) return error.message || error.name;
  if (typeof error !== "object" || error === null) return String(error);
  return "message" in error ? String(error.message) : Object.prototype.toString.call(error);
}

/** Adds the root cause, where the message leaves it out: "fetch failed" alone says nothing. */
export function messageWithCause(error: unknown): string {
  const chain = new Set([error]);
  for (const link of chain) if (link instanceof Error && link.cause !== undefined) chain.add(link.cause);
  const [message, cause] = [messageOf(error), messageOf([...chain].at(-1))];
  return message.includes(cause) ? message : `${message}: ${cause}`;
}
