// Sends seeded signals to the built command while it runs tasks, merges them and extracts memories, and checks what is
// left. Only the model is scripted. It needs Linux. Run `npm run build` first.
//
//   node bench/signals.mjs [--signals 1000] [--seed 1] [--store postgres://...]
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { json, text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import fc from "fast-check";
import { openJournal } from "../dist/index.js";

const MAIN = fileURLToPath(new URL("../dist/cli/main.js", import.meta.url));
const [TASKS, CHATS] = [8, 40];
const { values } = parseArgs({
  options: {
    signals: { type: "string", default: "1000" },
    seed: { type: "string", default: "1" },
    store: { type: "string" },
  },
});
const blow = fc.record({
  signal: fc.constantFrom("SIGKILL", "SIGTERM", "SIGHUP", "SIGSTOP"),
  afterMs: fc.integer({ min: 0, max: 900 }),
  // One that is suspended for longer than its lease has its jobs taken over by a second process.
  stoppedMs: fc.constantFrom(50, 300, 3000),
});
const blows = fc.sample(fc.noBias(blow), { numRuns: Number(values.signals), seed: Number(values.seed) });
const env = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^(?:ANTHROPIC|OPENAI|UNLOOP)_/.test(name)),
);
const git = (cwd, ...words) =>
  execFileSync("git", ["-c", "user.name=Bench", "-c", "user.email=bench@example.invalid", ...words], {
    cwd,
    encoding: "utf8",
  }).trim();
const lines = (content) => content.split("\n").filter(Boolean);
const call = (name, input) => ({ name, arguments: JSON.stringify(input) });

/** Writes again what it hears was interrupted, as a sensible model does, and never repeats the command with an effect. */
function replyTo(messages) {
  const [prompt, said] = [messages[1].content, JSON.stringify(messages.slice(2))];
  const chat = /My code word is (chat-\d+-\d+)/.exec(prompt)?.[1];
  const memory = { op: "create", kind: "entity", title: chat, body: `The code word is ${chat}.`, sources: [0] };
  if (chat) return JSON.stringify({ operations: [memory] });
  const isPending = !messages[2] || /interrupted/i.test(messages.at(-1).content);
  const both = call("replace_file", { file_path: "shared.txt", content: "task0\ntask1\n" });
  if (prompt.includes("conflict")) return isPending ? both : "Done.";
  if (said.includes("run_command")) return "Done.";
  const path = ["task0", "task1"].includes(prompt) ? "shared.txt" : `${prompt}.txt`;
  if (isPending) return call("replace_file", { file_path: path, content: `${prompt}\n` });
  return call("run_command", { command: `echo ${prompt} >> "$EFFECTS"; setsid sleep 600 >/dev/null & sleep 0.1` });
}

let requests = 0;
const server = createServer(async (request, response) => {
  const body = await json(request).catch(() => undefined);
  if (!body) return response.destroy();
  requests++;
  await sleep(30);
  const reply = replyTo(body.messages);
  const calls = [{ index: 0, id: `call_${body.messages.length}`, type: "function", function: reply }];
  const choice =
    typeof reply === "string"
      ? { delta: { content: reply }, finish_reason: "stop" }
      : { delta: { tool_calls: calls }, finish_reason: "tool_calls" };
  response
    .writeHead(200, { "content-type": "text/event-stream" })
    .end(`data: ${JSON.stringify({ choices: [{ index: 0, ...choice }] })}\n\ndata: [DONE]\n\n`);
});
await once(server.listen(0, "127.0.0.1"), "listening");
const model = ["--model", "compatible:scripted", "--base-url", `http://127.0.0.1:${server.address().port}/v1`];

function start(cwd, words) {
  const child = spawn(process.execPath, [MAIN, ...words, "--json", "--lease", "1s"], {
    cwd,
    env: { ...env, UNLOOP_HOME: join(cwd, "home"), UNLOOP_STORE: values.store ?? "", EFFECTS: join(cwd, "effects") },
  });
  const ended = Promise.all([text(child.stdout), text(child.stderr), once(child, "close")]);
  child.result = ended.then(([stdout, stderr, [code]]) => ({ code, stdout, stderr }));
  return child;
}

const sent = { SIGKILL: 0, SIGTERM: 0, SIGHUP: 0, SIGSTOP: 0 };
let takeovers = 0;
const hadRival = new WeakSet();

/** Signals the command, and each `resume` after it, until one of them says that all is done. */
async function harass(folder, words) {
  const before = requests;
  let child = start(folder, words);
  while (requests === before && child.exitCode === null) await sleep(5);
  for (;;) {
    const next = blows.at(-1);
    let result = await Promise.race([child.result, ...(next ? [sleep(next.afterMs)] : [])]);
    if (!result && child.kill(next.signal)) {
      sent[blows.pop().signal]++;
      if (next.signal === "SIGSTOP") {
        const rival = next.stoppedMs > 1000 && start(folder, ["resume"]);
        if (rival) hadRival.add(child);
        await sleep(next.stoppedMs);
        child.kill("SIGCONT");
        if (rival)
          takeovers += Number(/passed to another/.test((await Promise.all([child.result, rival.result]))[0].stderr));
      } else if (next.signal !== "SIGHUP") await child.result;
      continue;
    }
    result ??= await child.result;
    if (result.code === 0) return;
    // A command that woke to find its work in a rival's hands rightly says that it is not done.
    const isOpen = ({ state }) => ["succeeded", "running", "queued", "blocked"].includes(state);
    const leftToRival = hadRival.has(child) && result.code === 1 && JSON.parse(result.stdout).runs.every(isOpen);
    assert.ok(
      leftToRival || [null, 130].includes(result.code),
      `exit code ${result.code}: ${result.stdout}\n${result.stderr}`,
    );
    child = start(folder, ["resume"]);
  }
}

async function codingRound(folder) {
  const repo = join(folder, "repo");
  fs.mkdirSync(repo);
  fs.writeFileSync(join(repo, "shared.txt"), "start\n");
  for (const words of ["init -q", "add .", "commit -qm Start"]) git(repo, ...words.split(" "));
  const ids = Array.from({ length: TASKS }, (_, at) => `task${at}`);
  const tasks = ids.map((id) => ({ id, prompt: id, verify: `grep -q ${id} *.txt` }));
  fs.writeFileSync(join(folder, "tasks.json"), JSON.stringify({ tasks }));
  fs.writeFileSync(join(folder, "effects"), "");
  const flags = ["--tasks", "tasks.json", "-C", repo, "--merge-into", "next", "--parallel", "3", "--no-sandbox"];
  await harass(folder, ["run", ...flags, ...model]);
  const effects = lines(fs.readFileSync(join(folder, "effects"), "utf8"));
  assert.deepEqual(effects, [...new Set(effects)], "a call was repeated");
  assert.equal(lines(git(repo, "branch", "--list", "unloop/*")).length, TASKS, "each task has one branch");
  assert.deepEqual(lines(git(repo, "grep", "-h", "", "next")).sort(), ids, "the merged branch has each task's line");
  assert.equal(git(repo, "rev-list", "--count", "--no-merges", "next"), String(TASKS + 1), "each task is merged once");
  git(repo, "fsck", "--no-dangling");
  return TASKS * 2;
}

async function extractionRound(folder, round) {
  const names = Array.from({ length: CHATS }, (_, at) => `chat-${round}-${at}`);
  fs.mkdirSync(join(folder, "chats"));
  for (const [at, name] of names.entries())
    fs.writeFileSync(
      join(folder, `chats/${at}.json`),
      JSON.stringify([{ role: "user", content: `My code word is ${name}.` }]),
    );
  await harass(folder, ["extract", "chats", "--memory", "memory", "--parallel", "2", ...model]);
  const files = fs.readdirSync(join(folder, "memory/entity")).sort();
  assert.deepEqual(files, names.map((name) => `${name}.md`).sort(), "each chat gives one memory");
  return CHATS;
}

function processesIn(folder) {
  const isInside = (pid) => {
    try {
      return fs.readlinkSync(`/proc/${pid}/cwd`).startsWith(folder);
    } catch {
      return false;
    }
  };
  return fs.readdirSync("/proc").filter((pid) => /^\d+$/.test(pid) && isInside(pid));
}

const began = performance.now();
let [rounds, jobs] = [0, 0];
for (; blows.length; rounds++) {
  const folder = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "unloop-signals-")));
  const since = Date.now();
  process.once("uncaughtExceptionMonitor", () => console.error(`The round's files are in ${folder}`));
  const expected = await (rounds % 2 ? extractionRound : codingRound)(folder, rounds);
  const journal = await openJournal({ home: join(folder, "home"), store: values.store });
  const runs = await journal.db
    .selectFrom("runs")
    .select(["job_id", "status"])
    .where("started_at", ">=", since)
    .execute();
  await journal.close();
  assert.deepEqual(
    runs.map(({ status }) => status),
    Array(expected).fill("succeeded"),
    "each job has one result",
  );
  assert.equal(new Set(runs.map((run) => run.job_id)).size, expected);
  for (let tries = 0; tries < 50 && processesIn(folder).length; tries++) await sleep(20);
  assert.deepEqual(processesIn(folder), [], "a process was left behind");
  process.removeAllListeners("uncaughtExceptionMonitor");
  fs.rmSync(folder, { recursive: true });
  jobs += expected;
}
server.close();
const counts = Object.entries(sent).map(([signal, count]) => `${count} ${signal}`);
console.log(
  `Scripted model, seed ${values.seed}, ${values.store ? "PostgreSQL" : "SQLite"}: ${counts.join(", ")}; ${takeovers} takeovers`,
);
console.log(
  `${jobs} jobs in ${rounds} batches, ${Math.round((performance.now() - began) / 1000)} s: one result each, no repeated call, no process left`,
);
