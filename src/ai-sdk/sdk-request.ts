import { untilAborted } from "../base/abort.js";
import { isObject, parseJson } from "../base/json.js";
import type { Adaptation, ModelResult } from "../conversation/messages.js";
import type { SendOptions } from "../providers/model.js";
import { unlessStalled } from "../providers/stall-watch.js";
import type { ModelRequest } from "../wires/codec.js";
import { transient } from "../wires/errors/read-error.js";
import { ContentBuilder, isClientCall, isSigned } from "./content.js";
import { isUnexpectedShape, readSdkError, unreadBody } from "./faults.js";
import { adaptationsFor } from "./params.js";
import { RawReading } from "./raw-reading.js";
import { readReply, type SdkFinish } from "./reply.js";
import type { CallOptions, Content, GenerateResult, Part, SdkModel, StreamResult } from "./spec.js";

export interface StreamOptions extends SendOptions {
  stallMs?: number;
  onOpen?(response: Omit<StreamResult, "stream">): void;
  onPart?(part: Part): void;
}

/** Stands for a cap that the caller left to the provider, in working out how long a quiet stream may be at work. */
const ASSUMED_CAP = 32_000;

/** One request to a provider package, and all that came of it. Whatever the package does, this does not throw. */
export class SdkRequest {
  finish: SdkFinish | undefined;
  /** What `doGenerate` returned. */
  generated: GenerateResult | undefined;
  /** The first thing that the package threw or reported. */
  failure: { error: unknown } | undefined;
  /** The content was read from the raw response, so the package's own parts must not be used. */
  isReread = false;
  private readonly builder = new ContentBuilder();
  content: Content[] = this.builder.content;
  private readonly raw: RawReading;

  constructor(
    private readonly model: SdkModel,
    private readonly params: CallOptions,
    private readonly request: ModelRequest,
    /** The adaptations that would drop a setting of unloop's own from `params`. */
    private readonly droppable: readonly Adaptation[] = [],
  ) {
    this.raw = new RawReading(request.tools);
  }

  async generate(signal: AbortSignal): Promise<ModelResult> {
    try {
      const result = await this.model.doGenerate({ ...this.params, abortSignal: signal });
      [this.generated, this.content, this.finish] = [result, result.content, result];
    } catch (error) {
      this.failure = { error };
      this.raw.take(unreadBody(error), "whole");
    }
    return this.result();
  }

  stream({ signal, stallMs, ...listeners }: StreamOptions): Promise<ModelResult> {
    // The SDK does not say when a provider is holding output back, so it always may be.
    const watching = {
      signal,
      stallMs,
      maxTokens: this.params.maxOutputTokens ?? ASSUMED_CAP,
      isBuffering: () => true,
    };
    return unlessStalled(watching, async (signal, progress) => {
      const broken = new AbortController();
      await untilAborted(this.read(AbortSignal.any([signal, broken.signal]), progress, listeners), signal).catch(
        (error: unknown) => {
          this.failure ??= { error };
          broken.abort();
        },
      );
      this.content = [...this.content, ...this.builder.unfinishedCalls];
      return this.result();
    });
  }

  private async read(
    signal: AbortSignal,
    progress: () => void,
    { onOpen, onPart, onDelta }: Omit<StreamOptions, "signal">,
  ) {
    const { stream, ...response } = await this.model.doStream({
      ...this.params,
      includeRawChunks: true,
      abortSignal: signal,
    });
    onOpen?.(response);
    for await (const part of stream) {
      signal.throwIfAborted();
      if (part.type === "raw") this.raw.take(part.rawValue);
      else if (part.type === "finish") this.finish = part;
      else if (part.type === "error") this.failure ??= { error: part.error };
      // The raw chunks may still hold the whole reply when the package only failed to recognize one.
      if (part.type === "error" && !isUnexpectedShape(part.error)) throw part.error;
      this.builder.take(part);
      if (!this.failure && part.type !== "finish" && (part.type !== "raw" || this.params.includeRawChunks))
        onPart?.(part);
      if (part.type.endsWith("-delta")) progress();
      if (part.type === "text-delta" && part.delta) onDelta("text", part.delta);
      if (part.type === "reasoning-delta" && part.delta) onDelta("reasoning", part.delta);
    }
  }

  private result(): ModelResult {
    const reread = this.raw.reply();
    const lostACall = reread && this.raw.mayMixCalls && wholeCalls(reread.content) > wholeCalls(this.content);
    if (reread && (this.failure || (lostACall && this.content.some(isClientCall)))) {
      [this.content, this.finish, this.failure, this.isReread] = [reread.content, reread.ending, undefined, true];
    }
    const { failure, finish } = this;
    // Thinking is signed over the tools too, so what came without them cannot go back with them.
    const content = this.request.choice === "omit" ? this.content.filter((item) => !isSigned(item)) : this.content;
    if (finish && !failure) return readReply(content, finish, this.params, this.model);
    const result = failure
      ? readSdkError(failure.error, [...adaptationsFor(this.request), ...this.droppable])
      : transient("the stream ended before the reply did");
    return { ...result, usage: this.raw.usage };
  }
}

const wholeCalls = (content: readonly Content[]): number =>
  content.filter((item) => isClientCall(item) && isObject(parseJson(item.input))).length;
