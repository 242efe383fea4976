// The official clients, on every pair of wires. The scripted server refuses what a real one would, signatures included.
import Anthropic from "@anthropic-ai/sdk";
import OpenAI from "openai";
import { describe, expect, test } from "vitest";
import { scriptedModel } from "../src/providers/scripted.js";
import {
  bodyFor,
  conversation,
  FILE,
  fill,
  gatewayAt,
  gatewayFor,
  LEAK,
  MODES,
  post,
  rawServer,
  slip,
  UPSTREAM_WIRES,
  WIRE_NAMES,
  write,
} from "./support/gateway.js";
import { rawStream } from "./support/model-server.js";
import { WIRES } from "./support/wires.js";

const WRITTEN = [{ name: "write", arguments: FILE }];
const PAIRS = MODES.flatMap((mode) => WIRE_NAMES.map((upstream) => ({ ...mode, upstream })));
const ACROSS = PAIRS.filter(({ wire, upstream }) => wire !== upstream);
const THINKS = {
  chat: { reasoning_effort: "low" },
  anthropic: { thinking: { type: "enabled", budget_tokens: 2048 } },
  responses: { reasoning: { effort: "low" } },
};
const PNG = "iVBORw0KGgoAAAANSUhEUg==";
const IMAGES = {
  chat: { type: "image_url", image_url: { url: `data:image/png;base64,${PNG}` } },
  anthropic: { type: "image", source: { type: "base64", media_type: "image/png", data: PNG } },
  responses: { type: "input_image", image_url: `data:image/png;base64,${PNG}`, detail: "auto" },
};

async function start({ upstream, ...mode }, script, fields = {}) {
  const gateway = await gatewayFor(script, { upstreamWire: UPSTREAM_WIRES[upstream] });
  return { ...gateway, ...conversation(gateway.url, mode, fields) };
}

test.each(PAIRS)("$wire to $upstream, streamed: $stream: an edit gets past a repeated bad call", async (pair) => {
  const steps = [slip(), slip(), { text: fill() }, write(FILE, { text: "Again." }), { text: "Done." }];
  const thought = steps.map((step, at) => ({ ...step, reasoning: `Thought ${at}.` }));
  const { ask, requests, runs } = await start(pair, thought, THINKS[pair.wire]);
  const mended = await ask();
  expect(mended).toMatchObject({ calls: WRITTEN, tokens: 110 });
  // The official Messages client keeps only the counts that it knows of a stream.
  if (pair.wire !== "anthropic" || !pair.stream)
    expect(JSON.stringify(mended.usage.unloop_total)).toMatch(/(?:prompt|input)_tokens":300/);
  expect(await ask()).toMatchObject({ calls: WRITTEN, text: "Again.", tokens: 110 });
  expect((await ask()).text).toBe("Done.");
  expect(requests.map(({ wire }) => wire)).toEqual(steps.map(() => pair.upstream));
  const sent = JSON.stringify(requests.at(-1).history);
  // The official Chat client keeps only the last piece of streamed reasoning.
  if (pair.wire !== "chat" || !pair.stream || pair.upstream !== "chat") expect(sent).toMatch(/Thought 0.*Thought 3/);
  expect(sent).not.toMatch(/Thought [12]|unloop:/);
  expect((await runs()).map(({ run }) => run.status)).toEqual(["succeeded", "succeeded", "succeeded"]);
});

describe.each(ACROSS)("$wire to $upstream, streamed: $stream", (pair) => {
  const { wire, upstream, stream } = pair;

  test("a leaked call is mended, and cut text and a refusal keep their finish", async () => {
    const { ask } = await start(pair, [
      { text: `Here.\n\n${LEAK}` },
      { text: "Once upon", finish: "length" },
      { text: "I cannot", finish: "refusal" },
    ]);
    const rescued = await ask();
    expect([rescued.text.trim(), rescued.calls]).toMatchObject(["Here.", [{ name: "write" }]]);
    expect(await ask()).toMatchObject({ text: "Once upon", finish: expect.stringMatching(/length|max_/) });
    expect(await ask()).toMatchObject({ text: "I cannot", finish: expect.stringMatching(/refusal|filter/) });
  });

  test.each([
    [401, "Invalid API key", { anthropic: "authentication_error", other: "invalid_api_key" }],
    [
      400,
      "This model's maximum context length is 4096 tokens",
      { anthropic: "prompt is too long", other: "context_length_exceeded" },
    ],
  ])("an HTTP %i arrives in the client's own terms", async (status, message, words) => {
    const { ask, requests } = await start(pair, () => ({ status, error: { type: "error", message } }));
    const error = await ask().catch((thrown) => thrown);
    expect(error.status).toBe(status);
    expect(JSON.stringify(error.error)).toContain(words[wire] ?? words.other);
    expect(requests).toHaveLength(1);
  });

  test.runIf(stream)("a stream that broke off goes on where it stopped", async () => {
    const broken = { text: "The answer", reasoning: "Hm.", breaks: "reset" };
    const { ask } = await start(
      pair,
      [broken, write(FILE, { text: "The answer is 4.", reasoning: "So." }), "Done."],
      THINKS[wire],
    );
    expect(await ask()).toMatchObject({ text: "The answer is 4.", calls: WRITTEN });
    expect((await ask()).text).toBe("Done.");
  });

  test.runIf(!stream)("the key, the instructions, an image and the options arrive", async () => {
    const history = [{ role: "user", content: [IMAGES[wire]] }];
    const fields = {
      chat: { messages: [{ role: "system", content: "Be brief." }, ...history], max_tokens: 77 },
      anthropic: { system: "Be brief.", messages: history, max_tokens: 77 },
      responses: { instructions: "Be brief.", input: history, max_output_tokens: 77 },
    }[wire];
    const { ask, requests } = await start(pair, ["A dot."], { ...fields, temperature: 0.25 });
    await ask();
    const [{ body, headers, cap, history: sent }] = requests;
    expect(sent.at(-1).content).toMatchObject([IMAGES[upstream]]);
    expect(JSON.stringify(body.system ?? body.instructions ?? sent[0])).toContain("Be brief.");
    expect([cap, body.temperature, body.model]).toEqual([77, 0.25, "scripted"]);
    const key = "client-key-not-real";
    expect([headers["x-api-key"], headers.authorization]).toEqual([
      upstream === "anthropic" ? key : undefined,
      `Bearer ${key}`,
    ]);
    expect("anthropic-version" in headers).toBe(upstream === "anthropic");
  });
});

test.each([
  ["chat", "responses", "Unsupported parameter: 'temperature' is not supported with this model.", "temperature"],
  ["anthropic", "chat", "Unrecognized request argument supplied: reasoning_effort", "reasoning_effort"],
  ["responses", "chat", '"gemma3" does not support thinking', "reasoning_effort"],
])("%s to %s: an option that the model refuses is left out: %s", async (wire, upstream, message, field) => {
  const refusal = { status: 400, error: { type: "invalid_request_error", message } };
  const { ask, requests } = await start({ wire, upstream }, [refusal, "Hello."], { ...THINKS[wire], temperature: 0 });
  expect([(await ask()).text, requests.map(({ body }) => field in body)]).toEqual(["Hello.", [true, false]]);
});

test("an image in a tool's result follows it, for a server whose results are only text", async () => {
  const { ask, requests, history } = await start({ wire: "anthropic", upstream: "chat" }, [write(), "A dot."]);
  await ask();
  history.at(-1).content[0].content = [IMAGES.anthropic];
  await ask();
  expect(requests[1].history.slice(-2)).toMatchObject([{ role: "tool" }, { content: [{ type: "text" }, IMAGES.chat] }]);
});

test("a free-form tool is offered as a function, and its call comes back free-form", async () => {
  const patch = (values) => ({ calls: [{ name: "apply_patch", arguments: values }] });
  const { url } = await gatewayFor([patch({}), patch({ input: "*** Begin" })], { upstreamWire: "chat" });
  const body = bodyFor("responses", { tools: [{ type: "custom", name: "apply_patch" }] });
  const { output } = await (await post(url, "responses", body)).json();
  expect(output).toMatchObject([{ type: "custom_tool_call", name: "apply_patch", input: "*** Begin" }]);
});

test("a search for tools that the client runs is carried over, on both wires that have one", async () => {
  const search = { calls: [{ name: "tool_search", arguments: { query: "files" } }] };
  const { url, requests } = await gatewayFor([search, write(), "Done."], { upstreamWire: "chat" });
  const tool = { type: "tool_search", execution: "client", parameters: { type: "object" } };
  const body = bodyFor("responses", { tools: [tool] });
  const [call] = (await (await post(url, "responses", body)).json()).output;
  expect(call).toMatchObject({ type: "tool_search_call", execution: "client", arguments: { query: "files" } });
  body.input.push(call, { type: "tool_search_output", call_id: call.call_id, tools: bodyFor("responses").tools });
  expect((await (await post(url, "responses", body)).json()).output).toMatchObject([{ name: "write" }]);
  expect(requests[1].last).toContain("write, read");

  const messages = [
    { role: "user", content: "Go." },
    { role: "assistant", content: [{ type: "tool_use", id: "a", name: "ToolSearch", input: {} }] },
    {
      role: "user",
      content: [{ type: "tool_result", tool_use_id: "a", content: [{ type: "tool_reference", tool_name: "write" }] }],
    },
  ];
  await post(url, "anthropic", bodyFor("anthropic", { messages }));
  expect(requests[2].history.at(-1).content).toBe("You can call write now.");
});

test("tools of one name in two namespaces stay apart, in the offer, the history and the reply", async () => {
  const space = (name) => ({ type: "namespace", name, tools: [{ type: "function", name: "query", parameters: {} }] });
  const { url, requests } = await gatewayFor([{ calls: [{ name: "staging__query" }] }], { upstreamWire: "chat" });
  const body = bodyFor("responses", { tools: [space("prod"), space("staging")] });
  const earlier = { type: "function_call", call_id: "a", name: "query", namespace: "staging", arguments: "{}" };
  body.input.push(earlier, { type: "function_call_output", call_id: "a", output: "none" });
  expect((await (await post(url, "responses", body)).json()).output).toMatchObject([
    { name: "query", namespace: "staging" },
  ]);
  expect(requests[0].body.tools.map((tool) => tool.function.name)).toEqual(["prod__query", "staging__query"]);
  expect(requests[0].history[1].tool_calls[0].function.name).toBe("staging__query");
});

test.each(PAIRS)("$wire to $upstream, streamed: $stream: a long id keeps its digits through a repair", async (pair) => {
  const { wire, stream, upstream } = pair;
  const raw = '{"id": 1234567890123456789, "force": "true"}';
  const bodies = [];
  const { origin } = await rawServer((response, body) => {
    bodies.push(body);
    const reply = {
      calls: [{ id: "a", name: "drop", raw }],
      finish: WIRES[upstream].finishes.calls,
      usage: { input: 1, output: 1 },
    };
    const events = [...WIRES[upstream].events(reply, { ...JSON.parse(body), stream: true })];
    rawStream(...events.filter((event) => event !== "last"))(response);
  });
  const { url } = await gatewayAt(origin, { upstreamWire: UPSTREAM_WIRES[upstream] });
  const tools = { drop: { type: "object", properties: { id: { minimum: "LEAST" }, force: { type: "boolean" } } } };
  const body = JSON.stringify(bodyFor(wire, { stream }, tools)).replace('"LEAST"', "9007199254740993");
  expect(await (await post(url, wire, body)).text()).toMatch(/1234567890123456789,\\?"force\\?":true/);
  expect(bodies).toEqual([expect.stringContaining("9007199254740993")]);
});

test("a paused turn is unfinished to a client that cannot go on with it", async () => {
  const { ask, runs } = await start({ wire: "chat", upstream: "anthropic" }, [
    { text: "Half of", finish: "pause_turn" },
  ]);
  expect([(await ask()).finish, (await runs())[0].run.status]).toEqual(["length", "partial"]);
});

test("a flagged error says so in words, and a note between two results follows them", async () => {
  const two = { calls: [...write().calls, { name: "read", arguments: { path: "b" } }] };
  const { ask, requests, history } = await start({ wire: "anthropic", upstream: "chat" }, [two, "Done."]);
  await ask("denied");
  const [first, second] = history.pop().content;
  history.push(
    { role: "user", content: [{ ...first, is_error: true }] },
    { role: "system", content: "Note." },
    { role: "user", content: [second] },
  );
  await ask();
  expect(requests[1].history.slice(2).map(({ content }) => content)).toEqual(["Error: denied", "denied", "Note."]);
});

test.each([
  ["responses", "chat", { previous_response_id: "resp_1" }, "previous_response_id"],
  ["responses", "chat", { tools: [{ type: "code_interpreter" }] }, "code_interpreter"],
  ["responses", "messages", { input: [{ type: "item_reference", id: "msg_1" }] }, "stored item"],
  ["chat", "messages", { n: 2 }, "several choices"],
  ["chat", "messages", { response_format: { type: "json_object" } }, "no schema"],
  ["chat", "responses", { stop: ["END"] }, "stop sequences"],
  ["chat", "messages", { messages: [{ role: "user", content: [{ type: "input_audio" }] }] }, "input_audio"],
  ["anthropic", "chat", { tools: [{ type: "web_search_20250305", name: "web_search" }] }, "web_search"],
  ["anthropic", "chat", { messages: [{ role: "assistant", content: "The" }] }, "prefilled"],
])("%s to %s: %j gets a 400 that names it", async (wire, upstreamWire, fields, named) => {
  const { url, requests, runs } = await gatewayFor([], { upstreamWire });
  const response = await post(url, wire, bodyFor(wire, fields));
  expect([response.status, requests]).toEqual([400, []]);
  expect((await response.json()).error).toMatchObject({
    code: "unloop_not_portable",
    message: expect.stringContaining(named),
  });
  expect((await runs())[0].run).toMatchObject({ status: "failed", model: "scripted" });
});

test("tokens are counted by an estimate that grows with the request", async () => {
  const { url, requests } = await gatewayFor([], { upstreamWire: "chat" });
  const text = "word ".repeat(800);
  const counts = await Promise.all([
    new Anthropic({ baseURL: url, apiKey: "none" }).messages.countTokens({
      model: "m",
      messages: [{ role: "user", content: text }],
    }),
    new OpenAI({ baseURL: `${url}/v1`, apiKey: "none" }).responses.inputTokens.count({
      model: "m",
      input: text + text,
    }),
  ]);
  expect([counts.map((count) => Math.round(count.input_tokens / 100)), requests]).toEqual([[10, 20], []]);
});

describe("a model in this process", () => {
  test.each(MODES)("serves $wire, streamed: $stream, with recovery", async (mode) => {
    const model = scriptedModel([slip({ text: "Writing." }), write(), "Done."]);
    const { url, runs } = await gatewayAt(undefined, { model });
    const { ask } = conversation(url, mode);
    expect((await ask()).calls).toMatchObject(WRITTEN);
    const { text, tokens } = await ask();
    expect([text, tokens > 0]).toEqual(["Done.", true]);
    expect((await runs())[0].run).toMatchObject({ provider: "scripted", turns: 2 });
  });

  test("is listed, and refuses an image", async () => {
    const { url } = await gatewayAt(undefined, { model: scriptedModel([]) });
    expect((await new OpenAI({ baseURL: `${url}/v1`, apiKey: "none" }).models.list()).data).toMatchObject([
      { id: "scripted" },
    ]);
    const response = await post(url, "chat", bodyFor("chat", { messages: [{ role: "user", content: [IMAGES.chat] }] }));
    expect((await response.json()).error.message).toContain("a local model: an image");
  });
});
