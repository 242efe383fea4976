import { randomBytes } from "node:crypto";
import { Worker } from "node:worker_threads";
import { MAX_TIMER_MS } from "../../agent/interruption.js";
import { messageOf } from "../../base/errors.js";
import { packagePath } from "../../base/own-package.js";
import { GatewayError } from "../gateway-error.js";
import { TOKEN_HEADER } from "../headers.js";
import { passThrough } from "../pass-through.js";
import type { PackedEntry, RequestJournal } from "../record/entry.js";
import type { GatewayOptions } from "../settings.js";
import { Upstream } from "../upstream.js";
import type { Visit } from "../visit.js";

export interface ThreadOptions {
  gateway: GatewayOptions;
  journal: RequestJournal;
  report(line: string): void;
}

export type ThreadMessage = { url: string } | { entry: PackedEntry } | { line: string };

/** A second gateway on a thread of its own. It listens on loopback, and only this object has its token. */
export class RequestThread {
  bytesInFlight = 0;
  hasEnded = false;
  private readonly token = randomBytes(24).toString("hex");
  private readonly worker: Worker;
  /** Resolves with nothing if the thread ends before it listens. */
  private readonly listening: Promise<Upstream | undefined>;
  private readonly ended: Promise<unknown>;

  constructor({ gateway, journal, report }: ThreadOptions) {
    this.worker = new Worker(packagePath("dist/gateway/large/request-worker.js"), {
      workerData: { ...gateway, token: this.token },
    });
    this.worker.on("error", (error) => report(`a thread for large requests failed: ${messageOf(error)}`));
    this.ended = new Promise((resolve) => this.worker.on("exit", resolve)).then(() => {
      this.hasEnded = true;
    });
    this.listening = new Promise((resolve) => {
      this.worker.on("exit", () => resolve(undefined));
      this.worker.on("message", (message: ThreadMessage) => {
        if ("url" in message) resolve(new Upstream(message.url));
        else if ("entry" in message) journal.write(message.entry);
        else report(message.line);
      });
    });
  }

  /** The thread answers and records the request. This throws only if the thread gave no answer at all. */
  async serve(visit: Visit, bytes: Buffer): Promise<void> {
    const { incoming, response, settings, url } = visit;
    const failed = () => new GatewayError(500, "internal", "the thread for this large request failed", true);
    this.bytesInFlight += bytes.length;
    try {
      const upstream = await this.listening;
      visit.signal.throwIfAborted();
      if (!upstream) throw failed();
      // The time limit and a shutdown are left to the thread, which can end a stream in the words of its wire.
      const limits = { ...settings.limits, time: MAX_TIMER_MS };
      const gone = new AbortController();
      response.on("close", () => gone.abort());
      const headers = { ...visit.headers, host: incoming.headers.host, [TOKEN_HEADER]: this.token };
      const inner = { ...visit, settings: { ...settings, limits }, signal: gone.signal };
      await passThrough(inner, { upstream, path: url.pathname + url.search, headers }, bytes).catch(() => {
        if (!response.headersSent) throw failed();
      });
    } finally {
      this.bytesInFlight -= bytes.length;
    }
  }

  async close(): Promise<void> {
    this.worker.postMessage("close");
    await this.ended;
    (await this.listening)?.close();
  }
}
