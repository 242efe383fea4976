// Where each provider's requests go, and with which headers. The variables are those that its official client reads.

import { UsageError } from "../base/errors.js";
import type { ModelOptions } from "./model.js";

export interface Endpoint {
  url: URL;
  headers(key: string | undefined): Record<string, string>;
}

type GivenHeaders = Record<string, string | null | undefined>;

const ANTHROPIC_VERSION = "2026-10-21";

const variable = (name: string): string | undefined => process.env[name]?.trim() || undefined;
const bearer = (key: string | undefined) => ({ authorization: key ? `Bearer ${key}` : undefined });

export function checkBaseUrl(baseURL: string | undefined): void {
  if (baseURL === undefined || (URL.canParse(baseURL) && /^https?:$/.test(new URL(baseURL).protocol))) return;
  throw new UsageError("invalid_base_url", `the base URL must start with http:// or https://, and is "${baseURL}"`);
}

export function anthropicEndpoint({ baseURL, query, headers }: ModelOptions): Endpoint {
  const custom = headersIn("ANTHROPIC_CUSTOM_HEADERS");
  return {
    url: urlOf(baseURL ?? variable("ANTHROPIC_BASE_URL") ?? "https://api.anthropic.com", "/v1/messages", query),
    headers: (key) => layered({ "anthropic-version": ANTHROPIC_VERSION }, bearer(key), custom, headers),
  };
}

export function openaiEndpoint({ baseURL, query, headers }: ModelOptions): Endpoint {
  const account = { "openai-organization": variable("OPENAI_ORG_ID"), "openai-project": variable("OPENAI_PROJECT_ID") };
  const custom = headersIn("OPENAI_CUSTOM_HEADERS");
  return {
    url: urlOf(baseURL ?? variable("OPENAI_BASE_URL") ?? "https://api.openai.com/v1", "/responses", query),
    headers: (key) => layered(account, custom, bearer(key), headers),
  };
}

/** The server is not OpenAI's, so nothing that the environment holds for OpenAI is sent. */
export const compatibleEndpoint = (
  { baseURL = "", query, headers }: ModelOptions,
  path = "/chat/completions",
): Endpoint => ({
  url: urlOf(baseURL, path, query),
  headers: (key) => layered(bearer(key), headers),
});

/** One `Name: value` a line. */
function headersIn(name: string): GivenHeaders {
  const lines = [...(variable(name) ?? "").matchAll(/^([^:\n]*):(.*)$/gm)];
  return Object.fromEntries(lines.map(([, header = "", value = ""]) => [header.trim(), value.trim()]));
}

function urlOf(baseURL: string, path: string, query: ModelOptions["query"] = {}): URL {
  checkBaseUrl(baseURL);
  const url = new URL(baseURL);
  url.pathname = url.pathname.replace(/\/$/, "") + path;
  for (const [name, value] of Object.entries(query)) if (value !== undefined) url.searchParams.set(name, value);
  return url;
}

/** Of the layers of headers, a later one wins, and its `null` takes a header away. */
function layered(...layers: (GivenHeaders | undefined)[]): Record<string, string> {
  const headers: Record<string, string> = {
    "content-type": "application/json",
    accept: "text/event-stream, application/json",
    "user-agent": "unloop",
  };
  for (const [name, value] of layers.flatMap((layer) => Object.entries(layer ?? {}))) {
    if (value === null) delete headers[name.toLowerCase()];
    else if (value !== undefined) headers[name.toLowerCase()] = value;
  }
  return headers;
}
