// What the gateway costs a healthy request, and whether it holds many streams. Run `npm run build` first.
//
//   node bench/gateway.mjs [--requests 1000] [--streams 500] [--seconds 60] [--only latency|streams]
//
// The client, the gateway and a scripted upstream each have a process. The gateway is the shipped command, and journals
// every request. Memory is read with `ps`.
import { execFileSync, fork, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { Agent, createServer, request } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";

const CHUNKS_A_SECOND = 10;
const WARM_UP = 300;
const ARGUMENTS = '{"path":"src/index.ts"}';
const data = (payload) => `${payload.type ? `event: ${payload.type}\n` : ""}data: ${JSON.stringify(payload)}\n\n`;
const chunk = (delta, finish_reason = null) =>
  data({ id: "c", object: "chat.completion.chunk", choices: [{ index: 0, delta, finish_reason }] });
const block = (step, index, fields) => data({ type: `content_block_${step}`, index, ...fields });
const item = (step, output_index, value) => data({ type: `response.output_item.${step}`, output_index, item: value });
const message = (text) => ({ type: "message", id: "m", role: "assistant", content: [{ type: "output_text", text }] });
const usage = { input_tokens: 900, output_tokens: 40 };
const schema = {
  type: "object",
  properties: { path: { type: "string" }, limit: { type: "integer" } },
  required: ["path"],
};
const CALLS = {
  chat: { id: "new", type: "function", function: { name: "tool_0", arguments: ARGUMENTS } },
  anthropic: { type: "tool_use", id: "new", name: "tool_0", input: JSON.parse(ARGUMENTS) },
  responses: { type: "function_call", id: "f", call_id: "new", name: "tool_0", arguments: ARGUMENTS },
};

/** On each wire: a request's parts, and a reply of text and then one valid call. */
const WIRES = {
  chat: {
    path: "/v1/chat/completions",
    history: "messages",
    tool: (name, description) => ({ type: "function", function: { name, description, parameters: schema } }),
    round: (id, path, content) => [
      {
        role: "assistant",
        tool_calls: [{ ...CALLS.chat, id, function: { name: "tool_0", arguments: JSON.stringify({ path }) } }],
      },
      { role: "tool", tool_call_id: id, content },
    ],
    whole: (content) => ({
      choices: [{ message: { role: "assistant", content, tool_calls: [CALLS.chat] }, finish_reason: "tool_calls" }],
    }),
    start: chunk({ role: "assistant" }),
    text: (content) => chunk({ content }),
    end: () => `${chunk({ tool_calls: [{ index: 0, ...CALLS.chat }] })}${chunk({}, "tool_calls")}data: [DONE]\n\n`,
  },
  anthropic: {
    path: "/v1/messages",
    history: "messages",
    tool: (name, description) => ({ name, description, input_schema: schema }),
    round: (id, path, content) => [
      { role: "assistant", content: [{ ...CALLS.anthropic, id, input: { path } }] },
      { role: "user", content: [{ type: "tool_result", tool_use_id: id, content }] },
    ],
    whole: (text) => ({ content: [{ type: "text", text }, CALLS.anthropic], stop_reason: "tool_use", usage }),
    start:
      data({ type: "message_start", message: { usage } }) +
      block("start", 0, { content_block: { type: "text", text: "" } }),
    text: (text) => block("delta", 0, { delta: { type: "text_delta", text } }),
    end: () =>
      [
        block("stop", 0),
        block("start", 1, { content_block: { ...CALLS.anthropic, input: {} } }),
        block("delta", 1, { delta: { type: "input_json_delta", partial_json: ARGUMENTS } }),
        block("stop", 1),
        data({ type: "message_delta", delta: { stop_reason: "tool_use" }, usage }),
        data({ type: "message_stop" }),
      ].join(""),
  },
  responses: {
    path: "/v1/responses",
    history: "input",
    tool: (name, description) => ({ type: "function", name, description, parameters: schema }),
    round: (call_id, path, output) => [
      { ...CALLS.responses, call_id, arguments: JSON.stringify({ path }) },
      { type: "function_call_output", call_id, output },
    ],
    whole: (text) => ({ status: "completed", output: [message(text), CALLS.responses], usage }),
    start: data({ type: "response.created", response: {} }) + item("added", 0, { ...message(""), content: [] }),
    text: (delta) => data({ type: "response.output_text.delta", output_index: 0, delta }),
    end: (text) =>
      item("done", 0, message(text)) +
      item("done", 1, CALLS.responses) +
      data({ type: "response.completed", response: WIRES.responses.whole(text) }),
  },
};

const word = (at) => `word${at} `;
const words = (count) => Array.from({ length: count }, (_, at) => word(at));

/** The query says how to reply, so that the upstream spends no time on the body. */
async function serveUpstream() {
  const server = createServer(async (incoming, response) => {
    const { pathname, searchParams } = new URL(incoming.url, "http://upstream");
    const wire = Object.values(WIRES).find(({ path }) => path === pathname);
    const [count, gapMs] = ["words", "gap"].map((name) => Number(searchParams.get(name)));
    await once(incoming.resume(), "end");
    if (!searchParams.has("stream")) return response.end(JSON.stringify(wire.whole(words(count).join(""))));
    response.writeHead(200, { "content-type": "text/event-stream" });
    if (gapMs) response.write(wire.start);
    for (let at = 0; gapMs && at < count; at++) await sleep(gapMs, response.write(wire.text(word(at))));
    response.end((gapMs ? "" : wire.start + words(count).map(wire.text).join("")) + wire.end(words(count).join("")));
  });
  await once(server.listen({ port: 0, host: "127.0.0.1", backlog: 4096 }), "listening");
  process.send(`http://127.0.0.1:${server.address().port}`);
}

/** An agent's request: twelve tools, and `rounds` calls that each gave two kilobytes. */
function requestBody(wire, stream, rounds) {
  const tools = Array.from({ length: 12 }, (_, at) => wire.tool(`tool_${at}`, "Does one thing to a file. ".repeat(8)));
  const result = '  const label = "value 1"; // a line of code\n'.repeat(45);
  const earlier = Array.from({ length: rounds }, (_, at) => wire.round(`call_${at}`, `part${at}.ts`, result)).flat();
  const history = [{ role: "user", content: "Go." }, ...earlier];
  return Buffer.from(JSON.stringify({ model: "scripted", max_tokens: 4096, stream, tools, [wire.history]: history }));
}

const agent = new Agent({ keepAlive: true });

function timed(url, body) {
  return new Promise((resolve, reject) => {
    const began = performance.now();
    let [text, firstText] = ["", undefined];
    const outgoing = request(url, { method: "POST", agent }, (response) => {
      response.setEncoding("utf8").on("data", (piece) => {
        text += piece;
        if (firstText === undefined && text.includes(word(0))) firstText = performance.now() - began;
      });
      response.on("end", () => resolve({ text, firstText, whole: performance.now() - began })).on("error", reject);
    });
    outgoing.on("error", reject).end(body);
  });
}

const quantile = (values, share) => values.toSorted((a, b) => a - b)[Math.floor(values.length * share)];

async function latencyRow(origins, name, stream, rounds, requests) {
  const wire = WIRES[name];
  const [path, body] = [`${wire.path}?words=20${stream ? "&stream" : ""}`, requestBody(wire, stream, rounds)];
  const [direct, through] = [[], []];
  for (let at = -WARM_UP; at < requests; at++) {
    const pair = [await timed(origins.upstream + path, body), await timed(origins.gateway + path, body)];
    if (pair[0].text !== pair[1].text) throw new Error(`the gateway changed a healthy reply: ${pair[1].text}`);
    if (at < 0) continue;
    direct.push(pair[0]);
    through.push(pair[1]);
  }
  const added = (key, share) => {
    const [without, withIt] = [direct, through].map((samples) =>
      quantile(
        samples.map((sample) => sample[key]),
        share,
      ),
    );
    return Number((withIt - without).toFixed(2));
  };
  return {
    wire: name,
    stream,
    "request kB": Math.round(body.length / 1000),
    "added ms, median": added("whole", 0.5),
    p99: added("whole", 0.99),
    "added to first text, median": added("firstText", 0.5),
  };
}

async function measureLatency(origins, requests) {
  const rows = [];
  for (const rounds of [5, 50])
    for (const name of Object.keys(WIRES))
      for (const stream of [false, true]) rows.push(await latencyRow(origins, name, stream, rounds, requests));
  console.table(rows);
}

const megabytesOf = (pid) => Math.round(Number(execFileSync("ps", ["-o", "rss=", "-p", String(pid)])) / 1024);

async function measureStreams(origins, pid, streams, seconds) {
  const count = seconds * CHUNKS_A_SECOND;
  const wires = Object.values(WIRES).map((wire) => ({
    url: `${origins.gateway}${wire.path}?stream&words=${count}&gap=${1000 / CHUNKS_A_SECOND}`,
    body: requestBody(wire, true, 5),
    expected: wire.start + words(count).map(wire.text).join("") + wire.end(words(count).join("")),
  }));
  const memory = [megabytesOf(pid)];
  const sampler = setInterval(() => memory.push(megabytesOf(pid)), (seconds * 1000) / 12);
  const results = await Promise.allSettled(
    Array.from({ length: streams }, async (_, at) => {
      const { url, body, expected } = wires[at % wires.length];
      const { text } = await timed(url, body);
      if (text.replace(/: keep-alive\n\n|event: ping\n.*\n\n/g, "") !== expected)
        throw new Error("a stream was changed");
    }),
  );
  clearInterval(sampler);
  const errors = results.filter(({ status }) => status === "rejected");
  console.log(`${streams} streams of ${CHUNKS_A_SECOND} chunks a second for ${seconds} s: ${errors.length} errors`);
  console.log(`gateway memory in MB, before and at each twelfth: ${memory.join(" ")} (peak ${Math.max(...memory)})`);
  if (errors.length) throw errors[0].reason;
}

async function withGateway(upstream, measure) {
  const home = mkdtempSync(join(tmpdir(), "unloop-bench-"));
  const main = fileURLToPath(new URL("../dist/cli/main.js", import.meta.url));
  const child = spawn(process.execPath, [main, "gateway", "--upstream", upstream, "--port", "0"], {
    cwd: home,
    env: { UNLOOP_HOME: home },
    stdio: ["ignore", "pipe", "inherit"],
  });
  const exited = once(child, "exit");
  try {
    const [line] = await once(createInterface(child.stdout), "line");
    await measure({ upstream, gateway: JSON.parse(line).url }, child.pid);
  } finally {
    child.kill();
    await exited;
    rmSync(home, { recursive: true, force: true });
  }
}

async function compare() {
  const option = (value) => ({ type: "string", default: value });
  const options = { requests: option("1000"), streams: option("500"), seconds: option("60"), only: option("") };
  const { requests, streams, seconds, only } = parseArgs({ options }).values;
  const server = fork(fileURLToPath(import.meta.url));
  try {
    const [upstream] = await once(server, "message");
    if (only !== "streams") await withGateway(upstream, (origins) => measureLatency(origins, Number(requests)));
    if (only !== "latency")
      await withGateway(upstream, (origins, pid) => measureStreams(origins, pid, Number(streams), Number(seconds)));
  } finally {
    server.kill();
    agent.destroy();
  }
}

await (process.send ? serveUpstream() : compare());
