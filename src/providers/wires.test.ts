// One contract for every wire, over real HTTP.
import { brotliCompressSync, deflateSync, gzipSync } from "node:zlib";
import { describe, expect, it } from "vitest";
import {
  call,
  classesOf,
  desk,
  dsmlCall,
  NO_WAITING,
  NOTE,
  remediesOf,
  save,
  withoutBody,
} from "../../test/support/desk.js";
import { rawStream, startModelServer } from "../../test/support/model-server.js";
import { runAgent } from "../agent/run-agent.js";
import { defineTool } from "../agent/tool.js";
import { anthropic } from "./anthropic.js";
import { openaiCompatible } from "./compatible.js";
import { openai } from "./openai.js";

const MODELS = {
  anthropic: (origin, options) => anthropic("scripted", { baseURL: origin, apiKey: "key", ...options }),
  responses: (origin, options) => openai("scripted", { baseURL: `${origin}/v1`, apiKey: "key", ...options }),
  chat: (origin, options) => openaiCompatible("scripted", { baseURL: `${origin}/v1`, apiKey: "key", ...options }),
};
const saved = [{ name: "save", values: NOTE }];
const refusal = (message, status = 400, type = "invalid_request_error") => ({ status, error: { type, message } });

describe.each(Object.keys(MODELS))("the %s wire", (wire) => {
  async function play(script, options = {}, run = {}) {
    const { origin, requests } = await startModelServer(script);
    const { tools, ran } = desk();
    const events = [];
    const model = MODELS[wire](origin, options);
    const outcome = await runAgent({
      model,
      system: "Be brief.",
      prompt: "Go.",
      tools,
      policy: NO_WAITING,
      onEvent: (event) => events.push(event),
      ...run,
    });
    return { outcome, ran, requests, events };
  }

  it("streams text and parallel calls, and counts tokens and money", async () => {
    const both = { text: "Both, naïvely 🌊", calls: [...save().calls, ...call("find", { words: "潮" }).calls] };
    const { outcome, ran, requests, events } = await play([both, "Done."], { price: { input: 2, output: 10 } });
    expect(ran).toEqual([...saved, { name: "find", values: { words: "潮" } }]);
    expect(events.flatMap((event) => (event.type === "text" ? event.text : [])).join("")).toBe("Both, naïvely 🌊Done.");
    expect(outcome).toMatchObject({
      status: "succeeded",
      output: "Done.",
      recoveries: [],
      usage: { inputTokens: 200, outputTokens: 20, cost: 0.0006 },
    });
    expect(requests[0].body.stream).toBe(true);
    expect(JSON.stringify(requests[0].body)).toContain("Be brief.");
    expect(requests[0].headers["x-api-key"] ?? requests[0].headers.authorization).toMatch(/key$/);
  });

  it("reads a reply that was not streamed, also through a fetch of the caller's", async () => {
    for (const options of [{}, { fetch }])
      expect((await play([save(NOTE, { unstreamed: true }), "Done."], options)).ran).toEqual(saved);
  });

  it("keeps reasoning, tools and earlier messages intact through a template turn and a rescue", async () => {
    const thinking = (step, reasoning) => ({ ...(typeof step === "string" ? { text: step } : step), reasoning });
    const script = [withoutBody(), withoutBody(), JSON.stringify(NOTE), dsmlCall("find", { words: "a" }), "Done."];
    const { outcome, requests } = await play(script.map((step, at) => thinking(step, `thought ${at}`)));
    expect(outcome.status).toBe("succeeded");
    expect(requests.map(({ choice }) => choice)).toEqual(["auto", "auto", "none", "auto", "auto"]);
    for (const [at, { body, history }] of requests.entries()) {
      expect(body.tools).toEqual(requests[0].body.tools);
      expect(requests.at(-1).history.slice(0, history.length)).toEqual(history);
      expect(JSON.stringify(history).match(/"thought \d"/g) ?? []).toHaveLength(at);
    }
  });

  it("discards a call cut at the cap, and lives with a server that has no more room", async () => {
    const cut = save('{"path": "a", "body": "hal', { finish: "length" });
    const { ran, requests } = await play([cut, refusal("max_tokens: 4000 > 1000, the maximum"), save(), "Done."], {
      maxTokens: 1000,
    });
    expect(requests.map(({ cap }) => cap)).toEqual([1000, 4000, 1000, 1000]);
    expect(requests[2].last).toContain("cut off");
    expect(ran).toEqual(saved);
  });

  it("drops strict tools when they are refused", async () => {
    const { outcome, requests } = await play([refusal("Schema is too complex for compilation"), "Done."], {
      strictTools: true,
    });
    expect(requests.map(({ body }) => JSON.stringify(body.tools).includes('"strict":true'))).toEqual([true, false]);
    expect(remediesOf(outcome)).toEqual(["unsupported_option adapt"]);
  });

  it("forces a call, and asks in words when that is refused", async () => {
    const policy = { invalid_arguments: { remedies: ["forced_call"] } };
    const { ran, requests } = await play(
      [withoutBody(), refusal("this tool_choice is not supported"), save(), "Done."],
      { forcedCalls: true },
      { policy },
    );
    expect(requests.map(({ choice }) => choice)).toEqual(["auto", "save", "auto", "auto"]);
    expect(ran).toEqual(saved);
  });

  it("gives a reused id a new one", async () => {
    const numbered = (n) => ({ calls: [{ name: "shell", arguments: { line: `${n}` }, id: "shell_0" }] });
    expect((await play([numbered(1), numbered(2), "Done."])).ran).toHaveLength(2);
  });

  it.each([
    ["an overload", refusal("Overloaded", 529, "overloaded_error")],
    ["a page of HTML", (response) => response.writeHead(502).end("<html><h1>Bad gateway</h1></html>")],
    ["an error inside a 200", refusal("Busy", 200, "overloaded_error")],
    ["an empty 200", (response) => response.end()],
    ["a closed connection", (response) => response.destroy()],
    ...["error", "reset", "silence"].map((breaks) => [
      `a stream that ends in ${breaks}`,
      call("shell", { line: "half" }, { breaks }),
    ]),
  ])("retries after %s, and runs nothing from it", async (_, step) => {
    const { outcome, ran } = await play([step, save(), "Done."]);
    expect(ran).toEqual(saved);
    expect(remediesOf(outcome)).toEqual(["provider_transient back_off"]);
  });

  it("does not count keep-alives as progress", async () => {
    const { outcome } = await play(
      () => ({ text: "Half", breaks: "pings" }),
      { stallMs: 40, maxTokens: 100 },
      { policy: { provider_transient: { budget: 0 } } },
    );
    expect(outcome.errors).toMatchObject([
      { class: "provider_transient", message: expect.stringContaining("no progress") },
    ]);
  });

  it("plans to wait for retry-after, and ends at once when that is too long", async () => {
    const limited = (headers) => ({ ...refusal("Slow down", 429, "rate_limit_error"), headers });
    const { events } = await play([limited({ "retry-after-ms": "30" }), "Done."]);
    expect(events.findLast((event) => event.type === "request").plan.delayMs).toBeGreaterThanOrEqual(30);
    const { outcome } = await play([limited({ "retry-after": "7200" })]);
    expect(outcome.errors).toMatchObject([{ kind: "rate_limit", retryAfterMs: 7_200_000 }]);
  });

  it.each([
    [refusal("invalid key", 401, "authentication_error"), "provider_fatal"],
    [refusal("No credit is left", 429, "insufficient_quota"), "provider_fatal"],
    [refusal("messages.1: nonsense"), "provider_fatal"],
    [{ status: 307, headers: { location: "/elsewhere" }, body: {} }, "provider_fatal"],
    [{ text: "No.", finish: "refusal" }, "refusal"],
  ])("ends at once on %j", async (step, expected) => {
    const { outcome, requests } = await play(() => step);
    expect(requests).toHaveLength(1);
    expect(classesOf(outcome.errors)).toEqual([expected]);
  });

  it("lets a whole reply stand that is counted past the cap, and not one that is counted at it", async () => {
    const counted = (output) => play([save(NOTE, { usage: { output } }), "Done."], { maxTokens: 100 });
    expect((await counted(300)).ran).toEqual(saved);
    expect((await counted(100)).ran).toEqual([]);
  });

  it("sends no half of a character, from any source", async () => {
    const half = "🌊"[0];
    const cut = defineTool({ name: "cut", description: half, input: { type: "object" }, execute: () => `🌊${half}` });
    const script = [call("cut", { [half]: half }), "Done."];
    const { requests } = await play(script, {}, { tools: [cut], system: half, prompt: `\\ud83c${half}` });
    const sent = JSON.stringify(requests[1].body);
    expect(sent.match(/\\ud[89ab]/gi)).toHaveLength(1);
    expect(sent).toContain("🌊\ufffd");
  });

  it.each([
    ["gzip", gzipSync],
    ["X-Gzip", gzipSync],
    ["deflate", deflateSync],
    ["br", brotliCompressSync],
  ])("reads an error and a stream in %s, and retries one that is cut short", async (encoding, compress) => {
    const plain = await startModelServer(["High water 🌊"]);
    let stream = "";
    const keep = async (...given) => {
      stream = await (await fetch(...given)).text();
      return new Response(stream);
    };
    await runAgent({ model: MODELS[wire](plain.origin, { fetch: keep }), prompt: "Go." });
    const answer = (status, bytes) => (response) =>
      response.writeHead(status, { "content-encoding": encoding }).end(bytes);
    const { outcome } = await play([
      answer(503, compress('{"error": {"message": "Busy"}}')),
      answer(200, compress(stream).subarray(0, 40)),
      answer(200, compress(stream)),
    ]);
    expect(outcome).toMatchObject({ output: "High water 🌊", recoveries: [{ message: "HTTP 503: Busy" }, {}] });
  });

  it("closes the connection when the run is cancelled", async () => {
    const controller = new AbortController();
    const closed = [];
    const hang = (response) => {
      closed.push(new Promise((resolve) => response.on("close", resolve)));
      controller.abort();
    };
    expect((await play([hang], {}, { signal: controller.signal })).outcome.status).toBe("cancelled");
    await closed[0];
  });
});

describe("Anthropic", () => {
  const run = async (script, id = "scripted") => {
    const { origin, requests } = await startModelServer(script);
    const outcome = await runAgent({
      model: anthropic(id, { baseURL: origin, apiKey: "key" }),
      system: "s",
      prompt: "Go.",
      tools: desk().tools,
    });
    return { outcome, requests };
  };

  it("marks the prompt for caching without touching a message", async () => {
    const { body } = (await run(["Done."])).requests[0];
    expect([body.cache_control, body.system[0].cache_control]).toEqual([{ type: "ephemeral" }, { type: "ephemeral" }]);
    expect(JSON.stringify(body.messages)).not.toContain("cache_control");
  });

  it("leaves thinking out for good once its signature is refused", async () => {
    const { outcome, requests } = await run([
      save(NOTE, { reasoning: "Hm." }),
      refusal("Invalid `signature` in `thinking` block"),
      "Done.",
    ]);
    expect(outcome.status).toBe("succeeded");
    expect(JSON.stringify(requests[2].history)).not.toContain("thinking");
  });

  it("runs nothing from a reply whose schema could not be enforced", async () => {
    const { requests } = await run([save(NOTE, { finish: "schema_enforcement_failed" }), "Done."]);
    expect(JSON.stringify(requests[1].history)).not.toContain("tool_use");
  });

  it("knows which models refuse a forced call, and assumes nothing of others", () => {
    const traits = (id) => anthropic(id, { apiKey: "key" }).traits;
    expect(
      ["claude-sonnet-4-6", "claude-sonnet-5", "claude-sonnet-5-6", "claude-opus-5-5"].map((id) =>
        Boolean(traits(id).forcedCalls),
      ),
    ).toEqual([true, true, false, false]);
    expect(traits("claude-future-9")).toMatchObject({ price: undefined, contextWindow: undefined });
  });
});

it("strips the nulls that OpenAI's strict tools add, as no slip", async () => {
  const { origin } = await startModelServer([call("find", { words: "a", most: null, labels: null }), "Done."]);
  const { tools, ran } = desk();
  const outcome = await runAgent({ model: MODELS.responses(origin), prompt: "Go.", tools });
  expect(ran).toEqual([{ name: "find", values: { words: "a" } }]);
  expect(outcome.recoveries).toEqual([]);
});

it("takes the Responses wire's commentary for no answer, and for no part of one", async () => {
  const item = (phase, text) => ({
    type: "message",
    role: "assistant",
    phase,
    content: [{ type: "output_text", text }],
  });
  const completed = (...output) => rawStream({ type: "response.completed", response: { status: "completed", output } });
  const { origin, requests } = await startModelServer([
    completed(item("commentary", "The table is open.")),
    completed(item("commentary", "Adding the offset."), item("final_answer", "Six.")),
  ]);
  const outcome = await runAgent({ model: MODELS.responses(origin), prompt: "When is high water?" });
  expect([outcome.output, remediesOf(outcome)]).toEqual(["Six.", ["empty_reply ask_again"]]);
  expect(requests[1].body.input[1]).toMatchObject({ phase: "commentary", content: "The table is open." });
});
