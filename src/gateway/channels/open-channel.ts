import { clip } from "../../base/clip.js";
import { asString, without } from "../../base/json.js";
import { mediaIn } from "../../conversation/estimate.js";
import type { RequestOptions } from "../../conversation/request-options.js";
import type { Model } from "../../providers/model.js";
import type { ModelTraits } from "../../recovery/state.js";
import type { Encodings, ModelRequest } from "../../wires/codec.js";
import { NotPortable } from "../../wires/codec.js";
import { knownTraits } from "../../wires/known-models.js";
import type { WireName } from "../../wires/wire.js";
import { GatewayError } from "../gateway-error.js";
import { onOtherWire, rewritten, speaksWire } from "../outgoing.js";
import type { Destination } from "../routes.js";
import { Upstream } from "../upstream.js";
import type { ModelVisit } from "../visit.js";
import type { Channel } from "./channel.js";
import { isWholeThinking } from "./channel.js";
import { sameWire } from "./same-wire.js";
import { sendTurn } from "./send-turn.js";
import type { NeutralModel } from "./translated.js";
import { translated } from "./translated.js";

/** Messages needs a cap, which clients of the other wires may leave out. */
const DEFAULT_CAP = 8192;

/**
 * Throws a 400 for a request that cannot be put into the model's terms. A fallback is asked in neutral terms if that is
 * possible, even on the client's wire, so that neither model is sent what the other has signed.
 */
export function openChannel(visit: ModelVisit, destination: Destination, isFallback: boolean): Channel {
  const { via } = destination;
  const isSame = speaksWire(destination, visit.wire);
  if (isSame && !isFallback) return sameWire(visit, destination);
  try {
    return translated(visit, (options) =>
      via instanceof Upstream ? served(visit, destination, options) : inProcess(via, options),
    );
  } catch (error) {
    if (!(error instanceof NotPortable)) throw error;
    if (isSame) return sameWire(visit, destination);
    throw notPortable(error.message, destination);
  }
}

export function notPortable(what: string, { wire }: Destination): GatewayError {
  const target = wire ? `the ${wire.name} wire` : "a local model";
  return new GatewayError(400, "not_portable", `this request cannot be carried over to ${target}: ${clip(what, 300)}`);
}

function served(visit: ModelVisit, destination: Destination, portable: RequestOptions): NeutralModel {
  const { quirks, wire = visit.wire, model: id = asString(visit.body.model) ?? "" } = destination;
  const { upstream, path, headers } = onOtherWire(visit, destination, wire);
  const outgoing = { upstream, path, headers: without(headers, "idempotency-key") };
  const encodings: Encodings = new Map();
  const write = (request: ModelRequest) =>
    wire.writeRequest(id, { portable, strictTools: false }, quirks, request, encodings);
  const { forcedCalls, ignoresToolChoice } = quirks;
  const traits: Record<WireName, ModelTraits> = {
    chat: { forcedCalls, ignoresToolChoice },
    messages: { maxTokens: DEFAULT_CAP, ...knownTraits(id) },
    responses: { forcedCalls: true },
  };
  return {
    traits: traits[wire.name],
    thinking: { detach: wire.detach, lends: isWholeThinking },
    check: write,
    send(turn, request, options) {
      const { tools, maxTokens } = request;
      const { body, applicable } = write(request);
      const exact = rewritten(String(body), visit.bytes);
      return sendTurn(
        visit,
        turn,
        { body: exact, applicable, outgoing, wire, tools, maxTokens, isStreamed: true },
        options,
      );
    },
  };
}

function inProcess(model: Model, { stop, format, toolChoice }: RequestOptions): NeutralModel {
  const chosen = toolChoice === "none" ? "none" : typeof toolChoice === "object" ? toolChoice : "auto";
  return {
    traits: model.traits,
    thinking: { detach: (part) => [part], lends: isWholeThinking },
    check({ messages }) {
      if (stop) throw new NotPortable("stop sequences");
      if (format) throw new NotPortable("a format for the answer");
      if (messages.some(mediaIn)) throw new NotPortable("an image or a file");
    },
    async send(turn, request, options) {
      options.onOpen();
      turn.result = await model.send(
        { ...request, choice: request.choice === "auto" ? chosen : request.choice },
        options,
      );
    },
  };
}
