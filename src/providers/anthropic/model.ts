import { knownTraits, traitsFor } from "../catalog.js";
import { anthropicClient, requireKey } from "../clients.js";
import type { Model } from "../model.js";
import { listedTraits } from "../price-list.js";
import { wireModel } from "../wire-model.js";
import { AnthropicDecoder } from "./decode.js";
import { type AnthropicOptions, encodeAnthropic } from "./encode.js";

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
    connect: () => anthropicClient({ ...options, apiKey }),
    codec: {
      path: "/v1/messages",
      encode: (request) => encodeAnthropic(id, options, request),
      decoder: (listener) => new AnthropicDecoder(listener),
    },
  });
}
