import { readFileSync, statSync } from "node:fs";
import { messageOf, UsageError } from "../base/errors.js";
import { asArray, asObject, isObject, type JsonObject, own, parseJson } from "../base/json.js";
import { decodeText } from "../base/text-file.js";
import type { ModelResult } from "../conversation/messages.js";
import type { ModelTraits } from "../recovery/state.js";
import type { ModelRequest } from "../wires/codec.js";
import type { Model } from "./model.js";
import { streamed } from "./scripted.js";

export const RECORDING_VERSION = 1;
const MAX_FILE_BYTES = 256 * 1024 * 1024;

/** What a model answered, request by request. It is plain JSON. */
export interface Recording {
  format: "unloop-recording";
  version: number;
  model: { provider: string; id: string; traits?: ModelTraits };
  exchanges: { choice: ModelRequest["choice"]; result: ModelResult }[];
}

/** A model that passes every request on, and keeps the answers in `recording`. */
export function recordModel(model: Model): Model & { recording: Recording } {
  const { provider, id, traits } = model;
  const recording: Recording = {
    format: "unloop-recording",
    version: RECORDING_VERSION,
    model: { provider, id, traits },
    exchanges: [],
  };
  return {
    provider,
    id,
    traits,
    recording,
    async send(request, { signal, onDelta }) {
      const heard = { text: "", reasoning: "" };
      // A stream that the run stops is recorded as far as it got, at the moment that it is stopped.
      const stopped = () => {
        const parts = (["reasoning", "text"] as const).map((type) => ({ type, text: heard[type] }));
        recording.exchanges.push({ choice: request.choice, result: { type: "reply", parts, finish: "runaway" } });
      };
      signal.addEventListener("abort", stopped);
      const listen: typeof onDelta = (kind, text) => {
        heard[kind] += text;
        onDelta(kind, text);
      };
      const result = await model
        .send(request, { signal, onDelta: listen })
        .finally(() => signal.removeEventListener("abort", stopped));
      if (!signal.aborted) recording.exchanges.push({ choice: request.choice, result });
      return result;
    },
  };
}

/** A model that gives a recording's answers in order, and fails once a run asks for something else than it did. */
export function replayModel(source: Recording | string): Model {
  const { model, exchanges } = typeof source === "string" ? readRecording(source) : source;
  const kindOf = (choice: ModelRequest["choice"]) =>
    typeof choice === "object" ? "forced" : choice === "auto" ? "on" : "off";
  let count = 0;
  return {
    provider: "replay",
    id: model.id,
    traits: model.traits ?? {},
    async send({ choice }, options) {
      const exchange = exchanges[count++];
      const fatal = (message: string): ModelResult => ({ type: "fault", kind: "fatal", message });
      if (!exchange) return fatal(`the recording ends before request ${count}`);
      if (kindOf(exchange.choice) === kindOf(choice)) return streamed(exchange.result, options);
      return fatal(
        `the run left the recording at request ${count}: tools are ${kindOf(choice)}, and were ${kindOf(exchange.choice)}`,
      );
    },
  };
}

const TEXT_FIELDS: Record<string, string[]> = {
  text: ["text"],
  reasoning: ["text"],
  call: ["name", "raw"],
  opaque: [],
};

function isResult(result: JsonObject | undefined): boolean {
  const isPart = (part: JsonObject | undefined) =>
    own(TEXT_FIELDS, String(part?.type))?.every((field) => typeof part?.[field] === "string");
  if (result?.type === "fault") return typeof result.message === "string";
  return result?.type === "reply" && Array.isArray(result.parts) && result.parts.map(asObject).every(isPart);
}

export function readRecording(path: string): Recording {
  const refuse = (problem: string, cause?: unknown) =>
    new UsageError("invalid_recording", `${path} ${problem}`, { cause });
  let text: string | undefined;
  try {
    text = statSync(path).size > MAX_FILE_BYTES ? undefined : decodeText(readFileSync(path));
  } catch (error) {
    throw refuse(`cannot be read: ${messageOf(error)}`, error);
  }
  if (text === undefined) throw refuse("is larger than the 256 MiB that a recording may be");
  const parsed = asObject(parseJson(text));
  if (parsed?.format !== "unloop-recording" || typeof parsed.version !== "number")
    throw refuse("is not an unloop recording");
  if (parsed.version > RECORDING_VERSION) throw refuse(`has format ${parsed.version}, and needs a newer unloop`);
  const broken = asArray(parsed.exchanges).findIndex((exchange) => !isResult(asObject(asObject(exchange)?.result)));
  if (!isObject(parsed.model) || !Array.isArray(parsed.exchanges)) throw refuse("lacks its model or its exchanges");
  if (broken >= 0) throw refuse(`has no whole reply and no fault in exchange ${broken + 1}`);
  return parsed as unknown as Recording;
}
