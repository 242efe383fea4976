import { without } from "../../base/json.js";
import { wellFormed } from "../../base/well-formed.js";
import type { ModelRequest } from "../../wires/codec.js";
import { choiceAdaptations } from "../../wires/codec.js";
import { bodyFor, onSamePath, rewritten } from "../outgoing.js";
import type { Destination } from "../routes.js";
import type { ModelVisit } from "../visit.js";
import type { Channel } from "./channel.js";
import { isWholeThinking } from "./channel.js";
import type { TurnRequest } from "./send-turn.js";
import { sendTurn } from "./send-turn.js";
/** To a server of the client's own wire. The first turn is the client's own bytes, and so is any that only repeats it. */
export function sameWire(visit: ModelVisit, destination: Destination): Channel {
  const { wire, request } = visit;
  const { quirks } = destination;
  const { body, bytes } = bodyFor(wire, destination, visit.body, visit.bytes);
  const { messages } = request.history;
  const { tools, isStreamed } = request;
  let outgoing = onSamePath(visit, destination);

  function written(asked: ModelRequest, maxTokens: number | undefined): Pick<TurnRequest, "body" | "applicable"> {
    const { choice, adaptations } = asked;
    const hidden = wellFormed(asked.messages.slice(messages.length));
    if (!hidden.length && !maxTokens && choice === "auto" && !adaptations.length)
      return { body: bytes, applicable: [] };
    const changed = wire.hiddenBody(body, {
      hidden,
      previous: messages.at(-1),
      maxTokens,
      choice,
      adaptations,
      quirks,
    });
    return {
      body: rewritten(JSON.stringify(changed), bytes),
      applicable: [...choiceAdaptations(asked), ...wire.adaptations],
    };
  }

  return {
    tools,
    thinking: { detach: wire.detach, lends: isWholeThinking },
    traits: {
      maxTokens: request.maxTokens,
      maxTokensCeiling: request.maxTokens,
      forcedCalls: request.canForce,
      ignoresToolChoice: wire.name === "chat" && quirks.ignoresToolChoice,
    },
    async ask(turn, asked, options) {
      const ownCap = request.maxTokens === undefined ? asked.maxTokens : undefined;
      const sent = { outgoing, wire, tools, isStreamed, maxTokens: asked.maxTokens, onFrame: options.onFrame };
      // With the client's idempotency key, a later turn would get the first one's reply again.
      outgoing = { ...outgoing, headers: without(outgoing.headers, "idempotency-key") };
      await sendTurn(visit, turn, { ...sent, ...written(asked, ownCap) }, options);
      // Only a cap of the gateway's own may be lowered.
      if (turn.result.type === "fault" && turn.result.kind === "cap_too_high" && !ownCap)
        turn.result = { ...turn.result, kind: "fatal" };
    },
  };
}
