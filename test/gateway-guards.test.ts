import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { unloop } from "./support/cli.js";
import {
  bodyFor,
  conversation,
  FILE,
  gatewayAt,
  gatewayFor,
  PATHS,
  post,
  rawServer,
  slip,
  write,
} from "./support/gateway.js";
import { startModelServer } from "./support/model-server.js";
import { scratchFolder } from "./support/scratch.js";

const CHAT = { wire: "chat", stream: false };
const TOKEN = "a-token-for-this-test";
const textChunk = (content) => `data: ${JSON.stringify({ id: "c", choices: [{ index: 0, delta: { content } }] })}\n\n`;
const errorOf = async (response) => [response.status, (await response.json()).error.code];
const send = async (url, options, body = "") => (await once(request(url, options).end(body), "response"))[0];

describe("who may ask", () => {
  test("a foreign Host or Origin is refused before anything goes upstream", async () => {
    const { origin, seen } = await rawServer((response) => response.end());
    const { url } = await gatewayAt(origin);
    for (const headers of [{ host: "example.invalid" }, { origin: "https://example.invalid" }])
      expect((await send(`${url}/v1/models`, { headers })).resume().statusCode).toBe(403);
    expect(seen).toEqual([]);
  });

  test("an address other than loopback needs a token", async () => {
    await expect(gatewayAt("http://127.0.0.1:1", { host: "0.0.0.0" })).rejects.toThrow(/UNLOOP_TOKEN/);
  });

  test("a token guards all but the health check, and never goes upstream", async () => {
    const { origin, seen } = await rawServer((response) => response.end());
    const { url } = await gatewayAt(origin, { token: TOKEN });
    const statusOf = async (path, headers = {}) => (await fetch(url + path, { headers })).status;
    expect([await statusOf("/healthz"), await statusOf("/metrics"), await statusOf("/v1/models")]).toEqual([
      200, 401, 401,
    ]);
    expect(await statusOf("/v1/models", { "x-unloop-token": TOKEN, "x-api-key": "theirs" })).toBe(200);
    expect(await statusOf("/v1/models", { authorization: `Bearer ${TOKEN}` })).toBe(200);
    expect(seen[0].headers["x-api-key"]).toBe("theirs");
    expect(JSON.stringify(seen.map(({ headers }) => headers))).not.toContain(TOKEN);
  });

  test("no request leads to another server", async () => {
    const other = await rawServer((response) => response.end());
    const { origin, seen } = await rawServer((response) => response.writeHead(307, { location: other.origin }).end());
    const { url } = await gatewayAt(`${origin}/api`);
    expect((await post(url, "chat", bodyFor("chat"))).status).toBe(502);
    expect((await fetch(`${url}/v1/models`)).status).toBe(502);
    for (const path of [`${other.origin}/x`, other.origin.slice(5), "/../admin"]) (await send(url, { path })).resume();
    expect(other.seen).toEqual([]);
    expect(seen.filter(({ url: path }) => !path.startsWith("/api/"))).toEqual([]);
  });
});

describe("limits", () => {
  test("a body or schema past its limit, or no JSON, gets a clear refusal", async () => {
    const { url, requests } = await gatewayFor([], { maxBodyBytes: 300_000 });
    const large = "x".repeat(300_001);
    const vast = { pick: { enum: Array.from({ length: 20_001 }, (_, at) => at) } };
    const chunked = { body: new Blob([large]).stream(), duplex: "half" };
    expect(await errorOf(await post(url, "chat", large))).toEqual([413, "unloop_body_too_large"]);
    expect(await errorOf(await post(url, "chat", "", chunked))).toEqual([413, "unloop_body_too_large"]);
    expect(await errorOf(await post(url, "anthropic", "{"))).toEqual([400, "unloop_invalid_body"]);
    expect(await errorOf(await post(url, "chat", `{"a":${"[".repeat(9000)}${"]".repeat(9000)}}`))).toEqual([
      400,
      "unloop_body_too_deep",
    ]);
    expect(await errorOf(await post(url, "chat", bodyFor("chat", {}, vast)))).toEqual([400, "unloop_schema_too_large"]);
    expect(requests).toEqual([]);
  });

  test("the time limit ends a request on any path", async () => {
    const { origin } = await rawServer(() => {});
    const { url } = await gatewayAt(origin, { limits: { time: 30 } });
    expect(await errorOf(await post(url, "chat", bodyFor("chat")))).toEqual([504, "unloop_limit"]);
    expect(await errorOf(await fetch(`${url}/v1/models`))).toEqual([504, "unloop_limit"]);
  });

  test("a pattern that would backtrack is still checked", async () => {
    const tools = { write: { type: "object", properties: { path: { type: "string", pattern: "^(a+)+$" } } } };
    const { url } = await gatewayFor([write({ path: `${"a".repeat(80)}!` }), write({ path: "aa" })]);
    expect((await conversation(url, CHAT, {}, tools).ask()).calls).toMatchObject([{ arguments: { path: "aa" } }]);
  });

  const doubling = Array.from({ length: 60 }, (_, at) => [
    `d${at}`,
    { allOf: [0, 0].map(() => ({ $ref: `#/$defs/d${at + 1}` })) },
  ]);
  test.each([
    ["multiply", { $ref: "#/$defs/d0" }, "x"],
    ["takes over", { type: "string", pattern: "^(?=a)(a+)+$" }, `${"a".repeat(80)}!`],
    ["resolve", { $ref: "https://example.invalid/schema" }, "x"],
  ])("a schema that cannot be checked (%s) is held to its required keys", async (reason, path, value) => {
    const $defs = reason === "multiply" ? Object.fromEntries([...doubling, ["d60", { minLength: 1 }]]) : {};
    const tools = { write: { type: "object", properties: { path }, required: ["path", "content"], $defs } };
    const { url, runs } = await gatewayFor([write({ path: value }), write({ path: value, content: "" })]);
    expect((await conversation(url, CHAT, {}, tools).ask()).calls).toMatchObject([{ arguments: { content: "" } }]);
    expect((await runs())[0].details.checkedForRequiredKeysOnly).toContain(reason);
  });
});

describe("connections", () => {
  const streamed = bodyFor("chat", { stream: true }, {});

  test.each([false, true])("a client that goes cancels its upstream request (observing: %s)", async (observe) => {
    const closed = vi.fn();
    const { url, runs } = await gatewayFor([(response) => response.on("close", closed).write(textChunk("Hi"))], {
      observe,
    });
    await (await post(url, "chat", streamed)).body.cancel();
    await vi.waitFor(() => expect(closed).toHaveBeenCalled(), { interval: 5, timeout: 20_000 });
    expect((await runs()).map(({ run }) => run.status)).toEqual(["cancelled"]);
  });

  test("a client that does not read holds the upstream back, and is no stall", async () => {
    const [chunk, limit] = [textChunk("x".repeat(100_000)), 1000];
    let written = 0;
    const flood = async (response) => {
      for (; written < limit && !response.destroyed; written++)
        if (!response.write(chunk)) await once(response, "drain");
    };
    const stalled = vi.fn();
    const silent = (response) => response.on("close", stalled).write(textChunk("Hi"));
    const { url, requests } = await gatewayFor(({ body }) => (body.model === "silent" ? silent : flood), {
      stallMs: 200,
    });
    /** The gateway gives up on a silent stream, which shows that it has had the time to take the other for one. */
    async function outlastStall() {
      stalled.mockClear();
      const probe = await post(url, "chat", { ...streamed, model: "silent" });
      await vi.waitFor(() => expect(stalled).toHaveBeenCalled(), { interval: 5, timeout: 20_000 });
      await probe.body.cancel();
    }
    const response = await send(url + PATHS.chat, { method: "POST" }, JSON.stringify(streamed));
    for (let before = -1; before < written; await outlastStall()) before = written;
    const held = written;
    expect(held).toBeLessThan(limit / 2);
    response.resume();
    await vi.waitFor(() => expect(written).toBeGreaterThan(held), { interval: 5, timeout: 20_000 });
    response.destroy();
    expect(requests.filter(({ body }) => body.model !== "silent")).toHaveLength(1);
  });

  test("a shutdown that cannot wait tells the client to come again", async () => {
    const { url, close, requests } = await gatewayFor([() => {}]);
    const pending = post(url, "anthropic", bodyFor("anthropic"));
    await vi.waitFor(() => expect(requests).toHaveLength(1), { interval: 5, timeout: 20_000 });
    await close();
    expect((await pending).headers.get("x-should-retry")).toBe("true");
    expect(await errorOf(await pending)).toEqual([503, "unloop_shutting_down"]);
  });
});

describe("the journal", () => {
  const stored = (home) =>
    readdirSync(home)
      .map((name) => readFileSync(join(home, name), "latin1"))
      .join("");

  test.each([false, true])("never holds a key, and holds bodies only on request (%s)", async (keepBodies) => {
    const refusal = { status: 401, error: { type: "authentication_error", message: "bad key client-key-not-real" } };
    const steps = [write('{"path": private words}'), write({ ...FILE, content: "private words" }), refusal];
    const { url, home, lines, runs } = await gatewayFor(steps, { keepBodies });
    const { ask } = conversation(url, CHAT, { messages: [{ role: "user", content: "private words" }] });
    await ask();
    await expect(ask()).rejects.toThrow(/bad key/);
    expect(await runs()).toHaveLength(2);
    expect(stored(home) + lines.join()).not.toContain("client-key-not-real");
    expect((stored(home) + lines.join()).includes("private words")).toBe(keepBodies);
  });
});

describe("the command", () => {
  test("serves, counts, and finishes a request in flight before it exits", async () => {
    let release = () => {};
    const late = () => new Promise((resolve) => (release = () => resolve("Done.")));
    const { origin, requests } = await startModelServer(({ count }) => [slip, write, late][count - 1]());
    const home = scratchFolder({ "unloop.yaml": `gateway:\n  upstream: ${origin}\n` });
    const child = unloop(["gateway", "--port", "0"], { home });
    onTestFinished(() => void child.kill("SIGKILL"));
    const { url } = JSON.parse((await once(createInterface(child.stdout), "line"))[0]);
    const { ask } = conversation(url, CHAT);
    await ask();
    // The upstream is that of a file which was not named.
    expect(JSON.stringify(requests[0].headers)).not.toContain("client-key-not-real");
    const metrics = await (await fetch(`${url}/metrics`)).text();
    expect(metrics).toContain('unloop_runs_total{kind="gateway",status="succeeded"} 1');
    expect(metrics).toContain('unloop_recoveries_total{class="invalid_arguments",remedy="precise_error"} 1');

    const inFlight = ask();
    await vi.waitFor(() => expect(requests).toHaveLength(3), { interval: 5, timeout: 20_000 });
    child.kill("SIGTERM");
    await vi.waitFor(() => expect(fetch(`${url}/healthz`)).rejects.toThrow(), { interval: 5, timeout: 20_000 });
    release();
    expect((await inFlight).text).toBe("Done.");
    expect(await child).toMatchObject({ exitCode: 0, stderr: expect.stringContaining("recovered by precise_error") });
  });

  test("refuses an upstream that holds a key, without repeating it", async () => {
    const { exitCode, stderr } = await unloop(["gateway", "--upstream", "http://me:hunter2@127.0.0.1:1"], {
      home: scratchFolder(),
    });
    expect([exitCode, stderr]).toEqual([2, expect.stringContaining("no credentials")]);
    expect(stderr).not.toContain("hunter2");
  });
});
