import { GrowingText } from "../base/growing-text.js";
import type { Passage } from "../conversation/reply-events.js";
import { MarkupStream } from "../reading/markup/markup-stream.js";
import type { ToolSpec } from "../reading/schema.js";
import type { HandOffRules } from "./rules.js";
import { markupFor } from "./rules.js";
/** One event of a stream, in the client's own form. */
export interface Relayed<Event> {
  event: Event;
  /** What it adds to the reply's text. */
  text: string;
  passage: Passage;
}

interface Waiting<Event> extends Relayed<Event> {
  /** How much of the reply's text must be known to be no markup before this may go. */
  needs: number;
}

/**
 * Passes a stream on while its verdict is still open. Text waits while it may be a leaked call. No event is changed or
 * reordered, so what the client has is always the start of one stream.
 */
export class Relay<Event> {
  hasSent = false;
  readonly textSent = new GrowingText();
  private waiting: Waiting<Event>[] = [];
  /** How many of the waiting events are known to need nothing but content after them. */
  private cleared = 0;
  private markup: MarkupStream | undefined;
  private isLive = false;
  private text = { received: 0, safe: 0 };

  constructor(private readonly send: (events: Event[]) => void) {}

  /** The latest turn's events that the client has not had. */
  get held(): Event[] {
    return this.waiting.map(({ event }) => event);
  }

  /** Drops what is held of a discarded turn, and says whether the next is live. Once anything is out, none is. */
  begin(mayBeLive: boolean, tools: readonly ToolSpec[], rules: HandOffRules): boolean {
    [this.waiting, this.cleared, this.text] = [[], 0, { received: 0, safe: 0 }];
    this.isLive = mayBeLive && !this.hasSent;
    this.markup = this.isLive && tools.length ? new MarkupStream(tools, markupFor(rules)) : undefined;
    return this.isLive;
  }

  take({ event, text, passage: own }: Relayed<Event>): void {
    const visible = text.trimEnd().length;
    const needs = visible && this.text.received + visible;
    this.text.received += text.length;
    if (text) this.text.safe += this.markup ? this.markup.push(text).length : text.length;
    const passage = own === "held" || !text ? own : visible ? "content" : "opens";
    this.waiting.push({ event, text, passage, needs });
    if (this.isLive) this.release();
  }

  private release(): void {
    let count = 0;
    for (; this.cleared < this.waiting.length; this.cleared++) {
      const { passage, needs } = this.waiting[this.cleared] as Waiting<Event>;
      if (passage === "held" || needs > this.text.safe) break;
      const mayFollow = passage === "follows" && count === this.cleared && (this.hasSent || count > 0);
      if (passage === "content" || mayFollow) count = this.cleared + 1;
    }
    if (!count) return;
    this.cleared -= count;
    this.hasSent = true;
    const going = this.waiting.splice(0, count);
    for (const { text } of going) this.textSent.add(text);
    this.send(going.map(({ event }) => event));
  }
}
