import type { LanguageModelMiddleware } from "ai";
import type { JsonObject } from "../base/json.js";
import { ContentBuilder, isClientCall } from "./content.js";
import type { SdkEnding } from "./ending.js";
import { type CallResult, ModelCall } from "./model-call.js";
import { type MiddlewareOptions, type MiddlewareSettings, settingsFrom } from "./options.js";
import { type SdkFinish, usageOf } from "./reply.js";
import type { CallOptions, FinishReason, GenerateResult, Part, SdkModel, StreamResult } from "./spec.js";

/** Gives a model unloop's recovery, for the AI SDK's `wrapLanguageModel`. */
export function unloopMiddleware(options: MiddlewareOptions = {}): LanguageModelMiddleware {
  const settings = settingsFrom(options);
  return {
    specificationVersion: "v3",
    wrapGenerate: ({ model, params }) => generate(model, params, settings),
    wrapStream: ({ model, params }) => stream(model, params, settings),
  };
}

async function generate(model: SdkModel, params: CallOptions, settings: MiddlewareSettings): Promise<GenerateResult> {
  const builder = new ContentBuilder();
  const call = new ModelCall(
    { model, params, signal: params.abortSignal, emit: (part) => builder.take(part) },
    settings,
  );
  const answered = await call.run();
  if (!answered.ending) throw answered.error;
  const { generated } = answered.ending.turn.request;
  const content = generated && answered.ending.isIntact ? generated.content : builder.content;
  return { ...generated, content, ...finishOf(answered), warnings: [...(generated?.warnings ?? []), ...call.warnings] };
}

/** Settles when the first response begins, so that a request that never gets one rejects as it does without unloop. */
function stream(model: SdkModel, params: CallOptions, settings: MiddlewareSettings): Promise<StreamResult> {
  const reader = new AbortController();
  let output: ReadableStreamDefaultController<Part>;
  const parts = new ReadableStream<Part>({
    start(controller) {
      output = controller;
    },
    cancel: (reason) => reader.abort(reason),
  });
  const emit = (part: Part) => {
    if (!reader.signal.aborted) output.enqueue(part);
  };
  const { abortSignal } = params;
  const signal = abortSignal ? AbortSignal.any([abortSignal, reader.signal]) : reader.signal;
  return new Promise((resolve, reject) => {
    const onOpen = (response: Omit<StreamResult, "stream">) => resolve({ ...response, stream: parts });
    const end = (answered: CallResult) => {
      if (answered.ending) onOpen({});
      else {
        reject(answered.error);
        emit({ type: "error", error: answered.error });
      }
      emit({ type: "finish", ...finishOf(answered) });
      if (!reader.signal.aborted) output.close();
    };
    const fail = (error: unknown) => {
      reject(error);
      output.error(error);
    };
    new ModelCall({ model, params, signal, emit, onOpen }, settings).run().then(end).catch(fail);
  });
}

/** The last turn's own ending when nothing went wrong; otherwise one with the usage of every turn and a report. */
function finishOf({ outcome, turns, ending }: CallResult): SdkFinish {
  const own = (ending?.turn ?? turns.at(-1))?.request.finish;
  const { id, errors, recoveries, usage } = outcome;
  const finishReason = finishReasonOf(own?.finishReason, ending);
  const reasoning = turns.reduce((sum, { request }) => sum + (request.finish?.usage.outputTokens.reasoning ?? 0), 0);
  const total = own && usage.requests === 1 ? own.usage : usageOf(usage, reasoning);
  if (usage.requests === 1 && !recoveries.length && !errors.length) {
    return { finishReason, usage: total, providerMetadata: own?.providerMetadata };
  }
  const report = { id, errors, recoveries, usage, staleCharacters: ending?.staleCharacters ?? 0 };
  // The SDK checks that metadata is JSON, which has no `undefined`.
  const unloop: JsonObject = JSON.parse(JSON.stringify(report));
  return { finishReason, usage: total, providerMetadata: { ...own?.providerMetadata, unloop } };
}

/** The SDK runs a reply's calls only when it finished with "tool-calls" or "stop". */
function finishReasonOf(given: FinishReason | undefined, ending: SdkEnding | undefined): FinishReason {
  if (!ending) return { unified: "error", raw: undefined };
  if (!ending.parts.some(isClientCall)) return given ?? { unified: "stop", raw: undefined };
  return given?.unified === "stop" && ending.isIntact ? given : { unified: "tool-calls", raw: given?.raw };
}
