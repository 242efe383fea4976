import { UsageError } from "../base/errors.js";
import { own } from "../base/json.js";
import { isLoopback } from "../base/loopback.js";
import type { GatewayOptions, RouteOptions } from "../gateway/settings.js";
import { splitName } from "../jobs/model-choice.js";
import { requireKey } from "../providers/api-key.js";
import type { WireName } from "../wires/wire.js";
import { serviceOf, urlInEnvironment } from "./model-key.js";

const WIRES: Record<string, WireName> = { anthropic: "messages", openai: "responses", compatible: "chat" };

/** Where the gateway's `--fallback` goes: to the upstream if that is the same provider, or else to the provider's own. */
export function gatewayFallback(
  name: string,
  { upstream, upstreamWire, port }: Pick<GatewayOptions, "upstream" | "upstreamWire"> & { port: number },
): RouteOptions {
  const refuse = (problem: string) => new UsageError("invalid_model", `the fallback "${name}" ${problem}`);
  const { provider, id: model } = splitName(name);
  const [wire, service] = [own(WIRES, provider), serviceOf(name)];
  if (!wire || !service || !model) throw refuse(`must be PROVIDER:ID, with one of: ${Object.keys(WIRES).join(", ")}`);
  const isUpstreams = upstreamWire === wire || URL.parse(upstream ?? "")?.origin === service.origin;
  if (upstream !== undefined && (isUpstreams || !service.origin)) return { model };
  const address = urlInEnvironment(name) ?? service.origin;
  if (!address) throw refuse("is a model on --upstream, which is not given. For another server, write a route");
  const url = URL.parse(address);
  if (url && isLoopback(url.hostname) && Number(url.port) === port)
    throw refuse(`would go to ${service.url}, which names this gateway. Unset it for the gateway`);
  return { upstream: address, wire, model, key: requireKey(undefined, service.key) };
}
