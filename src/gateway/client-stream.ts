import { Relay } from "../hand-off/relay.js";
import type { StreamWriter } from "../wires/wire.js";
import type { Frame } from "./channels/turn.js";
import type { Visit } from "./visit.js";

const spelled = ({ message: { event, id, data } }: Frame): string =>
  `${event ? `event: ${event}\n` : ""}${id ? `id: ${id}\n` : ""}data: ${data.replaceAll("\n", "\ndata: ")}\n\n`;

/** The events that a client is sent: the start of one stream, and then the rest of it or the writer's own. */
export class ClientStream {
  readonly writer: StreamWriter;
  readonly relay: Relay<Frame>;

  constructor({ wire, client }: Visit) {
    this.writer = wire.streamWriter();
    this.relay = new Relay((frames) => {
      for (const { payload } of frames) if (payload) this.writer.sent(payload);
      client.write(frames.map(spelled).join(""));
    });
  }

  readonly take = (frame: Frame): void => {
    const { message, payload, text } = frame;
    const passage = payload ? this.writer.passageOf(payload) : message.data === "[DONE]" ? "held" : "follows";
    this.relay.take({ event: frame, text, passage });
  };

  /** The rest of the upstream's stream, as it came. */
  get rest(): string {
    return this.relay.held.map(spelled).join("");
  }
}
