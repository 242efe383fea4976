// The provider packages and HTTP are real, and the model is scripted.
import { createAnthropic } from "@ai-sdk/anthropic";
import { wrapLanguageModel } from "ai";
import { execaNode } from "execa";
import { describe, expect, it } from "vitest";
import { z } from "zod";
import { FILE, NO_WAIT, OMIT, providerModel } from "../../test/support/ai-sdk.js";
import { startModelServer } from "../../test/support/model-server.js";
import { scratchFolder } from "../../test/support/scratch.js";
import { defineTool, runAgent } from "../index.js";
import { fromAiSdk } from "./index.js";

describe.each(["chat", "anthropic"])("runAgent on the %s package", (wire) => {
  it("recovers, keeps thinking valid, and counts the cost", async () => {
    const thinking = (step) => ({ ...step, reasoning: "Hm." });
    const server = await startModelServer([
      { status: 429, error: { type: "rate_limit_error", message: "Slow" }, headers: { "retry-after-ms": "3" } },
      ...[{ ...OMIT, finish: "length" }, OMIT, OMIT, { text: JSON.stringify(FILE) }, { text: '{"files": 1}' }].map(
        thinking,
      ),
    ]);
    const [writes, events] = [[], []];
    const input = z.object({ file_path: z.string(), content: z.string() });
    const outcome = await runAgent({
      model: fromAiSdk(providerModel(wire, server), { maxTokens: 500, price: { input: 1000, output: 0 } }),
      system: "Be brief.",
      prompt: "Write the stylesheet.",
      tools: [defineTool({ name: "replace_file", input, execute: (file) => writes.push(file) })],
      output: z.object({ files: z.int() }),
      policy: NO_WAIT,
      onEvent: (event) => events.push(event),
    });
    expect(outcome).toMatchObject({ status: "succeeded", output: { files: 1 }, usage: { requests: 6, cost: 0.5 } });
    expect(writes).toEqual([FILE]);
    expect(server.requests.map(({ cap }) => cap)).toEqual([500, 500, 2000, 2000, 2000, 2000]);
    const last = JSON.stringify(server.requests.at(-1).body);
    expect(last).toContain("Be brief.");
    expect(last.match(/Hm\./g)).toHaveLength(3);
    expect(events.find(({ type }) => type === "fault").fault).toMatchObject({ kind: "rate_limit", retryAfterMs: 3 });
    expect(events.filter(({ type }) => type === "text").length).toBeGreaterThan(2);
  });

  it("reports a spent quota as a value, at once", async () => {
    const server = await startModelServer([
      { status: 429, error: { type: "insufficient_quota", message: "No credit" } },
    ]);
    const outcome = await runAgent({ model: fromAiSdk(providerModel(wire, server)), prompt: "Go." });
    expect(outcome.errors).toMatchObject([{ class: "provider_fatal", kind: "quota", count: 1 }]);
  });
});

it("shows a model on Converse its calls and results as text while tools are off", async () => {
  const steps = [OMIT, OMIT, { text: JSON.stringify(FILE) }, { text: "Done." }];
  const server = await startModelServer(steps.map((step, at) => ({ ...step, reasoning: `Thought ${at}.` })));
  // Anthropic's package stands in for Bedrock's, under its name.
  const model = wrapLanguageModel({
    model: providerModel("anthropic", server),
    middleware: {},
    providerId: "amazon-bedrock",
  });
  const input = z.object({ file_path: z.string(), content: z.string() });
  const tools = [defineTool({ name: "replace_file", input, execute: () => "Written." })];
  expect((await runAgent({ model: fromAiSdk(model), prompt: "Go.", tools })).status).toBe("succeeded");
  const [toolsOff, last] = server.requests.slice(2).map(({ body }) => JSON.stringify(body));
  expect(toolsOff).toMatch(/I called replace_file with.*Result of replace_file/);
  expect(toolsOff).not.toMatch(/tool_use|"tools"|Thought/);
  expect(last.match(/Thought \d/g)).toEqual(["Thought 0", "Thought 1"]);
});

it("reports a missing key as a value", async () => {
  const { origin } = await startModelServer([]);
  const outcome = await runAgent({ model: fromAiSdk(createAnthropic({ baseURL: origin })("scripted")), prompt: "Go." });
  expect(outcome.errors).toMatchObject([{ kind: "auth", message: expect.stringContaining("API key is missing") }]);
});

it.each([
  ["anthropic/claude", 'gateway("anthropic/claude")'],
  [undefined, "needs a language model"],
  [{ specificationVersion: "v2", modelId: "old", doStream() {} }, "AI SDK 6 or 7"],
])("refuses %j", (model, advice) => {
  expect(() => fromAiSdk(model)).toThrow(advice);
});

it("loads neither the AI SDK nor the MCP client when the package is imported", async () => {
  const hook = `export const resolve = (name, context, next) =>
    /^(ai$|@ai-sdk|#bundled.mcp-shims)/.test(name) ? Promise.reject(new Error("loads " + name)) : next(name, context)`;
  const script = `import { register } from "node:module";
    register("./hook.mjs", import.meta.url);
    const dist = ${JSON.stringify(new URL("../../dist/", import.meta.url))};
    await import(dist + "ai-sdk/index.js");
    const { connectMcp } = await import(dist + "index.js");
    await connectMcp({}).catch((error) => console.log(error.message));`;
  const cwd = scratchFolder({ "hook.mjs": hook, "main.mjs": script });
  const { stdout } = await execaNode("main.mjs", { cwd, ipc: false, nodeOptions: [] });
  expect(stdout).toMatch(/^loads #bundled.mcp-shims/);
});
