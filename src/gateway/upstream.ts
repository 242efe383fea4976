import http, { type IncomingMessage } from "node:http";
import https from "node:https";
import { UsageError } from "../base/errors.js";
import type { HttpRequest } from "../providers/http.js";
import { sendHttp } from "../providers/http.js";

export interface UpstreamRequest extends Omit<HttpRequest, "url" | "agent"> {
  /** The client's path and query. */
  path: string;
}

/** Shorter than the five seconds after which many servers close an idle connection, so none is reused as it closes. */
const IDLE_CONNECTION_MS = 4000;

/** The connections to the upstream. Its host is fixed here, so nothing in a request can lead anywhere else. */
export class Upstream {
  readonly url: URL;
  private readonly agent: http.Agent;
  private readonly prefix: string;

  constructor(origin: string) {
    const url = upstreamUrl(origin);
    this.url = url;
    this.agent = new (url.protocol === "https:" ? https : http).Agent({ keepAlive: true, timeout: IDLE_CONNECTION_MS });
    this.prefix = url.pathname.replace(/\/+$/, "");
  }

  send({ path, ...request }: UpstreamRequest): Promise<IncomingMessage> {
    return sendHttp({ ...request, url: new URL(this.url.origin + this.pathFor(path)), agent: this.agent });
  }

  close(): void {
    this.agent.destroy();
  }

  /** People give the base URL that their client had, and then give the client `/v1` again. */
  private pathFor(path: string): string {
    return this.prefix + (/\/v\d\w*(?:\/|$)/.test(this.prefix) ? path.replace(/^\/v1(?=\/)/, "") : path);
  }
}

export const isRedirect = ({ statusCode = 0 }: IncomingMessage): boolean =>
  statusCode >= 300 && statusCode < 400 && statusCode !== 304;

/** The message never repeats the text, which may hold a key. */
function upstreamUrl(text: string): URL {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url || !/^https?:$/.test(url.protocol))
    throw new UsageError("invalid_upstream", "the upstream must be a URL that starts with http:// or https://");
  if (url.username || url.password || url.search || url.hash)
    throw new UsageError("invalid_upstream", "the upstream must have no credentials or query: clients send their own");
  return url;
}
