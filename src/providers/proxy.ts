import type { Agent } from "node:http";
import { getProxyForUrl } from "proxy-from-env";
import { isLoopback } from "../base/loopback.js";

const agents = new Map<string, Promise<Agent>>();

/** The HTTP proxy that the environment names for a URL. A proxy is another machine, and has a loopback of its own. */
export function proxyFor(url: URL): string | undefined {
  if (isLoopback(url.hostname) || url.hostname === "0.0.0.0") return undefined;
  const proxy = getProxyForUrl(url.href);
  if (!/^https?:/i.test(proxy)) return undefined;
  // The library gives a bare `host:port` the scheme of the target, and such a proxy nearly always speaks plain HTTP.
  const written = process.env.https_proxy || process.env.HTTPS_PROXY;
  return proxy === `https://${written}` ? `http://${written}` : proxy;
}

/** Connections are kept and shared, unless `isFresh` asks for one that has never been used. */
export function proxyAgent(proxy: string, { protocol }: URL, isFresh: boolean): Promise<Agent> {
  const create = async () =>
    protocol === "https:"
      ? new (await import("https-proxy-agent")).HttpsProxyAgent(proxy, { keepAlive: !isFresh })
      : new (await import("http-proxy-agent")).HttpProxyAgent(proxy, { keepAlive: !isFresh });
  if (isFresh) return create();
  const agent = agents.get(protocol + proxy) ?? create();
  agents.set(protocol + proxy, agent);
  return agent;
}
