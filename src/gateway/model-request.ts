import { clip } from "../base/clip.js";
import { messageOf } from "../base/errors.js";
import type { Outcome } from "../recovery/outcome.js";
import { type Quirks, SERVERS, STANDARD, serverAt } from "../wires/chat/quirks.js";
import type { Unchecked, Wire } from "../wires/wire.js";
import type { ModelVisit, Visit } from "./exchange.js";
import { GatewayError } from "./gateway-error.js";
import { hasLargeSchema, isLargeBody } from "./large/request-threads.js";
import { observe } from "./observe.js";
import { passThrough } from "./pass-through.js";
import { parseBody, readBody } from "./read-body.js";
import type { RequestRecord } from "./record/request-record.js";
import { recover } from "./recover.js";
import { OfferedTools } from "./schemas/offered-tools.js";
import type { GatewaySettings } from "./settings.js";

export function quirksOf({ server, upstream }: GatewaySettings): Quirks {
  const name = server ?? serverAt(upstream.href);
  return { ...STANDARD, ...(name && SERVERS[name]) };
}

/** Serves one request to a model, and records it however it ends. */
export async function serveModelRequest(exchange: Visit, wire: Wire, quirks: Quirks, record: RequestRecord) {
  let outcome: Outcome | undefined;
  try {
    outcome = await serve(exchange, wire, quirks, record);
  } catch (error) {
    const failure = error instanceof GatewayError ? error.failure : { class: "environment", message: messageOf(error) };
    const hasGone = error === exchange.signal.reason && !(error instanceof GatewayError);
    record.end(hasGone ? record.outcomeOf("cancelled") : record.outcomeOf("failed", failure));
    throw error;
  }
  if (outcome) record.end(outcome);
}

/** Gives no outcome for a large request, since the thread that serves it records it. */
async function serve(given: Visit, wire: Wire, quirks: Quirks, record: RequestRecord): Promise<Outcome | undefined> {
  const { incoming, settings, signal, threads } = given;
  const sent = await readBody(incoming, settings.maxBodyBytes, signal);
  const exchange = prepare(
    { ...given, headers: { ...given.headers, "accept-encoding": "identity" } },
    wire,
    quirks,
    record,
    sent,
  );
  if (exchange === "large") return void (await threads?.serve(given, sent));
  if ("reason" in exchange) {
    record.details.unchecked = exchange.reason;
    const status = await passThrough(given, exchange.bytes);
    if (status === undefined) return record.outcomeOf("cancelled");
    if (status < 400) return record.outcomeOf("succeeded");
    const name = status === 429 || status >= 500 ? "provider_transient" : "provider_fatal";
    return record.outcomeOf("failed", { class: name, message: `HTTP ${status}` });
  }
  const outcome = settings.observe ? record.observed(await observe(exchange)) : await recover(exchange);
  const shortcuts = [...exchange.offered.shortcuts].map(([tool, reason]) => `${clip(tool, 64)}: ${reason}`);
  if (shortcuts.length) record.details.checkedForRequiredKeysOnly = shortcuts.join("; ");
  return outcome;
}

function prepare(
  exchange: Visit,
  wire: Wire,
  quirks: Quirks,
  record: RequestRecord,
  sent: Buffer,
): ModelVisit | (Unchecked & { bytes: Buffer }) | "large" {
  const { incoming, settings, threads } = exchange;
  if ((incoming.headers["content-encoding"] ?? "identity") !== "identity")
    return { reason: "its body is compressed", bytes: sent };
  if (threads && isLargeBody(sent)) return "large";
  try {
    const parsed = parseBody(sent);
    const restored = wire.restore?.(parsed, sent);
    const [body, bytes] = restored ? [restored, Buffer.from(JSON.stringify(restored))] : [parsed, sent];
    const request = wire.read(body, quirks);
    if (threads && !("reason" in request) && hasLargeSchema(request)) return "large";
    record.begin(body, "reason" in request ? undefined : request);
    if ("reason" in request) return { ...request, bytes };
    const offered = new OfferedTools(request.tools, settings.pollingTools);
    return { ...exchange, wire, quirks, bytes, body, request, offered, record };
  } catch (error) {
    if (settings.observe && error instanceof GatewayError) return { reason: error.message, bytes: sent };
    throw error;
  }
}
