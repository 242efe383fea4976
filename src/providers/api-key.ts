import { untilAborted } from "../base/abort.js";
import { messageWithCause, UsageError } from "../base/errors.js";
import type { ModelResult, ProviderFault } from "../conversation/messages.js";

/** A key, or a function that is asked for one before each request. */
export type ApiKey = string | (() => string | Promise<string>);

/** Anything shorter is a stand-in, such as "none", and may be an ordinary word of a message. */
const LEAST_SECRET_LENGTH = 12;

export function requireKey(given: string | undefined, variable: string): string {
  const key = given ?? process.env[variable];
  if (key === undefined) throw new UsageError("missing_key", `no API key: set ${variable}`);
  if (!key.trim())
    throw new UsageError("missing_key", `no API key: ${given === undefined ? variable : "apiKey"} is set but blank`);
  return key.trim();
}

/** The key of a provider that needs one. */
export const keyOf = (given: ApiKey | undefined, variable: string): ApiKey =>
  typeof given === "function" ? given : requireKey(given, variable);

/** Asks the caller's function, and stops waiting for it when `signal` aborts. */
export async function askForKey(ask: Exclude<ApiKey, string>, signal: AbortSignal): Promise<string | ProviderFault> {
  const fault = (problem: string): ProviderFault => ({
    type: "fault",
    kind: "auth",
    message: `no API key: the apiKey function ${problem}`,
  });
  try {
    signal.throwIfAborted();
    const key = await untilAborted(Promise.resolve(ask()), signal);
    if (typeof key !== "string") return fault(`must return a string, and its result has the type ${typeof key}`);
    return key.trim() || fault("returned a blank string");
  } catch (error) {
    return fault(`failed: ${messageWithCause(error)}`);
  }
}

/** Some servers quote the key that they refuse. A long one may have been cut off with the message. */
export function withoutKeys(result: ModelResult, headers: Record<string, string>): ModelResult {
  if (result.type !== "fault") return result;
  let { message } = result;
  for (const [name, value] of Object.entries(headers)) {
    const key = /authorization|key/.test(name) ? String(value).replace(/^Bearer /, "") : "";
    if (key.length < LEAST_SECRET_LENGTH) continue;
    const [head, tail] = [key.slice(0, LEAST_SECRET_LENGTH), key.slice(LEAST_SECRET_LENGTH)];
    const [before, ...pieces] = message.split(head);
    message = [before, ...pieces.map((piece) => withoutStart(piece, tail))].join("[redacted]");
  }
  return { ...result, message };
}

function withoutStart(text: string, start: string): string {
  let at = 0;
  while (at < text.length && text[at] === start[at]) at++;
  return text.slice(at);
}
