// Where each provider's requests go, and with which headers. The variables are those that its official client reads.

import { UsageError } from "../base/errors.js";
import type { ModelOptions } from "./model.js";

export interface Endpoint {
  url: URL;
  headers: Record<string, string>;
}

type GivenHeaders = Record<string, string | null | undefined>;

const ANTHROPIC_VERSION = "2026-10-21";

const variable = (name: string): string | undefined => process.env[name]?.trim() || undefined;
const bearer = (key: string | undefined) => (key ? `Bearer ${key}` : undefined);

export function checkBaseUrl(baseURL: string | undefined): void {
  if (baseURL === undefined || (URL.canParse(baseURL) && /^https?:$/.test(new URL(baseURL).protocol))) return;
  throw new UsageError("invalid_base_url", `the base URL must start with http:// or https://, and is "${baseURL}"`);
}

export function requireKey(given: string | undefined, variable: string): string {
  const key = given ?? process.env[variable];
  if (key === undefined) throw new UsageError("missing_key", `no API key: set ${variable}`);
  if (!key.trim())
    throw new UsageError("missing_key", `no API key: ${given === undefined ? variable : "apiKey"} is set but blank`);
  return key.trim();
}

export const anthropicEndpoint = ({ baseURL, apiKey, headers }: ModelOptions): Endpoint =>
  endpoint(baseURL ?? variable("ANTHROPIC_BASE_URL") ?? "https://api.anthropic.com", "/v1/messages", [
    { "anthropic-version": ANTHROPIC_VERSION, authorization: bearer(apiKey) },
    headersIn("ANTHROPIC_CUSTOM_HEADERS"),
    headers,
  ]);

export const openaiEndpoint = ({ baseURL, apiKey, headers }: ModelOptions): Endpoint =>
  endpoint(baseURL ?? variable("OPENAI_BASE_URL") ?? "https://api.openai.com/v1", "/responses", [
    { "openai-organization": variable("OPENAI_ORG_ID"), "openai-project": variable("OPENAI_PROJECT_ID") },
    headersIn("OPENAI_CUSTOM_HEADERS"),
    { authorization: bearer(apiKey) },
    headers,
  ]);

/** The server is not OpenAI's, so nothing that the environment holds for OpenAI is sent. */
export const compatibleEndpoint = ({ baseURL = "", apiKey, headers }: ModelOptions): Endpoint =>
  endpoint(baseURL, "/chat/completions", [{ authorization: bearer(apiKey) }, headers]);

/** One `Name: value` a line. */
function headersIn(name: string): GivenHeaders {
  const lines = [...(variable(name) ?? "").matchAll(/^([^:\n]*):(.*)$/gm)];
  return Object.fromEntries(lines.map(([, header = "", value = ""]) => [header.trim(), value.trim()]));
}

/** Of the layers of headers, a later one wins, and its `null` takes a header away. */
function endpoint(baseURL: string, path: string, layers: (GivenHeaders | undefined)[]): Endpoint {
  checkBaseUrl(baseURL);
  const url = new URL(baseURL);
  url.pathname = url.pathname.replace(/\/$/, "") + path;
  const headers: Record<string, string> = {
    "content-type": "application/json",
    accept: "text/event-stream, application/json",
    "user-agent": "unloop",
  };
  for (const [name, value] of layers.flatMap((layer) => Object.entries(layer ?? {}))) {
    if (value === null) delete headers[name.toLowerCase()];
    else if (value !== undefined) headers[name.toLowerCase()] = value;
  }
  return { url, headers };
}
