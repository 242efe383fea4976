import type { ClientRequest, IncomingMessage, RequestOptions } from "node:http";
import { Readable } from "node:stream";
import { createBrotliDecompress, createUnzip } from "node:zlib";

type Begin = (more: RequestOptions, onResponse: (incoming: IncomingMessage) => void) => ClientRequest;

const CLOSED = ["ECONNRESET", "EPIPE"];

/**
 * Resolves with the head of the response. llama.cpp closes a connection after each stream without saying that it will,
 * so a request that dies unanswered on a reused connection is sent once more, on a connection of its own.
 */
export function sendRequest(begin: Begin, body: unknown, signal: AbortSignal): Promise<IncomingMessage> {
  const attempt = (more: RequestOptions) =>
    new Promise<IncomingMessage>((resolve, reject) => {
      signal.throwIfAborted();
      let isAnswered = false;
      const outgoing = begin(more, (incoming) => {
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
        if (wasStale && !(body instanceof Readable)) resolve(attempt({ agent: false }));
        else reject(error);
      });
      if (body instanceof Readable) body.pipe(outgoing);
      else outgoing.end(body);
    });
  return attempt({});
}

/** A response's body. Some servers compress it though they were asked not to. */
export function uncompressed(incoming: IncomingMessage): Readable {
  const encoding = incoming.headers["content-encoding"] ?? "";
  if (/^br$/i.test(encoding)) return incoming.pipe(createBrotliDecompress());
  return /^(?:(?:x-)?gzip|deflate)$/i.test(encoding) ? incoming.pipe(createUnzip()) : incoming;
}
