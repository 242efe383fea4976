import type { IncomingMessage } from "node:http";
import type { EventSourceMessage } from "eventsource-parser";
import { asObject, type JsonObject } from "../../base/json.js";
import type { Adaptation, ModelResult } from "../../conversation/messages.js";
import type { AskedTurn } from "../../hand-off/delivery.js";
import { UNANSWERED } from "../../hand-off/delivery.js";
import { rawResponse } from "../../providers/http.js";
import type { ToolSpec } from "../../reading/schema.js";
import type { Decoder, DecoderListener } from "../../wires/codec.js";
import { receive } from "../../wires/receive.js";
import type { Wire } from "../../wires/wire.js";

/** One event of an upstream stream, with the text that it added to the reply. */
export interface Frame {
  message: EventSourceMessage;
  payload: JsonObject | undefined;
  text: string;
}

export interface TurnReading extends Partial<DecoderListener> {
  wire: Wire;
  tools: readonly ToolSpec[];
  /** What could be changed in the request, if the upstream refuses it. */
  applicable: readonly Adaptation[];
  onFrame?(frame: Frame): void;
}

/** One request to the upstream, and what came of it. */
export class UpstreamTurn implements AskedTurn {
  result: ModelResult = UNANSWERED;
  /** Its events went to the client as they came. */
  isLive = false;
  status: number | undefined;
  /** The body, when it was no stream, and what it parses to, when it was a success. */
  bodyText: string | undefined;
  whole: JsonObject | undefined;
  /** The response without its content, on the client's wire. */
  envelope: JsonObject = {};
  private decoder: Decoder | undefined;

  constructor(readonly isDirect: boolean) {}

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

  /** An upstream may quote a key in its error, and the gateway's own is not the client's to see. */
  conceal(key: string): void {
    if (this.result.type === "reply") return;
    this.result = { ...this.result, message: this.result.message.replaceAll(key, "[key]") };
    this.bodyText = this.bodyText?.replaceAll(key, "[key]");
  }

  async read(incoming: IncomingMessage, reading: TurnReading): Promise<void> {
    const { wire, tools, applicable } = reading;
    let text = "";
    const onProgress: DecoderListener["onProgress"] = (kind, piece) => {
      if (kind === "text") text += piece;
      reading.onProgress?.(kind, piece);
    };
    const decoder = wire.decoder({ onProgress }, tools);
    [this.decoder, this.status] = [decoder, incoming.statusCode];
    const result = await receive(rawResponse(incoming), decoder, applicable, {
      onEvent: (message, payload) => {
        if (payload) this.envelope = wire.foldEnvelope(this.envelope, payload);
        const isGarbled = !payload && message.data && message.data !== "[DONE]" && message.event !== "ping";
        if (decoder.error === undefined && !isGarbled) reading.onFrame?.({ message, payload, text });
        text = "";
      },
      onBody: (body, whole) => {
        [this.bodyText, this.whole, this.envelope] = [body, whole, whole ?? {}];
      },
    });
    this.result = result;
    if (result.type === "fault") return;
    // Some servers put what the model wrote into an error. With no tools there is nothing in it to rescue.
    if (!tools.length && !this.isSuccess)
      this.result = {
        type: "fault",
        kind: "fatal",
        status: this.status,
        message: result.finishDetail ?? "the provider failed",
      };
    else if (result.finish === "stop" && result.parts.some(({ type }) => type === "opaque"))
      this.result = { ...result, hasOtherContent: true };
  }
}
