import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { unloop } from "./support/cli.js";
import { bodyFor, conversation, FILE, gatewayAt, MODES, post, rawServer, slip, write } from "./support/gateway.js";
import { lacksLlama } from "./support/llama.js";
import { startModelServer } from "./support/model-server.js";
import { scratchFolder } from "./support/scratch.js";
import { tinyGguf } from "./support/tiny-gguf.js";

const WRITTEN = [{ name: "write", arguments: FILE }];
const KEY = "route-key-not-real";
const stuck = ({ choice }) => (choice === "none" ? "No." : slip({ text: "Now.", reasoning: "Hm." }));
const down = () => ({ status: 503, error: { type: "overloaded_error", message: "Busy" } });

test("a name goes to its route, under its alias, and only with the key that is meant for it", async () => {
  const [rest, small, large] = await Promise.all([0, 1, 2].map(() => startModelServer(() => "Hello.")));
  const routes = {
    "gpt-*-mini*": { upstream: small.origin, model: "tiny" },
    "gpt-9-mini-own": { upstream: small.origin, passKey: true },
    large: { upstream: large.origin, wire: "messages", model: "vast", key: KEY },
    renamed: { model: "plain" },
  };
  const { url, runs } = await gatewayAt(rest.origin, { routes });
  for (const model of ["gpt-9-mini", "gpt-9-mini-own", "large", "renamed", "gpt-mini"])
    await conversation(url, { wire: "chat" }, { model }).ask();
  const seen = ({ requests }) =>
    requests.map(({ body, headers }) => [body.model, headers.authorization, headers["x-api-key"]]);
  const own = "Bearer client-key-not-real";
  expect([small, large, rest].map(seen)).toEqual([
    [
      ["tiny", undefined, undefined],
      ["gpt-9-mini-own", own, undefined],
    ],
    [["vast", `Bearer ${KEY}`, KEY]],
    [
      ["plain", own, undefined],
      ["gpt-mini", own, undefined],
    ],
  ]);
  expect((await runs()).map(({ run }) => run.model)).toEqual(["tiny", "gpt-9-mini-own", "vast", "plain", "gpt-mini"]);
  const { data } = await (await fetch(`${url}/v1/models`)).json();
  expect(data.map(({ id }) => id)).toEqual(["gpt-9-mini-own", "large", "renamed"]);
});

test("other requests for a routed model follow its route, and its key is never shown to the client", async () => {
  const refuse = (response) => response.writeHead(401).end(JSON.stringify({ error: { message: `Bad key ${KEY}` } }));
  const [rest, routed] = [await rawServer(refuse), await rawServer(refuse)];
  const { url } = await gatewayAt(rest.origin, { routes: { scripted: { upstream: routed.origin, key: KEY } } });
  const init = { headers: { "content-type": "application/json", "helicone-auth": "Bearer mine" } };
  await fetch(`${url}/v1/responses/compact`, { ...init, method: "POST", body: JSON.stringify(bodyFor("responses")) });
  expect(await (await post(url, "chat", bodyFor("chat"), init)).text()).toContain("Bad key [key]");
  expect([rest.seen, routed.seen.map(({ headers }) => headers["helicone-auth"])]).toEqual([[], [undefined, undefined]]);
});

test("a name that no route takes gets a 404 that lists the routes", async () => {
  const { url } = await gatewayAt(undefined, { routes: { only: { upstream: "http://127.0.0.1:1" } } });
  const response = await post(url, "chat", bodyFor("chat"));
  expect([response.status, (await response.json()).error.message]).toEqual([
    404,
    expect.stringContaining("Routes: only"),
  ]);
});

test.each([
  [{ routes: { a: { upstream: "http://127.0.0.1:1", fallbacks: ["b"] } } }, /falls back to "b"/],
  [{ routes: { a: { model: "b" } } }, /needs an upstream/],
  [{ upstream: "http://127.0.0.1:1", routes: { a: { key: KEY } } }, /upstream of its own/],
  [{ upstream: "http://127.0.0.1:1", upstreamWire: "chat", observe: true }, /--observe changes nothing/],
])("%j is refused at the start", (options, message) => expect(gatewayAt(undefined, options)).rejects.toThrow(message));

describe.each(MODES)("a fallback for $wire, streamed: $stream", (mode) => {
  async function start(first, second) {
    const servers = [await startModelServer(first), await startModelServer(second)];
    const routes = {
      scripted: { upstream: servers[0].origin, fallbacks: ["strong"] },
      strong: { upstream: servers[1].origin, wire: "messages" },
    };
    const gateway = await gatewayAt(undefined, { routes });
    const counts = () => servers.map(({ requests }) => requests.length);
    return { ...gateway, ...conversation(gateway.url, mode), counts, second: servers[1].requests };
  }

  test.each([
    ["is down", down, 2, "provider_transient"],
    ["is stuck", stuck, 6, "invalid_arguments"],
  ])("takes over from a model that %s, which gets the next request", async (_, first, asked, cause) => {
    const { ask, runs, counts, second } = await start(
      (request) => (request.count > asked ? "Done." : first(request)),
      [write(FILE, { reasoning: "Signed." })],
    );
    expect((await ask()).calls).toMatchObject(WRITTEN);
    expect([counts(), second[0].history.length, second[0].body.model]).toEqual([[asked, 1], 1, "strong"]);
    expect((await ask()).text).toBe("Done.");
    const [given, taken] = await runs();
    expect(given).toMatchObject({ outcome: { status: "failed" }, details: { fallback: taken.run.id } });
    expect([given.outcome.errors[0].class, taken.run.model, taken.run.status]).toEqual([cause, "strong", "succeeded"]);
  });

  test("gets three rounds to leave a loop", async () => {
    const { ask, counts } = await start(
      () => write(),
      () => write(),
    );
    for (let round = 0; round < 11; round++) await ask();
    await expect(ask()).rejects.toThrow(/no_progress/);
    expect(counts()).toEqual([8, 3]);
  });

  test("earns no success by saying that a rejected call was made", async () => {
    const { ask, runs } = await start(stuck, ["I wrote it."]);
    await ask();
    expect((await runs())[1].outcome).toMatchObject({ status: "partial", errors: [{ class: "abandoned_call" }] });
  });

  test("is not asked to overrule a refusal", async () => {
    const { ask, counts } = await start([{ text: "I cannot", finish: "refusal" }], []);
    expect([(await ask()).text, counts()]).toEqual(["I cannot", [1, 0]]);
  });
});

test("the gateway's own fallbacks serve every model, each with its own key, and none is asked twice", async () => {
  const refuse = () => ({ status: 401, error: { type: "authentication_error", message: "No" } });
  const [rest, other] = [await startModelServer(refuse), await startModelServer(refuse)];
  const fallbacks = [{ model: "big" }, { upstream: other.origin, wire: "messages", model: "far", key: KEY }];
  const { url } = await gatewayAt(rest.origin, { fallbacks });
  for (const model of ["small", "big"]) await (await post(url, "chat", bodyFor("chat", { model }))).text();
  expect(rest.requests.map(({ body }) => body.model)).toEqual(["small", "big", "big"]);
  expect(other.requests.map(({ headers }) => headers["x-api-key"])).toEqual([KEY, KEY]);
});

describe("the command", () => {
  async function serve(words, options) {
    const running = unloop(["gateway", "--port", "0", ...words], options);
    onTestFinished(async () => {
      running.kill();
      await running;
    });
    return JSON.parse((await once(running.stdout, "data"))[0]).url;
  }

  test("takes a route's key from the environment, but only for a file that was named", async () => {
    const [home, server] = [scratchFolder(), await startModelServer(["Hello."])];
    const routes = { "*": { upstream: server.origin, wire: "chat", keyEnv: "MY_KEY" } };
    writeFileSync(join(home, "unloop.yaml"), JSON.stringify({ gateway: { routes } }));
    const [found, unset, url] = await Promise.all([
      unloop(["gateway"], { home, env: { MY_KEY: KEY } }),
      unloop(["gateway", "--config", "unloop.yaml"], { home }),
      serve(["--config", "unloop.yaml"], { home, env: { MY_KEY: KEY } }),
    ]);
    expect(found).toMatchObject({ exitCode: 2, stderr: expect.stringMatching(/send MY_KEY.*--config unloop.yaml/) });
    expect(unset).toMatchObject({ exitCode: 2, stderr: expect.stringContaining("set MY_KEY") });
    await conversation(url, { wire: "anthropic" }).ask();
    expect(server.requests[0].headers.authorization).toBe(`Bearer ${KEY}`);
  });

  test.skipIf(lacksLlama)("serves a GGUF file", async () => {
    const home = scratchFolder();
    const env = { NODE_LLAMA_CPP_GPU: "false", UNLOOP_THREADS: "1" };
    const url = await serve(["--model", `local:${tinyGguf(home, ["Hello", "."])}`, "--context-window", "2048"], {
      home,
      env,
    });
    const { ask } = conversation(url, { wire: "anthropic", stream: true }, { max_tokens: 32_000 }, {});
    expect(await ask()).toMatchObject({ text: "Hello.", finish: "end_turn" });
  });
});
