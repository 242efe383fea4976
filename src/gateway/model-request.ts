import { messageOf, UsageError } from "../base/errors.js";
import { asString } from "../base/json.js";
import type { Outcome } from "../recovery/outcome.js";
import { notPortable } from "./channels/open-channel.js";
import { GatewayError } from "./gateway-error.js";
import { hasLargeSchema, isLargeBody } from "./large/request-threads.js";
import { observe } from "./observe.js";
import { bodyFor, onSamePath, speaksWire } from "./outgoing.js";
import { passThrough } from "./pass-through.js";
import { parseBody, readBody } from "./read-body.js";
import type { RecentFailures } from "./recent-failures.js";
import type { Records } from "./record/records.js";
import type { RequestRecord } from "./record/request-record.js";
import { recover } from "./recover.js";
import type { Visit } from "./visit.js";
/** Serves one request to a model, and records it however it ends. */
export async function serveModelRequest(visit: Visit, records: Records, recent: RecentFailures): Promise<void> {
  let outcome: Outcome | undefined;
  try {
    outcome = await serve(visit, records, recent);
  } catch (thrown) {
    const error = thrown instanceof UsageError ? new GatewayError(400, thrown.code, thrown.message) : thrown;
    const failure = error instanceof GatewayError ? error.failure : { class: "environment", message: messageOf(error) };
    const hasGone = error === visit.signal.reason && !(error instanceof GatewayError);
    const record = records.latest;
    record.end(hasGone ? record.outcomeOf("cancelled") : record.outcomeOf("failed", failure));
    throw error;
  }
  if (outcome) records.latest.end(outcome);
}

/** Gives no outcome for a large request, since the thread that serves it records it. */
async function serve(visit: Visit, records: Records, recent: RecentFailures): Promise<Outcome | undefined> {
  const { incoming, wire, routes, settings, signal, threads } = visit;
  const record = records.latest;
  const bytes = await readBody(incoming, settings.maxBodyBytes, signal);
  if ((incoming.headers["content-encoding"] ?? "identity") !== "identity")
    return passUnchecked(visit, record, bytes, "its body is compressed");
  if (threads && isLargeBody(bytes)) return void (await threads.serve(visit, bytes));
  try {
    const body = parseBody(bytes);
    record.body = body;
    const destinations = routes.for(asString(body.model) ?? "");
    const [destination] = destinations;
    const request = wire.read(body, destination.quirks);
    if ("reason" in request) return await passUnchecked(visit, record, bytes, request.reason);
    if (threads && hasLargeSchema(request)) return void (await threads.serve(visit, bytes));
    const asked = { ...visit, bytes, body, request };
    return await (settings.observe
      ? observe(asked, destination, record)
      : recover(asked, destinations, records, recent));
  } catch (error) {
    const isRefusal = error instanceof UsageError || (error instanceof GatewayError && error.status === 400);
    if (settings.observe && isRefusal) return passUnchecked(visit, record, bytes, error.message);
    throw error;
  }
}

/** For a request whose reply cannot be judged or asked for again. */
async function passUnchecked(visit: Visit, record: RequestRecord, bytes: Buffer, reason: string): Promise<Outcome> {
  const { wire, routes, settings } = visit;
  const { body } = record;
  if (!body && !routes.isEmpty)
    throw new GatewayError(400, "invalid_body", `the request cannot be routed, because ${reason}`);
  const [destination] = routes.for(asString(body?.model) ?? "");
  if (!speaksWire(destination, wire)) throw notPortable(reason, destination);
  record.details.unchecked = reason;
  record.begin(body);
  const sent = body && !settings.observe ? bodyFor(wire, destination, body, bytes).bytes : bytes;
  const status = await passThrough(visit, onSamePath(visit, destination), sent);
  if (status === undefined) return record.outcomeOf("cancelled");
  if (status < 400) return record.outcomeOf("succeeded");
  const name = status === 429 || status >= 500 ? "provider_transient" : "provider_fatal";
  return record.outcomeOf("failed", { class: name, message: `HTTP ${status}` });
}
