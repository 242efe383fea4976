// The checks of a model's options, made when the model is.

import { UsageError } from "../base/errors.js";
import { isObject } from "../base/json.js";
import type { OptionNames } from "../base/unknown-options.js";
import { EFFORTS } from "../conversation/request-options.js";
import type { AnswerOptions } from "../wires/codec.js";
import type { ModelOptions } from "./model.js";

export const MODEL_OPTIONS: OptionNames<ModelOptions> = {
  baseURL: true,
  apiKey: true,
  headers: true,
  query: true,
  fetch: true,
  temperature: true,
  effort: true,
  structuredOutput: true,
  maxTokens: true,
  maxTokensCeiling: true,
  contextWindow: true,
  price: true,
  strictTools: true,
  forcedCalls: true,
  stallMs: true,
  extraBody: true,
};

const MAX_TEMPERATURE = 2;

function refuse(name: string, wanted: string, given?: unknown): never {
  const shown = typeof given === "string" ? JSON.stringify(given) : String(given);
  throw new UsageError("invalid_option", `${name} must be ${wanted}${given === undefined ? "" : `, and is ${shown}`}`);
}

export function checkAnswerOptions({ temperature, effort, structuredOutput }: AnswerOptions): void {
  const isInRange = typeof temperature === "number" && temperature >= 0 && temperature <= MAX_TEMPERATURE;
  if (temperature !== undefined && !isInRange)
    refuse("temperature", `a number from 0 to ${MAX_TEMPERATURE}`, temperature);
  if (effort !== undefined && !EFFORTS.includes(effort)) refuse("effort", `one of ${EFFORTS.join(", ")}`, effort);
  if (structuredOutput !== undefined && typeof structuredOutput !== "boolean")
    refuse("structuredOutput", "true or false", structuredOutput);
}

/** No value is shown that could hold a key. */
export function checkModelOptions(options: ModelOptions): void {
  checkAnswerOptions(options);
  const { apiKey, query = {}, extraBody } = options;
  if (!["string", "function"].includes(typeof (apiKey ?? "")))
    refuse("apiKey", "a string, or a function that gives one");
  const isPlain = isObject(query) && !(Symbol.iterator in query);
  if (!isPlain || Object.values(query).some((value) => value !== undefined && typeof value !== "string"))
    refuse("query", 'an object of strings, such as { "api-version": "preview" }');
  const tools = extraBody?.tools ?? [];
  if (!Array.isArray(tools) || !tools.every(isObject))
    refuse("extraBody.tools", "a list of tools, as the provider's API takes them");
}
