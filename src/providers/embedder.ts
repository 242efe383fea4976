import { setTimeout as sleep } from "node:timers/promises";
import { UsageError } from "../base/errors.js";
import { asArray, asNumber, asObject, type Json, type JsonObject } from "../base/json.js";
import { type OptionNames, warnOfUnknownOptions } from "../base/unknown-options.js";
import type { Decoder } from "../wires/codec.js";
import { receive } from "../wires/receive.js";
import { compatibleEndpoint } from "./endpoints.js";
import type { ModelOptions } from "./model.js";
import { checkModelOptions } from "./options.js";
import { unlessStalled } from "./stall-watch.js";
import { postWithKey } from "./wire-model.js";

export type Purpose = "query" | "document";

/** Anything that turns texts into vectors, of which the nearer mean more nearly the same. */
export interface Embedder {
  /** Vectors are stored under it, so it must change whenever they would. */
  id: string;
  /** One vector for each text, in order. Some models want a prefix that depends on `purpose`. */
  embed(texts: string[], purpose: Purpose): PromiseLike<readonly ArrayLike<number>[]> | readonly ArrayLike<number>[];
  /** The cosine below which two texts are unrelated. It depends on the model. */
  minSimilarity?: number;
}

export interface EmbedderOptions
  extends Pick<ModelOptions, "apiKey" | "headers" | "query" | "fetch" | "stallMs" | "extraBody">,
    Pick<Embedder, "minSimilarity"> {
  baseURL: string;
  /** Put before each text, such as `{ query: "query: ", document: "passage: " }` for E5. */
  prefixes?: Partial<Record<Purpose, string>>;
}

const OPTIONS: OptionNames<EmbedderOptions> = {
  baseURL: true,
  apiKey: true,
  headers: true,
  query: true,
  fetch: true,
  stallMs: true,
  extraBody: true,
  minSimilarity: true,
  prefixes: true,
};

/** Before each new try after a passing fault, unless the server names a wait. */
const WAITS_MS = [250, 1000, 4000];
const MAX_WAIT_MS = 60_000;

/** An embedding model on any server with OpenAI's `/embeddings`. No key is taken from the environment. */
export function compatibleEmbedder(model: string, options: EmbedderOptions): Embedder {
  warnOfUnknownOptions("compatibleEmbedder()", options ?? {}, OPTIONS);
  if (typeof model !== "string" || !model) throw new UsageError("invalid_model", "an embedder needs a model id");
  if (!options?.baseURL)
    throw new UsageError("missing_base_url", "an embedder needs a base URL, such as http://localhost:8080/v1");
  checkModelOptions(options);
  const { prefixes = {}, extraBody, minSimilarity, stallMs } = options;
  const endpoint = compatibleEndpoint(options, "/embeddings");
  const settings = [prefixes.document, extraBody].map((setting) => setting && JSON.stringify(setting));
  return {
    // llama-server answers with the model that it was started with, whichever is named, so the address is in the id.
    id: [`${model} at ${endpoint.url.origin}${endpoint.url.pathname}`, ...settings].filter(Boolean).join(" "),
    minSimilarity,
    async embed(texts, purpose) {
      const input = texts.map((text) => `${prefixes[purpose] ?? ""}${text}`);
      const body = Buffer.from(JSON.stringify({ model, input, ...extraBody }));
      const watching = { signal: new AbortController().signal, stallMs, maxTokens: 0, isBuffering: () => false };
      for (let tries = 0; ; tries++) {
        const decoder = new VectorDecoder();
        const result = await unlessStalled(watching, (signal) =>
          postWithKey(endpoint, options, body, signal, (response) => receive(response, decoder, [])),
        );
        if (result.type === "reply") return decoder.vectors();
        const isPassing = ["transient", "rate_limit"].includes(result.kind) && tries < WAITS_MS.length;
        const waitMs = result.retryAfterMs ?? WAITS_MS[tries] ?? 0;
        if (!isPassing || waitMs > MAX_WAIT_MS) throw new Error(result.message);
        await sleep(waitMs);
      }
    },
  };
}

class VectorDecoder implements Decoder {
  readonly isBuffering = false;
  isDone = false;
  error: Json | undefined;
  private items: Json[] = [];

  event(data: JsonObject): void {
    this.whole(data);
  }

  whole(body: JsonObject): void {
    this.error = body.error ?? undefined;
    this.items = asArray(body.data);
    this.isDone = true;
  }

  result(): ReturnType<Decoder["result"]> {
    return { type: "reply", parts: [], finish: "stop" };
  }

  /** The items may come in any order. Gemini leaves out an index of 0. */
  vectors(): number[][] {
    const items = this.items.map((item) => asObject(item) ?? {});
    const indexOf = ({ index }: JsonObject) => asNumber(index) ?? 0;
    return items
      .sort((one, other) => indexOf(one) - indexOf(other))
      .map(({ embedding }) => asArray(embedding).map((value) => asNumber(value) ?? Number.NaN));
  }
}
