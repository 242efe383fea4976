import { findProvider } from "@pydantic/genai-prices";
import { execaNode } from "execa";
import { describe, expect, it } from "vitest";
import { providerModel } from "../../test/support/ai-sdk.js";
import { rawStream, startModelServer } from "../../test/support/model-server.js";
import { calls } from "../../test/support/runs.js";
import { scratchFolder } from "../../test/support/scratch.js";
import { fromAiSdk } from "../ai-sdk/index.js";
import { anthropic, defineTool, openai, openaiCompatible, runAgent } from "../index.js";
import { listedTraits } from "./price-list.js";
import { scriptedModel } from "./scripted.js";

const KEY = { apiKey: "key" };

describe("output tokens", () => {
  const details = (reasoning_tokens) => ({ completion_tokens_details: { reasoning_tokens } });

  it.each([
    ["OpenAI, which includes reasoning", { total_tokens: 1050, ...details(40) }, 50],
    ["xAI, which gives it apart", { total_tokens: 7050, ...details(6000) }, 6050],
    ["xAI, with little of it", { total_tokens: 1070, ...details(20) }, 70],
    ["Gemini, which has it only in the total", { total_tokens: 1350 }, 350],
    ["a server with no total", details(600), 650],
    ["a proxy whose total has the cache", { total_tokens: 9050, cache_read_input_tokens: 8000 }, 50],
  ])("of %s", async (_, more, outputTokens) => {
    const usage = { prompt_tokens: 1000, completion_tokens: 50, ...more };
    const choices = [{ index: 0, delta: { content: "Hello." }, finish_reason: "stop" }];
    const server = await startModelServer(() => rawStream({ choices, usage }));
    const direct = openaiCompatible("scripted", { baseURL: `${server.origin}/v1` });
    for (const model of [direct, fromAiSdk(providerModel("chat", server))])
      expect((await runAgent({ model, prompt: "Go." })).usage, model.provider).toMatchObject({ outputTokens });
  });
});

describe("the price list", () => {
  it.each(["gpt-4o", "gpt-5", "gpt-5.6-terra", "gpt-6-luna", "gpt-6.1-terra", "gpt-6.2-sol", "gpt-6.3-astra"])(
    "has %s",
    (id) => {
      const { price, contextWindow } = openai(id, KEY).traits;
      expect(Math.min(price.input, price.output - price.input, contextWindow - 100_000)).toBeGreaterThan(0);
    },
  );

  it("knows a model by its host, and nothing of one on a server of the user's own", () => {
    const input = (id, baseURL, server = undefined) => openaiCompatible(id, { baseURL, server }).traits.price?.input;
    expect(input("anthropic/claude-sonnet-5.6", "https://openrouter.ai/api/v1")).toBe(2);
    expect(input("openai/gpt-oss-120b", "http://localhost:1/v1", "groq")).toBe(0.15);
    expect(input("gpt-4o", "https://api.openai.com/v1")).toBe(2.5);
    expect(input("openai/gpt-oss-120b", "http://localhost:1/v1", "vllm")).toBeUndefined();
    expect(input("gpt-6.2-sol", "https://models.example/v1")).toBeUndefined();
    for (const wire of ["chat", "anthropic"])
      expect(
        fromAiSdk(providerModel(wire, { origin: "http://localhost:1" }, "claude-haiku-4-5")).traits.price.input,
      ).toBe(1);
  });

  it("gives the window that the input may fill, and yields to the user's own values", () => {
    expect(openai("gpt-5", KEY).traits.contextWindow).toBe(272_000);
    expect(anthropic("claude-haiku-4-5", KEY).traits.contextWindow).toBe(200_000);
    const own = { price: { input: 1, output: 2 }, contextWindow: 50_000 };
    const { price, contextWindow } = openai("gpt-5.5", { ...KEY, ...own }).traits;
    expect({ price, contextWindow }).toEqual(own);
  });

  it.each(["openai", "anthropic", "google", "openrouter", "groq", "mistral", "x-ai"])(
    "has sound rates for all of %s",
    (providerId) => {
      const prices = findProvider({ providerId }).models.flatMap(
        ({ id }) => listedTraits(id, { providerId }).price ?? [],
      );
      const rates = prices.flatMap((price) => [price, ...(price.tiers ?? [])]);
      expect(rates.length).toBeGreaterThan(5);
      expect(rates.filter(({ input, output }) => !(input >= 0 && output >= 0))).toEqual([]);
    },
  );

  it("is not loaded by an import, or for a local server", async () => {
    const program = `import { createRequire } from "node:module";
      import { openai, openaiCompatible } from ${JSON.stringify(new URL("../../dist/index.js", import.meta.url))};
      const isLoaded = () => Object.keys(createRequire(import.meta.url).cache).some((path) => path.includes("genai-prices"));
      openaiCompatible("m", { baseURL: "http://localhost:1/v1" });
      console.log(isLoaded(), openai("gpt-5", { apiKey: "key" }) && isLoaded());`;
    const { stdout } = await execaNode(`${scratchFolder({ "program.mjs": program })}/program.mjs`);
    expect(stdout).toBe("false true");
  });
});

it("prices each request by its own length, and stops a GPT model at a cost limit", async () => {
  const step = (n, inputTokens) => ({ ...calls({ n }, "look"), usage: { inputTokens, outputTokens: 0 } });
  const model = scriptedModel(
    [step(1, 200_000), step(2, 200_000), step(3, 300_000)],
    openai("gpt-6.2-sol", KEY).traits,
  );
  const tools = [defineTool({ name: "look", input: { type: "object" }, execute: ({ n }) => `page ${n}` })];
  const { usage, errors } = await runAgent({ model, prompt: "Go.", tools, limits: { cost: 2 } });
  expect([usage.cost, errors]).toMatchObject([2, [{ class: "limit", field: "cost" }]]);
});
