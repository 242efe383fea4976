import { createHash, timingSafeEqual } from "node:crypto";
import { isIP } from "node:net";
import { UsageError } from "./errors.js";
import { isLoopback } from "./loopback.js";

export interface AccessOptions {
  /** The address to listen on. Loopback by default. */
  host?: string;
  /** What every request must present. Required on any address but loopback. */
  token?: string;
}

/** What a request says of itself. Which header or cookie holds the token is the server's choice. */
export interface Visitor {
  host: string | undefined;
  origin: string | undefined;
  token: string | undefined;
}

export interface Refusal {
  status: 401 | 403;
  message: string;
}

export interface AccessGuard {
  /** The address to listen on. */
  host: string;
  /** Why the request must not be served; nothing when it may be. */
  refusalOf(visitor: Visitor): Refusal | undefined;
  /** Where a client on this machine reaches the server. */
  urlFor(port: number): string;
}

const MIN_TOKEN_LENGTH = 16;
/**
 * Decides who may talk to a local server. Any web page can send requests to loopback: a foreign Origin gives that away,
 * and so does a foreign Host when the page has pointed its own name at this machine. No page knows the token, so a
 * server that has one answers under any name, as it must behind a proxy.
 */
export function accessGuard({ host: given = "127.0.0.1", token }: AccessOptions = {}): AccessGuard {
  const host = withoutBrackets(given.trim());
  if (!host) throw new UsageError("invalid_host", "the address to listen on is empty");
  if (!token && !isLoopback(host))
    throw new UsageError("missing_token", `${host} can be reached from other machines, so set UNLOOP_TOKEN`);
  if (token && (token.length < MIN_TOKEN_LENGTH || !/^[\x21-\x7e]+$/.test(token)))
    throw new UsageError(
      "weak_token",
      `the token must be ${MIN_TOKEN_LENGTH} or more ASCII characters without spaces. Try: openssl rand -hex 24`,
    );
  const expected = token ? digest(token) : undefined;
  return {
    host,
    refusalOf(visitor) {
      const addressed = parseHost(visitor.host);
      if (!addressed || (!expected && !isLoopback(withoutBrackets(addressed.hostname))))
        return { status: 403, message: "the Host header does not name this machine's loopback address" };
      if (visitor.origin !== undefined && !isSameOrigin(visitor.origin, visitor.host))
        return { status: 403, message: "requests from other web origins are refused" };
      if (expected && !timingSafeEqual(expected, digest(visitor.token ?? "")))
        return { status: 401, message: "this server needs its access token" };
      return undefined;
    },
    urlFor(port) {
      const name = host === "0.0.0.0" ? "127.0.0.1" : host === "::" ? "::1" : host;
      return `http://${isIP(name) === 6 ? `[${name}]` : name}:${port}`;
    },
  };
}

/** The token in an `Authorization: Bearer` header. */
export const bearerToken = (authorization: string | undefined): string | undefined =>
  /^bearer +(\S+)$/i.exec(authorization ?? "")?.[1];

/** Digests have one length, so comparing them does not give the token's length away. */
const digest = (text: string): Buffer => createHash("sha256").update(text).digest();

const withoutBrackets = (host: string): string => host.replace(/^\[(.*)\]$/, "$1");

function parseHost(header: string | undefined, protocol = "http:"): URL | undefined {
  const url = `${protocol}//${header}`;
  return header && /^[\w.:[\]-]+$/.test(header) && URL.canParse(url) ? new URL(url) : undefined;
}

/** The scheme is the Origin's own, because a proxy in front may have ended TLS. */
function isSameOrigin(origin: string, host: string | undefined): boolean {
  if (!/^https?:\/\//.test(origin) || !URL.canParse(origin)) return false;
  const sender = new URL(origin);
  return sender.host === parseHost(host, sender.protocol)?.host;
}
