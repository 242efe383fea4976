import { describe, expect, test } from "vitest";
import { conversation, FILE, fill, gatewayFor, LEAK, MODES, slip, write } from "./support/gateway.js";

const WRITTEN = [{ name: "write", arguments: FILE }];
const overloaded = { status: 529, error: { type: "overloaded_error", message: "Overloaded" } };

describe.each(MODES)("$wire, streamed: $stream", (mode) => {
  const { wire, stream } = mode;
  const start = async (script, fields = {}, options = {}) => {
    const gateway = await gatewayFor(script, options);
    return { ...gateway, ...conversation(gateway.url, mode, fields) };
  };

  test("the ladder runs in hidden turns, and the next request is still valid", async () => {
    const thinks = (step, at) => ({ ...step, reasoning: `Thought ${at}.` });
    const steps = [slip({ text: "Writing it." }), slip({ text: "Sorry." }), { text: fill() }, { text: "Done." }];
    const { ask, requests, runs } = await start(steps.map(thinks));
    const reply = await ask();
    expect(reply).toMatchObject({ calls: WRITTEN, text: stream ? "Writing it." : "", tokens: 110 });
    expect(JSON.stringify(reply.said)).not.toMatch(/Thought [12]|Sorry/);
    expect(JSON.stringify(reply.said)).toMatch(/Thought 0|"reasoning_content":"\."/);
    expect((await ask()).text).toBe("Done.");
    expect(requests.map(({ choice }) => choice)).toEqual(["auto", "auto", "none", "auto"]);
    expect(new Set(requests.map(({ body }) => JSON.stringify(body.tools))).size).toBe(1);
    const [{ run, outcome }] = await runs();
    expect(run).toMatchObject({ kind: "gateway", status: "succeeded", turns: 3 });
    expect(outcome.recoveries.at(-1)).toMatchObject({ class: "invalid_arguments", remedy: "template_turn" });
  });

  test("slips and leaks are mended with no further request", async () => {
    const odd = { calls: [{ name: "functions.Write", arguments: { Path: "a.css", content: FILE.content } }] };
    const { ask, requests } = await start([odd, { text: `I will write it.\n\n${LEAK}`, reasoning: "Hm." }, "Done."]);
    expect((await ask()).calls).toMatchObject(WRITTEN);
    const rescued = await ask();
    expect(rescued.calls).toMatchObject([{ name: "write", arguments: { path: "a.css", content: "x" } }]);
    expect(rescued.text.trim()).toBe("I will write it.");
    await ask();
    expect(requests).toHaveLength(3);
  });

  test("a spent budget is an error that names the cause and is not retried", async () => {
    const { ask, requests, runs } = await start(({ choice }) => (choice === "none" ? "No." : slip({ text: "Now." })));
    await expect(ask()).rejects.toThrow(/invalid_arguments: `write` lacks `content`/);
    expect(requests).toHaveLength(6);
    expect((await runs()).map(({ run }) => run.status)).toEqual(["failed"]);
  });

  test("a claim of success after a rejected call is an error", async () => {
    const { ask } = await start(({ count }) => (count === 1 ? slip() : "I have written it."));
    await expect(ask()).rejects.toThrow(/abandoned_call/);
  });

  test("a cut call is asked for again, within the client's cap", async () => {
    const cap = wire === "responses" ? { max_output_tokens: 900 } : { max_tokens: 900 };
    const { ask, requests } = await start(
      [write('{"path": "a.css", "content": "bo', { finish: "length" }), write()],
      cap,
    );
    expect((await ask()).calls).toMatchObject(WRITTEN);
    expect(requests.map((request) => request.cap)).toEqual([900, 900]);
    expect(requests[1].last).toContain("cut off");
  });

  test("text that ends at the cap is the client's to see, and is recorded as partial", async () => {
    const { ask, runs } = await start([{ text: "Once upon", finish: "length" }]);
    expect(await ask()).toMatchObject({ text: "Once upon", finish: expect.stringMatching(/length|max_/) });
    expect((await runs())[0].outcome).toMatchObject({ status: "partial", errors: [{ class: "cut_off" }] });
  });

  test("a refusal is passed on without its unfinished call", async () => {
    const { ask, requests } = await start([write(FILE, { text: "I cannot", finish: "refusal" })]);
    expect(await ask()).toMatchObject({ text: "I cannot", calls: [], finish: expect.stringMatching(/refusal|filter/) });
    expect(requests).toHaveLength(1);
  });

  test("a loop in the history is warned of, then ended, and a person's message starts afresh", async () => {
    const { ask, requests, history } = await start(() => write());
    for (let round = 0; round < 8; round++) await ask();
    expect(requests.map(({ last }) => last.includes("Repeating it"))).toEqual([0, 0, 0, 1, 1, 1, 1, 1].map(Boolean));
    await expect(ask()).rejects.toThrow(/no_progress/);
    history.push({ role: "user", content: "Try again." });
    expect((await ask()).calls).toMatchObject(WRITTEN);
    expect(requests).toHaveLength(9);
  });

  test("a polling tool is no loop", async () => {
    const { ask, requests } = await start(() => write(), {}, { pollingTools: ["write"] });
    for (let round = 0; round < 4; round++) await ask();
    expect(requests.at(-1).last).not.toContain("Repeating it");
  });

  test("tool_choice none lets markup stand, and a required call is asked for again", async () => {
    const choice = (word) => ({ tool_choice: wire === "anthropic" ? { type: word.replace("required", "any") } : word });
    expect(await (await start([LEAK], choice("none"))).ask()).toMatchObject({ text: LEAK, calls: [] });
    const { ask, requests } = await start(["No need.", write()], choice("required"));
    expect((await ask()).calls).toMatchObject(WRITTEN);
    expect(requests[1].choice).toBe(requests[0].choice);
  });

  test("a passing fault is retried with the same request", async () => {
    const { ask, requests } = await start([overloaded, "Hello."]);
    expect((await ask()).text).toBe("Hello.");
    expect(requests[1].body).toEqual(requests[0].body);
  });

  test.runIf(stream)("a stream that broke off goes on where it stopped", async () => {
    const { ask } = await start([
      { text: "The answer", breaks: "reset" },
      "The answer is 4.",
      { text: "Ab", breaks: "error" },
      "Cd.",
    ]);
    expect((await ask()).text).toBe("The answer is 4.");
    expect((await ask()).text).toBe("Ab\n\nCd.");
  });

  test.runIf(stream)("a stalled stream is given up and asked for again", async () => {
    const { ask } = await start(
      [{ text: "Hello", breaks: "pings" }, "Hello."],
      { max_tokens: 1, max_output_tokens: 1 },
      { stallMs: 120 },
    );
    expect((await ask()).text).toBe("Hello.");
  });

  test.runIf(stream)("a whole body in answer to a stream request becomes a stream", async () => {
    const { ask } = await start([write(FILE, { text: "Here.", reasoning: "Hm.", unstreamed: true }), "Done."]);
    expect(await ask()).toMatchObject({ text: "Here.", calls: WRITTEN, tokens: 110 });
    expect((await ask()).text).toBe("Done.");
  });
});
