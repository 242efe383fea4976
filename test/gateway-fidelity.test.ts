import { gzipSync } from "node:zlib";
import { describe, expect, test, vi } from "vitest";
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
  TOOLS,
  WIRE_NAMES,
  write,
} from "./support/gateway.js";
import { WIRES } from "./support/wires.js";

const frame = (event) => (typeof event === "string" ? event : `data: ${JSON.stringify(event)}\n\n`);

describe.each(MODES)("$wire, streamed: $stream", ({ wire, stream }) => {
  const body = bodyFor(wire, { stream });

  test("a healthy reply arrives byte for byte, and so does its request", async () => {
    const step = write(FILE, {
      text: "If a < b, then `<invoke>`. ",
      reasoning: "Hm.",
      headers: { "x-ratelimit-remaining": "7" },
    });
    const { url, origin, requests, lines } = await gatewayFor(() => ({
      ...step,
      calls: [{ ...step.calls[0], id: "call_a" }],
    }));
    const sent = JSON.stringify({ ...body, future_field: { a: [1] } }, null, 1);
    const headers = { "anthropic-beta": "some-beta", authorization: "Bearer abc" };
    const [direct, through] = [await post(origin, wire, sent), await post(url, wire, sent, { headers })];
    expect(await through.text()).toBe(await direct.text());
    expect(through.headers.get("x-ratelimit-remaining")).toBe("7");
    expect(requests[1].headers).toMatchObject({ ...headers, "content-length": String(sent.length) });
    expect(lines).toEqual([]);
  });

  test.each([
    [400, "invalid_request_error", "prompt is too long: 9000 tokens > 8000 maximum", {}, "false"],
    [400, "invalid_request_error", "max_tokens: 4096 > 1024, which is the maximum", {}, "false"],
    [429, "rate_limit_error", "Slow down", { "retry-after": "600" }, null],
  ])("HTTP %i (%s: %s) is the client's to see", async (status, type, message, headers, shouldRetry) => {
    const { url, requests } = await gatewayFor(() => ({ status, error: { type, message }, headers }));
    const response = await post(url, wire, body);
    expect([response.status, await response.json()]).toEqual([status, WIRES[wire].error({ type, message })]);
    expect(Object.fromEntries(response.headers)).toMatchObject(headers);
    expect([response.headers.get("x-should-retry"), requests.length]).toEqual([shouldRetry, 1]);
  });

  test("observing changes nothing, and says what would have been done", async () => {
    const steps = [{ calls: [{ ...slip().calls[0], id: "call_a" }] }, { text: LEAK }];
    const { url, origin, lines, runs, requests } = await gatewayFor(({ count }) => steps[(count - 1) >> 1], {
      observe: true,
    });
    for (const _ of steps)
      expect(await (await post(url, wire, body)).text()).toBe(await (await post(origin, wire, body)).text());
    expect((await runs()).map(({ outcome }) => [outcome.status, outcome.errors[0].class, outcome.recoveries])).toEqual([
      ["partial", "invalid_arguments", []],
      ["partial", "leaked_markup", []],
    ]);
    expect(lines).toEqual([
      expect.stringContaining("would use precise_error"),
      expect.stringContaining("would use rescue"),
    ]);
    expect(requests).toHaveLength(4);
  });
});

test.each(WIRE_NAMES)("%s: text goes out at once, and a call waits behind keep-alives", async (wire) => {
  const reply = {
    text: "Hello there ",
    calls: [{ id: "call_a", name: "write", raw: JSON.stringify(FILE) }],
    usage: { input: 1, output: 1 },
  };
  const body = bodyFor(wire, { stream: true });
  const events = [...WIRES[wire].events({ ...reply, finish: WIRES[wire].finishes.calls }, body)];
  const last = events.indexOf("last");
  let finish = () => {};
  const step = (response) => {
    response.write(events.slice(0, last).map(frame).join(""));
    finish = () =>
      response.end(
        events
          .slice(last + 1)
          .map(frame)
          .join(""),
      );
  };
  const { url } = await gatewayFor([step], { keepAliveMs: 10 });
  const reader = (await post(url, wire, body)).body.pipeThrough(new TextDecoderStream()).getReader();
  let seen = "";
  while (!/keep-alive|event: ping/.test(seen) || !seen.includes('"re "')) seen += (await reader.read()).value;
  expect(seen).not.toContain("call_a");
  finish();
  await vi.waitFor(async () => expect((await reader.read()).value).toContain("call_a"), { interval: 1 });
});

test("other paths pass through, under the upstream's own prefix", async () => {
  const { origin, seen } = await rawServer((response, sent) =>
    response.writeHead(201, { "x-seen": "yes" }).end(`got ${sent}`),
  );
  const { url, runs } = await gatewayAt(`${origin}/api/v1`);
  const response = await fetch(`${url}/v1/messages/count_tokens?beta=true`, { method: "POST", body: "{ 1 }" });
  expect([response.status, response.headers.get("x-seen"), await response.text()]).toEqual([201, "yes", "got { 1 }"]);
  expect(seen[0].url).toBe("/api/v1/messages/count_tokens?beta=true");
  expect(await runs()).toEqual([]);
});

test("a request that cannot be judged passes through, and the journal says why", async () => {
  const { url, runs } = await gatewayFor([slip()]);
  const { choices } = await (await post(url, "chat", bodyFor("chat", { n: 2 }))).json();
  expect(choices[0].message.tool_calls[0].function.arguments).toBe('{"path":"a.css"}');
  expect((await runs())[0].details.unchecked).toBe("it asks for several choices");
});

test("a compressed reply is read, and a long number survives a repair of its call's name", async () => {
  const calls = [{ name: "Fetch", raw: '{"id": 12345678901234567891}' }];
  const whole = WIRES.chat.whole({ calls, finish: "tool_calls", usage: { input: 1, output: 1 } });
  const { url } = await gatewayFor([
    (response) => response.writeHead(200, { "content-encoding": "gzip" }).end(gzipSync(JSON.stringify(whole))),
  ]);
  const { choices } = await (await post(url, "chat", bodyFor("chat", {}, { fetch: { type: "object" } }))).json();
  expect(choices[0].message.tool_calls[0].function).toEqual({ name: "fetch", arguments: calls[0].raw });
});

test("thinking that broke off unsigned is an error, and never a block that the next request would fail on", async () => {
  const body = bodyFor("anthropic", { stream: true });
  const events = [...WIRES.anthropic.events({ reasoning: "Let me think", calls: [], usage: {} }, body)];
  const named = events.slice(0, 3).map((event) => `event: ${event.type}\n${frame(event)}`);
  const { url, requests } = await gatewayFor([(response) => response.end(named.join("")), "Hello."]);
  await expect(conversation(url, { wire: "anthropic", stream: true }).ask()).rejects.toThrow(/stream ended/);
  expect(requests).toHaveLength(1);
});

test("JSON that broke off is never followed by other JSON", async () => {
  const { url } = await gatewayFor([{ text: 'Note: {"a": 1', breaks: "reset" }, '{"a": 2}']);
  const { ask } = conversation(url, { wire: "chat", stream: true }, { response_format: { type: "json_object" } }, {});
  await expect(ask()).rejects.toThrow(/inside JSON/);
});

test("a paused turn, and output past the cap, are no faults", async () => {
  const { url, requests } = await gatewayFor([
    { text: "Searching.", finish: "pause_turn" },
    write(FILE, { usage: { output: 5000 } }),
  ]);
  const { ask } = conversation(url, { wire: "anthropic", stream: false });
  expect((await ask()).finish).toBe("pause_turn");
  expect((await ask()).calls).toHaveLength(1);
  expect(requests).toHaveLength(2);
});

test("input that the server dropped is recorded, and the reply still arrives", async () => {
  const { url, runs } = await gatewayFor([{ text: "Yes.", usage: { input: 2048 } }]);
  const { ask } = conversation(
    url,
    { wire: "chat", stream: false },
    { messages: [{ role: "user", content: "word ".repeat(9000) }] },
  );
  expect((await ask()).text).toBe("Yes.");
  expect((await runs())[0].outcome).toMatchObject({ status: "partial", errors: [{ class: "context_overflow" }] });
});

describe("what a Responses server keeps", () => {
  const mode = { wire: "responses", stream: true };

  test("the result of a call that the server never stored is told as a message", async () => {
    const { url, requests } = await gatewayFor([slip(), slip(), fill(), "Done."]);
    const { id, results } = await conversation(url, mode).ask();
    await conversation(url, mode, { previous_response_id: id, input: results("Wrote it.") }).ask();
    expect(requests[3].history).toEqual([
      { role: "user", content: [expect.anything(), { type: "input_text", text: "Wrote it." }] },
    ]);
  });

  test("the gateway's item ids never go upstream, and reasoning is untied from the item that was replaced", async () => {
    const { url, requests } = await gatewayFor([slip({ reasoning: "Hm." }), write(), "Done."]);
    const { ask } = conversation(url, mode);
    await ask();
    await ask();
    expect(requests[2].history.map(({ type, id }) => [type, id])).toEqual(
      [undefined, "reasoning", "function_call", "function_call_output"].map((type) => [type, undefined]),
    );
  });

  test("a call of a free-form tool passes, and makes good a rejected one", async () => {
    const patch = { type: "custom_tool_call", id: "ctc_1", call_id: "call_p", name: "patch", input: "*** Begin" };
    const custom = (response) => response.end(JSON.stringify({ id: "resp_2", status: "completed", output: [patch] }));
    const { url } = await gatewayFor([custom, slip(), custom]);
    const tools = [...bodyFor("responses", {}, TOOLS).tools, { type: "custom", name: "patch" }];
    const ask = async () => (await (await post(url, "responses", bodyFor("responses", { tools }))).json()).output;
    expect(await ask()).toEqual([patch]);
    expect(await ask()).toEqual([{ ...patch, id: expect.stringMatching(/^ctc_unloop/) }]);
  });
});

test("calls that a server spells oddly are written plainly", async () => {
  const block = { type: "tool_use", id: "toolu_1", name: "write", input: JSON.stringify(FILE) };
  const odd = { id: "msg_1", content: [block], stop_reason: "end_turn", usage: { input_tokens: 1, output_tokens: 1 } };
  const { url } = await gatewayFor([(response) => response.end(JSON.stringify(odd))]);
  const reply = await conversation(url, { wire: "anthropic", stream: false }).ask();
  expect(reply).toMatchObject({ finish: "tool_use", calls: [{ id: "toolu_1", arguments: FILE }] });
});

test("text that runs away is stopped, and named as the cause", async () => {
  const chunk = frame({
    id: "c",
    choices: [{ index: 0, delta: { role: "assistant", content: "Let me fix that. ".repeat(600) } }],
  });
  const { url, requests } = await gatewayFor(() => (response) => response.write(chunk));
  await expect(conversation(url, { wire: "chat", stream: true }).ask()).rejects.toThrow(/runaway_text/);
  expect(requests).toHaveLength(3);
});
