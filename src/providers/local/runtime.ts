import { availableParallelism } from "node:os";
import type { LlamaContextSequence } from "node-llama-cpp";
import PQueue from "p-queue";
import { messageOf, UsageError } from "../../base/errors.js";
import { optionalPeer } from "../../base/optional-peer.js";
import { type DownloadOptions, download } from "./download.js";
import type { ModelFile } from "./source.js";
import { PromptTokens } from "./tokens.js";

type Library = typeof import("node-llama-cpp");

const INSTALL = "node-llama-cpp, or in a checkout of unloop: npm run install:local";

export interface RuntimeSettings {
  contextWindow: number;
  threads?: number;
}

/** A loaded model with one context, which keeps the last prompt so that the next pays only for what is new. */
export interface Runtime {
  library: Library;
  sequence: LlamaContextSequence;
  tokens: PromptTokens;
  /** A context serves one request at a time. */
  queue: PQueue;
}

const loaded = new Map<string, Promise<Runtime>>();
const keyOf = ({ path }: ModelFile, { contextWindow, threads }: RuntimeSettings) =>
  `${contextWindow} ${threads} ${path}`;

/** Weights take gigabytes, so every model of one file and settings shares them. A load that failed is tried again. */
export function runtimeFor(source: ModelFile, settings: RuntimeSettings, options: DownloadOptions): Promise<Runtime> {
  const key = keyOf(source, settings);
  const runtime =
    loaded.get(key) ??
    load(source, settings, options).catch((error: unknown) => {
      loaded.delete(key);
      throw error;
    });
  loaded.set(key, runtime);
  return runtime;
}

export async function unload(source: ModelFile, settings: RuntimeSettings): Promise<void> {
  const key = keyOf(source, settings);
  const pending = loaded.get(key);
  loaded.delete(key);
  const runtime = await pending;
  await runtime?.queue.add(() => runtime.sequence.model.llama.dispose());
}

async function load(source: ModelFile, { contextWindow, threads }: RuntimeSettings, options: DownloadOptions) {
  // The library comes first, so that nobody waits for a download that cannot be used.
  const library = await optionalPeer<Library>("node-llama-cpp", "a local model", INSTALL);
  if (source.remote) await download(source.remote, source.path, options);
  const llama = await library.getLlama({
    build: "never",
    maxThreads: threads,
    logLevel: library.LlamaLogLevel.error,
    // The library would write to stdout, which belongs to the command's result.
    logger: (_level, message) => process.emitWarning(message.trim(), "LlamaWarning"),
  });
  try {
    const model = await llama.loadModel({ modelPath: source.path });
    const context = await model.createContext({
      contextSize: Math.min(contextWindow, model.trainContextSize),
      // The library would take at least four. Threads spin while they wait, so more than there are cores all but stop it.
      threads: threads ?? Math.min(llama.cpuMathCores, availableParallelism()),
    });
    const template = model.fileInfo.metadata.tokenizer.chat_template;
    const wrapper = template
      ? new library.JinjaTemplateChatWrapper({ template, reasoning: false, tokenizer: model.tokenizer })
      : new library.ChatMLChatWrapper();
    const tokens = new PromptTokens(model, wrapper);
    return { library, sequence: context.getSequence(), tokens, queue: new PQueue({ concurrency: 1 }) };
  } catch (cause) {
    await llama.dispose();
    throw new UsageError("invalid_model", `${source.path} cannot be loaded: ${messageOf(cause)}`, { cause });
  }
}
