import type { IncomingMessage } from "node:http";
import { messageOf } from "../base/errors.js";
import { isObject, isTooDeep, type JsonObject } from "../base/json.js";
import { GatewayError } from "./gateway-error.js";

const UPLOAD_MS = 120_000;
const MAX_BODY_DEPTH = 256;

/** The rest of a body that is refused is thrown away as it comes, so that its sender gets to read the refusal. */
export function readBody(request: IncomingMessage, maxBytes: number, signal: AbortSignal): Promise<Buffer> {
  const tooLarge = () => new GatewayError(413, "body_too_large", `the body is over the limit of ${maxBytes} bytes`);
  const tooSlow = () => new GatewayError(408, "body_too_slow", `the body took over ${UPLOAD_MS / 1000} s to arrive`);
  if (Number(request.headers["content-length"]) > maxBytes) return Promise.reject(tooLarge());
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let bytes = 0;
    const take = (chunk: Buffer) => {
      bytes += chunk.length;
      if (bytes > maxBytes) refuse(tooLarge());
      else chunks.push(chunk);
    };
    const stop = () => {
      clearTimeout(timer);
      signal.removeEventListener("abort", abort);
      request.off("data", take).off("end", end);
      return chunks.splice(0);
    };
    const end = () => resolve(Buffer.concat(stop()));
    const refuse = (error: unknown) => {
      stop();
      reject(error);
    };
    const abort = () => refuse(signal.reason);
    const timer = setTimeout(() => refuse(tooSlow()), UPLOAD_MS);
    signal.addEventListener("abort", abort);
    request.on("data", take).on("end", end);
  });
}

export function parseBody(bytes: Buffer): JsonObject {
  let body: unknown;
  try {
    body = JSON.parse(bytes.toString());
  } catch (error) {
    // The parser's own message quotes the body.
    const place = / at position \d+/.exec(messageOf(error))?.[0] ?? "";
    throw new GatewayError(400, "invalid_body", `the body is not valid JSON${place}`);
  }
  if (!isObject(body)) throw new GatewayError(400, "invalid_body", "the body must be a JSON object");
  if (isTooDeep(body, MAX_BODY_DEPTH))
    throw new GatewayError(400, "body_too_deep", `the body nests deeper than the limit of ${MAX_BODY_DEPTH} levels`);
  return body;
}
