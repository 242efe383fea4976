import { MAX_TIMER_MS } from "../agent/interruption.js";
import type { Model } from "../providers/model.js";
import { type Policy, type PolicyOverrides, resolvePolicy } from "../recovery/policy.js";
import type { Limits } from "../recovery/spending.js";
import type { ServerName } from "../wires/chat/quirks.js";
import type { WireName } from "../wires/wire.js";

/** Where the requests for some model names go. */
export interface RouteOptions {
  /** Without one, they go where every other request does. */
  upstream?: string;
  wire?: WireName;
  server?: ServerName;
  /** The upstream's name for the model. */
  model?: string;
  key?: string;
  /** The upstream gets the client's own key, which was meant for one provider and may not be for this one. */
  passKey?: boolean;
  /** Other routes, to be tried in order. */
  fallbacks?: readonly string[];
}

export interface GatewayOptions {
  /** The server for every request that no route takes. A path is put in front of each request's own. */
  upstream?: string;
  /** The one wire that it speaks. Without it, each request keeps its own. */
  upstreamWire?: WireName;
  /** Sets the quirks of a known Chat Completions server. Hosted ones and Ollama are known by their URL. */
  server?: ServerName;
  /** The user did not choose the upstream, so it gets none of a client's credentials. */
  withholdKeys?: boolean;
  /** A model in this process, in place of `upstream`. */
  model?: Model;
  /** By model name, in which `*` stands for any text. */
  routes?: Record<string, RouteOptions>;
  /** For every request, after the fallbacks of its route. */
  fallbacks?: readonly RouteOptions[];
  /** Change nothing, and record what would have been done. */
  observe?: boolean;
  /** Keep prompts and replies in the journal. */
  keepBodies?: boolean;
  /** Tools whose equal results are waiting, and no loop. */
  pollingTools?: readonly string[];
  policy?: PolicyOverrides;
  /** For one client request, with its hidden turns. */
  limits?: Omit<Limits, "cost">;
  maxBodyBytes?: number;
  /** How long an upstream stream may go without progress from the model. */
  stallMs?: number;
  keepAliveMs?: number;
  /** How long a shutdown waits for the requests in flight. */
  drainMs?: number;
}

export interface GatewaySettings
  extends Required<
    Pick<
      GatewayOptions,
      "observe" | "keepBodies" | "pollingTools" | "maxBodyBytes" | "stallMs" | "keepAliveMs" | "drainMs"
    >
  > {
  policy: Policy;
  limits: Limits & { time: number };
}

/** A client waits in silence for so long at most. It is told of a longer `retry-after`, and decides for itself. */
const MAX_RETRY_AFTER_MS = 10_000;

export function resolveSettings(options: GatewayOptions): GatewaySettings {
  const { policy, limits } = options;
  const backOff = { maxRetryAfterMs: MAX_RETRY_AFTER_MS, ...policy?.provider_transient };
  return {
    observe: options.observe ?? false,
    keepBodies: options.keepBodies ?? false,
    pollingTools: options.pollingTools ?? [],
    policy: resolvePolicy({ ...policy, provider_transient: backOff }),
    limits: { ...limits, turns: limits?.turns ?? 16, time: Math.min(limits?.time ?? 30 * 60_000, MAX_TIMER_MS) },
    maxBodyBytes: options.maxBodyBytes ?? 32 * 1024 * 1024,
    stallMs: options.stallMs ?? 5 * 60_000,
    keepAliveMs: options.keepAliveMs ?? 5000,
    drainMs: options.drainMs ?? 30_000,
  };
}
