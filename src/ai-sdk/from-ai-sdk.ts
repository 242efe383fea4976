import type { LanguageModel } from "ai";
import { UsageError } from "../base/errors.js";
import type { Model } from "../providers/model.js";
import { traitsFor } from "../providers/traits.js";
import type { ModelRequest } from "../wires/codec.js";
import { plainSchema } from "../wires/strict-schema.js";
import { paramsFor } from "./params.js";
import { promptOf } from "./prompt.js";
import { SdkRequest } from "./sdk-request.js";
import type { CallOptions, SdkModel } from "./spec.js";
import { type AiSdkTraits, defaultTraits } from "./traits.js";

/** A model of any AI SDK provider, for `runAgent`. */
export function fromAiSdk(languageModel: Exclude<LanguageModel, string>, traits: AiSdkTraits = {}): Model {
  const model = checked(languageModel);
  return {
    provider: model.provider,
    id: model.modelId,
    traits: traitsFor(defaultTraits(model, traits), traits),
    send(request, options) {
      const params = paramsFor(model, callFor(request, model.modelId), request);
      return new SdkRequest(model, params, request).stream({ ...options, stallMs: traits.stallMs });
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

function callFor({ system, messages, tools }: ModelRequest, modelId: string): CallOptions {
  const offered = tools.map((tool) => ({
    type: "function" as const,
    name: tool.name,
    description: tool.description,
    inputSchema: plainSchema(tool),
  }));
  return {
    prompt: [...(system ? [{ role: "system" as const, content: system }] : []), ...promptOf(messages, modelId)],
    ...(offered.length && { tools: offered, toolChoice: { type: "auto" } }),
  };
}
