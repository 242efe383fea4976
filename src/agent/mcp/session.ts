import {
  type CallToolResult,
  Client,
  type Tool as ListedTool,
  SSEClientTransport,
  SseError,
} from "@modelcontextprotocol/client";
import { untilAborted } from "../../base/abort.js";
import { clip } from "../../base/clip.js";
import { messageWithCause } from "../../base/errors.js";
import type { JsonObject } from "../../base/json.js";
import { packageVersion } from "../../base/own-package.js";
import { MAX_TIMER_MS } from "../interruption.js";
import { HttpTransport } from "./http-transport.js";
import { ProcessTransport } from "./process-transport.js";
import { isStdio, type McpServer } from "./servers.js";

const version = packageVersion();
const START_TIMEOUT_MS = 60_000;
const FAREWELL_MS = 2000;
const MIN_SECRET_LENGTH = 8;

function transportFor(server: McpServer) {
  if (isStdio(server)) return new ProcessTransport(server);
  const Transport = server.type === "sse" ? SSEClientTransport : HttpTransport;
  return new Transport(new URL(server.url), { requestInit: { headers: { ...server.headers } } });
}

/** One life of one server, from its start to its end. */
export class McpSession {
  isOver = false;
  tools: ListedTool[] = [];
  private readonly transport: ReturnType<typeof transportFor>;
  private readonly client: Client;
  private readonly dropped = new AbortController();
  private closed: Promise<void> | undefined;

  constructor(private readonly server: McpServer) {
    this.transport = transportFor(server);
    // Older stdio servers may exit or fall silent when they are asked which versions they speak.
    const mode = this.transport instanceof HttpTransport ? "auto" : "legacy";
    this.client = new Client({ name: "unloop", version }, { versionNegotiation: { mode } });
    this.client.onclose = () => {
      this.isOver = true;
    };
    // Every result of the older transport comes on one stream, and its session ends with that stream. Other errors
    // either reach the request that they concern, or concern none.
    this.client.onerror = (error) => {
      if (!(error instanceof SseError)) return;
      this.isOver = true;
      this.dropped.abort(error);
    };
  }

  /** Rejects with the reason in words, having left nothing running. */
  async open(callers: AbortSignal): Promise<void> {
    const timeoutMs = Math.min(this.server.startTimeoutMs ?? START_TIMEOUT_MS, MAX_TIMER_MS);
    const late = AbortSignal.timeout(timeoutMs);
    const options = { signal: AbortSignal.any([callers, late]), timeout: MAX_TIMER_MS };
    try {
      await untilAborted(this.client.connect(this.transport, options), options.signal);
      if (this.client.getServerCapabilities()?.tools) this.tools = (await this.client.listTools({}, options)).tools;
    } catch (error) {
      const reason = this.explain(late.aborted ? `it did not answer within ${timeoutMs / 1000} s` : error);
      await this.close();
      callers.throwIfAborted();
      throw new Error(reason);
    }
  }

  /** The caller's signal carries the time limit. The server is told when it aborts. */
  call(name: string, values: JsonObject, callers: AbortSignal): Promise<CallToolResult> {
    const signal = AbortSignal.any([callers, this.dropped.signal]);
    return this.client.callTool({ name, arguments: values }, { signal, timeout: MAX_TIMER_MS });
  }

  /** An error in words, with what the server said as it ended, and without the values that it was given in secret. */
  explain(error: unknown): string {
    const { server, transport } = this;
    const lastWords = transport instanceof ProcessTransport && transport.lastWords;
    const said = lastWords && this.isOver ? lastWords : [messageWithCause(error), lastWords].filter(Boolean).join(". ");
    const given = Object.values((isStdio(server) ? server.env : server.headers) ?? {});
    const secrets = given
      .map((value) => value.replace(/^(?:Bearer|Basic) /, ""))
      .filter((value) => value.length >= MIN_SECRET_LENGTH && !value.startsWith("/"));
    return clip(
      secrets.reduce((text, secret) => text.replaceAll(secret, "[redacted]"), said),
      2000,
    );
  }

  close(): Promise<void> {
    this.closed ??= this.end();
    return this.closed;
  }

  private async end(): Promise<void> {
    const { transport } = this;
    if (transport instanceof HttpTransport && !this.isOver) {
      // A courtesy: a server that cannot be told lets the session expire.
      await Promise.allSettled([untilAborted(transport.terminateSession(), AbortSignal.timeout(FAREWELL_MS))]);
    }
    this.isOver = true;
    await this.client.close();
    await transport.close();
  }
}
