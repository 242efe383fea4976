// A model's temperature, effort and structured output, as a provider package takes them.

import type { RequestOptions } from "../conversation/request-options.js";
import { type AnswerOptions, type ModelRequest, optionAdaptations, optionsFor, outputFormat } from "../wires/codec.js";
import { THINKING_BUDGETS, thinkingFor } from "../wires/messages/write-request.js";
import { ANTHROPIC_RULES, OPENAI_RULES } from "../wires/strict-schema.js";
import { WIRE } from "./reply.js";
import type { CallOptions, Metadata, SdkModel } from "./spec.js";
import { isConverse, isV4 } from "./traits.js";

const isClaude = ({ provider, modelId }: SdkModel): boolean => /anthropic|claude/i.test(`${provider} ${modelId}`);

export function settingsFor(model: SdkModel, options: AnswerOptions, request: ModelRequest) {
  const asked = optionsFor(options, request);
  const { temperature, effort } = asked;
  const rules = isClaude(model) ? ANTHROPIC_RULES : OPENAI_RULES;
  const format = options.structuredOutput ? outputFormat(request, rules) : undefined;
  const own = isV4(model) ? {} : effortOptions(model, asked, request);
  // Left to itself, Anthropic's package may add a tool for the answer and force a call, which changes the run's tools.
  if (format && isClaude(model)) own.anthropic = { ...own.anthropic, structuredOutputMode: "outputFormat" };
  // What is not set stays absent, so that it hides no default of a middleware around the model.
  const settings: Omit<CallOptions, "prompt"> = {
    ...(temperature !== undefined && { temperature }),
    ...(effort && isV4(model) && { reasoning: effort }),
    ...(format && { responseFormat: { type: "json", name: format.name, schema: format.schema } }),
    ...(Object.keys(own).length > 0 && { providerOptions: own }),
  };
  return { settings, droppable: optionAdaptations(asked, format), nullMeansAbsent: format && rules.requiresAll };
}

/** In AI SDK 6, each package has its own option for the effort. */
function effortOptions(model: SdkModel, asked: RequestOptions, request: ModelRequest): Metadata {
  const { provider, modelId } = model;
  const { effort } = asked;
  if (!effort) return {};
  // The SDK's gateway hands options on to the package that the model's id begins with.
  const [maker = provider] = provider === "gateway" ? modelId.split("/") : provider.split(".");
  if (isConverse(model) && !isClaude(model)) return { bedrock: { reasoningConfig: { maxReasoningEffort: effort } } };
  if (isConverse(model) || maker === "anthropic" || provider.includes("anthropic")) {
    const thinking = thinkingFor(modelId.replace(/(\d)\.(\d)/, "$1-$2"), asked, request, WIRE);
    if (!thinking) return {};
    const kind = thinking.effort ? { type: "adaptive" } : { type: "enabled", budgetTokens: thinking.budget };
    return isConverse(model)
      ? { bedrock: { reasoningConfig: { ...kind, maxReasoningEffort: thinking.effort } } }
      : { anthropic: { thinking: kind, effort: thinking.effort } };
  }
  if (/^google\.(?:generative-ai|vertex)/.test(provider) || (provider === "gateway" && maker === "google")) {
    const takesBudget = /gemini-2/.test(modelId);
    const thinkingConfig = takesBudget ? { thinkingBudget: THINKING_BUDGETS[effort] } : { thinkingLevel: effort };
    return { google: { thinkingConfig } };
  }
  return { [maker === "azure" ? "openai" : maker]: { reasoningEffort: effort } };
}
