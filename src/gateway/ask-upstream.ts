import type { IncomingMessage } from "node:http";
import { without } from "../base/json.js";
import { wellFormed } from "../base/well-formed.js";
import type { Adaptation } from "../conversation/messages.js";
import { connectionFault } from "../providers/http.js";
import type { SendOptions } from "../providers/model.js";
import { StallWatch } from "../providers/stall-watch.js";
import type { ModelRequest } from "../wires/codec.js";
import { transient } from "../wires/errors/read-error.js";
import type { ModelVisit } from "./exchange.js";
import type { Relay } from "./relay.js";
import { UpstreamTurn } from "./turn.js";

const BATCH_LENGTH = 256;

/** The machine wants the text only to see it run away, which takes kilobytes. */
function inBatches(onDelta: SendOptions["onDelta"]): SendOptions["onDelta"] {
  const batches = { text: { pieces: [] as string[], length: 0 }, reasoning: { pieces: [] as string[], length: 0 } };
  return (kind, text) => {
    const batch = batches[kind];
    batch.pieces.push(text);
    batch.length += text.length;
    if (batch.length < BATCH_LENGTH) return;
    batch.length = 0;
    onDelta(kind, batch.pieces.splice(0).join(""));
  };
}

/** The turns of one client request. The first is the client's own bytes, and so is any that only repeats it. */
export class UpstreamTurns {
  readonly turns: UpstreamTurn[] = [];

  constructor(
    private readonly exchange: ModelVisit,
    private readonly relay: Relay | undefined,
  ) {}

  async ask(asked: ModelRequest, options: SendOptions): Promise<UpstreamTurn> {
    const { wire, body, bytes, request, quirks } = this.exchange;
    const { choice, adaptations } = asked;
    const hidden = wellFormed(asked.messages.slice(request.history.messages.length));
    const maxTokens = request.maxTokens === undefined ? asked.maxTokens : undefined;
    const turn = new UpstreamTurn(this.exchange, !hidden.length);
    this.turns.push(turn);
    if (!hidden.length && !maxTokens && choice === "auto" && !adaptations.length) {
      await this.send(turn, bytes, [], asked, options);
    } else {
      const previous = request.history.messages.at(-1);
      const changed = wire.hiddenBody(body, { hidden, previous, maxTokens, choice, adaptations, quirks });
      const byChoice: Adaptation[] =
        choice === "none" ? ["omit_tools"] : typeof choice === "object" ? ["no_forcing"] : [];
      await this.send(turn, Buffer.from(JSON.stringify(changed)), [...byChoice, ...wire.adaptations], asked, options);
    }
    if (turn.result.type !== "fault") return turn;
    // Only a cap of the gateway's own may be lowered, and a retry is wasted on a stream that cannot take its reply.
    const isFinal = (turn.result.kind === "cap_too_high" && !maxTokens) || this.relay?.writer.canGoOn === false;
    if (isFinal) turn.result = { ...turn.result, kind: "fatal" };
    return turn;
  }

  private async send(
    turn: UpstreamTurn,
    body: Buffer,
    applicable: readonly Adaptation[],
    { maxTokens }: ModelRequest,
    { signal, onDelta }: SendOptions,
  ): Promise<void> {
    const { upstream, path, client, settings, request } = this.exchange;
    const controller = new AbortController();
    const abort = () => controller.abort();
    let stalledMs: number | undefined;
    const onStall = (ms: number) => {
      if (client.isBackedUp) return watch?.progress();
      stalledMs = ms;
      abort();
    };
    // A reply that is not streamed shows no progress until it is whole, so only the time limit bounds it.
    const watch = request.isStreamed
      ? new StallWatch(settings.stallMs, maxTokens, () => turn.isBuffering, onStall)
      : undefined;
    const onFrame = this.relay?.begin(turn);
    const onText = request.tools.length ? inBatches(onDelta) : undefined;
    const onProgress = (kind: "text" | "reasoning" | "call", text: string) => {
      watch?.progress();
      if (kind !== "call") onText?.(kind, text);
    };
    signal.addEventListener("abort", abort);
    let incoming: IncomingMessage | undefined;
    try {
      const headers = { ...this.headers(), "content-length": body.length };
      incoming = await upstream.send({ method: "POST", path, headers, body, signal: controller.signal });
      client.follow(incoming);
      if (request.isStreamed && incoming.statusCode === 200) client.keepAlive(settings.keepAliveMs);
      await turn.read(incoming, applicable, { onProgress, onFrame });
    } catch (error) {
      turn.result = connectionFault(error);
    } finally {
      watch?.stop();
      signal.removeEventListener("abort", abort);
      if (incoming && !incoming.readableEnded) incoming.destroy();
    }
    if (stalledMs !== undefined && turn.result.type === "fault")
      turn.result = transient(`the model made no progress for ${Math.round(stalledMs / 1000)} s`);
  }

  /** With the client's idempotency key, a later turn would get the first one's reply again. */
  private headers() {
    const { headers } = this.exchange;
    return this.turns.length > 1 ? without(headers, "idempotency-key") : headers;
  }
}
