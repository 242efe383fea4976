import type { Passage } from "../conversation/reply-events.js";
import { Relay } from "../hand-off/relay.js";
import { ContentBuilder } from "./content.js";
import type { Content, Part, Warning } from "./spec.js";
/** The parts that the SDK's own loop is given, in the form that it expects. */
export class CallerStream {
  readonly relay = new Relay<Part>((parts) => {
    for (const part of parts) this.send(part);
  });
  private readonly builder = new ContentBuilder();
  /** A provider's own calls that have no result yet. A history may not hold one without the other. */
  private readonly unanswered = new Set<string>();
  private hasStarted = false;

  constructor(
    private readonly warnings: readonly Warning[],
    private readonly emit: (part: Part) => void,
  ) {}

  /** All that the caller has seen. */
  get shown(): Content[] {
    return this.builder.content;
  }

  beginTurn(...turn: Parameters<Relay<Part>["begin"]>): boolean {
    this.closeBlocks();
    this.unanswered.clear();
    return this.relay.begin(...turn);
  }

  take(part: Part): void {
    if (part.type === "stream-start" || (part.type as string) === "ping") this.send(part);
    else
      this.relay.take({
        event: part,
        text: part.type === "text-delta" ? part.delta : "",
        passage: this.passageOf(part),
      });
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

  private passageOf(part: Part): Passage {
    switch (part.type) {
      case "tool-input-start":
      case "tool-call":
        if (!part.providerExecuted) return "held";
        this.unanswered.add(part.type === "tool-call" ? part.toolCallId : part.id);
        return "opens";
      case "tool-result":
        this.unanswered.delete(part.toolCallId);
        return this.unanswered.size ? "opens" : "content";
      case "text-start":
      case "reasoning-start":
        return "opens";
      case "reasoning-delta":
      case "file":
      case "source":
        return "content";
      default:
        return "follows";
    }
  }
}
