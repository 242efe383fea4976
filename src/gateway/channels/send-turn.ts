import type { IncomingMessage } from "node:http";
import type { OnPiece } from "../../conversation/reply-events.js";
import { connectionFault } from "../../providers/http.js";
import { unlessStalled } from "../../providers/stall-watch.js";
import type { Outgoing } from "../outgoing.js";
import type { Visit } from "../visit.js";
import type { TurnOptions } from "./channel.js";
import type { TurnReading, UpstreamTurn } from "./turn.js";
export interface TurnRequest extends Omit<TurnReading, "onProgress"> {
  outgoing: Outgoing;
  body: Uint8Array;
  maxTokens: number | undefined;
  isStreamed: boolean;
}

/** Sends one turn over HTTP and reads its response. Whatever the upstream does, this does not throw. */
export async function sendTurn(
  { client, settings }: Visit,
  turn: UpstreamTurn,
  { outgoing, body, maxTokens, isStreamed, ...reading }: TurnRequest,
  { signal, onDelta, onOpen }: TurnOptions,
): Promise<void> {
  const { upstream, path } = outgoing;
  const headers = { ...outgoing.headers, "accept-encoding": "identity", "content-length": body.length };
  const watching = {
    signal,
    maxTokens,
    stallMs: settings.stallMs,
    isBuffering: () => turn.isBuffering,
    // A reply that is not streamed shows no progress until it is whole, so only the time limit bounds it.
    isExcused: () => !isStreamed || client.isBackedUp,
  };
  turn.result = await unlessStalled(watching, async (signal, progress) => {
    const onProgress: OnPiece = (kind, text) => {
      progress();
      if (kind !== "call" && text) onDelta(kind, text);
    };
    let incoming: IncomingMessage | undefined;
    try {
      incoming = await upstream.send({ method: "POST", path, headers, body, signal });
      client.follow(incoming);
      if (incoming.statusCode === 200) onOpen();
      await turn.read(incoming, { ...reading, onProgress });
      return turn.result;
    } catch (error) {
      return connectionFault(error);
    } finally {
      if (incoming && !incoming.readableEnded) incoming.destroy();
    }
  });
}
