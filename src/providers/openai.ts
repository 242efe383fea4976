import { knownTraits } from "../wires/known-models.js";
import { ResponsesDecoder } from "../wires/responses/read-reply.js";
import { encodeResponses } from "../wires/responses/write-request.js";
import { openaiEndpoint, requireKey } from "./endpoints.js";
import type { Model, ModelOptions } from "./model.js";
import { listedTraits } from "./price-list.js";
import { traitsFor } from "./traits.js";
import { wireModel } from "./wire-model.js";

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
    endpoint: openaiEndpoint({ ...options, apiKey }),
    codec: {
      encode: (request, encodings) => encodeResponses(id, options, request, encodings),
      decoder: (listener) => new ResponsesDecoder(listener),
    },
  });
}
