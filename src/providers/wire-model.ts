import type { ModelResult, ProviderFault } from "../recovery/messages.js";
import type { ModelTraits } from "../recovery/state.js";
import { messageOf, UsageError } from "../recovery/usage-error.js";
import { checkBaseUrl, type Post } from "./clients.js";
import type { Codec } from "./codec.js";
import { transient } from "./faults.js";
import type { Model, ModelOptions, ModelRequest, SendOptions } from "./model.js";
import { receive } from "./receive.js";
import { StallWatch } from "./stall-watch.js";
import type { Exchange } from "./transport.js";

interface Wire {
  provider: string;
  id: string;
  traits: ModelTraits;
  options: ModelOptions;
  codec: Codec;
  /** Loads the official client, on the first request. */
  connect(): Promise<Post>;
}

/** A model behind HTTP. */
export function wireModel(wire: Wire): Model {
  const { provider, id, traits, options } = wire;
  if (typeof id !== "string" || !id) throw new UsageError("invalid_model", `${provider} needs a model id`);
  checkBaseUrl(options.baseURL);
  let client: Promise<Post> | undefined;
  return {
    provider,
    id,
    traits,
    async send(request, sendOptions) {
      client ??= wire.connect();
      return exchangeWith(await client, wire, request, sendOptions);
    },
  };
}

async function exchangeWith(
  post: Post,
  { codec, options }: Wire,
  request: ModelRequest,
  { signal, onDelta }: SendOptions,
): Promise<ModelResult> {
  const { body, applicable, nullMeansAbsent } = codec.encode(request);
  const controller = new AbortController();
  const abort = () => controller.abort();
  let stalledMs: number | undefined;
  const decoder = codec.decoder(
    {
      onProgress(kind, text) {
        watch.progress();
        if (kind !== "call" && text) onDelta(kind, text);
      },
    },
    request.tools,
  );
  const watch = new StallWatch(
    options.stallMs,
    request.maxTokens,
    () => decoder.isBuffering,
    (ms) => {
      stalledMs = ms;
      abort();
    },
  );
  if (signal.aborted) abort();
  signal.addEventListener("abort", abort);
  try {
    const exchange: Exchange = { signal: controller.signal, fetch: options.fetch };
    const unreachable = await post(codec.path, body, exchange).then(() => undefined, connectionFault);
    const result = exchange.response ? await receive(exchange.response, decoder, applicable) : unreachable;
    if (result?.type === "reply") return nullMeansAbsent ? { ...result, nullMeansAbsent } : result;
    if (stalledMs === undefined && result) return result;
    return transient(`the model made no progress for ${Math.round((stalledMs ?? 0) / 1000)} s`);
  } finally {
    watch.stop();
    signal.removeEventListener("abort", abort);
  }
}

export function connectionFault(error: unknown): ProviderFault {
  let cause = error;
  while (cause instanceof Error && cause.cause) cause = cause.cause;
  const message = `could not reach the server: ${messageOf(cause)}`;
  return /certificate|wrong version number|invalid header/i.test(message)
    ? { type: "fault", kind: "fatal", message }
    : transient(message);
}
