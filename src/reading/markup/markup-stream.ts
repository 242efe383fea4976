import type { ToolSpec } from "../schema.js";
import type { Mark } from "./mark.js";
import { finishReading } from "./read-markup.js";
import type { MarkupOptions, MarkupReading } from "./reading.js";
import { Scanner } from "./scanner.js";
import { CONTEXT } from "./sentences.js";

/** Reads a reply as it arrives. What `push` releases, followed by `rest`, is the reading's `text`. */
export class MarkupStream {
  private readonly scanner: Scanner;
  /** Only appended to until the end, so that no chunk costs a copy of the ones before it. */
  private text = "";
  /** The text that is not decided yet, from `from` on, behind a little context. */
  private window = "";
  private from = 0;
  private offset = 0;
  /** White space that is dropped if a call follows it. */
  private gap = "";
  private released = 0;

  constructor(
    private readonly tools: readonly ToolSpec[],
    private readonly options: MarkupOptions = {},
  ) {
    this.scanner = new Scanner(tools, options);
  }

  /** Returns the text that is safe to release now. */
  push(chunk: string): string {
    this.text += chunk;
    if (this.scanner.heldFrom < Infinity) return "";
    const window = this.window + chunk;
    const undecided = this.scanner.advance(window, this.offset, this.from);
    const decided = window.slice(this.from, undecided);
    const dropped = Math.max(0, undecided - CONTEXT);
    [this.window, this.from, this.offset] = [window.slice(dropped), undecided - dropped, this.offset + dropped];
    const prose = decided.trimEnd();
    const release = prose && this.gap + prose;
    this.gap = (prose ? "" : this.gap) + decided.slice(prose.length);
    this.released += release.length;
    return release;
  }

  /** Where in the reply's text the tokens so far are that divide reasoning from the answer. */
  get marks(): readonly Mark[] {
    return this.scanner.marks;
  }

  /** Ends the reply. `reasoning` is what the server gave in a field of its own. */
  end(reasoning?: string): MarkupReading & { rest: string } {
    const { scanner, text, tools, options } = this;
    scanner.finish(text, this.offset + this.from);
    const reading = finishReading(scanner, { text, reasoning }, tools, options);
    return { ...reading, rest: reading.text.slice(this.released) };
  }
}
