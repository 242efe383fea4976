// An agent on the AI SDK, with its real provider packages aimed at the scripted server.
import { createAnthropic } from "@ai-sdk/anthropic";
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { generateText, stepCountIs, streamText, tool, wrapLanguageModel } from "ai";
import { z } from "zod";
import { unloopMiddleware } from "../../src/ai-sdk/index.js";
import { startModelServer } from "./model-server.js";

globalThis.AI_SDK_LOG_WARNINGS = false;

export const FILE = { file_path: "site.css", content: "body { margin: 0; }\n" };
export const WRITE = { calls: [{ name: "replace_file", arguments: FILE }] };
export const OMIT = { calls: [{ name: "replace_file", arguments: { file_path: FILE.file_path } }] };
export const LEAK = `<tool_call>\n${JSON.stringify({ name: "replace_file", arguments: FILE })}\n</tool_call>`;
export const NO_WAIT = { provider_transient: { firstDelayMs: 0 } };

export const providerModel = (wire, { origin }, id = "scripted") =>
  wire === "chat"
    ? createOpenAICompatible({ name: "scripted", baseURL: `${origin}/v1`, includeUsage: true })(id)
    : createAnthropic({ baseURL: `${origin}/v1`, apiKey: "none" })(id);

export const wrapped = (model, options = {}) =>
  wrapLanguageModel({ model, middleware: unloopMiddleware({ policy: NO_WAIT, ...options }) });

/** Runs the SDK's own loop on a script. `options` go to the middleware, and the other settings to the SDK. */
export async function runSdk({ wire = "chat", mode = "stream", options = {}, id = undefined, ...settings }, script) {
  const server = await startModelServer(script);
  const writes = [];
  const tools = {
    replace_file: tool({
      inputSchema: z.object({ file_path: z.string(), content: z.string() }),
      execute: (file) => `Wrote ${writes.push(file)} files`,
    }),
    status: tool({ inputSchema: z.object({ job: z.int().optional() }), execute: () => "still running" }),
  };
  const model = wrapped(providerModel(wire, server, id), options);
  const call = { model, prompt: "Write the stylesheet.", tools, stopWhen: stepCountIs(20), ...settings };
  const ended = await (mode === "stream" ? streamed(call) : generateText(call)).catch((error) => ({ error }));
  const { error, steps, text, finishReason, totalUsage: usage } = ended;
  return { error, steps, text, finishReason, usage, writes, requests: server.requests };
}

async function streamed(call) {
  const errors = [];
  const result = streamText({ ...call, onError: ({ error }) => errors.push(error) });
  await result.consumeStream();
  if (errors.length) throw errors[0];
  const names = ["steps", "text", "finishReason", "totalUsage"];
  return Object.fromEntries(await Promise.all(names.map(async (name) => [name, await result[name]])));
}
