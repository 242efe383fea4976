import type { IncomingHttpHeaders, OutgoingHttpHeaders } from "node:http";

export const TOKEN_HEADER = "x-unloop-token";

const HOP_BY_HOP_HEADERS = new Set([
  "connection",
  "expect",
  "host",
  "keep-alive",
  "proxy-authenticate",
  "proxy-authorization",
  "proxy-connection",
  "te",
  "trailer",
  "transfer-encoding",
  "upgrade",
  TOKEN_HEADER,
]);

/** The headers that a proxy passes on, less any of `others`. */
export function endToEnd(headers: IncomingHttpHeaders, others: readonly string[] = []): OutgoingHttpHeaders {
  const named = headers.connection?.toLowerCase().split(/\s*,\s*/) ?? [];
  const passes = (name: string) => !HOP_BY_HOP_HEADERS.has(name) && !others.includes(name) && !named.includes(name);
  return Object.fromEntries(Object.entries(headers).filter(([name]) => passes(name)));
}

const CARRIES_A_KEY = /authorization|auth$|^openai-(?:organization|project)$|key$|token$|secret|cookie/;
const MIN_KEY_LENGTH = 8;

/** Takes the credentials out of a request's query, and returns the headers that carry any. */
export function withholdKeys(headers: OutgoingHttpHeaders, query: URLSearchParams): string[] {
  const carriers = (names: string[]) => names.filter((name) => CARRIES_A_KEY.test(name.toLowerCase()));
  for (const name of carriers([...query.keys()])) query.delete(name);
  return carriers(Object.keys(headers));
}

/** The keys that a request carries. An upstream may quote one in an error, whatever it looks like. */
export function credentialsIn(headers: IncomingHttpHeaders, query: URLSearchParams): string[] {
  return [...Object.entries(headers), ...query]
    .filter(([name]) => CARRIES_A_KEY.test(name.toLowerCase()))
    .map(([, value]) => String(value).replace(/^(?:bearer|basic) +/i, ""))
    .filter((key) => key.length >= MIN_KEY_LENGTH);
}
