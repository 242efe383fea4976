// Other agents use a memory folder. The MCP client and the AI SDK are real, and the model is scripted.
import { once } from "node:events";
import { createServer } from "node:http";
import { join, resolve } from "node:path";
import { json } from "node:stream/consumers";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { generateText, stepCountIs } from "ai";
import { expect, it, onTestFinished } from "vitest";
import { toAiSdkTools } from "../src/ai-sdk/index.js";
import { memoryTools } from "../src/memory/index.js";
import { providerModel } from "./support/ai-sdk.js";
import { unloop } from "./support/cli.js";
import { filesIn, opened } from "./support/memory.js";
import { startModelServer } from "./support/model-server.js";
import { scratchFolder, writeFiles } from "./support/scratch.js";

const PNPM = { kind: "preference", title: "Packages", body: "Always use pnpm." };

it("an official MCP client remembers, searches and forgets, under the folder's checks and history", async () => {
  const root = scratchFolder({ "notes/entity/server.md": `Port 8080. ${"More. ".repeat(50)}` });
  const memory = join(root, "notes");
  const client = new Client({ name: "tester", version: "1" });
  const args = [resolve("dist/cli/main.js"), "memory", "mcp", "--memory", "notes"];
  await client.connect(new StdioClientTransport({ command: process.execPath, args, cwd: root }));
  onTestFinished(() => client.close());
  const call = async (name, values) => {
    const { isError, content } = await client.callTool({ name, arguments: values });
    return `${isError ? "Error: " : ""}${content[0].text}`;
  };
  const { tools } = await client.listTools();
  expect(tools.map(({ name, annotations }) => [name, annotations.readOnlyHint])).toEqual([
    ["search_memory", true],
    ["read_memory", true],
    ["remember", false],
    ["forget", false],
  ]);

  const key = `sk-${"a1".repeat(12)}`;
  expect(await call("remember", { ...PNPM, body: `${PNPM.body} ${key}`, scope: "project" })).toContain("[redacted]");
  expect(await call("search_memory", { query: "pnpm" })).toContain(`"project":"${root}"`);
  const recalled = await unloop(["memory", "recall", "--memory", "notes"], { home: root });
  expect([recalled.stdout, recalled.stdout.includes(key)]).toEqual([expect.stringContaining(PNPM.body), false]);

  const server = { id: "entity/server", kind: "entity", title: "Server" };
  const before = filesIn(memory);
  expect(await call("remember", { ...PNPM, kind: "wish" })).toMatch(/^Error: .*kind/);
  expect(await call("remember", { ...PNPM, body: " " })).toMatch(/^Error: .*body/);
  expect(await call("forget", { id: server.id })).toMatch(/^Error: .*has not been read/);
  await call("read_memory", { id: server.id });
  expect(await call("remember", { ...server, body: "(rest unchanged) Cached." })).toMatch(/^Error: .*would be lost/);
  expect(filesIn(memory)).toEqual(before);
  writeFiles(memory, { "entity/server.md": "Port 9090." });
  expect(await call("remember", { ...server, body: "Cached." })).toMatch(/^Error: .*has changed since/);

  expect(JSON.parse(await call("forget", { id: "preference/packages" }))).toMatchObject({ op: "delete" });
  expect(await call("search_memory", { query: "pnpm" })).toBe("No memory matches.");
  const folder = opened(memory);
  expect(folder.history()).toMatchObject([{ transcript: "mcp:tester" }, { transcript: "mcp:tester" }]);
  folder.undo();
  expect(await call("read_memory", { id: "preference/packages" })).toContain(PNPM.body);
});

it("an AI SDK app gets the same tools", async () => {
  const folder = opened(scratchFolder());
  const remember = (values) => ({ calls: [{ name: "remember", arguments: values }] });
  const server = await startModelServer([remember({ title: "Packages" }), remember(PNPM), "Noted."]);
  const tools = toAiSdkTools(memoryTools(folder, { write: true }));
  await generateText({ model: providerModel("chat", server), prompt: "Use pnpm.", tools, stopWhen: stepCountIs(3) });
  expect(server.requests[0].body.tools[2].function.parameters.required).toEqual(["kind", "title", "body"]);
  expect(server.requests[1].body.messages.at(-1).content).toMatch(/body/);
  expect(await folder.search("pnpm")).toMatchObject([PNPM]);
});

it("a hook's recall can search by meaning, with a scripted embedder", async () => {
  const keys = new Set();
  const server = createServer(async (request, response) => {
    keys.add(request.headers.authorization);
    const data = (await json(request)).input.map((text) => ({
      embedding: /tea|beverage/.test(text) ? [1, 0] : [0, 1],
    }));
    response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify({ data }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close());
  const home = scratchFolder({ "notes/event/a.md": "Had green tea.", "notes/event/b.md": "Moved house." });
  const embedder = ["--embedder", "scripted", "--embedder-url", `http://127.0.0.1:${server.address().port}/v1`];
  const env = { UNLOOP_EMBEDDER_API_KEY: "dummy" };
  const { stdout } = await unloop(["memory", "recall", "beverage", "--memory", "notes", "--json", ...embedder], {
    home,
    env,
  });
  expect([JSON.parse(stdout).ids, [...keys]]).toEqual([["event/a"], ["Bearer dummy"]]);
});
