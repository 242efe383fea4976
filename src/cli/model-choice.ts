import { isAbsolute, resolve } from "node:path";
import { type Command, Option } from "commander";
import { UsageError } from "../base/errors.js";
import { type ModelChoice, splitName, storableUrl } from "../jobs/model-choice.js";
import { stableName } from "../providers/local/source.js";
import type { Limits } from "../recovery/spending.js";
import { SERVERS } from "../wires/chat/quirks.js";
import type { Config } from "./config.js";
import { PROVIDERS } from "./create-model.js";
import { duration, positiveInteger, positiveNumber, repeated } from "./flag-values.js";
import { serviceOf } from "./model-key.js";
import type { ModelSettings } from "./model-setting.js";
import { withFallbackServer, withMainServer } from "./server-choice.js";

export interface ModelFlags
  extends Partial<Pick<ModelChoice, "model" | "baseUrl" | "server" | "contextWindow" | "maxOutputTokens">> {
  fallback?: string[] | false;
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
    .option(
      "--fallback <provider:id>",
      "takes over from a model that is down, out of quota or stuck (repeatable)",
      repeated,
    )
    .option("--no-fallback", "leave out the fallbacks in the config")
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

/** The main model, without its fallbacks. */
export function chooseModel(flags: ModelFlags, config: Config): ModelChoice {
  const named = namedModel(flags, config);
  if (!named)
    throw new UsageError(
      "missing_model",
      "name a model with --model PROVIDER:ID, UNLOOP_MODEL, or `model` in unloop.yaml",
    );
  const isOfFile = !namedModel(flags, {});
  if (isOfFile) config.untrusted?.note(`uses the model ${named}`);
  const described = choiceOf(settingsOf(named, { model: named, ...config }), flags, config, isOfFile);
  const choice = withMainServer(described, flags.baseUrl, config);
  return {
    ...choice,
    server: flags.server ?? choice.server,
    contextWindow: flags.contextWindow ?? choice.contextWindow,
    maxOutputTokens: flags.maxOutputTokens ?? choice.maxOutputTokens,
  };
}

/** Adds the fallbacks that the flags name, or else the config's, after any that it has. */
export function withFallbacks(
  { fallbacks = [], ...main }: ModelChoice,
  flags: ModelFlags,
  config: Config,
): ModelChoice {
  const isOfFile = flags.fallback === undefined;
  const listed = isOfFile ? config.fallbacks : (flags.fallback || []).map((name) => settingsOf(name, config, true));
  const models: ModelChoice[] = [main, ...fallbacks];
  for (const settings of listed ?? []) {
    const choice = withFallbackServer(choiceOf(settings, flags, config, isOfFile), models, config);
    if (models.some((known) => identityOf(known) === identityOf(choice))) continue;
    if (isOfFile && config.untrusted) {
      // The user chose a model, and a stranger's file may not add a hosted one to their bill.
      const isHosted = serviceOf(choice.model)?.origin && (!flags.baseUrl || choice.baseUrl !== flags.baseUrl);
      if (isHosted && namedModel(flags, {})) throw config.untrusted.refusal(`fall back to ${choice.model}`);
      config.untrusted.note(`falls back to ${choice.model}`);
    }
    models.push(choice);
  }
  return models.length > 1 ? { ...main, fallbacks: models.slice(1) } : main;
}

/** The same model is worth a second try only with another server or key, or when it is asked in another way. */
const identityOf = ({ model, baseUrl, keyEnv, effort, temperature, extraBody }: ModelChoice): string =>
  JSON.stringify([model, baseUrl && storableUrl(baseUrl), keyEnv, effort, temperature, extraBody]);

type NamedSettings = ModelSettings & { model: string };

/** What the config says of the model of this name. The server at its top is left out, since several models share that. */
function settingsOf(model: string, config: Config, isFallback = false): NamedSettings {
  const listed = config.fallbacks?.find((settings) => settings.model === model);
  if (config.model !== model || (isFallback && listed)) return listed ?? { model };
  const { price, contextWindow, maxOutputTokens, maxOutputTokensCeiling } = config;
  const { temperature, effort, structuredOutput, extraBody } = config;
  const sizes = { contextWindow, maxOutputTokens, maxOutputTokensCeiling };
  return { model, price, ...sizes, temperature, effort, structuredOutput, extraBody };
}

/** A path is made absolute, because a job may be run from another folder. */
function choiceOf(settings: NamedSettings, flags: ModelFlags, config: Config, isOfFile: boolean): ModelChoice {
  const { untrusted, stall } = config;
  const { provider, id } = splitName(settings.model);
  if (untrusted && isOfFile && flags.sandbox && provider === "local" && id && isAbsolute(stableName(id)))
    throw untrusted.refusal(`load ${id} outside the sandbox`);
  if (settings.price && flags.maxCost) untrusted?.note("sets the price that --max-cost counts with");
  const path = id && (provider === "local" ? stableName(id) : provider === "replay" && resolve(id));
  return { stall, ...settings, model: path ? `${provider}:${path}` : settings.model };
}

export function chooseLimits(flags: ModelFlags, { limits }: Config): Limits {
  return {
    turns: flags.maxTurns ?? limits?.turns,
    tokens: flags.maxTokens ?? limits?.tokens,
    cost: flags.maxCost ?? limits?.cost,
    time: flags.maxTime ?? limits?.time,
  };
}
