import type { IncomingHttpHeaders, OutgoingHttpHeaders, ServerResponse } from "node:http";
import type { Readable } from "node:stream";
import type { JsonObject } from "../base/json.js";
import type { Wire } from "../wires/wire.js";
import type { GatewayError } from "./gateway-error.js";
import { endToEnd } from "./headers.js";

const BODY_HEADERS = ["content-length", "content-encoding", "content-md5", "etag"];

/** The client's side of a request. Its head goes out as late as it can, so that a failure keeps its status. */
export class ClientResponse {
  private upstreamHeaders: IncomingHttpHeaders = {};
  private source: Readable | undefined;
  private keepAliveTimer: NodeJS.Timeout | undefined;

  constructor(
    private readonly response: ServerResponse,
    private readonly wire: Wire,
  ) {
    response.on("drain", () => this.source?.resume());
    response.on("close", () => clearInterval(this.keepAliveTimer));
  }

  get hasBegun(): boolean {
    return this.response.headersSent;
  }

  get isBackedUp(): boolean {
    return this.response.writableNeedDrain;
  }

  /** The latest upstream response lends its headers, and is paused whenever the client falls behind. */
  follow(source: Readable & { headers: IncomingHttpHeaders }): void {
    this.source = source;
    this.upstreamHeaders = source.headers;
  }

  /** From now on, the stream is never silent for longer than this. */
  keepAlive(everyMs: number): void {
    if (this.response.destroyed) return;
    this.keepAliveTimer ??= setInterval(() => this.isBackedUp || this.write(this.wire.keepAlive), everyMs);
  }

  write(events: string): void {
    this.beginStream();
    this.keepAliveTimer?.refresh();
    if (!this.response.write(events)) this.source?.pause();
  }

  endStream(events: string): void {
    this.beginStream();
    this.end(events);
  }

  /** A whole body. Its type is the upstream's, unless `headers` give another. */
  send(status: number, body: string, headers?: OutgoingHttpHeaders): void {
    this.writeHead(status, { ...headers, "content-length": Buffer.byteLength(body) });
    this.end(body);
  }

  sendJson(status: number, body: JsonObject, headers?: OutgoingHttpHeaders): void {
    this.send(status, JSON.stringify(body), { ...headers, "content-type": "application/json" });
  }

  /** Both official clients obey `x-should-retry`, and neither retries an error inside a stream. */
  fail(
    { status, details, isRetryable }: Pick<GatewayError, "status" | "details" | "isRetryable">,
    writer = this.wire.streamWriter(),
  ): void {
    if (this.hasBegun) this.endStream(writer.failure(details));
    else this.sendJson(status, this.wire.errorBody(details), { "x-should-retry": String(isRetryable) });
  }

  private beginStream(): void {
    if (this.hasBegun) return;
    const type = this.upstreamHeaders["content-type"];
    const streamType = type?.startsWith("text/event-stream") ? type : "text/event-stream";
    this.writeHead(200, { "content-type": streamType, "x-accel-buffering": "no" });
  }

  private writeHead(status: number, headers: OutgoingHttpHeaders): void {
    this.response.writeHead(status, { ...endToEnd(this.upstreamHeaders, BODY_HEADERS), ...headers });
  }

  private end(text: string): void {
    clearInterval(this.keepAliveTimer);
    this.response.end(text);
  }
}
