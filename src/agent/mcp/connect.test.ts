// The MCP servers are real, and the model is scripted.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join, resolve } from "node:path";
import { SSEServerTransport } from "@modelcontextprotocol/sdk/server/sse.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import fc from "fast-check";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { notesServer } from "../../../test/support/mcp-server.mjs";
import { isRunning } from "../../../test/support/processes.js";
import { scratchFolder } from "../../../test/support/scratch.js";
import { scriptedModel } from "../../providers/scripted.js";
import { runAgent } from "../run-agent.js";
import { connectMcp } from "./connect.js";
import { offeredNames } from "./tool-names.js";

const STDIO = { command: process.execPath, args: [resolve("test/support/mcp-server.mjs")] };
const NOTE = { title: "Shopping", body: "milk" };
const eventually = (check) => vi.waitFor(check, { timeout: 30_000 });
const calling = (name, values = {}) => ({ calls: [{ name, arguments: values }] });
const resultsOf = (outcome) => outcome.messages.flatMap((message) => message.results ?? []);

async function connect(server) {
  const mcp = await connectMcp({ notes: server });
  onTestFinished(() => mcp.close());
  const call = (name, values = {}, signal = new AbortController().signal) =>
    mcp.tools.find((tool) => tool.name === `notes__${name}`).run(values, { signal, callId: "call" });
  return { ...mcp, call };
}

async function startHttpServer() {
  const [records, sessions, requests] = [[], new Map(), []];
  const notes = () => notesServer({ record: (entry) => records.push(entry), crash: () => setImmediate(crash) });
  const server = createServer(async (request, response) => {
    requests.push(request);
    response.setHeader("connection", "close");
    const url = new URL(request.url, "http://localhost");
    if (url.pathname === "/locked") return response.writeHead(403).end(`no entry for ${request.headers.authorization}`);
    if (url.pathname === "/messages")
      return sessions.get(url.searchParams.get("sessionId")).handlePostMessage(request, response);
    if (url.pathname === "/sse") {
      const transport = new SSEServerTransport("/messages", response);
      sessions.set(transport.sessionId, transport);
      return notes().connect(transport);
    }
    const id = request.headers["mcp-session-id"];
    if (id) return sessions.get(id)?.handleRequest(request, response) ?? response.writeHead(404).end();
    const transport = new StreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      onsessioninitialized: (opened) => sessions.set(opened, transport),
      onsessionclosed: (closed) => sessions.delete(closed),
    });
    await notes().connect(transport);
    return transport.handleRequest(request, response);
  });
  function crash() {
    sessions.clear();
    server.closeAllConnections();
  }
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  return { url: `http://127.0.0.1:${server.address().port}`, records, sessions, requests, server };
}

describe("a server on stdio", () => {
  it("has its calls mended and checked like any other tool's, and sees none of the caller's keys", async () => {
    vi.stubEnv("ANTHROPIC_API_KEY", "not-a-real-key");
    onTestFinished(() => vi.unstubAllEnvs());
    const cwd = scratchFolder();
    const { tools, call, close } = await connect({ ...STDIO, args: [...STDIO.args, "log"], cwd, env: { MODE: "a" } });
    const omits = calling("notes__add_note", { title: NOTE.title });
    const model = scriptedModel([
      omits,
      omits,
      JSON.stringify(NOTE),
      calling("add_note", { ...NOTE, stars: "5" }),
      "Done.",
    ]);
    const outcome = await runAgent({ model, prompt: "Take a note.", tools });
    expect(outcome.status).toBe("succeeded");
    expect(outcome.recoveries.map(({ remedy }) => remedy)).toEqual(expect.arrayContaining(["template_turn", "repair"]));
    const stored = readFileSync(join(cwd, "log"), "utf8").trim().split("\n");
    expect(stored.map((line) => JSON.parse(line))).toEqual([NOTE, { ...NOTE, stars: 5 }]);

    const { env, pid } = JSON.parse(await call("whoami"));
    expect(env).toMatchObject({ MODE: "a", PATH: process.env.PATH });
    expect(env).not.toHaveProperty("ANTHROPIC_API_KEY");
    await close();
    expect(isRunning(pid)).toBe(false);
    await expect(call("whoami")).rejects.toThrow("has been closed");
  });

  it("is started again after a crash, and on closing takes what it started with it", async () => {
    const { call, close } = await connect({ ...STDIO, env: { NOTES_TOKEN: "a-private-value" } });
    await expect(call("crash")).rejects.toThrow(
      /may or may not have taken effect: it exited with code 7.*out of paper, with \[redacted\]/,
    );
    const [first, second] = await Promise.all([call("whoami"), call("whoami")]);
    expect(first).toMatch(/^\(The server was restarted/);
    expect(second).toBe(first);
    const pids = [JSON.parse(first.split("\n")[1]).pid, Number(await call("linger"))];
    expect(pids.map(isRunning)).toEqual([true, true]);
    await close();
    await eventually(() => expect(pids.map(isRunning)).toEqual([false, false]));
  });

  it.each([
    [{ command: "no-such-program-for-unloop" }, /"notes" could not be started.*no-such-program-for-unloop.*not found/],
    [{ command: "node", cwd: "/no/such/folder" }, /cwd/],
    [{ command: "sh", args: ["-c", "echo no licence >&2; exit 3"] }, /exited with code 3.*no licence/],
    [{ command: "sh", args: ["-c", "cat >/dev/null"], startTimeoutMs: 50 }, /did not answer within 0.05 s/],
  ])("says why %o will not start", async (server, reason) => {
    await expect(connectMcp({ notes: server })).rejects.toMatchObject({
      code: "mcp_server_unavailable",
      message: expect.stringMatching(reason),
    });
  });

  it("can be cancelled while it starts", async () => {
    const starting = connectMcp(
      { notes: { command: "sh", args: ["-c", "cat >/dev/null"] } },
      { signal: AbortSignal.timeout(50) },
    );
    await expect(starting).rejects.toMatchObject({ name: "TimeoutError" });
  });
});

describe("a server over HTTP", () => {
  it.each([
    ["http", "/mcp"],
    ["sse", "/sse"],
  ])("is called over %s with its headers", async (type, path) => {
    const { url, records, requests } = await startHttpServer();
    const { call } = await connect({ type, url: url + path, headers: { authorization: "Bearer abc" } });
    expect(await call("add_note", NOTE)).toBe("Stored Shopping");
    expect(records).toEqual([NOTE]);
    expect(new Set(requests.map(({ headers }) => headers.authorization))).toEqual(new Set(["Bearer abc"]));
  });

  it("lists every page, keeps alike names apart, and says what it left out", async () => {
    const { tools, warnings, call } = await connect({ url: (await startHttpServer()).url, pollingTools: ["hang"] });
    const named = (test) => tools.filter(test).map(({ name }) => name);
    expect(tools).toHaveLength(11);
    expect(named((tool) => tool.readOnly)).toEqual(["notes__whoami"]);
    expect(named((tool) => tool.polling)).toEqual(["notes__hang"]);
    const alike = named((tool) => tool.name.includes("list")).map((name) => call(name.slice("notes__".length)));
    expect(await Promise.all(alike)).toEqual(["dotted", "plain"]);
    expect(warnings).toEqual([expect.stringMatching(/"unreadable" is left out.*nowhere/)]);
  });

  it("offers only the tools that were named, and refuses a name that it lacks", async () => {
    const { url, sessions } = await startHttpServer();
    await expect(connectMcp({ a: { url }, b: { url, tools: ["ad_note"] } })).rejects.toThrow(
      /no tool "ad_note".*add_note/,
    );
    await expect(connectMcp({ a: { url, tools: ["unreadable"] } })).rejects.toThrow(/nowhere/);
    sessions.clear();
    const mcp = await connectMcp({ a: { url, tools: ["add_note"] }, b: { url, tools: ["add_note"] } });
    expect(mcp.tools.map(({ name }) => name)).toEqual(["a__add_note", "b__add_note"]);
    expect(sessions.size).toBe(2);
    await mcp.close();
    expect(sessions.size).toBe(0);
  });

  it("gives the model errors as errors, and words for what is not text", async () => {
    const { tools } = await connect({ url: (await startHttpServer()).url });
    const calls = ["refuse", "throw", "media", "flood"].map((name) => ({ name: `notes__${name}` }));
    const outcome = await runAgent({ model: scriptedModel([{ calls }, "Done."]), prompt: "Go.", tools });
    const [refused, thrown, media, flood] = resultsOf(outcome);
    expect(refused).toMatchObject({ isError: true, content: "Error: the notebook is full" });
    expect(thrown).toMatchObject({ isError: true, content: expect.stringContaining("no such notebook") });
    expect(media.content.split("\n")).toEqual([
      expect.stringMatching(/^\[image\/png [a-z]+\]$/i),
      "[note://1]",
      "milk",
      "[note://2, 6 bytes, not shown]",
      "[link to eggs: note://3]",
      '{"count":3}',
    ]);
    expect(flood.content).toContain("[400000 characters left out]");
  });

  it("is told when a run is cancelled", async () => {
    const { url, records } = await startHttpServer();
    const { tools } = await connect({ url });
    const controller = new AbortController();
    const model = scriptedModel([calling("notes__hang")]);
    const running = runAgent({ model, prompt: "Go.", tools, signal: controller.signal });
    await eventually(() => expect(records).toEqual(["hanging"]));
    controller.abort();
    expect((await running).status).toBe("cancelled");
    await eventually(() => expect(records).toEqual(["hanging", "cancelled"]));
  });

  it("has a call time out, and the run goes on", async () => {
    const { tools } = await connect({ url: (await startHttpServer()).url, timeoutMs: 30 });
    const outcome = await runAgent({
      model: scriptedModel([calling("notes__hang"), "It hung."]),
      prompt: "Go.",
      tools,
    });
    expect(resultsOf(outcome)).toMatchObject([{ isError: true, content: expect.stringContaining("timed out") }]);
    expect(outcome.output).toBe("It hung.");
  });

  it("gets a new session when it has forgotten the old one, and runs the call once", async () => {
    const { url, records, sessions } = await startHttpServer();
    const { call } = await connect({ url });
    sessions.clear();
    expect(await call("add_note", NOTE)).toMatch(/restarted.*\nStored Shopping/);
    expect(records).toEqual([NOTE]);
  });

  it.each([
    ["http", "/mcp"],
    ["sse", "/sse"],
  ])("fails a call when it dies over %s, and serves the next", async (type, path) => {
    const { call } = await connect({ type, url: (await startHttpServer()).url + path });
    await expect(call("crash")).rejects.toThrow("may or may not have taken effect");
    expect(await call("add_note", NOTE)).toMatch(/restarted.*\nStored Shopping/);
  });

  it("is given up if it keeps dying", async () => {
    const { call } = await connect({ type: "sse", url: `${(await startHttpServer()).url}/sse` });
    for (let life = 0; life < 4; life++) await expect(call("crash")).rejects.toThrow("gave no result");
    await expect(call("whoami")).rejects.toThrow("will not be started again");
  });

  it("says why it cannot be reached, without the credentials", async () => {
    const { url, server } = await startHttpServer();
    const locked = { url: `${url}/locked`, headers: { authorization: "Bearer a-private-value" } };
    const { message } = await connectMcp({ notes: locked }).catch((error) => error);
    expect(message).toContain("403");
    expect(message).not.toContain("a-private-value");
    server.closeAllConnections();
    await once(server.close(), "close");
    await expect(connectMcp({ notes: { url } })).rejects.toThrow(
      /"notes" could not be started or reached.*(ECONN|closed)/,
    );
  });
});

it.each([
  [[], "an object of servers"],
  [{ a__b: STDIO }, "needs a name"],
  [{ a: {} }, "either a command or a url"],
  [{ a: { ...STDIO, url: "http://127.0.0.1" } }, "either a command or a url"],
  [{ a: { ...STDIO, type: "http" } }, "type stdio"],
  [{ a: { ...STDIO, timeoutMs: 0 } }, "timeoutMs above 0"],
  [{ a: { url: "localhost:80" } }, "http://"],
  [{ a: { url: "http://me:pw@127.0.0.1" } }, "in headers"],
])("refuses the settings %j", async (servers, reason) => {
  await expect(connectMcp(servers)).rejects.toThrow(reason);
});

it("gives any tools distinct names that providers accept, whatever their order", () => {
  const piece = fc.constantFrom("a", "_", ".", "/", "é", "😀", " ", "x".repeat(30));
  fc.assert(
    fc.property(fc.uniqueArray(fc.string({ unit: piece, maxLength: 4 })), (tools) => {
      const names = offeredNames("notes", tools);
      expect(new Set(names.values()).size).toBe(tools.length);
      for (const name of names.values()) expect(name).toMatch(/^notes__[\w-]{0,57}$/);
      expect(offeredNames("notes", tools.toReversed())).toEqual(names);
    }),
  );
});
