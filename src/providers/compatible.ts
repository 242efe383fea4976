import { UsageError } from "../base/errors.js";
import { type OptionNames, warnOfUnknownOptions } from "../base/unknown-options.js";
import { type Quirks, SERVERS, type ServerName, STANDARD, serverAt } from "../wires/chat/quirks.js";
import { ChatDecoder } from "../wires/chat/read-reply.js";
import { encodeChat } from "../wires/chat/write-request.js";
import { checkBaseUrl, compatibleEndpoint } from "./endpoints.js";
import type { Model, ModelOptions } from "./model.js";
import { checkModelOptions, MODEL_OPTIONS } from "./options.js";
import { listedTraits, type PricedHost } from "./price-list.js";
import { traitsFor } from "./traits.js";
import { wireModel } from "./wire-model.js";

export interface CompatibleOptions extends ModelOptions {
  baseURL: string;
  /** Sets the quirks of a known server. Hosted ones and Ollama are known by their URL. */
  server?: ServerName;
  quirks?: Partial<Quirks>;
}

const OPTIONS: OptionNames<CompatibleOptions> = { ...MODEL_OPTIONS, server: true, quirks: true };

/** A model on any Chat Completions server. No key is taken from the environment. */
export function openaiCompatible(id: string, options: CompatibleOptions): Model {
  warnOfUnknownOptions("openaiCompatible()", options ?? {}, OPTIONS);
  if (!options?.baseURL)
    throw new UsageError("missing_base_url", "a compatible server needs a base URL, such as http://localhost:8080/v1");
  checkBaseUrl(options.baseURL);
  checkModelOptions(options);
  const server = options.server ?? serverAt(options.baseURL);
  if (server && !Object.hasOwn(SERVERS, server)) {
    throw new UsageError("unknown_server", `unknown server "${server}". Known: ${Object.keys(SERVERS).join(", ")}`);
  }
  const quirks: Quirks = { ...STANDARD, ...(server && SERVERS[server]), ...options.quirks };
  const { forcedCalls, ignoresToolChoice, strictTools } = quirks;
  const host = hostOf(options.baseURL, server);
  return wireModel({
    provider: "compatible",
    id,
    options,
    traits: traitsFor({ forcedCalls, ignoresToolChoice, strictTools, ...(host && listedTraits(id, host)) }, options),
    endpoint: compatibleEndpoint(options),
    codec: {
      encode: (request, encodings) => encodeChat(id, options, quirks, request, encodings),
      decoder: (listener, tools) => new ChatDecoder(listener, tools),
    },
  });
}

/** The price list's names for the hosted servers. */
const LISTED_AS: Partial<Record<ServerName, string>> = {
  deepseek: "deepseek",
  kimi: "moonshotai",
  groq: "groq",
  mistral: "mistral",
  gemini: "google",
  openrouter: "openrouter",
};

/** A server of the user's own has no price, and its window is whatever it was started with. */
function hostOf(baseURL: string, server: ServerName | undefined): PricedHost | undefined {
  const providerId = server && LISTED_AS[server];
  if (providerId) return { providerId };
  return /^https:/i.test(baseURL) ? { providerApiUrl: baseURL } : undefined;
}
