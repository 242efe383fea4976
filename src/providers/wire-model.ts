import { setImmediate as nextTurn } from "node:timers/promises";
import { UsageError } from "../base/errors.js";
import type { Codec, Decoder, DecoderListener } from "../wires/codec.js";
import type { RawResponse } from "../wires/receive.js";
import { receive } from "../wires/receive.js";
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
      const { body, applicable, nullMeansAbsent } = codec.encode(request, encodings);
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
        return post(endpoint, body, signal, options.fetch).then(read, connectionFault);
      });
      return result.type === "reply" && nullMeansAbsent ? { ...result, nullMeansAbsent } : result;
    },
  };
}

async function post({ url, headers }: Endpoint, body: Uint8Array, signal: AbortSignal, fetch: ModelOptions["fetch"]) {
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
