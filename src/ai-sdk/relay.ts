import { MarkupStream } from "../reading/markup/markup-stream.js";
import type { Contract } from "../recovery/contract.js";
import { ContentBuilder, isAside } from "./content.js";
import type { Content, Part, Warning } from "./spec.js";

/**
 * Passes a reply's parts to the caller in their order, each as soon as it is safe. Text waits while it may be leaked
 * markup, a provider's own call waits for its result, and a client's call waits for the verdict on the whole reply.
 */
export class Relay {
  /** The parts of the latest turn that the caller has not seen. */
  held: Part[] = [];
  /** Whether the latest turn is shown as it arrives. */
  isLive = false;
  private readonly builder = new ContentBuilder();
  private markup: MarkupStream | undefined;
  /** Characters of the held text that are known not to be markup. */
  private cleared = 0;
  private readonly answered = new Set<string>();
  private hasStarted = false;

  constructor(
    private readonly contract: Contract,
    private readonly warnings: readonly Warning[],
    private readonly emit: (part: Part) => void,
  ) {}

  /** All that the caller has seen. */
  get shown(): Content[] {
    return this.builder.content;
  }

  /** Drops what is held of a discarded turn. Once any turn has shown content, later ones wait for their verdict. */
  beginTurn(mayBeLive: boolean): void {
    this.closeBlocks();
    const { tools, markup } = this.contract;
    [this.held, this.cleared] = [[], 0];
    this.isLive =
      mayBeLive &&
      this.shown.every((item) => isAside(item) || ("text" in item && !item.text && !item.providerMetadata));
    this.markup = this.isLive && tools.length ? new MarkupStream(tools, markup) : undefined;
    this.answered.clear();
  }

  take(part: Part): void {
    if (part.type === "stream-start" || (part.type as string) === "ping") {
      this.send(part);
      return;
    }
    this.held.push(part);
    if (!this.isLive) return;
    if (part.type === "text-delta") this.cleared += (this.markup?.push(part.delta) ?? part.delta).length;
    if (part.type === "tool-result") this.answered.add(part.toolCallId);
    this.release();
  }

  send(part: Part): void {
    if (!this.hasStarted) {
      const own = part.type === "stream-start" ? part.warnings : [];
      this.emit({ type: "stream-start", warnings: [...own, ...this.warnings] });
      this.hasStarted = true;
    }
    if (part.type === "stream-start") return;
    this.builder.take(part);
    this.emit(part);
  }

  closeBlocks(): void {
    for (const part of this.builder.closers) this.send(part);
  }

  private release(): void {
    let count = 0;
    for (const part of this.held) {
      if (part.type === "tool-input-start" && !this.answered.has(part.id)) break;
      if (part.type === "tool-call" && !this.answered.has(part.toolCallId)) break;
      if (part.type === "text-delta" && part.delta.length > this.cleared) {
        if (this.cleared) this.send({ ...part, delta: part.delta.slice(0, this.cleared) });
        this.held[count] = { ...part, delta: part.delta.slice(this.cleared) };
        this.cleared = 0;
        break;
      }
      if (part.type === "text-delta") this.cleared -= part.delta.length;
      this.send(part);
      count++;
    }
    if (count) this.held.splice(0, count);
  }
}
