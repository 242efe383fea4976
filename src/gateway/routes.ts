import type { IncomingHttpHeaders, IncomingMessage, ServerResponse } from "node:http";
import { type AccessGuard, bearerToken } from "../base/access-guard.js";
import { messageOf } from "../base/errors.js";
import type { Quirks } from "../wires/chat/quirks.js";
import { wireAt, wireForErrors } from "../wires/wires.js";
import { ClientResponse } from "./client-response.js";
import type { Visit } from "./exchange.js";
import { GatewayError } from "./gateway-error.js";
import { credentialsIn, endToEnd, TOKEN_HEADER, withholdKeys } from "./headers.js";
import type { RequestThreads } from "./large/request-threads.js";
import { serveModelRequest } from "./model-request.js";
import { passThrough } from "./pass-through.js";
import type { RequestJournal } from "./record/entry.js";
import { RequestRecord } from "./record/request-record.js";
import type { GatewaySettings } from "./settings.js";
import type { Upstream } from "./upstream.js";

/** What all requests share. */
export interface GatewayServices {
  settings: GatewaySettings;
  quirks: Quirks;
  upstream: Upstream;
  guard: AccessGuard;
  token: string | undefined;
  journal: RequestJournal;
  threads: RequestThreads | undefined;
  report(line: string): void;
}

const METRICS_TYPE = "text/plain; version=0.0.4; charset=utf-8";

/** Answers one request. It never rejects. */
export async function route(
  services: GatewayServices,
  incoming: IncomingMessage,
  response: ServerResponse,
  signal: AbortSignal,
) {
  const { url: target = "", headers } = incoming;
  // Under a made-up host, so that a path which begins with two slashes stays a path, and dots cannot climb out of it.
  const url = new URL(`http://gateway${target.startsWith("/") ? target : "/"}`);
  const wire = incoming.method === "POST" ? wireAt(url.pathname) : undefined;
  const client = new ClientResponse(response, wire ?? wireForErrors("anthropic-version" in headers));
  try {
    admit(services, incoming, url.pathname === "/healthz");
    if (url.pathname === "/healthz") return client.sendJson(200, { status: "ok" });
    if (url.pathname === "/metrics")
      return client.send(200, await metricsOf(services), { "content-type": METRICS_TYPE });
    const { settings, upstream, quirks, journal, threads, report, token } = services;
    const withheld = settings.withholdKeys ? withholdKeys(headers, url.searchParams) : [];
    const passed = endToEnd(headers, [...withheld, ...(token ? tokenCarriers(headers, token) : [])]);
    const path = url.pathname + url.search;
    const exchange: Visit = {
      settings,
      upstream,
      incoming,
      response,
      client,
      path,
      headers: passed,
      signal,
      threads,
    };
    if (!wire) return void (await passThrough(exchange));
    const secrets = credentialsIn(headers, url.searchParams);
    const record = new RequestRecord({ journal, settings, wire: wire.provider, path: url.pathname, secrets, report });
    if (!settings.observe) response.setHeader("x-unloop-run", record.id);
    await serveModelRequest(exchange, wire, quirks, record);
  } catch (error) {
    const isUnforeseen = !(error instanceof GatewayError) && !signal.aborted;
    if (isUnforeseen) services.report(`the gateway failed on a request: ${messageOf(error)}`);
    if (response.destroyed || response.writableEnded) return;
    client.fail(error instanceof GatewayError ? error : new GatewayError(500, "internal", messageOf(error)));
  }
}

const metricsOf = ({ journal }: GatewayServices): Promise<string> =>
  journal.metrics().catch((error: unknown) => {
    throw new GatewayError(503, "store_unavailable", `the metrics cannot be read: ${messageOf(error)}`, true);
  });

/** A balancer's probe has no token, and learns nothing from its answer. */
function admit({ guard }: GatewayServices, { headers, url = "" }: IncomingMessage, isProbe: boolean): void {
  const token =
    headers[TOKEN_HEADER]?.toString() ?? bearerToken(headers.authorization) ?? headers["x-api-key"]?.toString();
  const refusal = guard.refusalOf({ host: headers.host, origin: headers.origin, token });
  if (refusal?.status === 403) throw new GatewayError(403, "forbidden", refusal.message);
  if (refusal && !isProbe) throw new GatewayError(401, "needs_token", `${refusal.message}, in ${TOKEN_HEADER}`);
  if (!url.startsWith("/")) throw new GatewayError(400, "invalid_path", "this is no forward proxy: send a path");
  // Clients that try a WebSocket first take this status as the sign to use HTTP.
  if (headers.upgrade?.toLowerCase() === "websocket")
    throw new GatewayError(426, "no_websocket", "WebSockets are not served: use HTTP");
}

/** A client with nowhere else to put the token may give it as its key. The upstream must not learn it. */
const tokenCarriers = (headers: IncomingHttpHeaders, token: string): string[] =>
  ["authorization", "x-api-key"].filter((name) => headers[name]?.toString().endsWith(token));
