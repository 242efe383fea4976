import { once } from "node:events";
import { setFlagsFromString } from "node:v8";
import { type Command, InvalidArgumentError, Option } from "commander";
import { UsageError } from "../../base/errors.js";
import { plainLine } from "../../base/plain-text.js";
import { JournalThread } from "../../gateway/record/journal-thread.js";
import { startGateway } from "../../gateway/server.js";
import { SERVERS, type ServerName } from "../../wires/chat/quirks.js";
import { type Config, loadConfig } from "../config.js";
import { duration } from "../flag-values.js";
import { interruptSignal } from "../interrupts.js";
import { printJson, say } from "../output.js";
import { addStoreFlag, chooseStore, type StoreFlags } from "../store.js";

interface GatewayFlags extends StoreFlags {
  upstream?: string;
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
  const config = loadConfig(flags.config);
  const store = chooseStore(flags, config);
  if (config.untrusted && config.gateway?.retention && !flags.retention)
    throw config.untrusted.refusal("delete the gateway's old runs");
  const retentionMs = flags.retention ?? config.gateway?.retention;
  const options = optionsFrom(flags, config);
  // With memory to spare, V8 lets the heap grow fourfold between full collections, and streams fill it with garbage.
  setFlagsFromString("--heap-growing-percent=30");
  const interrupted = once(interruptSignal(), "abort");
  const report = (line: string) => say(plainLine(line));
  const journal = await JournalThread.open({ store, retentionMs }, report);
  try {
    const gateway = await startGateway({ ...options, token: process.env.UNLOOP_TOKEN, journal, report });
    printJson({ url: gateway.url });
    say(
      `${options.observe ? "Observing" : "Recovering"} requests to ${new URL(options.upstream).origin} at ${gateway.url}`,
    );
    await interrupted;
    await gateway.close();
  } finally {
    await journal.close();
  }
}

function optionsFrom(flags: GatewayFlags, { gateway = {}, policy, server, stall, untrusted }: Config) {
  const upstream = flags.upstream ?? gateway.upstream;
  if (!upstream) throw new UsageError("missing_upstream", "name the model server with --upstream ORIGIN");
  const chooser = flags.upstream === undefined ? untrusted : undefined;
  chooser?.note(`names the upstream, so clients' keys are withheld from it unless you add ${chooser.consent}`);
  if (gateway.keepBodies && !flags.keepBodies) untrusted?.note("keeps prompts and replies in the journal");
  untrusted?.announce();
  return {
    upstream,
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
