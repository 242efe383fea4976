import type { IncomingMessage, OutgoingHttpHeaders, ServerResponse } from "node:http";
import type { JsonObject } from "../base/json.js";
import type { Quirks } from "../wires/chat/quirks.js";
import type { ClientRequest, Wire } from "../wires/wire.js";
import type { ClientResponse } from "./client-response.js";
import type { RequestThreads } from "./large/request-threads.js";
import type { RequestRecord } from "./record/request-record.js";
import type { OfferedTools } from "./schemas/offered-tools.js";
import type { GatewaySettings } from "./settings.js";
import type { Upstream } from "./upstream.js";

/** One request of a client's, on any path. */
export interface Visit {
  settings: GatewaySettings;
  upstream: Upstream;
  incoming: IncomingMessage;
  response: ServerResponse;
  client: ClientResponse;
  /** The path and query, and the headers, that go upstream. */
  path: string;
  headers: OutgoingHttpHeaders;
  /** Aborts when the client has gone, or with a `GatewayError` when the gateway can wait no longer. */
  signal: AbortSignal;
  /** Where to pass a large request. There are none on such a thread itself. */
  threads: RequestThreads | undefined;
}

/** A request to a model, whose reply the gateway can judge. */
export interface ModelVisit extends Visit {
  wire: Wire;
  quirks: Quirks;
  /** What goes upstream first, byte for byte. */
  bytes: Buffer;
  body: JsonObject;
  request: ClientRequest;
  offered: OfferedTools;
  record: RequestRecord;
}
