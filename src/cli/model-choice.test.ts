import { join } from "node:path";
import { beforeEach, describe, expect, it, onTestFinished, vi } from "vitest";
import { startModelServer } from "../../test/support/model-server.js";
import { scratchFolder } from "../../test/support/scratch.js";
import { runAgent } from "../agent/run-agent.js";
import { storableModel } from "../jobs/model-choice.js";
import { loadConfig } from "./config.js";
import { modelsForJob } from "./create-model.js";
import { describeError, describeFallbacks } from "./describe.js";
import { guardingKeys } from "./foreign-jobs.js";
import { gatewayFallback } from "./gateway-fallback.js";
import { jobChanges } from "./job-changes.js";
import { mcpServersOf } from "./mcp-servers.js";
import { chooseModel, withFallbacks } from "./model-choice.js";
import { planRun } from "./plan-run.js";

const [HERE, THERE] = ["http://127.0.0.1:1/v1", "http://127.0.0.1:2/v1"];
const MAIN = { model: "compatible:small", baseUrl: HERE };
const PRICE = { input: 1, output: 2 };
const NO_QUOTA = { status: 429, error: { type: "insufficient_quota", message: "You exceeded your current quota" } };

beforeEach(() => {
  const spy = vi.spyOn(process.stderr, "write").mockReturnValue(true);
  onTestFinished(() => spy.mockRestore());
});

function configWith(settings, isNamed = true) {
  const root = scratchFolder({ "unloop.json": JSON.stringify(settings) });
  return loadConfig(isNamed ? join(root, "unloop.json") : undefined, root);
}

function choose(settings, flags = {}, isNamed = true) {
  const config = configWith(settings, isNamed);
  return withFallbacks(chooseModel(flags, config), flags, config);
}

const ask = async (choice) => runAgent({ ...(await modelsForJob(choice)), prompt: "Hi." });

const plan = (settings, flags = {}) =>
  planRun({
    file: { tasks: [{ id: "a", prompt: "a" }] },
    source: { isRemote: true },
    config: configWith(settings),
    flags: { sandbox: false, ...flags },
  });

describe("a fallback", () => {
  it("shares the server of a main model of its provider, and nothing that describes that model", () => {
    const own = { price: PRICE, contextWindow: 9000, maxOutputTokens: 99, effort: "low", extraBody: { top_p: 1 } };
    const server = { server: "vllm", query: { v: "1" }, keyEnv: "MY_KEY" };
    const settings = { model: MAIN.model, ...own, ...server, fallbacks: ["compatible:big", "anthropic:far"] };
    expect(choose(settings, { baseUrl: THERE, contextWindow: 5000 }).fallbacks).toEqual([
      { model: "compatible:big", baseUrl: THERE, ...server },
      { model: "anthropic:far" },
    ]);
  });

  it("that a flag names replaces the config's list, and has what the config says of it", () => {
    const big = { model: "compatible:big", baseUrl: THERE, keyEnv: "MY_KEY", price: PRICE };
    const settings = { ...MAIN, contextWindow: 9000, fallbacks: ["compatible:other", big] };
    expect(choose(settings, { fallback: [big.model, MAIN.model] }).fallbacks).toEqual([big]);
    expect(choose(settings, { fallback: false }).fallbacks).toBeUndefined();
    expect(choose(settings, { model: big.model, fallback: false })).toEqual(big);
    expect(choose(settings, { model: "anthropic:far", fallback: [MAIN.model] }).fallbacks).toEqual([
      { ...MAIN, contextWindow: 9000 },
    ]);
  });

  it("on another host gets neither the key nor the headers of the first", async () => {
    vi.stubEnv("OPENAI_API_KEY", "first-key");
    vi.stubEnv("OPENAI_ORG_ID", "org");
    vi.stubEnv("OPENAI_CUSTOM_HEADERS", "X-Proxy: secret");
    vi.stubEnv("UNLOOP_API_KEY", "third-key");
    vi.stubEnv("OTHER_KEY", "second-key");
    const servers = await Promise.all([NO_QUOTA, NO_QUOTA, NO_QUOTA, "Hello."].map((step) => startModelServer([step])));
    const [main, ...fallbacks] = ["openai:a", "openai:b", "compatible:c", "compatible:d"].map((model, at) => ({
      model,
      baseUrl: `${servers[at].origin}/v1`,
      ...(at === 1 && { keyEnv: "OTHER_KEY" }),
    }));
    const outcome = await ask(choose({ ...main, fallbacks }));
    const sent = servers.map(({ requests: [{ headers }] }) =>
      ["authorization", "openai-organization", "x-proxy"].flatMap((name) => headers[name] ?? []),
    );
    expect(sent).toEqual([["Bearer first-key", "org", "secret"], ["Bearer second-key"], ["Bearer third-key"], []]);
    expect(describeFallbacks(outcome).at(-1)).toMatch(/^d took over after provider_fatal: .*quota/);
  });

  it("is named in the report when it fails too", async () => {
    const { origin } = await startModelServer(() => NO_QUOTA);
    const outcome = await ask(choose({ ...MAIN, baseUrl: `${origin}/v1`, fallbacks: ["compatible:big"] }));
    expect([...describeFallbacks(outcome), ...outcome.errors.map(describeError)].join("\n")).toMatch(
      /^big took over\nprovider_fatal: .*\nprovider_fatal on big: /,
    );
  });

  it("is stored without the password in its URL", () => {
    const choice = choose({ ...MAIN, fallbacks: [{ model: "compatible:big", baseUrl: "http://a:b@127.0.0.1:2/v1" }] });
    expect(storableModel(choice).fallbacks[0].baseUrl).toBe(THERE);
  });

  it.each([
    ["nobody:x", {}, /fallback "nobody:x" .*unknown provider/],
    ["anthropic:x", {}, /fallback "anthropic:x" .*set ANTHROPIC_API_KEY/],
    [{ model: "compatible:x", keyEnv: "UNSET_KEY" }, {}, /set UNSET_KEY/],
    ["compatible:x", { maxCost: 1 }, /needs a price.* x:/],
    ["compatible:x", { batchCost: 1 }, /needs a price.* x:/],
    [{ model: "compatible:x", keyEnv: "HOME" }, {}, /fallbacks.0.keyEnv: must have KEY/],
    [{ model: "compatible:x", query: { "api-key": "k" } }, {}, /fallbacks.0.query: .*no secret/],
    [{ model: "compatible:x", window: 1 }, {}, /unknown key "fallbacks.0.window"/],
    [{ model: "compatible:x", temperature: 9 }, {}, /temperature must be/],
  ])("%j with %j is refused before any work", async (fallback, flags, message) => {
    const planned = async () => plan({ ...MAIN, price: PRICE, fallbacks: [fallback] }, flags);
    await expect(planned()).rejects.toMatchObject({ name: "UsageError", message: expect.stringMatching(message) });
  });

  it("that needs a key is refused when the provider's is for another host", () => {
    const fallbacks = [{ model: "openai:b", baseUrl: THERE }];
    expect(() => choose({ model: "openai:a", baseUrl: HERE, fallbacks })).toThrow(/OPENAI_API_KEY is for .*keyEnv/);
    vi.stubEnv("OPENAI_BASE_URL", HERE);
    expect(() => choose({ ...MAIN, fallbacks })).toThrow(/OPENAI_API_KEY is for .*keyEnv/);
  });

  it.each([
    [{ model: "compatible:x", baseUrl: THERE, keyEnv: "MY_KEY" }, "send MY_KEY"],
    [{ model: "anthropic:x", baseUrl: THERE }, "send ANTHROPIC_API_KEY"],
    ["anthropic:x", "fall back to anthropic:x"],
  ])("%j needs a config that the user named", async (fallback, action) => {
    expect(() => choose({ fallbacks: [fallback] }, MAIN, false)).toThrow(action);
    expect(choose({ fallbacks: [fallback] }, MAIN).fallbacks).toHaveLength(1);
  });

  it("from a stranger's store gets no key", async () => {
    vi.stubEnv("ANTHROPIC_API_KEY", "key");
    const handle = guardingKeys(async () => "ran", MAIN, configWith({ store: "postgres://127.0.0.1:1/db" }, false));
    for (const more of [{ baseUrl: THERE }, { keyEnv: "MY_KEY" }]) {
      const payload = { model: { ...MAIN, fallbacks: [{ model: "anthropic:x", ...more }] } };
      await expect(handle({ payload })).rejects.toThrow("--config");
    }
  });

  it("that resume or retry names comes after the job's own, once, and needs a price if they do", async () => {
    const [first, second] = ["compatible:b", "compatible:c"].map((model) => ({ ...MAIN, model }));
    const { revise } = jobChanges({ fallback: [second.model, first.model] }, {});
    const { model } = await revise({ model: { ...MAIN, fallbacks: [first] } });
    expect(model.fallbacks).toEqual([first, second]);
    const priced = { model: { ...MAIN, price: PRICE } };
    await expect(revise(priced, 5)).rejects.toThrow("needs a price");
    await expect(revise({ ...priced, workplace: { limits: { cost: 5 } } })).rejects.toThrow("needs a price");
  });

  it("of the gateway is on its upstream if that is the same provider, and is never the gateway itself", () => {
    const gateway = { upstream: HERE, port: 8787 };
    expect(gatewayFallback("compatible:x", gateway)).toEqual({ model: "x" });
    expect(gatewayFallback("anthropic:x", { ...gateway, upstreamWire: "messages" })).toEqual({ model: "x" });
    vi.stubEnv("ANTHROPIC_BASE_URL", THERE);
    expect(() => gatewayFallback("anthropic:x", gateway)).toThrow("set ANTHROPIC_API_KEY");
    vi.stubEnv("ANTHROPIC_API_KEY", "key");
    expect(gatewayFallback("anthropic:x", gateway)).toEqual({
      upstream: THERE,
      wire: "messages",
      model: "x",
      key: "key",
    });
    expect(() => gatewayFallback("anthropic:x", { ...gateway, port: 2 })).toThrow("names this gateway");
  });
});

it("reaches Azure's dated API, with the settings of the answer", async () => {
  vi.stubEnv("AZURE_OPENAI_API_KEY", "azure-key");
  const { origin, requests } = await startModelServer(["Hello."]);
  const azure = { keyEnv: "AZURE_OPENAI_API_KEY", keyHeader: "api-key", query: { "api-version": "2024-10-21" } };
  await ask(choose({ ...MAIN, baseUrl: `${origin}/v1`, ...azure, temperature: 0.2, effort: "low" }));
  const [{ url, headers, body }] = requests;
  expect([url, headers["api-key"], headers.authorization]).toEqual([
    "/v1/chat/completions?api-version=2024-10-21",
    "azure-key",
    undefined,
  ]);
  expect(body).toMatchObject({ temperature: 0.2, reasoning_effort: "low" });
});

it("keeps the config's key from a server that a flag puts in place of the config's", () => {
  expect(choose({ ...MAIN, keyEnv: "MY_KEY" }, { baseUrl: THERE }).keyEnv).toBeUndefined();
});

it("gives a job's MCP server its media setting", async () => {
  const { jobs } = await plan({ ...MAIN, mcpServers: { files: { command: "files", media: false } } });
  expect(mcpServersOf(jobs[0].payload.extras.mcp, ".").files.media).toBe(false);
});
