// How quickly the review answers on a large journal, and what the journal adds to a run. All runs are synthetic.
// Usage: npm run build && node bench/review.mjs [--runs 100000] [--days 1] [--store postgres://.../an_empty_database]
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { defineTool, openJournal, runAgent } from "../dist/index.js";
import { scriptedModel } from "../dist/testing/index.js";

const text = (value) => ({ type: "string", default: value });
const { values: flags } = parseArgs({ options: { runs: text("100000"), days: text("1"), store: text("") } });
const [RUNS, DAYS, REPEATS] = [Number(flags.runs), Number(flags.days), 7];
const MAIN = fileURLToPath(new URL("../dist/cli/main.js", import.meta.url));
const KINDS = ["agent", "coding", "extract", "gateway"];
const TOOLS = 40;

const home = mkdtempSync(join(tmpdir(), "unloop-bench-"));
const env = { PATH: process.env.PATH, UNLOOP_HOME: home, UNLOOP_STORE: flags.store };
const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
const row = (name, figures) => console.log(name.padEnd(44), figures);

let seed = 1;
function random() {
  seed = (seed * 48_271) % 2_147_483_647;
  return seed / 2_147_483_647;
}

const input = { type: "object", properties: { content: { type: "string" } }, required: ["content"] };
const toolNamed = (name) => defineTool({ name, input, execute: () => "Written." });

/** One real run of the machine, whose events and outcome can be stored again and again. */
async function specimen(name, script) {
  const events = [];
  const model = scriptedModel(script, { price: { input: 3, output: 15 } });
  const options = { model, prompt: "Write it.", tools: [toolNamed(name)], limits: { turns: 3 } };
  return { events, outcome: await runAgent({ ...options, onEvent: (event) => events.push(event) }) };
}

const call = (name, values) => ({ calls: [{ name, arguments: values }] });

/** 70% healthy, 20% recovered and 10% failed in 40 groups, over 4 kinds and 5 models, evenly over the period. */
async function fill(journal) {
  const healthy = await specimen("write", ["Done."]);
  const recovered = await specimen("write", [call("write", {}), call("write", { content: "A" }), "Done."]);
  const names = Array.from({ length: TOOLS }, (_, at) => `write${at}`);
  const failed = await Promise.all(names.map((name) => specimen(name, () => call(name, {}))));
  const [realNow, now, healthyMs] = [Date.now, Date.now(), []];
  const pick = (list) => list[Math.floor(random() * list.length)];
  for (let at = 0; at < RUNS; at++) {
    Date.now = () => Math.round(now - DAYS * 86_400_000 * 0.98 * (1 - at / RUNS));
    const draw = random();
    const { events, outcome } = draw < 0.7 ? healthy : draw < 0.9 ? recovered : pick(failed);
    const id = `${Math.floor(random() * 2 ** 28).toString(16)}${at.toString(16).padStart(5, "0")}`;
    const began = performance.now();
    const log = journal.begin({
      id,
      kind: pick(KINDS),
      label: `task ${at}`,
      provider: "scripted",
      model: `model-${pick([1, 2, 3, 4, 5])}`,
    });
    for (const event of events) log.event(event);
    await log.end(outcome);
    if (draw < 0.7) healthyMs.push(performance.now() - began);
  }
  Date.now = realNow;
  row("storing a healthy one-turn run", `median ${median(healthyMs).toFixed(2)} ms`);
}

/** Ten turns of a model that takes 20 ms for each, which is far quicker than any real one. */
async function overhead(journal) {
  const tools = [toolNamed("write")];
  const script = async (_, count) => {
    await new Promise((resolve) => setTimeout(resolve, 20));
    return count < 10 ? call("write", { content: `${count}`.repeat(2000) }) : "Done.";
  };
  const times = { without: [], with: [] };
  for (let round = 0; round < 15; round++) {
    for (const [name, recorder] of [["without"], ["with", journal]]) {
      const began = performance.now();
      await runAgent({ model: scriptedModel(script), prompt: "Write it.", tools, journal: recorder });
      times[name].push(performance.now() - began);
    }
  }
  const [bare, kept] = [median(times.without), median(times.with)];
  row(
    "the journal, on ten turns of 20 ms",
    `${bare.toFixed(0)} -> ${kept.toFixed(0)} ms, ${(100 * (kept / bare - 1)).toFixed(1)}% (target 10%)`,
  );
}

async function time(name, targetMs, work) {
  const times = [];
  for (let round = 0; round < REPEATS; round++) {
    const began = performance.now();
    await work();
    times.push(performance.now() - began);
  }
  const verdict = targetMs ? ` (target ${targetMs}${median(times) < targetMs ? "" : ": MISSED"})` : "";
  row(name, `median ${median(times).toFixed(0)} ms, slowest ${Math.max(...times).toFixed(0)} ms${verdict}`);
}

async function timePages({ fingerprint, runs: [run] }) {
  const server = spawn(process.execPath, [MAIN, "serve", "--port", "0"], {
    env,
    cwd: home,
    stdio: ["ignore", "pipe", "ignore"],
  });
  try {
    const { url } = JSON.parse((await once(server.stdout, "data"))[0]);
    const get = async (path) => {
      const response = await fetch(`${url}${path}${path.includes("?") ? "&" : "?"}since=${DAYS}d`);
      if (!response.ok) throw new Error(`${path}: HTTP ${response.status}`);
      await response.text();
    };
    const lists = ["/runs", "/runs?result=partial", "/runs?q=nowhere", "/runs?class=unclassified"];
    for (const path of [
      "/",
      "/?model=model-1",
      `/groups/${fingerprint}`,
      ...lists,
      `/runs/${run}`,
      "/remedies",
      "/live",
    ])
      await time(`GET ${path}`, 500, () => get(path));
    await time("GET /metrics", 100, () => get("/metrics"));
  } finally {
    server.kill();
    await once(server, "exit");
  }
}

try {
  console.log(`${RUNS} runs over ${DAYS} day(s), all inside the period, on ${flags.store ? "PostgreSQL" : "SQLite"}`);
  const journal = await openJournal({ home, store: flags.store || undefined });
  await fill(journal);
  const unloop = (...words) => execFileSync(process.execPath, [MAIN, ...words], { env, cwd: home, encoding: "utf8" });
  const review = JSON.parse(unloop("review", "--since", `${DAYS}d`, "--json"));
  if (review.current.runs !== RUNS) throw new Error(`the review saw ${review.current.runs} runs`);
  await overhead(journal);
  await journal.close();
  await time("unloop --version, for comparison", 0, () => unloop("--version"));
  await time("unloop review, the whole process", 500, () => unloop("review", "--since", `${DAYS}d`));
  await timePages(review.groups[0]);
} finally {
  rmSync(home, { recursive: true, force: true });
}
