// Every real error body, over HTTP, on every surface.
import { generateText, streamText } from "ai";
import { describe, expect, it } from "vitest";
import { fromAiSdk } from "../src/ai-sdk/index.js";
import { anthropic, defineTool, openai, openaiCompatible, runAgent } from "../src/index.js";
import { providerModel, wrapped } from "./support/ai-sdk.js";
import { ERROR_BODIES } from "./support/error-bodies.js";
import { bodyFor, gatewayFor, post } from "./support/gateway.js";
import { rawStream, startModelServer } from "./support/model-server.js";

const FAULTS = ERROR_BODIES.filter(({ reading }) => reading.kind);
const stepFor = ({ status, body }) =>
  status ? { status, body } : rawStream({ type: "error", error: body.error ?? body });
const ONCE = { provider_transient: { budget: 0 }, unsupported_option: { budget: 0 }, context_overflow: { budget: 0 } };

const MODELS = {
  chat: ({ origin }) => openaiCompatible("scripted", { baseURL: `${origin}/v1` }),
  messages: ({ origin }) => anthropic("scripted", { baseURL: origin, apiKey: "key" }),
  responses: ({ origin }) => openai("scripted", { baseURL: `${origin}/v1`, apiKey: "key" }),
  "the AI SDK": (server) => fromAiSdk(providerModel("chat", server)),
};

/** Sends one request for each body. `ask` gives the run's events to its listener. */
async function expectAllRead(bodies, ask) {
  const server = await startModelServer(bodies.map(stepFor));
  const faults = [];
  for (const _ of bodies) await ask(server, (event) => event.type === "fault" && faults.push(event.fault));
  expect(faults).toMatchObject(bodies.map(({ reading }) => reading));
}

// The wires share the reading of an error status, and differ only in how a stream carries an error.
const STREAMED = FAULTS.filter(({ status }) => !status);

it.each(Object.keys(MODELS))("runAgent reads the bodies through %s", (name) =>
  expectAllRead(name === "chat" ? FAULTS : STREAMED, (server, onEvent) =>
    runAgent({ model: MODELS[name](server), prompt: "Go.", policy: ONCE, onEvent }),
  ),
);

it("Anthropic's errors read the same at the start of a stream, through its AI SDK package", () =>
  expectAllRead(
    FAULTS.filter(({ server }) => server === "Anthropic")
      .filter(({ body }) => !body.error.details)
      .map((row) => ({ ...row, status: undefined })),
    (server, onEvent) =>
      runAgent({ model: fromAiSdk(providerModel("anthropic", server)), prompt: "Go.", policy: ONCE, onEvent }),
  ));

it("the middleware reads every body", () =>
  expectAllRead(FAULTS, (server, onEvent) => {
    const model = wrapped(providerModel("chat", server), { policy: ONCE, onEvent });
    return streamText({ model, prompt: "Go.", maxRetries: 0, onError() {} }).consumeStream();
  }));

it("the gateway reads every body, and passes it on", async () => {
  const bodies = FAULTS.filter(({ status }) => status);
  const gateway = await gatewayFor(bodies.map(stepFor), { policy: ONCE });
  for (const { status, body } of bodies) {
    const response = await post(gateway.url, "chat", bodyFor("chat"));
    expect([response.status, await response.json()]).toEqual([status, JSON.parse(JSON.stringify(body))]);
  }
  const kinds = (await gateway.runs()).map(({ outcome }) => outcome.errors[0].kind);
  // This client sent no cap, so there is none to lower.
  const expected = bodies.map(({ reading: { kind, room } }) =>
    room ? "overflow" : kind.replace("cap_too_high", "fatal"),
  );
  expect(kinds.sort()).toEqual(expected.sort());
});

describe("a policy block", () => {
  const error = { code: "invalid_prompt", message: "Your prompt was flagged." };

  it("in a stream is a refusal, and is not sent again", async () => {
    const server = await startModelServer(() => rawStream({ type: "response.failed", response: { error } }));
    const { errors, usage } = await runAgent({ model: MODELS.responses(server), prompt: "Go." });
    expect([errors, usage.requests]).toMatchObject([[{ class: "refusal" }], 1]);
  });

  it("reaches the middleware's caller as the provider's own error", async () => {
    const model = wrapped(providerModel("chat", await startModelServer([{ status: 400, body: { error } }])));
    await expect(generateText({ model, prompt: "Go." })).rejects.toMatchObject({ statusCode: 400 });
  });
});

it("waits as long as a body says", async () => {
  const error = { code: "rate_limit_exceeded", message: "Please try again in 40ms." };
  const server = await startModelServer([rawStream({ type: "response.failed", response: { error } }), "Done."]);
  const delays = [];
  const onEvent = (event) => event.type === "request" && delays.push(event.plan.delayMs);
  const policy = { provider_transient: { firstDelayMs: 0 } };
  await runAgent({ model: MODELS.responses(server), prompt: "Go.", policy, onEvent });
  expect(delays).toEqual([0, 40]);
});

describe("a tool that the provider refuses", () => {
  const toolWith = (name, key, schema = { type: "string" }) =>
    defineTool({ name, input: { type: "object", properties: { [key]: schema } }, execute: () => "ok" });
  const namesIn = ({ body }) => body.tools.map((tool) => (tool.function ?? tool).name);
  const refusing = (words) => (request) => {
    const at = request.body.tools.findIndex((tool) => JSON.stringify(tool).includes("$filter"));
    if (at < 0) return "Done.";
    return { status: 400, error: { type: "invalid_request_error", message: words(at, namesIn(request)[at]) } };
  };
  const byKey = refusing((at) => `tools.${at}.custom.input_schema.properties: Property keys should match pattern`);
  const [ping, mail] = [toolWith("ping", "host"), toolWith("mail", "$filter", { description: "Any" })];

  it.each([
    ["messages", byKey],
    ["responses", refusing((_, name) => `Invalid schema for function '${name}': no type`)],
    ["chat", refusing(() => 'JSON schema conversion failed:\nUnrecognized schema: {"description":"Any"}')],
    ["the AI SDK", refusing((at) => `* GenerateContentRequest.tools[0].function_declarations[${at}].parameters`)],
  ])("is named and left out, through %s", async (name, script) => {
    const server = await startModelServer(script);
    const outcome = await runAgent({ model: MODELS[name](server), prompt: "Go.", tools: [ping, mail] });
    expect(outcome.status).toBe("succeeded");
    expect(outcome.recoveries).toContainEqual(expect.objectContaining({ class: "unsupported_option", tool: "mail" }));
    expect(namesIn(server.requests.at(-1))).toEqual(["ping"]);
    expect(server.requests.at(-1).last).toContain("`mail` is not available");
  });

  it("may be one of more than the budget, costs the others no strictness, and stays out after a resume", async () => {
    const server = await startModelServer(byKey);
    const tools = [...Array.from({ length: 12 }, (_, n) => toolWith(`mail${n}`, "$filter")), ping];
    const entries = [];
    const options = { model: MODELS.messages(server), prompt: "Go.", tools };
    const outcome = await runAgent({ ...options, onCheckpoint: (entry) => entries.push(structuredClone(entry)) });
    expect([outcome.status, outcome.recoveries.length]).toEqual(["succeeded", 12]);
    expect(server.requests.at(-1).body.tools).toMatchObject([{ name: "ping", strict: true }]);
    await runAgent({ ...options, resume: entries.slice(0, -1) });
    expect(server.requests.slice(13).map(namesIn)).toEqual([["ping"]]);
  });

  it.each([
    ["is the only one", { tools: [mail] }],
    ["may not be left out", { tools: [ping, mail], policy: { unsupported_option: { budget: 0 } } }],
  ])("fails the run, by name, when it %s", async (_, options) => {
    const outcome = await runAgent({ model: MODELS.messages(await startModelServer(byKey)), task: "Go.", ...options });
    expect(outcome.errors).toMatchObject([{ tool: "mail", message: expect.stringContaining("`mail`") }]);
  });
});

it("the middleware sends no half of a character", async () => {
  const server = await startModelServer(["Done."]);
  await generateText({ model: wrapped(providerModel("chat", server)), prompt: `Go ${"🌊"[0]}` });
  expect(server.requests[0].history[0].content).toBe("Go \ufffd");
});
