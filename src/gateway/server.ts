import { once } from "node:events";
import { createServer, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { MAX_TIMER_MS } from "../agent/interruption.js";
import { type AccessOptions, accessGuard } from "../base/access-guard.js";
import { messageOf, UsageError } from "../base/errors.js";
import { answerVisit, type GatewayServices } from "./answer-visit.js";
import { GatewayError } from "./gateway-error.js";
import { RequestThreads } from "./large/request-threads.js";
import { OtherPaths } from "./other-paths.js";
import { RecentFailures } from "./recent-failures.js";
import type { RequestJournal } from "./record/entry.js";
import { Routes } from "./routes.js";
import { type GatewayOptions, resolveSettings } from "./settings.js";

export interface GatewayServerOptions extends GatewayOptions, AccessOptions {
  port: number;
  journal: RequestJournal;
  report(line: string): void;
  /** This gateway is the thread to which another passes its large requests. */
  isThread?: boolean;
}

export interface Gateway {
  url: string;
  /** Takes no more requests, and resolves when those in flight have been answered or told to come again. */
  close(): Promise<void>;
}

/** Longer than a balancer keeps an idle connection, so that it never sends a request into one that is closing. */
const IDLE_CONNECTION_MS = 75_000;
/** How long a client is given to read the last that it was sent. */
const LAST_READ_MS = 1000;
const CLIENT_GONE = new Error("the client has gone");

export async function startGateway(options: GatewayServerOptions): Promise<Gateway> {
  const { journal, report, token, host, port, isThread, ...gateway } = options;
  const settings = resolveSettings(gateway);
  const guard = accessGuard({ host, token });
  const routes = new Routes(gateway);
  const services: GatewayServices = {
    settings,
    routes,
    otherPaths: new OtherPaths(report),
    recent: new RecentFailures(),
    keys: [...Object.values(gateway.routes ?? {}), ...(gateway.fallbacks ?? [])].flatMap(({ key }) => key ?? []),
    guard,
    token,
    journal,
    // A model in this process cannot be shared with a thread.
    threads: isThread || gateway.model ? undefined : new RequestThreads({ gateway, journal, report }),
    report,
  };

  const inFlight = new Map<AbortController, Promise<unknown>>();
  const server = createServer({ keepAliveTimeout: IDLE_CONNECTION_MS }, (incoming, response) => {
    const controller = new AbortController();
    const closed = new Promise<void>((resolve) => {
      response.on("close", () => resolve(response.writableFinished ? undefined : controller.abort(CLIENT_GONE)));
    });
    if (!server.listening) response.setHeader("connection", "close");
    const done = Promise.all([answerVisit(services, incoming, response, controller.signal), closed]);
    inFlight.set(
      controller,
      done.finally(() => inFlight.delete(controller)),
    );
  });
  // A client that stops reading, or never stops sending, is cut off, once no request could still be at work for it.
  server.timeout = Math.min(settings.limits.time + IDLE_CONNECTION_MS, MAX_TIMER_MS);
  server.requestTimeout = server.timeout;
  await listen(server, port, guard.host);

  return {
    url: guard.urlFor((server.address() as AddressInfo).port),
    async close() {
      server.close();
      await settledWithin(inFlight, settings.drainMs);
      const farewell = new GatewayError(503, "shutting_down", "the gateway is shutting down", true);
      for (const controller of inFlight.keys()) controller.abort(farewell);
      const threadsClosed = services.threads?.close();
      await settledWithin(inFlight, LAST_READ_MS);
      server.closeAllConnections();
      await Promise.all([...inFlight.values(), threadsClosed]);
      routes.close();
    },
  };
}

async function listen(server: Server, port: number, host: string): Promise<void> {
  try {
    await once(server.listen({ port, host, backlog: 4096 }), "listening");
  } catch (cause) {
    const message = `cannot listen on ${host}, port ${port} (${messageOf(cause)}). Choose another with --port`;
    throw new UsageError("cannot_listen", message, { cause });
  }
}

function settledWithin(inFlight: Map<unknown, Promise<unknown>>, ms: number): Promise<unknown> {
  return Promise.race([Promise.all(inFlight.values()), sleep(ms, undefined, { ref: false })]);
}
