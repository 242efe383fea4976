import type { IncomingMessage, OutgoingHttpHeaders, ServerResponse } from "node:http";
import type { JsonObject } from "../base/json.js";
import type { ClientRequest, Wire } from "../wires/wire.js";
import type { ClientResponse } from "./client-response.js";
import type { Routes } from "./routes.js";
import type { GatewaySettings } from "./settings.js";
/** One request of a client's, on any path. */
export interface Visit {
  settings: GatewaySettings;
  routes: Routes;
  incoming: IncomingMessage;
  response: ServerResponse;
  client: ClientResponse;
  /** The client's wire. On a path that asks no model, it is the one whose errors the client can read. */
  wire: Wire;
  url: URL;
  /** The client's, without those that end here. */
  headers: OutgoingHttpHeaders;
  /** Aborts when the client has gone, or with a `GatewayError` when the gateway can wait no longer. */
  signal: AbortSignal;
  /** Where to pass a large request. There are none on such a thread itself. */
  threads: { serve(visit: Visit, bytes: Buffer): Promise<void> } | undefined;
}

/** A request to a model, whose reply the gateway can judge. */
export interface ModelVisit extends Visit {
  bytes: Buffer;
  body: JsonObject;
  request: ClientRequest;
}
