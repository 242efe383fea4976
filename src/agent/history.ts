import { weightOf } from "../conversation/estimate.js";
import { callsOf, type Message } from "../conversation/messages.js";

/** A run's messages, with the totals that would otherwise be recomputed on every turn. */
export class History {
  messages: Message[] = [];
  readonly callIds = new Set<string>();
  private total = 0;
  /** How many of the messages have been weighed. */
  private weighed = 0;

  /** `pinned` is the text of the request. */
  constructor(
    messages: readonly Message[],
    private readonly pinned: string | undefined,
  ) {
    for (const message of messages) this.append(message);
  }

  append(message: Message): void {
    this.messages.push(message);
    if (message.role === "assistant") for (const { id } of callsOf(message)) this.callIds.add(id);
  }

  /** The user's message that this run answers. In a checkpoint of version 1, only its text tells it from a note. */
  get request(): Message | undefined {
    const said = this.messages.filter((message) => message.role === "user" && !message.isNote);
    return said.findLast((message) => "text" in message && message.text === this.pinned) ?? said.at(-1);
  }

  /** In characters, as `weightOf` counts them. */
  get weight(): number {
    for (const message of this.messages.slice(this.weighed)) this.total += weightOf(message);
    this.weighed = this.messages.length;
    return this.total;
  }

  replace(messages: readonly Message[]): void {
    // Copies, because a codec's cached encoding of a message may depend on the one before it.
    this.messages = [];
    for (const message of messages) this.append({ ...message });
    [this.total, this.weighed] = [0, 0];
  }
}
