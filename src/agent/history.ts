import { sizeOf } from "../conversation/estimate.js";
import { callsOf, type Message } from "../conversation/messages.js";
import { compact } from "../recovery/compaction.js";

/** A run's messages, with the totals that would otherwise be recomputed on every turn. */
export class History {
  messages: Message[] = [];
  readonly callIds = new Set<string>();
  private size = 0;
  /** How many of the messages have been measured. */
  private measured = 0;

  /** `pinned` is the text of the user message that compaction must keep whole. */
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

  get characters(): number {
    for (const message of this.messages.slice(this.measured)) this.size += sizeOf(message);
    this.measured = this.messages.length;
    return this.size;
  }

  compact(share: number): boolean {
    const pinned = this.messages.find(
      (message) => message.role === "user" && (this.pinned ?? message.text) === message.text,
    );
    const compacted = compact(this.messages, pinned, share);
    if (!compacted) return false;
    // Copies, because a codec's cached encoding of a message may depend on the one before it.
    this.messages = compacted.map((message) => ({ ...message }));
    [this.size, this.measured] = [0, 0];
    return true;
  }
}
