// A model's options, on every wire and through the AI SDK, over real HTTP.
import { afterEach, describe, expect, it, vi } from "vitest";
import { z } from "zod";
import { providerModel } from "../../test/support/ai-sdk.js";
import { desk, NO_WAITING, save, withoutBody } from "../../test/support/desk.js";
import { rawStream, startModelServer } from "../../test/support/model-server.js";
import { modelOn } from "../../test/support/models.js";
import { runAgent } from "../agent/run-agent.js";
import { fromAiSdk } from "../ai-sdk/index.js";
import { createModel } from "../cli/create-model.js";
import { anthropic } from "./anthropic.js";
import { openaiCompatible } from "./compatible.js";
import { local } from "./local/model.js";
import { openai } from "./openai.js";
import { recordModel } from "./recording.js";

afterEach(() => {
  vi.restoreAllMocks();
  vi.unstubAllEnvs();
});

const refusal = (message, status = 400) => ({ status, error: { type: "invalid_request_error", message } });
const output = z.object({ count: z.int().min(1), note: z.string().optional() });
const ANSWER = '{"count": 2}';

async function play(wire, script, options = {}, run = {}) {
  const server = await startModelServer(script);
  const model = recordModel(modelOn(wire, server, options));
  const outcome = await runAgent({ model, prompt: "Go.", tools: desk().tools, policy: NO_WAITING, ...run });
  return { outcome, model, requests: server.requests, bodies: server.requests.map(({ body }) => body) };
}

const formatIn = (body) => body.output_config?.format ?? body.text?.format ?? body.response_format?.json_schema;
const effortIn = (body) => body.output_config?.effort ?? body.reasoning?.effort ?? body.reasoning_effort;

describe.each([
  ["anthropic", true, "output_config.format: Extra inputs are not permitted"],
  ["responses", true, "Invalid parameter: 'text.format' of type 'json_schema' is not supported with this model."],
  ["chat", false, "This response_format type is unavailable now"],
  ["sdk anthropic", false, "'claude-sonnet-4-6' does not support output format."],
  ["sdk chat", false, "json mode cannot be combined with tool/function calling"],
])("on %s", (wire, isDefault, formatRefused) => {
  const structured = isDefault ? {} : { structuredOutput: true };

  it("asks for the output's schema in work turns only, and still validates", async () => {
    const script = [withoutBody(), withoutBody(), '{"path": "a", "body": "b"}', '{"count": 0}', ANSWER];
    const { outcome, requests, bodies } = await play(wire, script, structured, { output });
    expect(outcome).toMatchObject({ status: "succeeded", output: { count: 2 } });
    expect(outcome.recoveries.map((recovery) => recovery.class)).toContain("invalid_output");
    expect(formatIn(bodies[0]).schema).toMatchObject({ additionalProperties: false, properties: { count: {} } });
    expect(JSON.stringify(formatIn(bodies[0]))).not.toContain('"minimum"');
    expect(requests[2].choice).not.toBe("auto");
    expect(bodies.slice(0, 4).map((body) => Boolean(formatIn(body)))).toEqual([true, true, false, true]);
  });

  it("asks for none when told so, or when the schema cannot be held", async () => {
    const off = await play(wire, [ANSWER], isDefault ? { structuredOutput: false } : {}, { output });
    const map = await play(wire, [ANSWER], structured, { output: z.record(z.string(), z.int()) });
    const list = await play(wire, ["[1]"], structured, { output: z.array(z.int()) });
    for (const { outcome, bodies } of [off, map, list]) {
      expect(outcome.status).toBe("succeeded");
      expect(formatIn(bodies[0])).toBeUndefined();
    }
  });

  it("drops a refused format and nothing else", async () => {
    const script = [refusal(formatRefused), ANSWER];
    const { outcome, bodies } = await play(wire, script, { ...structured, effort: "low" }, { output });
    expect(outcome).toMatchObject({ status: "succeeded", recoveries: [{ class: "unsupported_option" }] });
    expect(bodies.map((body) => [Boolean(formatIn(body)), effortIn(body)])).toEqual([
      [true, "low"],
      [false, "low"],
    ]);
    expect(bodies[1].tools).toEqual(bodies[0].tools);
  });

  it("sends a temperature and an effort until each is refused", async () => {
    const warm = await play(wire, [refusal("`temperature` is deprecated for this model."), "Done."], {
      temperature: 0,
    });
    expect(warm.bodies.map((body) => body.temperature)).toEqual([0, undefined]);
    const hard = await play(wire, [refusal("This model does not support the effort parameter."), "Done."], {
      effort: "high",
    });
    expect(hard.bodies.map(effortIn)).toEqual(["high", undefined]);
    expect([warm.outcome.status, hard.outcome.status]).toEqual(["succeeded", "succeeded"]);
  });

  it.each([
    [{ temperature: "0.2" }, 'temperature must be a number from 0 to 2, and is "0.2"'],
    [{ temperature: Number.NaN }, "and is NaN"],
    [{ effort: "hard" }, 'effort must be one of low, medium, high, and is "hard"'],
    [{ structuredOutput: "yes" }, "true or false"],
  ])("refuses %j", (options, message) => {
    expect(() => modelOn(wire, { origin: "http://127.0.0.1:1" }, options)).toThrow(message);
  });
});

it.each(["responses", "chat", "sdk chat"])("on %s, a null for an optional key is no slip", async (wire) => {
  const run = { output, tools: [] };
  const { outcome, bodies } = await play(wire, ['{"count": 2, "note": null}'], { structuredOutput: true }, run);
  expect(formatIn(bodies[0])).toMatchObject({ strict: true, schema: { required: ["count", "note"] } });
  expect([outcome.output, outcome.recoveries]).toEqual([{ count: 2 }, []]);
});

it.each([
  ["anthropic", "claude-3-5-haiku-latest", false, false],
  ["anthropic", "claude-sonnet-4-20250514", false, false],
  ["anthropic", "claude-haiku-4-5", true, true],
  ["responses", "gpt-4-turbo", false, false],
  ["responses", "gpt-4.1", true, true],
  ["responses", "qwen3", false, true],
])("on %s, %s is asked for a format: %s with tools, %s without", async (wire, id, ...expected) => {
  const runs = [
    await play(wire, [ANSWER], { id }, { output }),
    await play(wire, [ANSWER], { id }, { output, tools: [] }),
  ];
  expect(runs.map(({ bodies }) => Boolean(formatIn(bodies[0])))).toEqual(expected);
});

it("counts the answer's optional keys with the tools' against Anthropic's limit", async () => {
  const wide = z.object(Object.fromEntries(Array.from({ length: 24 }, (_, at) => [`k${at}`, z.int().optional()])));
  const alone = await play("anthropic", ['{"k0": 1}'], {}, { output: wide, tools: [] });
  const beside = await play("anthropic", ['{"k0": 1}'], {}, { output: wide });
  expect([alone, beside].map(({ bodies }) => Boolean(formatIn(bodies[0])))).toEqual([true, false]);
});

it("gives up the format before the strict tools when a grammar is too large", async () => {
  const tooLarge = refusal("The compiled grammar is too large");
  const { bodies } = await play("anthropic", [tooLarge, tooLarge, ANSWER], {}, { output });
  expect(bodies.map((body) => [Boolean(formatIn(body)), body.tools.some((tool) => tool.strict)])).toEqual([
    [true, true],
    [false, true],
    [false, false],
  ]);
});

it("joins the options with extraBody, which wins", async () => {
  const extraBody = { text: { verbosity: "low" }, reasoning: { summary: "detailed" }, temperature: 1 };
  const joined = await play("responses", [ANSWER], { effort: "low", temperature: 0, extraBody }, { output });
  expect(joined.bodies[0]).toMatchObject({
    text: { verbosity: "low", format: { type: "json_schema" } },
    reasoning: { effort: "low", summary: "detailed" },
    temperature: 1,
  });
  const format = { type: "json_schema", schema: { type: "object" } };
  const own = await play("anthropic", [ANSWER], { extraBody: { output_config: { format } } }, { output });
  expect(formatIn(own.bodies[0])).toEqual(format);
});

it.each([
  ["v3", "openai.responses", "gpt-5.5", { providerOptions: { openai: { reasoningEffort: "low" } } }],
  [
    "v3",
    "gateway",
    "google/gemini-3-pro",
    { providerOptions: { google: { thinkingConfig: { thinkingLevel: "low" } } } },
  ],
  [
    "v3",
    "amazon-bedrock",
    "us.anthropic.claude-sonnet-4-5",
    { providerOptions: { bedrock: { reasoningConfig: { budgetTokens: 2048 } } } },
  ],
  ["v4", "any.chat", "m", { reasoning: "low" }],
])("tells a %s model of %s its effort", async (specificationVersion, provider, modelId, expected) => {
  const doStream = vi.fn().mockRejectedValue(new Error("Enough."));
  const model = fromAiSdk({ specificationVersion, provider, modelId, doStream }, { effort: "low" });
  await runAgent({ model, prompt: "Go.", policy: NO_WAITING });
  expect(doStream.mock.calls[0][0]).toMatchObject(expected);
});

describe.each(["anthropic", "responses", "chat"])("the %s wire", (wire) => {
  const search = { type: "web_search", name: "web_search" };
  const extraBody = { tools: [search] };

  it("keeps the provider's tools after the run's, the same on every request", async () => {
    const script = [withoutBody(), withoutBody(), '{"path": "a", "body": "b"}', "Done."];
    const { outcome, requests, bodies } = await play(wire, script, { extraBody });
    expect(outcome.status).toBe("succeeded");
    expect(requests.map(({ choice }) => choice)).toContain("none");
    expect(bodies[0].tools).toHaveLength(desk().tools.length + 1);
    expect(bodies[0].tools.at(-1)).toEqual(search);
    for (const { tools } of bodies) expect(tools).toEqual(bodies[0].tools);
  });

  it("turns the provider's tools off in a run that has no others", async () => {
    const server = await startModelServer(["One.", "Two.", "Three."]);
    const model = modelOn(wire, server, { extraBody });
    for (const choice of ["auto", "none", "omit"]) {
      const request = { messages: [{ role: "user", text: "Go." }], tools: [], choice, adaptations: [], maxTokens: 99 };
      await model.send(request, { signal: new AbortController().signal, onDelta() {} });
    }
    expect(server.requests.map(({ choice, body }) => [choice, body.tools])).toEqual([
      ["auto", [search]],
      ["none", [search]],
      ["omit", undefined],
    ]);
  });

  it("blames none of the run's tools for one of the provider's", async () => {
    const said = `tools.${desk().tools.length}: Input tag 'web_search' does not match any of the expected tags`;
    const { outcome, requests } = await play(wire, [refusal(said)], { extraBody });
    expect(outcome.errors).toMatchObject([{ kind: "fatal", message: `HTTP 400: ${said}` }]);
    expect(requests).toHaveLength(1);
  });

  it("asks a function for the key before each request", async () => {
    let count = 0;
    const { requests } = await play(wire, [save(), "Done."], { apiKey: async () => `token-${++count}\n` });
    expect(requests.map(({ headers }) => headers.authorization)).toEqual(["Bearer token-1", "Bearer token-2"]);
  });

  it("keeps a key that the server quotes out of the outcome and the recording", async () => {
    const key = "0a1b2c3d".repeat(100);
    const { outcome, model } = await play(wire, [refusal(`Bad token ${key}`, 401)], { apiKey: () => key });
    expect(outcome.errors[0].message).toMatch(/^HTTP 401: Bad token \[redacted\]/);
    expect(JSON.stringify([outcome, model.recording])).not.toContain("1b2c");
  });

  it("adds a query to that of the base URL", async () => {
    const server = await startModelServer(["Done."]);
    const baseURL = `${server.origin}${wire === "anthropic" ? "" : "/v1"}/?team=red&api-version=old`;
    const model = modelOn(wire, server, { baseURL, query: { "api-version": "preview", note: "a&b=c #d" } });
    await runAgent({ model, prompt: "Go." });
    const { searchParams } = new URL(server.requests[0].url, server.origin);
    expect(Object.fromEntries(searchParams)).toEqual({ team: "red", "api-version": "preview", note: "a&b=c #d" });
  });
});

it("sends back a use of OpenAI's own tools so that it needs no stored item", async () => {
  const thought = (id) => ({ type: "reasoning", id, summary: [], encrypted_content: "sealed" });
  const items = [
    thought("rs_1"),
    { type: "web_search_call", id: "ws_1", status: "completed" },
    thought("rs_2"),
    { type: "code_interpreter_call", id: "ci_1", status: "completed" },
    { type: "function_call", id: "fc_1", call_id: "c1", name: "find", arguments: '{"words": "a"}' },
  ];
  const first = rawStream({ type: "response.completed", response: { output: items } });
  const { bodies } = await play("responses", [first, "Done."]);
  expect(bodies[1].input.slice(1, 6).map(({ type, id }) => id ?? type)).toEqual([
    "reasoning",
    "web_search_call",
    "rs_2",
    "ci_1",
    "function_call",
  ]);
});

it.each([
  [() => Promise.reject(new Error("the vault is sealed")), "the apiKey function failed: the vault is sealed"],
  [() => ({ token: "secret" }), "must return a string, and its result has the type object"],
  [() => " ", "returned a blank string"],
])("ends a run whose key function fails: %#", async (apiKey, message) => {
  const { outcome, requests } = await play("chat", [], { apiKey });
  expect(outcome.errors).toMatchObject([{ kind: "auth", message: expect.stringContaining(message) }]);
  expect(requests).toEqual([]);
});

it("stops waiting for a key when the request is cancelled", async () => {
  const controller = new AbortController();
  const server = await startModelServer([]);
  const model = modelOn("chat", server, { apiKey: () => new Promise(() => controller.abort()) });
  const request = { messages: [], tools: [], choice: "auto", adaptations: [] };
  expect((await model.send(request, { signal: controller.signal, onDelta() {} })).type).toBe("fault");
  expect(server.requests).toEqual([]);
});

it("needs no key of OpenAI's beside Azure's header", async () => {
  vi.stubEnv("OPENAI_API_KEY", undefined);
  const { requests } = await play("responses", ["Done."], { apiKey: undefined, headers: { "Api-Key": "azure" } });
  expect([requests[0].headers["api-key"], requests[0].headers.authorization]).toEqual(["azure", undefined]);
});

it.each([
  [{ query: "api-version=1" }, "query must be an object of strings"],
  [{ query: new URLSearchParams("a=b") }, "query must be an object of strings"],
  [{ apiKey: Promise.resolve("key") }, "apiKey must be a string, or a function"],
  [{ extraBody: { tools: { type: "web_search" } } }, "extraBody.tools must be a list"],
])("refuses the option %j", (options, message) => {
  expect(() => openai("m", { apiKey: "key", ...options })).toThrow(message);
});

it("warns of an option that a model does not have, and of none that the commands pass", async () => {
  const warn = vi.spyOn(process, "emitWarning").mockImplementation(() => {});
  const origin = "http://127.0.0.1:1";
  const choice = { baseUrl: origin, stall: 5, maxOutputTokens: 9, contextWindow: 99, extraBody: { seed: 1 } };
  for (const name of ["ANTHROPIC_API_KEY", "OPENAI_API_KEY"]) vi.stubEnv(name, "key");
  for (const model of ["anthropic:m", "openai:m", "compatible:m"]) await createModel({ ...choice, model });
  await expect(createModel({ ...choice, model: "local:./none.gguf" })).rejects.toThrow("none.gguf");
  expect(warn).not.toHaveBeenCalled();

  anthropic("m", { max_tokens: 9 });
  openai("m", { caching: true });
  openaiCompatible("m", { baseURL: origin, baseUrl: origin });
  local(undefined, { effort: "low" });
  fromAiSdk(providerModel("chat", { origin }), { topP: 1 });
  expect(warn.mock.calls.map(([message]) => message.split(",")[0])).toEqual([
    'anthropic() has no option "max_tokens"',
    'openai() has no option "caching"',
    'openaiCompatible() has no option "baseUrl"',
    'local() has no option "effort"',
    'fromAiSdk() has no option "topP"',
  ]);
});
