/** What a person is shown of a run: the text of its replies, without markup or thinking, and only of those that stand. */
import { isMedia, type MediaPart } from "../conversation/content.js";
import { callsOf, type Message, textOf } from "../conversation/messages.js";
import { MarkupStream } from "../reading/markup/markup-stream.js";
import { readMarkup } from "../reading/markup/read-markup.js";
import type { Contract } from "../recovery/contract.js";
import type { RunEvent } from "./events.js";

/** `withdrawn` takes back all the `text` of its turn, which is the last that was shown. */
export type TextEvent = { type: "text" | "withdrawn"; turn: number; text: string };

export interface ShownMessage {
  role: "user" | "assistant";
  text: string;
  /** The pictures and files that the user sent. */
  media?: MediaPart[];
}

const shownOf = (message: Message): string =>
  message.role === "assistant" ? readMarkup({ text: textOf(message.parts) }, []).answer.trim() : "";

/** A stored history as a chat shows it. */
export function shownMessages(messages: readonly Message[]): ShownMessage[] {
  return messages.flatMap((message): ShownMessage[] => {
    if (message.role === "user") {
      const media = message.parts && { media: message.parts.filter(isMedia) };
      return message.isNote ? [] : [{ role: "user", text: message.text, ...media }];
    }
    const text = message.role === "assistant" && !message.isWithdrawn && shownOf(message);
    return text ? [{ role: "assistant", text }] : [];
  });
}

/** Shows each reply as it streams, and corrects that once the machine has judged it. In the end it agrees with `shownMessages`. */
export class ShownText {
  private turn = 0;
  /** The text of this turn that is on show, and may yet be withdrawn. */
  private shown = "";
  private live: LiveText | undefined;
  /** This turn's reply, when it is all text and nothing has been said against it. */
  private kept: Message | undefined;
  /** After a closing turn any reply may be a confirmation, so none is shown before it is judged. */
  private isClosing = false;

  constructor(
    private readonly contract: Contract,
    private readonly send: (event: TextEvent) => void,
  ) {}

  event(event: RunEvent): void {
    if (event.type === "text") this.add(this.live?.push(event.text));
    if (event.type === "failure" && event.remedy === "closing_turn") this.isClosing = true;
    if (event.type === "fault" || event.type === "note" || event.type === "model_changed") this.close(undefined);
    if (event.type !== "request") return;
    this.close(this.kept);
    const { kind } = event.plan.purpose;
    const isLive = (kind === "work" || kind === "forced") && !this.isClosing;
    [this.turn, this.live] = [event.turn, isLive ? new LiveText(this.contract) : undefined];
  }

  appended(message: Message): void {
    if (message.role !== "assistant") return;
    if (callsOf(message).length) this.close(message);
    else this.kept = message;
  }

  /** `messages` are the outcome's. */
  end(messages: readonly Message[], hasOutput: boolean): void {
    const answer = messages.findLast((message) => message.role === "assistant" && !message.isWithdrawn);
    this.close(hasOutput && answer?.role === "assistant" && !callsOf(answer).length ? answer : undefined);
  }

  /** Ends the turn with the text of the reply that stands, or with none. */
  private close(reply: Message | undefined): void {
    this.show(reply ? shownOf(reply) : "");
    [this.shown, this.kept] = ["", undefined];
  }

  private add(piece: { text: string; startsOver: boolean } | undefined): void {
    if (piece?.startsOver) this.show("");
    const text = this.shown ? piece?.text : piece?.text.trimStart();
    if (!text) return;
    this.shown += text;
    this.send({ type: "text", turn: this.turn, text });
  }

  private show(text: string): void {
    if (!text.startsWith(this.shown) && text !== this.shown.trimEnd()) {
      this.send({ type: "withdrawn", turn: this.turn, text: this.shown });
      this.shown = "";
    }
    this.add({ text: text.slice(this.shown.length), startsOver: false });
  }
}

/** One reply as it streams, less what may be a call and what stands between thinking tags. */
class LiveText {
  private readonly markup: MarkupStream;
  private released = 0;
  private marksSeen = 0;
  private isThinking = false;

  constructor({ tools, markup }: Contract) {
    this.markup = new MarkupStream(tools, markup);
  }

  /** `startsOver`: a closing tag with no opener has shown that all before it was thinking. */
  push(chunk: string): { text: string; startsOver: boolean } {
    const safe = this.markup.push(chunk);
    const offset = this.released;
    this.released += safe.length;
    const piece = { text: "", startsOver: false };
    let from = 0;
    for (let mark = this.markup.marks[this.marksSeen]; mark && mark.start < this.released; ) {
      if (!this.isThinking) piece.text += safe.slice(from, mark.start - offset);
      if (mark.role === "reasoning_end" && !this.isThinking) [piece.text, piece.startsOver] = ["", true];
      this.isThinking = mark.role === "reasoning_start";
      from = mark.end - offset;
      mark = this.markup.marks[++this.marksSeen];
    }
    if (!this.isThinking) piece.text += safe.slice(from);
    return piece;
  }
}
