// What the gateway costs a healthy request, whether it holds many streams, and how long one large request keeps a small
// one waiting. Run `npm run build` first.
//
//   node bench/gateway.mjs [--requests 1000] [--streams 500] [--seconds 60] [--large REGEX] [--only latency|across|streams|large]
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
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { LARGE, largeExchange } from "./gateway-large.mjs";
import { WIRES } from "./gateway-wires.mjs";

const CHUNKS_A_SECOND = 10;
const UPSTREAM_WIRES = { chat: "chat", anthropic: "messages", responses: "responses" };
const WARM_UP = 300;
const KEEP_ALIVES = /: keep-alive\n\n|event: ping\n.*\n\n/g;

const word = (at) => `word${at} `;
const words = (count) => Array.from({ length: count }, (_, at) => word(at));

/** The query, or a header when the request is translated, says how to reply, so that the upstream spends no time on the body. A large reply is put there first. */
async function serveUpstream() {
  let prepared;
  const server = createServer(async (incoming, response) => {
    const { pathname, searchParams } = new URL(incoming.url + (incoming.headers["x-query"] ?? ""), "http://upstream");
    const wire = Object.values(WIRES).find(({ path }) => path === pathname);
    const [count, gapMs] = ["words", "gap"].map((name) => Number(searchParams.get(name)));
    if (pathname === "/prepare") prepared = await buffer(incoming);
    else await once(incoming.resume(), "end");
    if (!wire || searchParams.has("prepared")) return response.end(wire && prepared);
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

function timed(url, body, headers) {
  return new Promise((resolve, reject) => {
    const began = performance.now();
    let [text, firstText] = ["", undefined];
    const outgoing = request(url, { method: "POST", agent, headers }, (response) => {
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

async function latencyRow(origins, name, stream, rounds, requests, upstreamWire) {
  const wire = WIRES[name];
  const [path, body] = [`${wire.path}?words=20${stream ? "&stream" : ""}`, requestBody(wire, stream, rounds)];
  const [direct, through] = [[], []];
  for (let at = -WARM_UP; at < requests; at++) {
    const headers = upstreamWire && { "x-query": "?words=20&stream" };
    const pair = [await timed(origins.upstream + path, body), await timed(origins.gateway + path, body, headers)];
    const isWhole = upstreamWire ? /word19.*src\/index\.ts/s.test(pair[1].text) : pair[0].text === pair[1].text;
    if (!isWhole) throw new Error(`the gateway changed a healthy reply: ${pair[1].text}`);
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
    wire: upstreamWire ? `${name} to ${upstreamWire}` : name,
    stream,
    "request kB": Math.round(body.length / 1000),
    "added ms, median": added("whole", 0.5),
    p99: added("whole", 0.99),
    "added to first text, median": added("firstText", 0.5),
  };
}

async function measureLatency(origins, requests, upstreamWire) {
  const rows = [];
  for (const rounds of [5, 50])
    for (const name of Object.keys(WIRES).filter((name) => name !== upstreamWire))
      for (const stream of [false, true])
        rows.push(await latencyRow(origins, name, stream, rounds, requests, upstreamWire));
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
      if (text.replace(KEEP_ALIVES, "") !== expected) throw new Error("a stream was changed");
    }),
  );
  clearInterval(sampler);
  const errors = results.filter(({ status }) => status === "rejected");
  console.log(`${streams} streams of ${CHUNKS_A_SECOND} chunks a second for ${seconds} s: ${errors.length} errors`);
  console.log(`gateway memory in MB, before and at each twelfth: ${memory.join(" ")} (peak ${Math.max(...memory)})`);
  if (errors.length) throw errors[0].reason;
}

/** The reply stays bytes, so that reading it does not hold up this process's own small requests. */
async function post(url, body) {
  const [response] = await once(request(url, { method: "POST", agent: false }).end(body), "response");
  const chunks = await response.toArray();
  if (response.statusCode !== 200) throw new Error(`HTTP ${response.statusCode}: ${Buffer.concat(chunks)}`);
  return chunks;
}

/** The longest that one of a series of small requests took, while the large one was under way. */
async function longestWait(origins, wire, stream, make) {
  const { body, reply } = largeExchange(wire, stream, make);
  const small = requestBody(wire, false, 5);
  const askSmall = () => timed(`${origins.gateway}${wire.path}?words=20`, small);
  await post(`${origins.upstream}/prepare`, reply);
  await askSmall();
  const began = performance.now();
  let [waited, took] = [0, undefined];
  const large = post(`${origins.gateway}${wire.path}?prepared`, body).finally(() => {
    took = performance.now() - began;
  });
  const askMeanwhile = async () => {
    // The gateway records a request after it has answered it.
    while (took === undefined || performance.now() - began < took + 200)
      waited = Math.max(waited, (await sleep(5, await askSmall())).whole);
  };
  const [chunks] = await Promise.all([large, askMeanwhile()]);
  if (String(Buffer.concat(chunks)).replace(KEEP_ALIVES, "") !== String(reply)) throw new Error("a reply was changed");
  return { waited, took, bytes: Math.max(body.length, reply.length) };
}

async function measureLarge(origins, pattern) {
  const rows = [];
  for (const [name, make] of Object.entries(LARGE).filter(([name]) => pattern.test(name))) {
    const runs = [];
    for (const wire of Object.values(WIRES))
      for (const stream of [false, true]) runs.push(await longestWait(origins, wire, stream, make));
    const most = (key) => Math.max(...runs.map((run) => run[key]));
    rows.push({
      large: name,
      MB: Number((most("bytes") / 1e6).toFixed(1)),
      "its own ms, at most": Math.round(most("took")),
      "longest small request, ms": runs.map(({ waited }) => Math.round(waited)).join(" "),
    });
  }
  console.log(`Each of ${Object.keys(WIRES).join(", ")}, whole and then streamed:`);
  console.table(rows);
}

async function withGateway(upstream, measure, flags = []) {
  const home = mkdtempSync(join(tmpdir(), "unloop-bench-"));
  const main = fileURLToPath(new URL("../dist/cli/main.js", import.meta.url));
  const child = spawn(process.execPath, [main, "gateway", "--upstream", upstream, "--port", "0", ...flags], {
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
  const options = {
    requests: option("1000"),
    streams: option("500"),
    seconds: option("60"),
    large: option(""),
    only: option(""),
  };
  const { requests, streams, seconds, large, only } = parseArgs({ options }).values;
  const runs = (part) => !only || only === part;
  const server = fork(fileURLToPath(import.meta.url));
  try {
    const [upstream] = await once(server, "message");
    if (runs("latency")) await withGateway(upstream, (origins) => measureLatency(origins, Number(requests)));
    for (const [name, flag] of runs("across") ? Object.entries(UPSTREAM_WIRES) : [])
      await withGateway(upstream, (origins) => measureLatency(origins, Number(requests), name), [
        "--upstream-wire",
        flag,
      ]);
    if (runs("streams"))
      await withGateway(upstream, (origins, pid) => measureStreams(origins, pid, Number(streams), Number(seconds)));
    if (runs("large")) await withGateway(upstream, (origins) => measureLarge(origins, new RegExp(large)));
  } finally {
    server.kill();
    agent.destroy();
  }
}

await (process.send ? serveUpstream() : compare());
