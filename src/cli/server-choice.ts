// Which server a model's requests go to, and with which key. A key that is meant for one host goes to no other.
import { UsageError } from "../base/errors.js";
import { type ModelChoice, splitName } from "../jobs/model-choice.js";
import { checkBaseUrl } from "../providers/endpoints.js";
import type { Config } from "./config.js";
import { keyVariableOf, serviceOf, urlInEnvironment } from "./model-key.js";
import { say } from "./output.js";

type Server = Pick<ModelChoice, "baseUrl" | "server" | "query" | "keyEnv" | "keyHeader" | "withoutKey">;

const providerOf = (model = ""): string => splitName(model).provider;
const originOf = (url = ""): string => (URL.canParse(url) ? new URL(url).origin : url);

const hostOf = ({ model, baseUrl }: ModelChoice): string =>
  originOf(baseUrl ?? urlInEnvironment(model) ?? serviceOf(model)?.origin);

/** A model with no URL of its own is on the other's server, and one on the same host has the other's key. */
function sharing(choice: ModelChoice, other: Server): ModelChoice {
  const { baseUrl, server, query, keyEnv, keyHeader, withoutKey } = other;
  const key = choice.keyEnv ? {} : { keyEnv, keyHeader, withoutKey };
  if (choice.baseUrl === undefined) return { baseUrl, server, query, ...key, ...choice };
  return originOf(choice.baseUrl) === originOf(baseUrl) ? { ...key, ...choice } : choice;
}

/** The server at the top of the config. The environment's URL wins over a repository's, unless that has its own key. */
function configServer(model: string, config: Config): Server {
  const givesWay = config.isRepositoryFile && !config.keyEnv && urlInEnvironment(model);
  return givesWay ? { ...config, baseUrl: undefined } : config;
}

/** The config's server is for the config's provider, and another provider's key must not be sent there. */
export function withMainServer(choice: ModelChoice, flagged: string | undefined, config: Config): ModelChoice {
  const isOfConfig = !config.model || providerOf(config.model) === providerOf(choice.model);
  const served = isOfConfig ? sharing(choice, configServer(choice.model, config)) : choice;
  if (flagged === undefined) return vetted(served, config, true);
  const isElsewhere = served.baseUrl !== undefined && originOf(served.baseUrl) !== originOf(flagged);
  const left = isElsewhere && { query: undefined, keyEnv: undefined, keyHeader: undefined };
  return vetted({ ...served, ...left, baseUrl: flagged }, config, false);
}

/** `earlier` are the models before it, the main one first. */
export function withFallbackServer(choice: ModelChoice, earlier: readonly ModelChoice[], config: Config): ModelChoice {
  const isAlike = (model: string | undefined) => providerOf(model) === providerOf(choice.model);
  const [main] = earlier;
  if (main && isAlike(main.model) && choice.baseUrl === undefined) return sharing(vetted(choice, config, false), main);
  const served = isAlike(config.model) ? sharing(choice, configServer(choice.model, config)) : choice;
  const keyed = main && isAlike(main.model) ? sharing(served, main) : served;
  return vetted(keptToItsHost(keyed, earlier), config, true);
}

/** A provider's usual variable is for the host of the first model that uses it, or else the one in the environment. */
function keptToItsHost(choice: ModelChoice, earlier: readonly ModelChoice[]): ModelChoice {
  const variable = keyVariableOf(choice);
  if (!variable || choice.keyEnv) return choice;
  const first = earlier.find((other) => keyVariableOf(other) === variable);
  const host = first ? hostOf(first) : originOf(urlInEnvironment(choice.model));
  if (!host || !hostOf(choice) || host === hostOf(choice)) return choice;
  const problem = `${variable} is for ${host}, so the fallback ${choice.model} does not get it`;
  const advice = "Name the variable with its key in keyEnv";
  if (serviceOf(choice.model)?.origin) throw new UsageError("missing_key", `${problem}. ${advice}`);
  if (process.env[variable]?.trim()) say(`${problem}. ${advice}, if it needs one`);
  return { ...choice, withoutKey: true };
}

/** Refuses what only the user may do with a key. */
function vetted(choice: ModelChoice, { untrusted }: Config, isUrlOfFile: boolean): ModelChoice {
  const { model, baseUrl, keyEnv, withoutKey } = choice;
  const service = serviceOf(model);
  if (!untrusted || !service) return choice;
  if (keyEnv) throw untrusted.refusal(`send ${keyEnv} to ${hostOf(choice)}`);
  if (!baseUrl || !isUrlOfFile) return choice;
  checkBaseUrl(baseUrl);
  const { origin } = new URL(baseUrl);
  if (origin === service.origin) return choice;
  if (service.origin || (!withoutKey && process.env[service.key]?.trim()))
    throw untrusted.refusal(`send ${service.key} to ${origin}`);
  untrusted.note(`sends requests to ${origin}`);
  return { ...choice, withoutKey: true };
}
