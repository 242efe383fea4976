import { type OptionNames, warnOfUnknownOptions } from "../base/unknown-options.js";
import { knownTraits } from "../wires/known-models.js";
import { AnthropicDecoder } from "../wires/messages/read-reply.js";
import { encodeAnthropic } from "../wires/messages/write-request.js";
import { keyOf } from "./api-key.js";
import { anthropicEndpoint } from "./endpoints.js";
import type { Model, ModelOptions } from "./model.js";
import { checkModelOptions, MODEL_OPTIONS } from "./options.js";
import { listedTraits } from "./price-list.js";
import { traitsFor } from "./traits.js";
import { wireModel } from "./wire-model.js";

export interface AnthropicOptions extends ModelOptions {
  /** Prompt caching, which is on unless this is false. */
  caching?: boolean;
}

const OPTIONS: OptionNames<AnthropicOptions> = { ...MODEL_OPTIONS, caching: true };

/** A model on Anthropic's Messages API. The key defaults to `ANTHROPIC_API_KEY`. */
export function anthropic(id: string, options: AnthropicOptions = {}): Model {
  warnOfUnknownOptions("anthropic()", options, OPTIONS);
  checkModelOptions(options);
  const apiKey = keyOf(options.apiKey, "ANTHROPIC_API_KEY");
  return wireModel({
    provider: "anthropic",
    id,
    options: { ...options, apiKey },
    traits: traitsFor(
      { strictTools: true, ...knownTraits(id), ...listedTraits(id, { providerId: "anthropic" }) },
      options,
    ),
    endpoint: anthropicEndpoint(options),
    codec: {
      encode: (request, encodings) => encodeAnthropic(id, options, request, encodings),
      decoder: (listener) => new AnthropicDecoder(listener),
    },
  });
}
