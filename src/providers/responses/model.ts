import { knownTraits, traitsFor } from "../catalog.js";
import { openaiClient, requireKey } from "../clients.js";
import type { Model, ModelOptions } from "../model.js";
import { listedTraits } from "../price-list.js";
import { wireModel } from "../wire-model.js";
import { ResponsesDecoder } from "./decode.js";
import { encodeResponses } from "./encode.js";

/** A model on OpenAI's Responses API, which current models need for tools. The key defaults to `OPENAI_API_KEY`. */
export function openai(id: string, options: ModelOptions = {}): Model {
  const apiKey = requireKey(options.apiKey, "OPENAI_API_KEY");
  return wireModel({
    provider: "openai",
    id,
    options,
    traits: traitsFor(
      { forcedCalls: true, strictTools: true, ...knownTraits(id), ...listedTraits(id, { providerId: "openai" }) },
      options,
    ),
    connect: () => openaiClient({ ...options, apiKey }, true),
    codec: {
      path: "/responses",
      encode: (request) => encodeResponses(id, options, request),
      decoder: (listener) => new ResponsesDecoder(listener),
    },
  });
}
