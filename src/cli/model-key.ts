// The key, and the headers, that a model's requests take from this process's environment.
import { own } from "../base/json.js";
import { type ModelChoice, splitName } from "../jobs/model-choice.js";
import { requireKey } from "../providers/api-key.js";
import type { ModelOptions } from "../providers/model.js";
import { say } from "./output.js";

interface Service {
  key: string;
  url?: string;
  /** The variable with more headers, one a line. */
  headers?: string;
  origin?: string;
}

/** What each provider's client takes from the environment, and where it goes by itself. */
const SERVICES: Record<string, Service> = {
  anthropic: {
    key: "ANTHROPIC_API_KEY",
    url: "ANTHROPIC_BASE_URL",
    headers: "ANTHROPIC_CUSTOM_HEADERS",
    origin: "https://api.anthropic.com",
  },
  openai: {
    key: "OPENAI_API_KEY",
    url: "OPENAI_BASE_URL",
    headers: "OPENAI_CUSTOM_HEADERS",
    origin: "https://api.openai.com",
  },
  compatible: { key: "UNLOOP_API_KEY" },
};

export const serviceOf = (model: string): Service | undefined => own(SERVICES, splitName(model).provider);

export function urlInEnvironment(model: string): string | undefined {
  const variable = serviceOf(model)?.url;
  return (variable && process.env[variable]?.trim()) || undefined;
}

/** The variable whose value goes with the model's requests. */
export function keyVariableOf({ model, keyEnv, withoutKey }: ModelChoice): string | undefined {
  const service = serviceOf(model);
  return !service || (withoutKey && !service.origin) ? undefined : (keyEnv ?? service.key);
}

export function keyOptions(choice: ModelChoice): Pick<ModelOptions, "apiKey" | "headers"> {
  const [service, variable] = [serviceOf(choice.model), keyVariableOf(choice)];
  if (!service || !variable) return {};
  const { keyEnv, keyHeader } = choice;
  const isNeeded = service.origin || keyEnv || keyHeader;
  const apiKey = isNeeded ? requireKey(undefined, variable) : process.env[variable]?.trim();
  // Many servers need no key, and a CI system leaves a secret that it lacks blank.
  if (apiKey === "") say(`${variable} is set but blank, so requests go without a key`);
  const withheld = variable === service.key ? [] : headersOfAccount(service);
  if (!withheld.length && !keyHeader) return { apiKey };
  const given = keyHeader ? { [keyHeader.toLowerCase()]: apiKey } : { authorization: `Bearer ${apiKey}` };
  // A provider takes away a header that is given as null.
  const headers = { ...Object.fromEntries([...withheld, "authorization"].map((name) => [name, null])), ...given };
  return { apiKey, headers };
}

/** The headers that a provider's client adds from the environment. They go with its usual key, and with no other. */
function headersOfAccount({ headers }: Service): string[] {
  if (!headers) return [];
  const custom = (process.env[headers]?.match(/^[^:\n]+(?=:)/gm) ?? []).map((name) => name.trim().toLowerCase());
  return ["openai-organization", "openai-project", ...custom.filter((name) => name !== "anthropic-version")];
}
