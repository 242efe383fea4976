import { homedir } from "node:os";
import { join } from "node:path";
import { messageOf, UsageError } from "../../base/errors.js";
import { type OptionNames, warnOfUnknownOptions } from "../../base/unknown-options.js";
import { UnsendableMedia } from "../../wires/media.js";
import type { Model, ModelOptions } from "../model.js";
import { traitsFor } from "../traits.js";
import { BrokenDownload } from "./download.js";
import { asText } from "./prompt.js";
import { findSource } from "./source.js";

export interface LocalOptions
  extends Pick<ModelOptions, "maxTokens" | "maxTokensCeiling" | "contextWindow" | "price" | "strictTools"> {
  temperature?: number;
  seed?: number;
  /** CPU threads. By default, one for each core. */
  threads?: number;
  /** Where named models are kept. */
  folder?: string;
  onDownload?(received: number, total: number): void;
}

export interface LocalModel extends Model {
  /** Downloads and loads the model now, and throws if it cannot. Otherwise the first request does so. */
  load(signal?: AbortSignal): Promise<void>;
  /** Frees the model's memory. A later request loads it again. */
  unload(): Promise<void>;
}

const OPTIONS: OptionNames<LocalOptions> = {
  temperature: true,
  seed: true,
  threads: true,
  folder: true,
  onDownload: true,
  maxTokens: true,
  maxTokensCeiling: true,
  contextWindow: true,
  price: true,
  strictTools: true,
};

/** A larger window costs memory whether it is used or not: 144 KiB a token for the default model. */
const DEFAULT_WINDOW = 16_384;
const DEFAULT_TEMPERATURE = 0.6;

/** A GGUF model that runs in this process: a file, or a name that is downloaded on first use. */
export function local(nameOrPath?: string, options: LocalOptions = {}): LocalModel {
  warnOfUnknownOptions("local()", options, OPTIONS);
  const { temperature = DEFAULT_TEMPERATURE, contextWindow = DEFAULT_WINDOW, strictTools = true } = options;
  const { seed, threads, onDownload: onProgress } = options;
  checkNumbers({ temperature, seed, threads, contextWindow });
  const source = findSource(nameOrPath, options.folder ?? defaultFolder());
  const settings = { contextWindow, threads };
  const open = async (signal?: AbortSignal) =>
    (await import("./runtime.js")).runtimeFor(source, settings, { signal, onProgress });
  return {
    provider: "local",
    id: source.id,
    traits: traitsFor({ contextWindow, forcedCalls: true, strictTools }, options),
    load: async (signal) => void (await open(signal)),
    unload: async () => (await import("./runtime.js")).unload(source, settings),
    async send(live, sendOptions) {
      try {
        const request = { ...live, messages: live.messages.map(asText) };
        const [runtime, { generate }] = await Promise.all([open(sendOptions.signal), import("./generate.js")]);
        const job = { ...sendOptions, runtime, request, sampling: { temperature, seed, strictTools } };
        return await runtime.queue.add(() => generate(job));
      } catch (error) {
        if (error instanceof UsageError) throw error;
        if (error instanceof UnsendableMedia) return error.fault;
        return {
          type: "fault",
          kind: error instanceof BrokenDownload ? "transient" : "fatal",
          message: messageOf(error),
        };
      }
    },
  };
}

function defaultFolder(): string {
  const { UNLOOP_MODELS, XDG_CACHE_HOME } = process.env;
  return UNLOOP_MODELS || join(XDG_CACHE_HOME || join(homedir(), ".cache"), "unloop", "models");
}

function checkNumbers(settings: Record<string, unknown>): void {
  for (const [name, value] of Object.entries(settings)) {
    const isWhole = name !== "temperature";
    const least = name === "threads" || name === "contextWindow" ? 1 : 0;
    const fits = typeof value === "number" && value >= least && (isWhole ? Number.isInteger : Number.isFinite)(value);
    if (value === undefined || fits) continue;
    throw new UsageError(
      "invalid_model",
      `a local model's ${name} must be a ${isWhole ? "whole " : ""}number from ${least} up`,
    );
  }
}
