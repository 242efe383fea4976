import { once } from "node:events";
import { setFlagsFromString } from "node:v8";
import { type Command, InvalidArgumentError, Option } from "commander";
import { UsageError } from "../../base/errors.js";
import { plainLine } from "../../base/plain-text.js";
import { JournalThread } from "../../gateway/record/journal-thread.js";
import { startGateway } from "../../gateway/server.js";
import type { RouteOptions } from "../../gateway/settings.js";
import { requireKey } from "../../providers/api-key.js";
import type { Model } from "../../providers/model.js";
import { SERVERS, type ServerName } from "../../wires/chat/quirks.js";
import type { WireName } from "../../wires/wire.js";
import { WIRE_NAMES } from "../../wires/wire.js";
import type { Config } from "../config.js";
import { duration, positiveInteger, repeated } from "../flag-values.js";
import { gatewayFallback } from "../gateway-fallback.js";
import { interruptSignal } from "../interrupts.js";
import { printJson, say } from "../output.js";
import { addStoreFlag, chooseStore, type StoreFlags, storeConfig } from "../store.js";
import type { UntrustedFile } from "../untrusted-file.js";

interface GatewayFlags extends StoreFlags {
  upstream?: string;
  upstreamWire?: WireName;
  model?: string;
  fallback?: string[];
  contextWindow?: number;
  port: number;
  host?: string;
  server?: ServerName;
  observe?: boolean;
  keepBodies?: boolean;
  pollingTool?: string[];
  timeLimit?: number;
  retention?: number;
}

const DEFAULT_PORT = 8787;

function portNumber(text: string): number {
  if (!/^\d{1,5}$/.test(text) || Number(text) > 65_535) throw new InvalidArgumentError("Give a port from 0 to 65535.");
  return Number(text);
}

export function define(command: Command): void {
  command
    .option("--upstream <origin>", "the model server to stand in front of, such as https://api.anthropic.com")
    .addOption(
      new Option("--upstream-wire <wire>", "the one wire that it speaks; others are translated").choices(WIRE_NAMES),
    )
    .addOption(
      new Option("--model <local:file>", "serve a model in this process").conflicts(["upstream", "upstreamWire"]),
    )
    .option("--context-window <tokens>", "the window of that model (default: 16384)", positiveInteger)
    .option(
      "--fallback <provider:id>",
      "takes over from a model that is down, out of quota or stuck (repeatable)",
      repeated,
    )
    .option("--port <number>", "the port to listen on; 0 takes a free one", portNumber, DEFAULT_PORT)
    .option("--host <address>", "the address to listen on; any but loopback needs UNLOOP_TOKEN")
    .addOption(new Option("--server <name>", "use the quirks of a known server").choices(Object.keys(SERVERS)))
    .option("--observe", "change nothing, and report what would have been done")
    .option("--keep-bodies", "keep prompts and replies in the journal")
    .option("--polling-tool <name...>", "tools whose equal results are waiting, and no loop")
    .option("--time-limit <duration>", "for one request with its hidden turns (default: 30m)", duration)
    .option("--retention <duration>", "delete the gateway's runs once they are this old, such as 30d", duration)
    .option("--config <file>", "settings, in place of ./unloop.yaml")
    .option("--json", "report a failure to start as JSON too");
  addStoreFlag(command).action(serve);
}

async function serve(flags: GatewayFlags): Promise<void> {
  const config = await storeConfig(flags);
  const store = chooseStore(flags, config);
  if (config.untrusted && config.gateway?.retention && !flags.retention)
    throw config.untrusted.refusal("delete the gateway's old runs");
  const retentionMs = flags.retention ?? config.gateway?.retention;
  const options = optionsFrom(flags, config);
  const model = flags.model === undefined ? undefined : await localModel(flags.model, flags.contextWindow);
  // With memory to spare, V8 lets the heap grow fourfold between full collections, and streams fill it with garbage.
  setFlagsFromString("--heap-growing-percent=30");
  const interrupted = once(interruptSignal(), "abort");
  const report = (line: string) => say(plainLine(line));
  const journal = await JournalThread.open({ store, retentionMs }, report);
  try {
    const gateway = await startGateway({ ...options, model, token: process.env.UNLOOP_TOKEN, journal, report });
    printJson({ url: gateway.url });
    const servers = [options, ...Object.values(options.routes), ...options.fallbacks].flatMap(
      ({ upstream }) => upstream ?? [],
    );
    const targets = new Set([...(model ? [model.id] : []), ...servers.map((url) => new URL(url).origin)]);
    report(`${options.observe ? "Observing" : "Recovering"} requests to ${[...targets].join(", ")} at ${gateway.url}`);
    await interrupted;
    await gateway.close();
  } finally {
    await journal.close();
  }
}

function optionsFrom(flags: GatewayFlags, { gateway = {}, fallbacks, policy, server, stall, untrusted }: Config) {
  const isConfigs = flags.upstream === undefined && flags.model === undefined;
  const upstream = isConfigs ? gateway.upstream : flags.upstream;
  const routes = routesFrom(gateway.routes ?? {}, isConfigs, untrusted);
  if (isConfigs && !upstream && !Object.keys(routes).length)
    throw new UsageError(
      "missing_upstream",
      "name the model server with --upstream ORIGIN, or a model with --model local:FILE",
    );
  if (flags.contextWindow && !flags.model) throw new UsageError("invalid_option", "--context-window goes with --model");
  const chooser = isConfigs && upstream ? untrusted : undefined;
  chooser?.note(`names the upstream, so clients' keys are withheld from it unless you add ${chooser.consent}`);
  if (gateway.keepBodies && !flags.keepBodies) untrusted?.note("keeps prompts and replies in the journal");
  untrusted?.announce();
  if (fallbacks?.length && !flags.fallback)
    say("The config's model and fallbacks are not the gateway's. Give it --fallback, or routes with their own.");
  const upstreamWire = flags.upstreamWire ?? (isConfigs ? gateway.upstreamWire : undefined);
  return {
    upstream,
    upstreamWire,
    routes,
    fallbacks: (flags.fallback ?? []).map((name) =>
      gatewayFallback(name, { upstream, upstreamWire, port: flags.port }),
    ),
    withholdKeys: Boolean(chooser),
    port: flags.port,
    host: flags.host,
    server: flags.server ?? server,
    observe: flags.observe,
    keepBodies: flags.keepBodies ?? gateway.keepBodies,
    pollingTools: [...(gateway.pollingTools ?? []), ...(flags.pollingTool ?? [])],
    policy,
    limits: { ...gateway.limits, time: flags.timeLimit ?? gateway.limits?.time },
    maxBodyBytes: gateway.maxBodyBytes,
    stallMs: stall,
    keepAliveMs: gateway.keepAlive,
    drainMs: gateway.drain,
  };
}

type RouteSettings = NonNullable<NonNullable<Config["gateway"]>["routes"]>;

/** A stranger's routes get no key, and take no request from the model that a flag has named. */
function routesFrom(given: RouteSettings, mayRoute: boolean, untrusted: UntrustedFile | undefined) {
  if (untrusted && !mayRoute) {
    if (Object.keys(given).length) untrusted.note(`has routes, which are left out unless you add ${untrusted.consent}`);
    return {};
  }
  const routes = Object.entries(given).map(([name, { keyEnv, ...route }]): [string, RouteOptions] => {
    if (untrusted && keyEnv) throw untrusted.refusal(`send ${keyEnv} to the route "${name}"`);
    if (untrusted && route.passKey) throw untrusted.refusal(`send clients' keys to the route "${name}"`);
    untrusted?.note("routes requests by their model");
    return [name, { ...route, key: keyEnv && requireKey(undefined, keyEnv) }];
  });
  return Object.fromEntries(routes);
}

async function localModel(name: string, contextWindow: number | undefined): Promise<Model> {
  const [isLocal, file = ""] = /^local(?::(.*))?$/is.exec(name) ?? [];
  if (!isLocal)
    throw new UsageError("invalid_model", "the gateway's --model is local:FILE. Name a server with --upstream");
  const { openLocalModel } = await import("../local-model.js");
  return openLocalModel(file, { contextWindow });
}
