import { UsageError } from "../base/errors.js";
import { own } from "../base/json.js";
import type { ModelChoice } from "../jobs/model-choice.js";
import { withFullUrl } from "../jobs/model-choice.js";
import { anthropic } from "../providers/anthropic.js";
import { openaiCompatible } from "../providers/compatible.js";
import type { Model, ModelOptions } from "../providers/model.js";
import { openai } from "../providers/openai.js";
import { replayModel } from "../providers/recording.js";
import { openLocalModel } from "./local-model.js";
import { say } from "./output.js";

/** What each provider's client takes from the environment, and where it goes by itself. */
export const SERVICES: Record<string, { key: string; url?: string; origin?: string }> = {
  anthropic: { key: "ANTHROPIC_API_KEY", url: "ANTHROPIC_BASE_URL", origin: "https://api.anthropic.com" },
  openai: { key: "OPENAI_API_KEY", url: "OPENAI_BASE_URL", origin: "https://api.openai.com" },
  compatible: { key: "UNLOOP_API_KEY" },
};

/** The variable whose value goes with the model's requests. */
export function keyVariableOf({ model, withoutKey }: ModelChoice): string | undefined {
  const { provider } = splitName(model);
  return withoutKey && provider === "compatible" ? undefined : own(SERVICES, provider)?.key;
}

export const PROVIDERS: Record<
  string,
  (id: string, options: ModelOptions, choice: ModelChoice) => Model | Promise<Model>
> = {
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

export function splitName(model: string): { provider: string; id: string } {
  const [provider = "", ...rest] = model.split(":");
  return { provider: provider.toLowerCase(), id: rest.join(":") };
}

export async function createModel(choice: ModelChoice, more: ModelOptions = {}): Promise<Model> {
  const { provider, id } = splitName(choice.model);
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

const models = new Map<string, Promise<Model>>();

/** The model that a job's payload names, with the key from this process's environment. Jobs share its connections. */
export function modelForJob(choice: ModelChoice): Promise<Model> {
  const whole = withFullUrl(choice);
  const key = JSON.stringify(whole);
  const model = models.get(key) ?? createModel(whole);
  // A replay keeps its place in the recording, so each job needs its own.
  if (!choice.model.startsWith("replay:")) models.set(key, model);
  return model;
}
