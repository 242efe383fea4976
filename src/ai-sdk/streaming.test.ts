// The AI SDK, its provider packages and HTTP are real, and the model is scripted.
import { once } from "node:events";
import { anthropic } from "@ai-sdk/anthropic";
import { Output, tool } from "ai";
import { describe, expect, it } from "vitest";
import { z } from "zod";
import { FILE, providerModel, runSdk, WRITE, wrapped } from "../../test/support/ai-sdk.js";
import { rawStream, startModelServer } from "../../test/support/model-server.js";

const chunk = (delta, finish_reason = null) => ({ choices: [{ index: 0, delta, finish_reason }] });
const frame = (event) => `data: ${JSON.stringify(event)}\n\n`;
const PARAMS = {
  prompt: [{ role: "user", content: [{ type: "text", text: "Go." }] }],
  tools: [{ type: "function", name: "status", inputSchema: { type: "object" } }],
};

/** A stream that the test feeds by hand. `until` reads up to a part of that type. */
async function openStream({ before = [], params = {}, options = {} } = {}) {
  let response: import("node:http").ServerResponse;
  const hold = (opened) => {
    response = opened.writeHead(200, { "content-type": "text/event-stream", "x-request-id": "7" });
    response.flushHeaders();
  };
  const server = await startModelServer([...before, hold]);
  const result = await wrapped(providerModel("chat", server), options).doStream({ ...PARAMS, ...params });
  const reader = result.stream.getReader();
  const until = async (type) => {
    const parts = [];
    while (parts.at(-1)?.type !== type) parts.push((await reader.read()).value ?? expect.unreachable(`no ${type}`));
    return parts;
  };
  return { result, reader, until, response, send: (...events) => response.write(events.map(frame).join("")) };
}

describe("a stream", () => {
  it.each([
    ["at first", []],
    ["after a rate limit", [{ status: 429, error: { type: "rate_limit_error", message: "Slow down" } }]],
  ])("gives text while the reply is still coming, %s, and calls only after it", async (_, before) => {
    const { result, send, until, response } = await openStream({ before });
    expect(result.response.headers["x-request-id"]).toBe("7");
    send(
      chunk({ content: "Checking" }),
      chunk({ tool_calls: [{ index: 0, id: "a", function: { name: "status", arguments: "{}" } }] }),
    );
    expect((await until("text-delta")).at(-1).delta).toBe("Checking");
    response.end(frame(chunk({}, "content_filter")));
    const rest = await until("finish");
    expect(rest.map(({ type }) => type)).toEqual(["text-end", "error", "finish"]);
    expect(rest[1].error.outcome.errors).toMatchObject([{ class: "refusal" }]);
  });

  it("stops the request when its reader goes away", async () => {
    const { reader, response } = await openStream();
    const closed = once(response, "close");
    await reader.cancel();
    await closed;
    expect(response.writableEnded).toBe(false);
  });

  it("fails with the caller's reason when it is aborted", async () => {
    const [controller, statuses] = [new AbortController(), []];
    const options = { onOutcome: ({ status }) => statuses.push(status) };
    const { until, response } = await openStream({ params: { abortSignal: controller.signal }, options });
    const closed = once(response, "close");
    controller.abort();
    await expect(until("finish")).rejects.toBe(controller.signal.reason);
    await closed;
    expect(statuses).toEqual(["cancelled"]);
  });

  it.each([
    ["stalls", { ...WRITE, breaks: "pings" }, "provider_transient"],
    ["runs away", "Let me fix that. ".repeat(600), "runaway_text"],
  ])("that %s is stopped and asked for again", async (_, step, failure) => {
    const options = { traits: { stallMs: failure === "runaway_text" ? undefined : 60 } };
    const run = await runSdk({ options, maxOutputTokens: 100 }, ({ count, history }) =>
      count === 1 ? step : history.at(-1).role === "tool" ? "Done." : WRITE,
    );
    expect(run.writes).toEqual([FILE]);
    expect(run.steps[0].providerMetadata.unloop.recoveries[0].class).toBe(failure);
  });

  it("counts the tokens of a reply that broke off", async () => {
    const run = await runSdk({ wire: "anthropic" }, [{ ...WRITE, breaks: "error" }, "Done."]);
    expect(run).toMatchObject({ writes: [], usage: { inputTokens: 200, outputTokens: 10 } });
  });

  it("passes on what the caller's listener throws", async () => {
    const onEvent = ({ type }) => type === "reply" && expect.unreachable("from the listener");
    const { send, until, response } = await openStream({ options: { onEvent } });
    send(chunk({ content: "Hello" }, "stop"));
    response.end();
    await expect(until("finish")).rejects.toThrow("from the listener");
  });
});

describe("text of a discarded reply", () => {
  const broken = (text) => ({ text, breaks: "silence" });

  it.each([
    ["is not repeated by a reply that continues it", "The sky is blue.", {}, "The sky is blue.", 0],
    ["is followed by a reply that differs", "Blue.", {}, "The sky\n\nBlue.", 9],
    ["is never seen with holdText", "Blue.", { holdText: true }, "Blue.", 0],
  ])("%s", async (_, second, options, text, staleCharacters) => {
    const run = await runSdk({ options }, [broken("The sky"), second]);
    expect(run.text).toBe(text);
    expect(run.steps[0].providerMetadata.unloop.staleCharacters).toBe(staleCharacters);
  });

  it("is never joined to a JSON answer", async () => {
    const run = await runSdk({ output: Output.json() }, [broken('{"a": 1'), '{"b": 2}']);
    expect(run.error.message).toContain("holdText");
  });
});

describe("what the provider package cannot read is read from the raw response", () => {
  const call = { id: "a", type: "function", function: { name: "replace_file", arguments: FILE } };
  const whole = { choices: [{ message: { role: "assistant", tool_calls: [call] }, finish_reason: "tool_calls" }] };

  it.each([
    ["stream", rawStream(chunk({ content: "Here." }), chunk({ tool_calls: [{ index: 0, ...call }] }, "tool_calls"))],
    ["generate", { status: 200, body: whole }],
  ])("arguments as an object, with %s", async (mode, step) => {
    expect(await runSdk({ mode }, [step, "Done."])).toMatchObject({ text: "Done.", writes: [FILE] });
  });

  it("unless a chunk was lost", async () => {
    const piece = (text) =>
      chunk({ tool_calls: [{ index: 0, id: "a", function: { name: "replace_file", arguments: text } }] });
    const lossy = rawStream(
      piece('{"file_path": "a", "content": "'),
      "data: {lost\n\n",
      piece('"}'),
      chunk({}, "tool_calls"),
    );
    expect((await runSdk({}, [lossy, WRITE, "Done."])).writes).toEqual([FILE]);
  });
});

describe("a provider's own tools", () => {
  const block = (index, content_block) => [
    { type: "content_block_start", index, content_block },
    { type: "content_block_stop", index },
  ];
  const start = { type: "message_start", message: { id: "m", model: "scripted", usage: { input_tokens: 5 } } };
  const end = (stop_reason) => [
    { type: "message_delta", delta: { stop_reason }, usage: { output_tokens: 5 } },
    { type: "message_stop" },
  ];
  const search = block(0, { type: "server_tool_use", id: "s1", name: "web_search", input: { query: "css" } });
  const found = block(1, { type: "web_search_tool_result", tool_use_id: "s1", content: [] });
  const tools = {
    web_search: anthropic.tools.webSearch_20250305(),
    bash: anthropic.tools.bash_20250124({ execute: () => "ran" }),
    status: tool({ inputSchema: z.object({ job: z.int() }), execute: () => "ok" }),
  };
  const typesIn = ({ steps }) => steps[0].content.map(({ type }) => type).filter((type) => type !== "custom");

  it.each(["end_turn", "pause_turn"])("make a reply with no text good, at %s", async (reason) => {
    const run = await runSdk({ wire: "anthropic", tools }, [rawStream(start, ...search, ...found, ...end(reason))]);
    expect(typesIn(run)).toEqual(["tool-call", "tool-result"]);
    expect(run.requests).toHaveLength(1);
  });

  it("are not shown without their result", async () => {
    const run = await runSdk({ wire: "anthropic", tools }, [rawStream(start, ...search), "Done."]);
    expect(typesIn(run)).toEqual(["text"]);
  });

  it("stay in the hidden history, and are called unchecked", async () => {
    const bad = block(2, { type: "tool_use", id: "t1", name: "status", input: {} });
    const run = await runSdk({ wire: "anthropic", tools }, [
      rawStream(start, ...search, ...found, ...bad, ...end("tool_use")),
      { calls: [{ name: "bash", arguments: { command: "ls" } }] },
      "Done.",
    ]);
    const hidden = run.requests[1].history[1].content.map(({ type }) => type);
    expect(hidden).toEqual(["server_tool_use", "web_search_tool_result", "tool_use"]);
    expect(run.steps[0].toolResults.at(-1)).toMatchObject({ toolName: "bash", output: "ran" });
  });
});
