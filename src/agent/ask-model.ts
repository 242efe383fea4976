import { untilAborted } from "../base/abort.js";
import { messageOf, UsageError } from "../base/errors.js";
import type { ModelResult } from "../conversation/messages.js";
import type { Model, SendOptions } from "../providers/model.js";
import { RepetitionWatch } from "../reading/repetition.js";
import { MAX_REPLY_LENGTH } from "../recovery/diagnose-ending.js";
import type { ModelRequest } from "../wires/codec.js";

type TextKind = "text" | "reasoning";

/** Sends one request, and stops its stream if the text runs away. Rejects for an abort or the caller's own mistake. */
export async function askModel(
  model: Model,
  request: ModelRequest,
  { signal, onDelta, encodings }: SendOptions,
): Promise<ModelResult> {
  const controller = new AbortController();
  const abort = () => controller.abort(signal.reason);
  const watches = { text: new RepetitionWatch(), reasoning: new RepetitionWatch() };
  let ranAway: TextKind | undefined;
  let listenerError: { error: unknown } | undefined;
  const watch = (kind: TextKind, text: string) => {
    if (controller.signal.aborted) return;
    try {
      onDelta(kind, text);
    } catch (error) {
      listenerError = { error };
    }
    if (watches[kind].push(text) !== undefined || watches[kind].text.length > MAX_REPLY_LENGTH) ranAway = kind;
    if (ranAway || listenerError) controller.abort();
  };
  signal.throwIfAborted();
  signal.addEventListener("abort", abort);
  try {
    return await untilAborted(
      model.send(request, { signal: controller.signal, onDelta: watch, encodings }),
      controller.signal,
    );
  } catch (error) {
    if (listenerError) throw listenerError.error;
    if (ranAway) return { type: "reply", parts: [{ type: ranAway, text: watches[ranAway].text }], finish: "runaway" };
    if (signal.aborted || error instanceof UsageError) throw error;
    return { type: "fault", kind: "unknown", message: `the model's adapter threw: ${messageOf(error)}` };
  } finally {
    signal.removeEventListener("abort", abort);
  }
}
