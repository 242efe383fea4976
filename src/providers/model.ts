import type { ToolSpec } from "../reading/schema.js";
import type { Adaptation, Message, ModelResult } from "../recovery/messages.js";
import type { Price } from "../recovery/spending.js";
import type { ModelTraits, RequestPlan } from "../recovery/state.js";

export interface ModelRequest {
  system?: string;
  /** The run's own history: read it before `send` returns, or copy it. */
  messages: readonly Message[];
  /** The same array, with the same content, on every request of a run, until the provider refuses one of them. */
  tools: readonly ToolSpec[];
  choice: RequestPlan["choice"];
  maxTokens?: number;
  adaptations: readonly Adaptation[];
}

export interface SendOptions {
  /** Once this aborts, `send` returns promptly, and what it returns is not used. */
  signal: AbortSignal;
  onDelta(kind: "text" | "reasoning", text: string): void;
}

/** Anything that can answer a request. A provider's failure is returned as a fault, never thrown. */
export interface Model {
  provider: string;
  id: string;
  traits: ModelTraits;
  send(request: ModelRequest, options: SendOptions): Promise<ModelResult>;
}

export interface ModelOptions {
  /** As the wire's official client takes it. */
  baseURL?: string;
  apiKey?: string;
  headers?: Record<string, string>;
  /** More fields for the body of every request, such as `temperature` or `thinking`. */
  extraBody?: Record<string, unknown>;
  /** Used in place of Node's HTTP client, for a proxy or a test. */
  fetch?: typeof fetch;
  /** The output cap of the first request. */
  maxTokens?: number;
  /** The highest that the cap may be raised to. */
  maxTokensCeiling?: number;
  contextWindow?: number;
  price?: Price;
  /** Ask the provider to hold arguments to the schema, for the tools whose schema allows it. */
  strictTools?: boolean;
  forcedCalls?: boolean;
  /** How long a stream may go without progress from the model. Keep-alives do not count. */
  stallMs?: number;
}
