import { isAbsolute, resolve } from "node:path";
import { type Command, Option } from "commander";
import { UsageError } from "../base/errors.js";
import { own } from "../base/json.js";
import type { ModelChoice } from "../jobs/model-choice.js";
import { checkBaseUrl } from "../providers/endpoints.js";
import { stableName } from "../providers/local/source.js";
import type { Limits } from "../recovery/spending.js";
import { SERVERS } from "../wires/chat/quirks.js";
import type { Config } from "./config.js";
import { PROVIDERS, SERVICES, splitName } from "./create-model.js";
import { duration, positiveInteger, positiveNumber } from "./flag-values.js";

export interface ModelFlags
  extends Partial<Pick<ModelChoice, "model" | "baseUrl" | "server" | "contextWindow" | "maxOutputTokens">> {
  config?: string;
  sandbox?: boolean;
  maxTurns?: number;
  maxTokens?: number;
  maxCost?: number;
  maxTime?: number;
}

export function addModelFlags(command: Command): Command {
  command
    .option("--model <provider:id>", `${Object.keys(PROVIDERS).join(", ")} (default: UNLOOP_MODEL, then the config)`)
    .option("--base-url <url>", "the server, as its official client takes it")
    .addOption(new Option("--server <name>", "the quirks of a compatible server").choices(Object.keys(SERVERS)))
    .option("--context-window <tokens>", "the model's window, to compact before it is full", positiveInteger)
    .option("--max-output-tokens <tokens>", "the output cap of the first request", positiveInteger);
  return addLimitFlags(command).option("--config <file>", "settings (default: unloop.yaml)");
}

export const addLimitFlags = (command: Command): Command =>
  command
    .option("--max-turns <n>", "replies from the model in one run", positiveInteger)
    .option("--max-tokens <n>", "input and output tokens in one run", positiveInteger)
    .option("--max-cost <dollars>", "money for one run", positiveNumber)
    .option("--max-time <duration>", "time for one run, such as 20m", duration);

/** A model is used only when it was named: a key that merely lies in the environment starts nothing. */
export const namedModel = (flags: ModelFlags, config: Config): string | undefined =>
  flags.model ?? (process.env.UNLOOP_MODEL || config.model);

export function chooseModel(flags: ModelFlags, config: Config): ModelChoice {
  const named = namedModel(flags, config);
  if (!named)
    throw new UsageError(
      "missing_model",
      "name a model with --model PROVIDER:ID, UNLOOP_MODEL, or `model` in unloop.yaml",
    );
  // The config's URL and price describe the config's model, and another provider's key must not be sent there.
  const isOwn = !config.model || config.model === named;
  const { baseUrl, server } =
    isOwn || splitName(config.model ?? "").provider === splitName(named).provider ? config : ({} as Config);
  const { price, contextWindow, maxOutputTokens, maxOutputTokensCeiling, extraBody } = isOwn ? config : ({} as Config);
  const { provider, id } = splitName(named);
  const { untrusted } = config;
  if (untrusted && !namedModel(flags, {})) {
    if (flags.sandbox && provider === "local" && id && isAbsolute(stableName(id)))
      throw untrusted.refusal(`load ${id} outside the sandbox`);
    untrusted.note(`uses the model ${named}`);
  }
  if (price && flags.maxCost) untrusted?.note("sets the price that --max-cost counts with");
  return {
    model:
      id && provider === "local"
        ? `local:${stableName(id)}`
        : id && provider === "replay"
          ? `replay:${resolve(id)}`
          : named,
    ...chooseServer(named, flags.baseUrl, baseUrl, config),
    server: flags.server ?? server,
    contextWindow: flags.contextWindow ?? contextWindow,
    maxOutputTokens: flags.maxOutputTokens ?? maxOutputTokens,
    maxOutputTokensCeiling,
    stall: config.stall,
    price,
    extraBody,
  };
}

function chooseServer(
  model: string,
  flagged: string | undefined,
  baseUrl: string | undefined,
  { untrusted, isRepositoryFile }: Config,
): Pick<ModelChoice, "baseUrl" | "withoutKey"> {
  const service = own(SERVICES, splitName(model).provider);
  if (flagged !== undefined || !baseUrl || !service) return { baseUrl: flagged ?? baseUrl };
  if (isRepositoryFile && service.url && process.env[service.url]?.trim()) return {};
  if (!untrusted) return { baseUrl };
  checkBaseUrl(baseUrl);
  const { origin } = new URL(baseUrl);
  if (origin === service.origin) return { baseUrl };
  if (service.origin || process.env[service.key]?.trim()) throw untrusted.refusal(`send ${service.key} to ${origin}`);
  untrusted.note(`sends requests to ${origin}`);
  return { baseUrl, withoutKey: true };
}

export function chooseLimits(flags: ModelFlags, { limits }: Config): Limits {
  return {
    turns: flags.maxTurns ?? limits?.turns,
    tokens: flags.maxTokens ?? limits?.tokens,
    cost: flags.maxCost ?? limits?.cost,
    time: flags.maxTime ?? limits?.time,
  };
}
