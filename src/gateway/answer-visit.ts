import type { IncomingHttpHeaders, IncomingMessage, ServerResponse } from "node:http";
import { type AccessGuard, bearerToken } from "../base/access-guard.js";
import { messageOf } from "../base/errors.js";
import { wireAt, wireForErrors } from "../wires/wires.js";
import { ClientResponse } from "./client-response.js";
import { GatewayError } from "./gateway-error.js";
import { credentialsIn, endToEnd, TOKEN_HEADER } from "./headers.js";
import type { RequestThreads } from "./large/request-threads.js";
import { serveModelRequest } from "./model-request.js";
import type { OtherPaths } from "./other-paths.js";
import type { RecentFailures } from "./recent-failures.js";
import type { RequestJournal } from "./record/entry.js";
import { Records } from "./record/records.js";
import type { Routes } from "./routes.js";
import type { GatewaySettings } from "./settings.js";
import type { Visit } from "./visit.js";

/** What all requests share. */
export interface GatewayServices {
  settings: GatewaySettings;
  routes: Routes;
  otherPaths: OtherPaths;
  recent: RecentFailures;
  /** The keys of the routes, to be masked in all that is recorded. */
  keys: string[];
  guard: AccessGuard;
  token: string | undefined;
  journal: RequestJournal;
  threads: RequestThreads | undefined;
  report(line: string): void;
}

const METRICS_TYPE = "text/plain; version=0.0.4; charset=utf-8";

/** Answers one request. It never rejects. */
export async function answerVisit(
  services: GatewayServices,
  incoming: IncomingMessage,
  response: ServerResponse,
  signal: AbortSignal,
) {
  const { url: target = "", headers } = incoming;
  // Under a made-up host, so that a path which begins with two slashes stays a path, and dots cannot climb out of it.
  const url = new URL(`http://gateway${target.startsWith("/") ? target : "/"}`);
  const asked = incoming.method === "POST" ? wireAt(url.pathname) : undefined;
  const wire = asked ?? wireForErrors("anthropic-version" in headers);
  const client = new ClientResponse(response, wire);
  try {
    admit(services, incoming, url.pathname === "/healthz");
    if (url.pathname === "/healthz") return client.sendJson(200, { status: "ok" });
    if (url.pathname === "/metrics")
      return client.send(200, await metricsOf(services), { "content-type": METRICS_TYPE });
    const { settings, routes, journal, threads, report, token } = services;
    const passed = endToEnd(headers, token ? tokenCarriers(headers, token) : []);
    const visit: Visit = { settings, routes, incoming, response, client, wire, url, headers: passed, signal, threads };
    if (!asked) return await services.otherPaths.serve(visit);
    const secrets = [...credentialsIn(headers, url.searchParams), ...services.keys];
    const recording = { journal, settings, wire: wire.provider, path: url.pathname, secrets, report };
    await serveModelRequest(visit, new Records(recording, response), services.recent);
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
