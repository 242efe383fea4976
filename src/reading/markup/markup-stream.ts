import type { ToolSpec } from "../schema.js";
import { readMarkup } from "./read-markup.js";
import type { MarkupOptions, MarkupReading } from "./reading.js";

/** Reads a reply as it arrives. What `push` releases, followed by `rest`, is the reading's `text`. */
export class MarkupStream {
  private text = "";
  private held = "";
  private isHolding = false;

  constructor(
    private readonly tools: readonly ToolSpec[],
    private readonly options: MarkupOptions = {},
  ) {}

  /** Returns the text that is safe to release now. */
  push(chunk: string): string {
    this.text += chunk;
    this.held += chunk;
    if (this.isHolding) return "";
    const opener = this.held.indexOf("<");
    this.isHolding = opener >= 0;
    const released = (this.isHolding ? this.held.slice(0, opener) : this.held).trimEnd();
    this.held = this.held.slice(released.length);
    return released;
  }

  end(reasoning?: string): MarkupReading & { rest: string } {
    const reading = readMarkup({ text: this.text, reasoning }, this.tools, this.options);
    return { ...reading, rest: reading.text.slice(this.text.length - this.held.length) };
  }
}
