import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { getRequestListener } from "@hono/node-server";
import { type AccessOptions, accessGuard } from "../../base/access-guard.js";
import { messageOf, UsageError } from "../../base/errors.js";
import { reviewApp } from "./app.js";
import type { PageServices } from "./view.js";

export interface PageServerOptions extends AccessOptions {
  /** 0 takes any that is free. */
  port: number;
  report(error: unknown): void;
}

export async function serveReview(services: PageServices, { port, report, ...accessOptions }: PageServerOptions) {
  const guard = accessGuard(accessOptions);
  const server = createServer(
    getRequestListener(reviewApp(services, guard, report).fetch, { overrideGlobalObjects: false }),
  );
  await once(server.listen(port, guard.host), "listening").catch((cause: unknown) => {
    const advice = "Choose another --port or --host";
    throw new UsageError("cannot_listen", `cannot listen on ${guard.host}:${port} (${messageOf(cause)}). ${advice}`, {
      cause,
    });
  });
  return {
    url: guard.urlFor((server.address() as AddressInfo).port),
    async close(): Promise<void> {
      server.close().closeAllConnections();
      await once(server, "close");
    },
  };
}
