import http, { type IncomingMessage, type OutgoingHttpHeaders } from "node:http";
import https from "node:https";
import type { Readable } from "node:stream";
import { StringDecoder } from "node:string_decoder";
import { sendRequest, uncompressed } from "../providers/http-request.js";
import type { RawResponse } from "../providers/transport.js";

export interface UpstreamRequest {
  method: string;
  /** The client's path and query. */
  path: string;
  headers: OutgoingHttpHeaders;
  body: Uint8Array | Readable;
  signal: AbortSignal;
}

/** Shorter than the five seconds after which many servers close an idle connection, so none is reused as it closes. */
const IDLE_CONNECTION_MS = 4000;
const MAX_RESPONSE_BYTES = 128 * 1024 * 1024;

/** The connections to the upstream. Its host is fixed here, so nothing in a request can lead anywhere else. */
export class Upstream {
  private readonly client: typeof http | typeof https;
  private readonly agent: http.Agent;
  private readonly prefix: string;

  constructor(private readonly url: URL) {
    this.client = url.protocol === "https:" ? https : http;
    this.agent = new this.client.Agent({ keepAlive: true, timeout: IDLE_CONNECTION_MS });
    this.prefix = url.pathname.replace(/\/+$/, "");
  }

  send({ method, path, headers, body, signal }: UpstreamRequest): Promise<IncomingMessage> {
    const options = { method, path: this.pathFor(path), headers, agent: this.agent };
    return sendRequest(
      (more, answered) => this.client.request(this.url, { ...options, ...more }, answered),
      body,
      signal,
    );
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

/** A response as the codecs read it. Giving up on it leaves the connection alone, for whoever else reads it. */
export function rawResponse(incoming: IncomingMessage): RawResponse {
  return {
    status: incoming.statusCode ?? 0,
    header: (name) => incoming.headers[name]?.toString(),
    read: (onText) =>
      new Promise((resolve, reject) => {
        if (incoming.destroyed) return reject(incoming.errored ?? new Error("the connection was closed"));
        const source = uncompressed(incoming);
        const decoder = new StringDecoder();
        let bytes = 0;
        const take = (chunk: Buffer) => {
          try {
            bytes += chunk.length;
            if (bytes > MAX_RESPONSE_BYTES) throw new Error("the response is larger than the limit of 128 MiB");
            onText(decoder.write(chunk));
          } catch (error) {
            source.off("data", take);
            reject(error);
          }
        };
        incoming.on("error", reject);
        source.on("data", take).on("end", resolve).on("error", reject);
      }),
  };
}
