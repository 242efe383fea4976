import type { ModelResult } from "../conversation/messages.js";
import type { OnWords } from "../conversation/reply-events.js";
import type { Price } from "../recovery/spending.js";
import type { ModelTraits } from "../recovery/state.js";
import type { Encodings, ModelRequest, WriteOptions } from "../wires/codec.js";
import type { ApiKey } from "./api-key.js";

export interface SendOptions {
  /** Once this aborts, `send` returns promptly, and what it returns is not used. */
  signal: AbortSignal;
  onDelta: OnWords;
  encodings?: Encodings;
}

/** Anything that can answer a request. A provider's failure is returned as a fault, never thrown. */
export interface Model {
  provider: string;
  id: string;
  traits: ModelTraits;
  send(request: ModelRequest, options: SendOptions): Promise<ModelResult>;
}

/** A model, and those that take over from it. */
export interface Models {
  model: Model;
  fallbacks: Model[];
}

export interface ModelOptions extends Omit<WriteOptions, "portable"> {
  /** As the wire's official client takes it. */
  baseURL?: string;
  apiKey?: ApiKey;
  /** `null` takes a header away. */
  headers?: Record<string, string | null | undefined>;
  /** Parameters for the URL of every request, such as Azure's `api-version`. */
  query?: Record<string, string>;
  /** Used in place of Node's HTTP client, as for a test. */
  fetch?: typeof fetch;
  /** The output cap of the first request. */
  maxTokens?: number;
  /** The highest that the cap may be raised to. */
  maxTokensCeiling?: number;
  contextWindow?: number;
  price?: Price;
  forcedCalls?: boolean;
  /** How long a stream may go without progress from the model. Keep-alives do not count. */
  stallMs?: number;
}
