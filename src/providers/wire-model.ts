import { setImmediate as nextTurn } from "node:timers/promises";
import { runtimeFetch } from "#runtime-fetch";
import { UsageError } from "../base/errors.js";
import type { ModelResult } from "../conversation/messages.js";
import type { Codec, Decoder, DecoderListener, EncodedRequest } from "../wires/codec.js";
import { explainMedia, unsendable } from "../wires/media.js";
import type { RawResponse } from "../wires/receive.js";
import { receive } from "../wires/receive.js";
import { askForKey, withoutKeys } from "./api-key.js";
import type { Endpoint } from "./endpoints.js";
import { connectionFault, rawResponse, sendHttp } from "./http.js";
import type { Model, ModelOptions } from "./model.js";
import { unlessStalled } from "./stall-watch.js";

interface WireModel extends Omit<Model, "send"> {
  options: ModelOptions;
  endpoint: Endpoint;
  codec: Codec;
}

/** A model behind HTTP. */
export function wireModel({ provider, id, traits, options, endpoint, codec }: WireModel): Model {
  if (typeof id !== "string" || !id) throw new UsageError("invalid_model", `${provider} needs a model id`);
  return {
    provider,
    id,
    traits,
    async send(request, { signal, onDelta, encodings }) {
      let encoded: EncodedRequest;
      try {
        encoded = codec.encode(request, encodings);
      } catch (error) {
        return unsendable(error);
      }
      const { body, applicable, nullMeansAbsent } = encoded;
      let decoder: Decoder | undefined;
      const isBuffering = () => decoder?.isBuffering ?? true;
      const watching = { signal, stallMs: options.stallMs, maxTokens: request.maxTokens, isBuffering };
      const result = await unlessStalled(watching, (signal, progress) => {
        const onProgress: DecoderListener["onProgress"] = (kind, text) => {
          progress();
          if (kind !== "call" && text) onDelta(kind, text);
        };
        const reading = codec.decoder({ onProgress }, request.tools);
        decoder = reading;
        const read = (response: RawResponse) => receive(response, reading, applicable);
        return postWithKey(endpoint, options, body, signal, read);
      });
      if (result.type === "fault") return explainMedia(result, request.messages, id);
      return nullMeansAbsent ? { ...result, nullMeansAbsent } : result;
    },
  };
}

/** Gets the key, sends `body`, and keeps the key out of any fault. */
export async function postWithKey(
  endpoint: Endpoint,
  { apiKey, fetch }: ModelOptions,
  body: Uint8Array,
  signal: AbortSignal,
  read: (response: RawResponse) => Promise<ModelResult>,
): Promise<ModelResult> {
  const key = typeof apiKey === "function" ? await askForKey(apiKey, signal) : apiKey;
  if (typeof key === "object" && key) return key;
  const headers = endpoint.headers(key);
  return withoutKeys(await post(endpoint.url, headers, body, signal, fetch).then(read, connectionFault), headers);
}

async function post(
  url: URL,
  headers: Record<string, string>,
  body: Uint8Array,
  signal: AbortSignal,
  fetch = runtimeFetch,
) {
  if (fetch) return fromFetch(await fetch(url.href, { method: "POST", headers: new Headers(headers), body, signal }));
  // Runs that are ready together then send together, and a server on this machine is woken once for all of them.
  await nextTurn();
  // A proxy that compresses a stream may hold its events back.
  const plain = { "accept-encoding": "identity", ...headers };
  return rawResponse(await sendHttp({ url, method: "POST", headers: plain, body, signal }));
}

const fromFetch = (response: Response): RawResponse => ({
  status: response.status,
  header: (name) => response.headers.get(name) ?? undefined,
  async read(onText) {
    for await (const text of response.body?.pipeThrough(new TextDecoderStream()) ?? []) onText(text);
  },
});
