import { UsageError } from "../base/errors.js";
import { own } from "../base/json.js";
import { type ModelChoice, splitName, withFullUrl } from "../jobs/model-choice.js";
import { anthropic } from "../providers/anthropic.js";
import { openaiCompatible } from "../providers/compatible.js";
import type { Model, ModelOptions, Models } from "../providers/model.js";
import { openai } from "../providers/openai.js";
import { replayModel } from "../providers/recording.js";
import { openLocalModel } from "./local-model.js";
import { keyOptions } from "./model-key.js";

export const PROVIDERS: Record<
  string,
  (id: string, options: ModelOptions, choice: ModelChoice) => Model | Promise<Model>
> = {
  anthropic: (id, options) => anthropic(id, options),
  openai: (id, options) => openai(id, options),
  compatible(id, { baseURL, ...options }, { server }) {
    if (baseURL) return openaiCompatible(id, { ...options, baseURL, server });
    throw new UsageError(
      "missing_base_url",
      "a compatible model needs --base-url, or baseUrl in the config, such as http://localhost:8080/v1",
    );
  },
  local: (name, options) => openLocalModel(name, options),
  replay: (path) => replayModel(path),
};

/** One model, without its fallbacks. */
export async function createModel(choice: ModelChoice, more: ModelOptions = {}): Promise<Model> {
  const { provider, id } = splitName(choice.model);
  const create = own(PROVIDERS, provider);
  if (!create)
    throw new UsageError(
      "unknown_provider",
      `unknown provider "${provider}". Write PROVIDER:ID, with one of: ${Object.keys(PROVIDERS).join(", ")}`,
    );
  if (!id && provider !== "local")
    throw new UsageError("invalid_model", `"${choice.model}" lacks a model id. Write ${provider}:ID`);
  const { baseUrl: baseURL, query, price, contextWindow, stall: stallMs } = choice;
  const { temperature, effort, structuredOutput, extraBody } = choice;
  const caps = { maxTokens: choice.maxOutputTokens, maxTokensCeiling: choice.maxOutputTokensCeiling };
  const answers = { temperature, effort, structuredOutput, extraBody };
  const options = { baseURL, query, ...keyOptions(choice), price, contextWindow, stallMs, ...caps, ...answers };
  return create(id, { ...options, ...more }, choice);
}

/** The models that a job's payload names, with the keys from this process's environment. Jobs share their connections. */
export async function modelsForJob({ fallbacks: others = [], ...main }: ModelChoice): Promise<Models> {
  const model = await sharedModel(main);
  const fallbacks: Model[] = [];
  for (const choice of others) {
    try {
      fallbacks.push(await sharedModel(choice));
    } catch (cause) {
      if (!(cause instanceof UsageError)) throw cause;
      throw new UsageError(cause.code, `the fallback "${choice.model}" cannot be used: ${cause.message}`, { cause });
    }
  }
  return { model, fallbacks };
}

const models = new Map<string, Promise<Model>>();

function sharedModel(choice: ModelChoice): Promise<Model> {
  const whole = withFullUrl(choice);
  const key = JSON.stringify(whole);
  const model = models.get(key) ?? createModel(whole);
  // A replay keeps its place in the recording, so each job needs its own.
  if (!choice.model.startsWith("replay:")) models.set(key, model);
  return model;
}
