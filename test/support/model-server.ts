// A scripted model behind real HTTP on loopback, on all three wires. Only the model is scripted.
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { expect, onTestFinished } from "vitest";
import { WIRES } from "./wires.js";

const PATHS = { "/v1/chat/completions": "chat", "/v1/messages": "anthropic", "/v1/responses": "responses" };

/**
 * `script` is a list of steps, or a function from a request to one. A request is `{ count, wire, url, body, headers, history,
 * last, cap, choice }`, where `last` is the JSON of its last message. A step is text; a reply `{ text, reasoning, calls:
 * [{ name, arguments, id }], finish, usage: { input, output }, breaks: "error" | "reset" | "silence" | "pings" }`; an
 * error `{ status, error: { type, message }, headers }`; or a function that writes the response itself.
 * A history that a real server would refuse gets a 400, and fails the test.
 */
export async function startModelServer(script) {
  const requests = [];
  const problems = [];
  const server = createServer(async (incoming, response) => {
    // A request that is sent to it as to a proxy has a whole URL.
    const name = PATHS[incoming.url.replace(/^http:\/\/[^/]+|\?.*/g, "")];
    if (!name) return response.writeHead(404).end();
    const wire = WIRES[name];
    // A client that was killed while it sent its request has asked nothing.
    const raw = await text(incoming).catch(() => undefined);
    if (!raw) return response.destroy();
    const body = JSON.parse(raw);
    const history = wire.history(body);
    const choice = body.tools ? wire.choice(body) : "omit";
    const request = {
      count: requests.length + 1,
      wire: name,
      url: incoming.url,
      body,
      headers: incoming.headers,
      history,
      last: JSON.stringify(history.at(-1)),
      cap: wire.cap(body),
      choice,
      at: Date.now(),
    };
    requests.push(request);
    const problem = wire.problem(body);
    if (problem) problems.push(problem);
    const refusal = (message) => ({ status: 400, error: { type: "invalid_request_error", message } });
    const step = problem
      ? refusal(problem)
      : typeof script === "function"
        ? await script(request)
        : script[request.count - 1];
    respond(
      response,
      wire,
      request,
      typeof step === "string" ? { text: step } : (step ?? refusal("the script has ended")),
    );
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
    expect(problems).toEqual([]);
  });
  return { origin: `http://127.0.0.1:${server.address().port}`, requests };
}

const frame = (event) =>
  typeof event === "string" ? event : `${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`;

/** A step that streams exactly these events. */
export const rawStream =
  (...events) =>
  (response) =>
    response.writeHead(200, { "content-type": "text/event-stream" }).end(events.map(frame).join(""));

function respond(response, wire, { body, count, cap }, step) {
  const json = (status, value) =>
    response.writeHead(status, { "content-type": "application/json", ...step.headers }).end(JSON.stringify(value));
  if (typeof step === "function") return step(response);
  if (step.status) return json(step.status, step.body ?? wire.error(step.error));
  const calls = (step.calls ?? []).map(({ name, arguments: values = {}, ...rest }, at) => ({
    id: `call_${count}_${at}`,
    name,
    raw: typeof values === "string" ? values : JSON.stringify(values),
    ...rest,
  }));
  const finish = step.finish ?? (calls.length ? "calls" : "stop");
  const usage = { input: 100, output: finish === "length" ? (cap ?? 4096) : 10, ...step.usage };
  const reply = { ...step, calls, usage, finish: finish in wire.finishes ? wire.finishes[finish] : finish };
  if (!body.stream || step.unstreamed) return json(200, wire.whole(reply, { ...body, stream: false }));
  response.writeHead(200, { "content-type": "text/event-stream", ...step.headers });
  for (const event of wire.events(reply, body)) {
    if (event !== "last") response.write(frame(event));
    else if (step.breaks) return breakOff(response, wire, step.breaks);
  }
  response.end();
}

function breakOff(response, wire, how) {
  if (how === "reset") return response.write("", () => response.destroy());
  if (how !== "pings")
    return response.end(how === "error" ? frame(wire.error({ type: "overloaded_error", message: "Overloaded" })) : "");
  const timer = setInterval(() => response.write(": ping\n\n"), 5);
  response.on("close", () => clearInterval(timer));
}
