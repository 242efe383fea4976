import type { IncomingMessage } from "node:http";
import type { EventSourceMessage } from "eventsource-parser";
import { asObject, type JsonObject } from "../base/json.js";
import type { Adaptation, ModelResult } from "../conversation/messages.js";
import { rawResponse } from "../providers/http.js";
import type { Decoder, DecoderListener } from "../wires/codec.js";
import { transient } from "../wires/errors/read-error.js";
import { receive } from "../wires/receive.js";
import type { ModelVisit } from "./exchange.js";

/** One event of an upstream stream, with the text that it added to the reply. */
export interface Frame {
  message: EventSourceMessage;
  payload: JsonObject | undefined;
  text: string;
}

interface TurnListener extends Partial<DecoderListener> {
  onFrame?(frame: Frame): void;
}

/** One request to the upstream, and what came of it. */
export class UpstreamTurn {
  result: ModelResult = transient("the request was given up before its reply ended");
  status: number | undefined;
  /** The body, when it was no stream, and what it parses to, when it was a success. */
  bodyText: string | undefined;
  whole: JsonObject | undefined;
  envelope: JsonObject = {};
  private decoder: Decoder | undefined;

  constructor(
    private readonly exchange: ModelVisit,
    /** The upstream was sent the client's history and nothing more, so what it signs holds for the client too. */
    readonly isClean: boolean,
  ) {}

  get isBuffering(): boolean {
    return this.decoder?.isBuffering ?? true;
  }

  get isSuccess(): boolean {
    return this.status !== undefined && this.status < 300 && this.decoder?.error === undefined;
  }

  /** The error that the upstream put into a 200. */
  get innerError(): JsonObject | undefined {
    const outer = asObject(this.decoder?.error);
    return asObject(outer?.error) ?? outer;
  }

  async read(incoming: IncomingMessage, applicable: readonly Adaptation[], listener: TurnListener = {}): Promise<void> {
    const { wire, request } = this.exchange;
    let text = "";
    const onProgress: DecoderListener["onProgress"] = (kind, piece) => {
      if (kind === "text") text += piece;
      listener.onProgress?.(kind, piece);
    };
    const decoder = wire.decoder({ onProgress }, request.tools);
    [this.decoder, this.status] = [decoder, incoming.statusCode];
    this.result = await receive(rawResponse(incoming), decoder, applicable, {
      onEvent: (message, payload) => {
        if (payload) this.envelope = wire.foldEnvelope(this.envelope, payload);
        const isGarbled = !payload && message.data && message.data !== "[DONE]" && message.event !== "ping";
        if (decoder.error === undefined && !isGarbled) listener.onFrame?.({ message, payload, text });
        text = "";
      },
      onBody: (body, whole) => {
        [this.bodyText, this.whole, this.envelope] = [body, whole, whole ?? {}];
      },
    });
  }
}
