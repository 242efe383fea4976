import { isAbsolute, resolve } from "node:path";
import { type Command, Option } from "commander";
import { anthropic } from "../providers/anthropic/model.js";
import { openaiCompatible } from "../providers/chat/model.js";
import { SERVERS } from "../providers/chat/quirks.js";
import { checkBaseUrl } from "../providers/clients.js";
import { stableName } from "../providers/local/source.js";
import type { Model, ModelOptions } from "../providers/model.js";
import { replayModel } from "../providers/recording.js";
import { openai } from "../providers/responses/model.js";
import { own } from "../reading/json.js";
import type { Limits } from "../recovery/spending.js";
import { UsageError } from "../recovery/usage-error.js";
import type { Config } from "./config.js";
import { duration, positiveInteger, positiveNumber } from "./flag-values.js";
import { openLocalModel } from "./local-model.js";
import { say } from "./output.js";

/** All that is needed to make the same model again. It holds no key, so a job can store it. */
export type ModelChoice = {
  model: string;
  /** An untrusted file chose the server, so it gets no key, whichever process runs the job. */
  withoutKey?: boolean;
} & Pick<
  Config,
  | "baseUrl"
  | "server"
  | "price"
  | "contextWindow"
  | "maxOutputTokens"
  | "maxOutputTokensCeiling"
  | "stall"
  | "extraBody"
>;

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
    isOwn || split(config.model ?? "").provider === split(named).provider ? config : ({} as Config);
  const { price, contextWindow, maxOutputTokens, maxOutputTokensCeiling, extraBody } = isOwn ? config : ({} as Config);
  const { provider, id } = split(named);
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

/** What each provider's client takes from the environment, and where it goes by itself. */
const SERVICES: Record<string, { key: string; url?: string; origin?: string }> = {
  anthropic: { key: "ANTHROPIC_API_KEY", url: "ANTHROPIC_BASE_URL", origin: "https://api.anthropic.com" },
  openai: { key: "OPENAI_API_KEY", url: "OPENAI_BASE_URL", origin: "https://api.openai.com" },
  compatible: { key: "UNLOOP_API_KEY" },
};

/** The variable whose value goes with the model's requests. */
export function keyVariableOf({ model, withoutKey }: ModelChoice): string | undefined {
  const { provider } = split(model);
  return withoutKey && provider === "compatible" ? undefined : own(SERVICES, provider)?.key;
}

function chooseServer(
  model: string,
  flagged: string | undefined,
  baseUrl: string | undefined,
  { untrusted, isRepositoryFile }: Config,
): Pick<ModelChoice, "baseUrl" | "withoutKey"> {
  const service = own(SERVICES, split(model).provider);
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

const PROVIDERS: Record<string, (id: string, options: ModelOptions, choice: ModelChoice) => Model | Promise<Model>> = {
  anthropic: (id, options) => anthropic(id, options),
  openai: (id, options) => openai(id, options),
  compatible(id, { baseURL, ...options }, choice) {
    if (!baseURL)
      throw new UsageError("missing_base_url", "a compatible model needs --base-url, such as http://localhost:8080/v1");
    const variable = keyVariableOf(choice);
    const apiKey = variable && process.env[variable]?.trim();
    // Many servers need no key, and a CI system leaves a secret that it lacks blank.
    if (apiKey === "") say(`${variable} is set but blank, so requests go without a key`);
    return openaiCompatible(id, { ...options, baseURL, server: choice.server, apiKey });
  },
  local: (name, options) => openLocalModel(name, options),
  replay: (path) => replayModel(path),
};

function split(model: string): { provider: string; id: string } {
  const [provider = "", ...rest] = model.split(":");
  return { provider: provider.toLowerCase(), id: rest.join(":") };
}

export async function createModel(choice: ModelChoice, more: ModelOptions = {}): Promise<Model> {
  const { provider, id } = split(choice.model);
  const create = own(PROVIDERS, provider);
  if (!create)
    throw new UsageError(
      "unknown_provider",
      `unknown provider "${provider}". Write --model PROVIDER:ID, with one of: ${Object.keys(PROVIDERS).join(", ")}`,
    );
  if (!id && provider !== "local")
    throw new UsageError("invalid_model", `"${choice.model}" lacks a model id. Write --model ${provider}:ID`);
  const { baseUrl: baseURL, price, contextWindow, stall: stallMs, extraBody } = choice;
  const caps = { maxTokens: choice.maxOutputTokens, maxTokensCeiling: choice.maxOutputTokensCeiling };
  return create(id, { baseURL, price, contextWindow, ...caps, stallMs, extraBody, ...more }, choice);
}
