/** The one HTTP sender. Node's `fetch` gives up on a silent response after five minutes, which a long argument can take. */

import type { Agent, IncomingMessage, OutgoingHttpHeaders } from "node:http";
import { Readable } from "node:stream";
import { StringDecoder } from "node:string_decoder";
import { createBrotliDecompress, createUnzip } from "node:zlib";
import { messageOf } from "../base/errors.js";
import { lazily } from "../base/lazy.js";
import type { ProviderFault } from "../conversation/messages.js";
import { transient } from "../wires/errors/read-error.js";
import type { RawResponse } from "../wires/receive.js";
import { proxyAgent, proxyFor } from "./proxy.js";

export interface HttpRequest {
  url: URL;
  method: string;
  headers: OutgoingHttpHeaders;
  body: Uint8Array | Readable;
  signal: AbortSignal;
  /** For a direct connection. Node's global one is the default. */
  agent?: Agent;
}

const loadHttp = lazily(() => import("node:http"));
const loadHttps = lazily(() => import("node:https"));

const CLOSED = ["ECONNRESET", "EPIPE"];
const MAX_RESPONSE_BYTES = 128 * 1024 * 1024;

/**
 * Resolves with the head of the response. llama.cpp closes a connection after each stream without saying that it will,
 * so a request that dies unanswered on a reused connection is sent once more, on a connection of its own.
 */
export async function sendHttp(given: HttpRequest, isFresh = false): Promise<IncomingMessage> {
  const { url, method, headers, body, signal } = given;
  const { request } = await (url.protocol === "https:" ? loadHttps() : loadHttp());
  const proxy = proxyFor(url);
  const agent = proxy ? await proxyAgent(proxy, url, isFresh) : isFresh ? false : given.agent;
  signal.throwIfAborted();
  return new Promise((resolve, reject) => {
    let isAnswered = false;
    const outgoing = request(url, { method, headers, agent }, (incoming) => {
      isAnswered = true;
      resolve(incoming.on("error", reject));
    });
    const abort = () => {
      reject(new Error("the request was cancelled"));
      // With no error: once the last byte has arrived, Node takes its listener off the socket, and one would be uncaught.
      outgoing.destroy();
    };
    signal.addEventListener("abort", abort);
    outgoing.on("close", () => signal.removeEventListener("abort", abort));
    outgoing.on("error", (error: NodeJS.ErrnoException) => {
      const wasStale = outgoing.reusedSocket && !isAnswered && !signal.aborted && CLOSED.includes(error.code ?? "");
      if (wasStale && !(body instanceof Readable)) resolve(sendHttp(given, true));
      else reject(error);
    });
    if (body instanceof Readable) body.pipe(outgoing);
    else outgoing.end(body);
  });
}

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
            if (source !== incoming) source.destroy();
            reject(error);
          }
        };
        incoming.on("error", reject);
        source.on("data", take).on("end", resolve).on("error", reject);
      }),
  };
}

/** Some servers compress a body though they were asked not to. */
function uncompressed(incoming: IncomingMessage): Readable {
  const encoding = incoming.headers["content-encoding"] ?? "";
  if (/^br$/i.test(encoding)) return incoming.pipe(createBrotliDecompress());
  return /^(?:(?:x-)?gzip|deflate)$/i.test(encoding) ? incoming.pipe(createUnzip()) : incoming;
}

export function connectionFault(error: unknown): ProviderFault {
  let cause = error;
  while (cause instanceof Error && cause.cause) cause = cause.cause;
  const message = `could not reach the server: ${messageOf(cause)}`;
  return /certificate|wrong version number|invalid header/i.test(message)
    ? { type: "fault", kind: "fatal", message }
    : transient(message);
}
