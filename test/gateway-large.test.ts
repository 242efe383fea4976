import { once } from "node:events";
import { request } from "node:http";
import { expect, onTestFinished, test, vi } from "vitest";
import {
  bodyFor,
  conversation,
  FILE,
  gatewayAt,
  gatewayFor,
  MODES,
  PATHS,
  post,
  rawServer,
  slip,
  write,
} from "./support/gateway.js";

const LARGE = { user: "x".repeat(1_100_000) };
const TOKEN = "a-token-for-this-test";
const REPLY = JSON.stringify({ choices: [{ message: { content: "Done." }, finish_reason: "stop" }] });
const TEXT_EVENT = `data: ${JSON.stringify({ id: "c", choices: [{ index: 0, delta: { content: "Hi" } }] })}\n\n`;
const soon = (check) => vi.waitFor(check, { interval: 5, timeout: 20_000 });
const numbers = (length) => Array.from({ length }, (_, at) => at);

/** The threads that start from now on. */
function newThreads() {
  const threads = [];
  const note = (thread) => threads.push(thread);
  process.on("worker", note);
  onTestFinished(() => void process.off("worker", note));
  return threads;
}

test("a large request is recovered and recorded like any other, on every wire, and one thread serves them in turn", async () => {
  const threads = newThreads();
  const steps = MODES.flatMap(() => [slip(), write()]);
  const { url, runs, lines } = await gatewayFor(steps, { keepBodies: true });
  for (const mode of MODES)
    expect((await conversation(url, mode, LARGE).ask()).calls).toMatchObject([{ arguments: FILE }]);
  await soon(() => expect(lines).toEqual(MODES.map(() => expect.stringContaining("recovered by precise_error"))));
  const recorded = (await runs()).map(({ run, details }) => [run.status, details.body.user.length]);
  expect(recorded).toEqual(MODES.map(() => ["succeeded", LARGE.user.length]));
  expect(threads).toHaveLength(1);
});

test.each([
  ["an ordinary request", bodyFor("chat", { user: "x".repeat(900_000) }), 0],
  ["many values", bodyFor("chat", { metadata: numbers(30_000) }), 1],
  ["a large schema", bodyFor("chat", {}, { pick: { enum: numbers(2000) } }), 1],
])("the threads that %s takes", async (_, body, count) => {
  const threads = newThreads();
  const { url } = await gatewayAt((await rawServer((response) => response.end(REPLY))).origin);
  expect([await (await post(url, "chat", body)).text(), threads.length]).toEqual([REPLY, count]);
});

test("the upstream gets the client's bytes and key and no token, and the main thread never parses them", async () => {
  const sent = JSON.stringify(bodyFor("chat", LARGE), null, 1);
  const { origin, seen } = await rawServer((response, body) => response.end(body === sent ? REPLY : ""));
  const { url, runs } = await gatewayAt(`${origin}/api/v1`, { token: TOKEN });
  const parse = vi.spyOn(JSON, "parse");
  onTestFinished(() => parse.mockRestore());
  const headers = { "x-unloop-token": TOKEN, authorization: "Bearer theirs", origin: url };
  const [response] = await once(request(`${url}${PATHS.chat}?a=1`, { method: "POST", headers }).end(sent), "response");
  expect((await response.toArray()).join("")).toBe(REPLY);
  expect(parse.mock.calls.filter(([text]) => text.length > 1_000_000)).toHaveLength(0);
  expect(seen).toMatchObject([{ url: "/api/v1/chat/completions?a=1", headers: { authorization: "Bearer theirs" } }]);
  expect(seen[0].headers).not.toHaveProperty("x-unloop-token");
  await soon(async () => expect(await runs()).toMatchObject([{ run: { id: response.headers["x-unloop-run"] } }]));
});

test("large requests in flight have a thread each, and end as others do: client gone, thread lost, shutdown", async () => {
  const threads = newThreads();
  const closed = vi.fn();
  const { origin, seen } = await rawServer((response, body) => {
    response.on("close", closed);
    if (body.includes('"stream":true')) response.write(TEXT_EVENT);
  });
  const { url, close, runs } = await gatewayAt(origin);
  const begin = () => post(url, "chat", bodyFor("chat", { ...LARGE, stream: true }, {}));
  const statuses = async () => (await runs()).map(({ run }) => run.status).sort();

  const unanswered = post(url, "chat", bodyFor("chat", LARGE));
  await soon(() => expect(seen).toHaveLength(1));
  await (await begin()).body.cancel();
  await soon(async () => expect([closed.mock.calls.length, await statuses()]).toEqual([1, ["cancelled"]]));
  expect(threads).toHaveLength(2);

  await threads[0].terminate();
  expect([(await unanswered).status, (await unanswered).headers.get("x-should-retry")]).toEqual([500, "true"]);

  const last = await begin();
  await close();
  expect(await last.text()).toMatch(/"Hi".*unloop_shutting_down/s);
  expect(threads.map(({ threadId }) => threadId)).toEqual([-1, -1]);
});

test("the time limit ends a large request's stream with an error event", async () => {
  const { origin } = await rawServer((response) => response.write(TEXT_EVENT));
  const { url } = await gatewayAt(origin, { limits: { time: 200 } });
  const response = await post(url, "chat", bodyFor("chat", { ...LARGE, stream: true }, {}));
  expect(await response.text()).toContain("unloop_limit");
});
