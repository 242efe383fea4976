// The proxy is real and on loopback. `model.invalid` is a name that only it could make sense of.
import { once } from "node:events";
import { createServer } from "node:http";
import { afterEach, beforeEach, expect, it, onTestFinished, vi } from "vitest";
import { conversation, gatewayAt } from "../../test/support/gateway.js";
import { startModelServer } from "../../test/support/model-server.js";
import { runAgent } from "../agent/run-agent.js";
import { openaiCompatible } from "./compatible.js";
import { proxyFor } from "./proxy.js";

beforeEach(() => {
  for (const name of Object.keys(process.env)) if (/proxy$/i.test(name)) vi.stubEnv(name, undefined);
});
afterEach(() => vi.unstubAllEnvs());

async function startProxy(variable) {
  const seen = [];
  const choices = [{ message: { role: "assistant", content: "Proxied." }, finish_reason: "stop" }];
  const server = createServer(({ url, headers }, response) => {
    seen.push([url, headers["proxy-authorization"]]);
    response.setHeader("content-type", "application/json").end(JSON.stringify({ choices }));
  }).on("connect", ({ url, headers }, socket) => {
    seen.push([url, headers.authorization]);
    socket.end("HTTP/1.1 403 Forbidden\r\n\r\n");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  vi.stubEnv(variable, `http://me:pw@127.0.0.1:${server.address().port}`);
  return seen;
}

const ask = (baseURL) => runAgent({ model: openaiCompatible("m", { baseURL, apiKey: "key" }), prompt: "Go." });

it("sends the library's requests and the gateway's through the proxy", async () => {
  const seen = await startProxy("HTTP_PROXY");
  const { url } = await gatewayAt("http://model.invalid");
  expect((await ask("http://model.invalid/v1")).output).toBe("Proxied.");
  expect((await conversation(url, { wire: "chat" }).ask()).text).toBe("Proxied.");
  expect(seen).toEqual(Array(2).fill(["http://model.invalid/v1/chat/completions", `Basic ${btoa("me:pw")}`]));
});

it("asks for a tunnel to an HTTPS server, and shows the proxy no key", async () => {
  const seen = await startProxy("HTTPS_PROXY");
  expect((await ask("https://model.invalid/v1")).errors).toMatchObject([{ message: expect.stringContaining("403") }]);
  expect(seen).toEqual([["model.invalid:443", undefined]]);
});

it("goes straight to loopback", async () => {
  const [seen, { origin }] = [await startProxy("HTTP_PROXY"), await startModelServer(["Direct."])];
  expect([(await ask(`${origin}/v1`)).output, seen]).toEqual(["Direct.", []]);
});

it.each([
  ["https://a.invalid", "http://127.0.0.1:1"],
  ["https://inner.corp.invalid", undefined],
  ["https://localhost:8080", undefined],
  ["https://[::1]", undefined],
])("%s has the proxy %s", (url, proxy) => {
  vi.stubEnv("HTTPS_PROXY", "127.0.0.1:1");
  vi.stubEnv("NO_PROXY", "other.invalid, .corp.invalid");
  expect(proxyFor(new URL(url))).toBe(proxy);
});
