import { GrowingText } from "../base/growing-text.js";
import { isObject, type JsonObject } from "../base/json.js";
import type { Passage } from "../conversation/reply-events.js";
import { MarkupStream } from "../reading/markup/markup-stream.js";
import type { StreamWriter } from "../wires/wire.js";
import type { ModelVisit } from "./exchange.js";
import { markupOptionsFor } from "./judge.js";
import type { Frame, UpstreamTurn } from "./turn.js";

interface Waiting extends Frame {
  passage: Passage;
  /** How much of the reply's text must be known to be no markup before this may go. */
  needs: number;
}

const spelled = ({ message: { event, id, data } }: Frame): string =>
  `${event ? `event: ${event}\n` : ""}${id ? `id: ${id}\n` : ""}data: ${data.replaceAll("\n", "\ndata: ")}\n\n`;

/**
 * Passes an upstream stream on while its verdict is still open. No event is changed or reordered: what the client has
 * is always the start of one upstream stream, and it ends either in the rest of that stream or in the writer's events.
 */
export class Relay {
  /** The turn whose events go to the client. */
  turn: UpstreamTurn | undefined;
  writer: StreamWriter;
  hasSent = false;
  readonly textSent = new GrowingText();
  private waiting: Waiting[] = [];
  /** How many of the waiting events are known to need nothing but content after them. */
  private cleared = 0;
  private markup: MarkupStream | undefined;
  private text = { received: 0, safe: 0 };

  constructor(private readonly exchange: ModelVisit) {
    this.writer = exchange.wire.streamWriter();
  }

  /** Gives a listener for the turn's events, unless the turn is hidden. */
  begin(turn: UpstreamTurn): ((frame: Frame) => void) | undefined {
    [this.waiting, this.cleared] = [[], 0];
    if (this.hasSent || !turn.isClean) return undefined;
    const { wire, request, offered } = this.exchange;
    [this.turn, this.writer, this.text] = [turn, wire.streamWriter(), { received: 0, safe: 0 }];
    this.markup = offered.tools.length ? new MarkupStream(offered.tools, markupOptionsFor(request)) : undefined;
    return (frame) => this.take(frame);
  }

  get heldPayloads(): JsonObject[] {
    return this.waiting.map(({ payload }) => payload).filter(isObject);
  }

  /** The rest of the upstream's stream, as it came. */
  rest(): string {
    return this.waiting.map(spelled).join("");
  }

  private take(frame: Frame): void {
    const { message, payload, text } = frame;
    const own = payload ? this.writer.passageOf(payload) : message.data === "[DONE]" ? "held" : "follows";
    const visible = text.trimEnd().length;
    const needs = visible && this.text.received + visible;
    this.text.received += text.length;
    if (text) this.text.safe += this.markup ? this.markup.push(text).length : text.length;
    const passage = own === "held" || !text ? own : visible ? "content" : "opens";
    this.waiting.push({ message, payload, text, passage, needs });
    this.release();
  }

  private release(): void {
    let count = 0;
    for (; this.cleared < this.waiting.length; this.cleared++) {
      const { passage, needs } = this.waiting[this.cleared] as Waiting;
      if (passage === "held" || needs > this.text.safe) break;
      const mayFollow = passage === "follows" && count === this.cleared && (this.hasSent || count > 0);
      if (passage === "content" || mayFollow) count = this.cleared + 1;
    }
    if (!count) return;
    this.cleared -= count;
    this.hasSent = true;
    let events = "";
    for (const frame of this.waiting.splice(0, count)) {
      events += spelled(frame);
      this.textSent.add(frame.text);
      if (frame.payload) this.writer.sent(frame.payload);
    }
    this.exchange.client.write(events);
  }
}
