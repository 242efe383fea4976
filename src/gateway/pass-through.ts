import type { IncomingMessage } from "node:http";
import { finished } from "node:stream/promises";
import { connectionFault } from "../providers/http.js";
import { GatewayError, outOfTime, redirected } from "./gateway-error.js";
import { endToEnd } from "./headers.js";
import type { Outgoing } from "./outgoing.js";
import { isRedirect } from "./upstream.js";
import type { Visit } from "./visit.js";

/**
 * Sends a request on and its response back, byte for byte, and gives the response's status. `alongside` may read the
 * response too. Throws a `GatewayError` when the client does not get all of it, unless the client has gone.
 */
export async function passThrough(
  visit: Visit,
  { upstream, path, headers: given }: Outgoing,
  bytes?: Buffer,
  alongside?: (answer: IncomingMessage) => Promise<void>,
): Promise<number | undefined> {
  const { incoming, response, settings } = visit;
  const late = new AbortController();
  const timer = setTimeout(() => late.abort(outOfTime(settings.limits.time)), settings.limits.time);
  const signal = AbortSignal.any([visit.signal, late.signal]);
  try {
    visit.signal.throwIfAborted();
    const chunked = incoming.headers["transfer-encoding"] && { "transfer-encoding": "chunked" };
    const headers = { ...given, ...(bytes ? { "content-length": bytes.length } : chunked) };
    const answer = await upstream.send({
      method: incoming.method ?? "GET",
      path,
      headers,
      body: bytes ?? incoming,
      signal,
    });
    const { statusCode: status = 502 } = answer;
    if (isRedirect(answer)) {
      answer.destroy();
      throw redirected(status);
    }
    response.writeHead(status, endToEnd(answer.headers));
    if (!answer.complete && !answer.readableLength) response.flushHeaders();
    answer.pipe(response);
    await Promise.all([alongside?.(answer), finished(answer)]);
    return status;
  } catch (error) {
    // Once a response has begun, a cut connection is the only way to say that it is not whole.
    if (response.headersSent) response.destroy();
    const cause = signal.aborted ? signal.reason : error;
    if (cause instanceof GatewayError) throw cause;
    if (visit.signal.aborted) return undefined;
    throw new GatewayError(502, "provider_transient", connectionFault(cause).message, true);
  } finally {
    clearTimeout(timer);
  }
}
