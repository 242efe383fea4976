import { warnOfUnknownOptions } from "../base/unknown-options.js";
import { knownTraits } from "../wires/known-models.js";
import { ResponsesDecoder } from "../wires/responses/read-reply.js";
import { encodeResponses } from "../wires/responses/write-request.js";
import { keyOf } from "./api-key.js";
import { openaiEndpoint } from "./endpoints.js";
import type { Model, ModelOptions } from "./model.js";
import { checkModelOptions, MODEL_OPTIONS } from "./options.js";
import { listedTraits } from "./price-list.js";
import { traitsFor } from "./traits.js";
import { wireModel } from "./wire-model.js";

/** A model on OpenAI's Responses API, which current models need for tools. The key defaults to `OPENAI_API_KEY`. */
export function openai(id: string, options: ModelOptions = {}): Model {
  warnOfUnknownOptions("openai()", options, MODEL_OPTIONS);
  checkModelOptions(options);
  // Azure's dated API takes its key in a header of its own.
  const hasAzureKey = Object.keys(options.headers ?? {}).some((name) => name.toLowerCase() === "api-key");
  const isKeyless = hasAzureKey && options.apiKey === undefined && !process.env.OPENAI_API_KEY;
  const apiKey = isKeyless ? undefined : keyOf(options.apiKey, "OPENAI_API_KEY");
  return wireModel({
    provider: "openai",
    id,
    options: { ...options, apiKey },
    traits: traitsFor(
      { forcedCalls: true, strictTools: true, ...knownTraits(id), ...listedTraits(id, { providerId: "openai" }) },
      options,
    ),
    endpoint: openaiEndpoint(options),
    codec: {
      encode: (request, encodings) => encodeResponses(id, options, request, encodings),
      decoder: (listener) => new ResponsesDecoder(listener),
    },
  });
}
