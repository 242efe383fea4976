import type { LanguageModel } from "ai";
import { UsageError } from "../base/errors.js";
import { type OptionNames, warnOfUnknownOptions } from "../base/unknown-options.js";
import type { Model } from "../providers/model.js";
import { checkAnswerOptions } from "../providers/options.js";
import { traitsFor } from "../providers/traits.js";
import type { AnswerOptions, ModelRequest } from "../wires/codec.js";
import { explainMedia, unsendable } from "../wires/media.js";
import { plainSchema } from "../wires/strict-schema.js";
import { paramsFor } from "./params.js";
import { promptOf } from "./prompt.js";
import { SdkRequest } from "./sdk-request.js";
import { settingsFor } from "./settings.js";
import type { CallOptions, SdkModel } from "./spec.js";
import { type AiSdkTraits, defaultTraits, isV4 } from "./traits.js";

export interface AiSdkOptions extends AiSdkTraits, AnswerOptions {}

const OPTIONS: OptionNames<AiSdkOptions> = {
  temperature: true,
  effort: true,
  structuredOutput: true,
  maxTokens: true,
  maxTokensCeiling: true,
  contextWindow: true,
  price: true,
  forcedCalls: true,
  ignoresToolChoice: true,
  stallMs: true,
};

/** A model of any AI SDK provider, for `runAgent`. */
export function fromAiSdk(languageModel: Exclude<LanguageModel, string>, options: AiSdkOptions = {}): Model {
  const model = checked(languageModel);
  warnOfUnknownOptions("fromAiSdk()", options, OPTIONS);
  checkAnswerOptions(options);
  return {
    provider: model.provider,
    id: model.modelId,
    traits: traitsFor(defaultTraits(model, options), options),
    async send(request, sendOptions) {
      let call: CallOptions;
      try {
        call = callFor(request, model);
      } catch (error) {
        return unsendable(error);
      }
      const { settings, droppable, nullMeansAbsent } = settingsFor(model, options, request);
      const sent = new SdkRequest(model, paramsFor(model, { ...call, ...settings }, request), request, droppable);
      const result = await sent.stream({ ...sendOptions, stallMs: options.stallMs });
      if (result.type === "fault") return explainMedia(result, request.messages, model.modelId);
      return nullMeansAbsent ? { ...result, nullMeansAbsent } : result;
    },
  };
}

function checked(given: unknown): SdkModel {
  const model = given as Partial<SdkModel> | undefined;
  if (typeof model?.doStream !== "function") {
    const advice = typeof given === "string" ? `, not its id: pass gateway(${JSON.stringify(given)})` : "";
    throw new UsageError("invalid_model", `fromAiSdk needs a language model from an AI SDK provider${advice}`);
  }
  if (!["v3", "v4"].includes(String(model.specificationVersion))) {
    throw new UsageError(
      "invalid_model",
      `${model.modelId} follows specification ${model.specificationVersion}: install the version of its provider package that goes with AI SDK 6 or 7`,
    );
  }
  return model as SdkModel;
}

function callFor({ system, messages, tools }: ModelRequest, model: SdkModel): CallOptions {
  const offered = tools.map((tool) => ({
    type: "function" as const,
    name: tool.name,
    description: tool.description,
    inputSchema: plainSchema(tool),
  }));
  return {
    prompt: [
      ...(system ? [{ role: "system" as const, content: system }] : []),
      ...promptOf(messages, model.modelId, isV4(model)),
    ],
    ...(offered.length && { tools: offered, toolChoice: { type: "auto" } }),
  };
}
