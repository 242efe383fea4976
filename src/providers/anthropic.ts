import { knownTraits } from "../wires/known-models.js";
import { AnthropicDecoder } from "../wires/messages/read-reply.js";
import { encodeAnthropic } from "../wires/messages/write-request.js";
import { anthropicEndpoint, requireKey } from "./endpoints.js";
import type { Model, ModelOptions } from "./model.js";
import { listedTraits } from "./price-list.js";
import { traitsFor } from "./traits.js";
import { wireModel } from "./wire-model.js";

export interface AnthropicOptions extends ModelOptions {
  /** Prompt caching, which is on unless this is false. */
  caching?: boolean;
}

/** A model on Anthropic's Messages API. The key defaults to `ANTHROPIC_API_KEY`. */
export function anthropic(id: string, options: AnthropicOptions = {}): Model {
  const apiKey = requireKey(options.apiKey, "ANTHROPIC_API_KEY");
  return wireModel({
    provider: "anthropic",
    id,
    options,
    traits: traitsFor(
      { strictTools: true, ...knownTraits(id), ...listedTraits(id, { providerId: "anthropic" }) },
      options,
    ),
    endpoint: anthropicEndpoint({ ...options, apiKey }),
    codec: {
      encode: (request, encodings) => encodeAnthropic(id, options, request, encodings),
      decoder: (listener) => new AnthropicDecoder(listener),
    },
  });
}
