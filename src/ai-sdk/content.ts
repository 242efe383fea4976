import type { Content, Metadata, Part, SdkCall } from "./spec.js";

type TextContent = Extract<Content, { type: "text" | "reasoning" }>;

/** A call that the client is to run, as opposed to one that the provider runs itself. */
export const isClientCall = (item: Content | Part): item is SdkCall =>
  item.type === "tool-call" && !item.providerExecuted;

/** In AI SDK 7 a provider may add parts of its own to any reply, even to an empty one. */
export const isAside = (item: Content): boolean => (item.type as string) === "custom";

/** Claude's thinking, on whichever platform, is signed over the messages before it. */
export const hasSignature = (metadata: Metadata = {}): boolean =>
  Object.values(metadata).some((fields) =>
    Object.keys(fields).some((key) => key === "signature" || key.startsWith("redacted")),
  );

export const isSigned = (item: Content): boolean => item.type === "reasoning" && hasSignature(item.providerMetadata);

export const textIn = (content: readonly Content[]): string =>
  content.reduce((text, item) => (item.type === "text" ? text + item.text : text), "");

/** Parts that describe a response and are no part of its content. `ping` is new in AI SDK 7. */
const NOT_CONTENT = new Set(["stream-start", "response-metadata", "finish", "raw", "error", "ping"]);

/** Folds the parts of a stream into the content that `doGenerate` would have given. */
export class ContentBuilder {
  readonly content: Content[] = [];
  private readonly blocks = new Map<string, TextContent>();
  private readonly unfinished = new Map<string, SdkCall>();

  take(part: Part): void {
    switch (part.type) {
      case "text-start":
      case "text-delta":
      case "text-end":
      case "reasoning-start":
      case "reasoning-delta":
      case "reasoning-end":
        this.extend(part);
        break;
      case "tool-input-start": {
        const call = { type: "tool-call", toolCallId: part.id, toolName: part.toolName, input: "" } as const;
        if (!part.providerExecuted) this.unfinished.set(part.id, { ...call });
        break;
      }
      case "tool-input-delta": {
        const call = this.unfinished.get(part.id);
        if (call) call.input += part.delta;
        break;
      }
      case "tool-input-end":
        break;
      default:
        if (part.type === "tool-call") this.unfinished.delete(part.toolCallId);
        if (!NOT_CONTENT.has(part.type)) this.content.push(part as Content);
    }
  }

  /** The calls that began and never ended. One with no input yet must not pass for a call without arguments. */
  get unfinishedCalls(): SdkCall[] {
    return [...this.unfinished.values()].map((call) => ({ ...call, input: call.input.trim() || "{" }));
  }

  /** The parts that would end the blocks that are still open. */
  get closers(): Part[] {
    return [...this.blocks].map(([key, { type }]) => ({ type: `${type}-end`, id: key.slice(type.length) }));
  }

  private extend(part: Extract<Part, { type: `${TextContent["type"]}-${string}` }>): void {
    const { type: event, id, delta = "", providerMetadata, ...rest } = part as typeof part & { delta?: string };
    const type: TextContent["type"] = event.startsWith("text") ? "text" : "reasoning";
    let block = this.blocks.get(type + id);
    if (!block) {
      block = { type, text: "" } as TextContent;
      this.blocks.set(type + id, block);
      this.content.push(block);
    }
    block.text += delta;
    if (providerMetadata) block.providerMetadata = providerMetadata;
    if (!event.endsWith("-end")) return;
    Object.assign(block, rest);
    this.blocks.delete(type + id);
  }
}

/** The parts that would have streamed this content. */
export function partsOf(content: readonly Content[]): Part[] {
  return content.flatMap((item, at): Part[] => {
    if (item.type === "text" || item.type === "reasoning") {
      const { type, text, ...rest } = item;
      const id = `unloop-${at}`;
      return [
        { type: `${type}-start`, id },
        { type: `${type}-delta`, id, delta: text },
        { ...rest, type: `${type}-end`, id },
      ];
    }
    if (!isClientCall(item)) return [item];
    const { toolCallId: id, toolName, input } = item;
    return [
      { type: "tool-input-start", id, toolName },
      { type: "tool-input-delta", id, delta: input },
      { type: "tool-input-end", id },
      item,
    ];
  });
}
