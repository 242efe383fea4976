import { UsageError } from "../recovery/usage-error.js";
import { lazily } from "./lazy.js";
import type { ModelOptions } from "./model.js";
import { carrying, type Exchange, exchangeFetch } from "./transport.js";

const loadAnthropic = lazily(() => import("@anthropic-ai/sdk/client"));
const loadOpenai = lazily(() => import("openai"));

/** Sends a body that is already encoded. The response is left in the exchange. */
export type Post = (path: string, body: Uint8Array, exchange: Exchange) => Promise<unknown>;

/** Retries, time-outs and tracing are unloop's own: the client's would escape the budgets. */
const COMMON = { maxRetries: 0, timeout: 2 ** 31 - 1, fetch: exchangeFetch };
const HEADERS = { "content-type": "application/json", accept: "text/event-stream, application/json" };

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

export async function anthropicClient({ baseURL, apiKey, headers }: ModelOptions): Promise<Post> {
  const { BaseAnthropic } = await loadAnthropic();
  const client = new BaseAnthropic({ ...COMMON, baseURL, apiKey, defaultHeaders: headers, openTelemetry: false });
  return (path, body, exchange) =>
    client.post(path, { body, headers: HEADERS, fetchOptions: carrying(exchange) }).asResponse();
}

/** For a server that is not OpenAI's, nothing that the environment holds for OpenAI is sent. */
export async function openaiClient({ baseURL, apiKey, headers }: ModelOptions, isOpenAi: boolean): Promise<Post> {
  const { OpenAI } = await loadOpenai();
  const ambient = isOpenAi
    ? []
    : (process.env.OPENAI_CUSTOM_HEADERS ?? "").split("\n").filter((line) => line.includes(":"));
  const withheld = Object.fromEntries(ambient.map((line) => [line.slice(0, line.indexOf(":")).trim(), null]));
  const client = new OpenAI({
    ...COMMON,
    baseURL,
    apiKey: apiKey || "unused",
    ...(!isOpenAi && { organization: null, project: null, adminAPIKey: null }),
    defaultHeaders: { ...withheld, authorization: apiKey ? `Bearer ${apiKey}` : null, ...headers },
  });
  return (path, body, exchange) =>
    client.post(path, { body, headers: HEADERS, fetchOptions: carrying(exchange) }).asResponse();
}
