import { MAX_TIMER_MS } from "../agent/interruption.js";
import { UsageError } from "../base/errors.js";
import { type Policy, type PolicyOverrides, resolvePolicy } from "../recovery/policy.js";
import type { Limits } from "../recovery/spending.js";
import type { ServerName } from "../wires/chat/quirks.js";

export interface GatewayOptions {
  /** The one server that requests go to. A path is put in front of every request's own. */
  upstream: string;
  /** Sets the quirks of a known Chat Completions server. Hosted ones and Ollama are known by their URL. */
  server?: ServerName;
  /** The user did not choose the upstream, so it gets none of a client's credentials. */
  withholdKeys?: boolean;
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

export interface GatewaySettings extends Required<Omit<GatewayOptions, "upstream" | "server" | "policy" | "limits">> {
  upstream: URL;
  server: ServerName | undefined;
  policy: Policy;
  limits: Limits & { time: number };
}

/** A client waits in silence for so long at most. It is told of a longer `retry-after`, and decides for itself. */
const MAX_RETRY_AFTER_MS = 10_000;

export function resolveSettings(options: GatewayOptions): GatewaySettings {
  const { policy, limits } = options;
  const backOff = { maxRetryAfterMs: MAX_RETRY_AFTER_MS, ...policy?.provider_transient };
  return {
    upstream: upstreamUrl(options.upstream),
    server: options.server,
    withholdKeys: options.withholdKeys ?? false,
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

/** The message never repeats the text, which may hold a key. */
function upstreamUrl(text: string): URL {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url || !/^https?:$/.test(url.protocol))
    throw new UsageError("invalid_upstream", "the upstream must be a URL that starts with http:// or https://");
  if (url.username || url.password || url.search || url.hash)
    throw new UsageError("invalid_upstream", "the upstream must have no credentials or query: clients send their own");
  return url;
}
