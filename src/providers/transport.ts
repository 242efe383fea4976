import type { IncomingMessage } from "node:http";
import { sendRequest, uncompressed } from "./http-request.js";
import { lazily } from "./lazy.js";

const loadHttp = lazily(() => import("node:http"));
const loadHttps = lazily(() => import("node:https"));

export interface RawResponse {
  status: number;
  header(name: string): string | undefined;
  /** Resolves when the body has ended, and rejects when it broke off. */
  read(onText: (text: string) => void): Promise<void>;
}

/** One request's way past the official client, which builds it but must not read or judge the response. */
export interface Exchange {
  signal: AbortSignal;
  fetch?: typeof fetch;
  response?: RawResponse;
}

/** The clients copy `fetchOptions` into the options of their `fetch`, which is how an exchange reaches ours. */
export const carrying = (exchange: Exchange): Record<string, unknown> => ({ exchange });

/**
 * The `fetch` that the official clients are given. It keeps the real response for our codec and shows the client an
 * empty success, since the client's errors drop the bodies that Gemini and Mistral send.
 */
export async function exchangeFetch(
  url: string | URL | Request,
  init?: RequestInit & { exchange?: Exchange },
): Promise<Response> {
  const { exchange, ...options } = init ?? {};
  if (!exchange) throw new Error("a request was made outside an exchange");
  exchange.response = exchange.fetch
    ? fromFetch(await exchange.fetch(url, { ...options, signal: exchange.signal }))
    : await sendWithNode(new URL(String(url)), options, exchange.signal);
  return new Response(null);
}

function fromFetch(response: Response): RawResponse {
  return {
    status: response.status,
    header: (name) => response.headers.get(name) ?? undefined,
    async read(onText) {
      for await (const text of response.body?.pipeThrough(new TextDecoderStream()) ?? []) onText(text);
    },
  };
}

/** Node's own `fetch` gives up on a silent response after five minutes, which a long buffered argument can take. */
async function sendWithNode(
  url: URL,
  { method, headers, body }: RequestInit,
  signal: AbortSignal,
): Promise<RawResponse> {
  const { request } = url.protocol === "https:" ? await loadHttps() : await loadHttp();
  const given = Object.fromEntries(headers instanceof Headers ? headers : new Headers(headers));
  // A proxy that compresses a stream may hold its events back.
  const options = { method, headers: { "accept-encoding": "identity", ...given } };
  return fromNode(await sendRequest((more, answered) => request(url, { ...options, ...more }, answered), body, signal));
}

function fromNode(incoming: IncomingMessage): RawResponse {
  return {
    status: incoming.statusCode ?? 0,
    header: (name) => incoming.headers[name]?.toString(),
    read: (onText) =>
      new Promise((resolve, reject) => {
        if (incoming.destroyed) return reject(incoming.errored ?? new Error("the connection was closed"));
        const body = uncompressed(incoming).setEncoding("utf8");
        const fail = (error: unknown) => {
          reject(error);
          body.destroy();
          incoming.destroy();
        };
        body.on("data", (text: string) => {
          try {
            onText(text);
          } catch (error) {
            fail(error);
          }
        });
        body.on("end", resolve).on("error", fail);
        incoming.on("error", fail);
      }),
  };
}
