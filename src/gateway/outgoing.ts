import type { OutgoingHttpHeaders } from "node:http";
import { bearerToken } from "../base/access-guard.js";
import { withExactNumbers } from "../base/exact-numbers.js";
import type { JsonObject } from "../base/json.js";
import { without } from "../base/json.js";
import type { Wire } from "../wires/wire.js";
import { GatewayError } from "./gateway-error.js";
import { withholdKeys } from "./headers.js";
import type { Destination } from "./routes.js";
import { Upstream } from "./upstream.js";
import type { Visit } from "./visit.js";
// A client's request as one server is to get it.

export interface Outgoing {
  upstream: Upstream;
  path: string;
  headers: OutgoingHttpHeaders;
}

/** Headers that speak of one wire, or of a body that is written anew. */
const WIRE_HEADERS = /^(?:anthropic-|openai-|x-stainless-|content-|accept$)/;

const keyIn = (headers: OutgoingHttpHeaders): string | undefined =>
  headers["x-api-key"]?.toString() ?? bearerToken(headers.authorization?.toString());

/** On the client's own path. Its key is withheld, replaced, or put where the server looks for it. */
export function onSamePath({ url, headers, wire }: Visit, destination: Destination): Outgoing {
  const { via: upstream, key, passesKey, wire: spoken = wire } = destination;
  if (!(upstream instanceof Upstream))
    throw new GatewayError(404, "unknown_path", `${url.pathname} is not served here`);
  const sent = new URL(url);
  const kept = passesKey ? headers : without(headers, ...withholdKeys(headers, sent.searchParams));
  const path = sent.pathname + sent.search;
  if (!key && spoken.keyHeaders === wire.keyHeaders) return { upstream, path, headers: kept };
  const own = spoken.keyHeaders(key ?? keyIn(kept));
  return { upstream, path, headers: { ...own, ...without(kept, "authorization", "x-api-key") } };
}

export function onOtherWire(visit: Visit, destination: Destination, wire: Wire): Outgoing {
  const { upstream, headers } = onSamePath(visit, destination);
  const general = Object.entries(headers).filter(([name]) => !WIRE_HEADERS.test(name));
  const own = { ...wire.keyHeaders(undefined), "content-type": "application/json" };
  return { upstream, path: wire.path, headers: { ...Object.fromEntries(general), ...own } };
}

/** The body for a server of the client's own wire. Unless it must change, it is the client's own bytes. */
export function bodyFor(wire: Wire, { model }: Destination, body: JsonObject, bytes: Buffer) {
  const restored = wire.restore?.(body, bytes) ?? body;
  const named = model === undefined || model === body.model ? restored : { ...restored, model };
  return { body: named, bytes: named === body ? bytes : rewritten(JSON.stringify(named), bytes) };
}

/** A body that was written from the client's own. */
export const rewritten = (json: string, original: Buffer): Buffer =>
  Buffer.from(withExactNumbers(json, () => original.toString()));

export const speaksWire = ({ via, wire }: Destination, clients: Wire): boolean =>
  via instanceof Upstream && (wire ?? clients) === clients;
