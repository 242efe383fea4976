// The program in bundles/ is built by each tool with its usual settings, and run where unloop is not installed.
import { once } from "node:events";
import { cpSync, readFileSync, renameSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { execa, execaNode } from "execa";
import { beforeAll, expect, it, onTestFinished, vi } from "vitest";
import { startModelServer } from "../support/model-server.js";
import { scratchFolder } from "../support/scratch.js";
import { install, projectFolder } from "./project.js";
import { startTidesServer } from "./tides-server.js";

const project = projectFolder("bundles");
const QUIET = { NEXT_TELEMETRY_DISABLED: "1", WRANGLER_SEND_METRICS: "false", WRANGLER_HIDE_BANNER: "true" };
const tool = (name, words, options) =>
  execa(join(project, "node_modules/.bin", name), words, {
    cwd: project,
    env: { ...QUIET, XDG_CONFIG_HOME: join(project, ".config"), NODE_ENV: undefined },
    ...options,
  });

beforeAll(async () => {
  cpSync("test/package/bundles", project, { recursive: true });
  await install(project);
});

/** One run, with a mistake for each kind of schema. */
const STEPS = [
  { calls: [{ name: "find_port", arguments: { near: { lat: 51 } } }] },
  { calls: [{ name: "find_port", arguments: { near: { lat: 51, lon: 1 } } }] },
  { calls: [{ name: "tide_table", arguments: { port: "dover" } }] },
  { calls: [{ name: "tide_table", arguments: { port: "Dover" } }] },
  '{"time": "06:12"}',
];
/** Before the first run's steps: runtimes differ most in how they tell of a connection's end. */
const OUTAGES = [(response) => response.destroy(), { text: "Let me", breaks: "pings" }];
const startModel = () => startModelServer([...OUTAGES, ...STEPS, ...STEPS, ...STEPS]);

function expectRuns(runs, { requests }) {
  const run = {
    status: "succeeded",
    errors: [],
    output: { time: "06:12" },
    mended: ["`find_port` lacks `near.lon`", '`tide_table`: `port` must match pattern "^[A-Z]"'],
    isPriced: true,
  };
  const outages = [expect.stringMatching(/^could not reach the server/), expect.stringMatching(/no progress/)];
  expect(runs).toEqual([{ ...run, mended: [...outages, ...run.mended] }, run, run]);
  expect([...new Set(requests.map(({ wire }) => wire))]).toEqual(["anthropic", "responses", "chat"]);
}

/** Each runtime checks an MCP tool's result in its own way. */
const MCP_RESULTS = ["06:12", expect.stringMatching(/does not match the tool's output schema/)];

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

/** Has a server that is starting run the program. */
async function expectServed(server, port) {
  onTestFinished(async () => {
    server.kill();
    await server;
  });
  const model = await startModel();
  const url = `http://127.0.0.1:${port}/run?origin=${model.origin}`;
  const response = await Promise.race([vi.waitFor(() => fetch(url), { timeout: 60_000 }), server]);
  if (!response.ok) {
    server.kill();
    throw new Error(`the server failed: ${(await server).all}`);
  }
  expectRuns(await response.json(), model);
  const results = await fetch(`http://127.0.0.1:${port}/mcp?url=${await startTidesServer()}`);
  expect(await results.json()).toEqual(MCP_RESULTS);
}
const SERVING = { all: true, reject: false };

it.each([
  ["esm", "main.mjs"],
  ["cjs", "main.cjs"],
])("esbuild, as %s", async (format, name) => {
  const cwd = scratchFolder();
  const flags = ["--bundle", "--platform=node", `--format=${format}`, `--outfile=${join(cwd, name)}`];
  const { stderr } = await tool("esbuild", ["main.js", ...flags, "--log-level=warning"]);
  expect(stderr).toBe("");
  expect(readFileSync(join(cwd, name), "utf8")).not.toMatch(/SelectQueryNode|StreamableHTTPClientTransport|sqlite/);
  const run = async (origin, env) =>
    JSON.parse((await execaNode(name, [origin], { cwd, env, extendEnv: false, nodeOptions: [] })).stdout);

  const model = await startModel();
  expectRuns(await run(model.origin, {}), model);
  const proxy = await startModel();
  expectRuns(await run("http://model.invalid", { http_proxy: proxy.origin }), proxy);

  await tool("esbuild", ["main-mcp.js", ...flags]);
  expect(await run(await startTidesServer(), {})).toEqual(MCP_RESULTS);
});

it("workerd, as wrangler bundles it", async () => {
  const cwd = scratchFolder();
  await tool("wrangler", ["deploy", "--dry-run", "--outdir", cwd]);
  cpSync(join(project, "workerd.capnp"), join(cwd, "workerd.capnp"));
  const port = await freePort();
  const words = ["serve", "workerd.capnp", `--socket-addr=http=127.0.0.1:${port}`];
  // The program itself, because the script that npm links would outlive a signal.
  const { stdout: workerd } = await execa("node", ["--print", 'require("workerd").default'], { cwd: project });
  await expectServed(execa(workerd, words, { cwd, ...SERVING }), port);
});

it("Next.js, in a route handler", async () => {
  await tool("next", ["build"]);
  const [installed, hidden] = ["node_modules/unloop", "hidden"].map((path) => join(project, path));
  renameSync(installed, hidden);
  onTestFinished(() => renameSync(hidden, installed));
  const port = await freePort();
  await expectServed(tool("next", ["start", "--hostname=127.0.0.1", `--port=${port}`], SERVING), port);
});
