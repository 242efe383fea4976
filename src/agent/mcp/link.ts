import { setTimeout as sleep } from "node:timers/promises";
import { ProtocolError } from "@modelcontextprotocol/client";
import { messageOf } from "../../base/errors.js";
import type { JsonObject } from "../../base/json.js";
import { isMedia } from "../../conversation/content.js";
import { type Content, content, textIn } from "../content.js";
import { CONNECTION_LOST } from "./http-transport.js";
import { resultParts } from "./results.js";
import type { McpServer } from "./servers.js";
import { McpSession } from "./session.js";

/** Restarts with no call answered in between. */
const MAX_RESTARTS = 3;
/** Lets what is left of the old connection be noticed as dead, so that the new one does not reuse it. */
const PAUSE_MS = 100;
const RESTARTED = "(The server was restarted before this call, so any state that it held is gone.)\n";

/** The way to one server, which outlives the server's crashes. A call that may have run is never sent again. */
export class Link {
  private session: McpSession;
  private restarting: Promise<void> | undefined;
  private restarts = 0;
  private readonly closing = new AbortController();

  constructor(
    readonly name: string,
    readonly server: McpServer,
  ) {
    this.session = new McpSession(server);
  }

  async open(signal: AbortSignal): Promise<McpSession["tools"]> {
    await this.session.open(signal);
    return this.session.tools;
  }

  async call(tool: string, values: JsonObject, signal: AbortSignal, mayResend = true): Promise<Content | string> {
    const isFresh = await this.revive();
    const { session } = this;
    let result: Awaited<ReturnType<McpSession["call"]>>;
    try {
      result = await session.call(tool, values, signal);
    } catch (error) {
      signal.throwIfAborted();
      // By the protocol, a 404 means that the server has forgotten the session, and ran nothing.
      const isForgotten = (error as { status?: number }).status === 404;
      session.isOver ||= isForgotten;
      if (isForgotten && mayResend) return this.call(tool, values, signal, false);
      const isAnswer = error instanceof ProtocolError && error.code !== CONNECTION_LOST;
      const what = isAnswer ? "reported an error" : "gave no result, so the call may or may not have taken effect";
      throw this.error(`${what}: ${session.explain(error)}`);
    }
    this.restarts = 0;
    const parts = resultParts(result, isFresh ? RESTARTED : "", this.server.media !== false);
    if (result.isError) throw new Error(textIn(parts));
    return parts.some(isMedia) ? content(parts) : textIn(parts);
  }

  async close(): Promise<void> {
    this.closing.abort(this.error("has been closed"));
    // A restart that fails is reported to the calls that wait for it.
    await Promise.allSettled([this.restarting]);
    await this.session.close();
  }

  /** Says whether the server had to be started again. Calls that run side by side share one start. */
  private async revive(): Promise<boolean> {
    this.closing.signal.throwIfAborted();
    if (!this.restarting && !this.session.isOver) return false;
    this.restarting ??= this.restart().finally(() => {
      this.restarting = undefined;
    });
    await this.restarting;
    return true;
  }

  private async restart(): Promise<void> {
    if (++this.restarts > MAX_RESTARTS) throw this.error("keeps stopping, and will not be started again");
    await this.session.close();
    await sleep(PAUSE_MS * this.restarts, undefined, { signal: this.closing.signal });
    this.session = new McpSession(this.server);
    await this.open(this.closing.signal).catch((error: unknown) => {
      throw this.error(`stopped, and could not be started again: ${messageOf(error)}`);
    });
  }

  private error(what: string): Error {
    return new Error(`the MCP server "${this.name}" ${what}`);
  }
}
