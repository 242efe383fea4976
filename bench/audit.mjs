// Audits a folder of made-up Claude Code and Codex logs with the built command, twice. Usage: audit.mjs [MEGABYTES]
import { spawnSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const BYTES = Number(process.argv[2] ?? 1000) * 1e6;
const at = (path) => fileURLToPath(new URL(path, import.meta.url));
const MEASURE = `data:text/javascript,process.on("exit", () => console.error(JSON.stringify(process.resourceUsage())))`;

// Results are pieces of this project's source, so that masking and the search for loops meet ordinary text.
const source = readdirSync(at("../src"), { recursive: true })
  .filter((path) => path.endsWith(".ts"))
  .map((path) => readFileSync(at(`../src/${path}`), "utf8"))
  .join("\n");
let seed = 1;
const random = (below) => {
  seed = (seed * 48_271) % 2_147_483_647;
  return seed % below;
};
const text = (length, from = random(source.length - length)) => source.slice(from, from + length);
let clock = Date.now() - 90 * 86_400_000;
const timestamp = () => {
  clock += 1000;
  return new Date(clock).toISOString();
};

/** Each gives the lines of a session's start, a prompt, a call with its result, and an answer. */
function claudeCode() {
  const common = {
    isSidechain: false,
    userType: "external",
    cwd: "/project",
    sessionId: randomUUID(),
    version: "2.1.0",
  };
  const line = (type, content, rest, more) => ({
    ...{ parentUuid: randomUUID(), ...common, type, uuid: randomUUID(), timestamp: timestamp(), ...more },
    message: { role: type, content, ...rest },
  });
  const usage = { input_tokens: 10, cache_read_input_tokens: 40_000, output_tokens: 200 };
  const reply = (...blocks) => {
    const about = { id: `msg_${randomUUID()}`, model: "claude-sonnet-4-5", stop_reason: null, usage };
    return blocks.map((block) => line("assistant", [block], about));
  };
  return {
    start: () => [],
    prompt: (words) => [line("user", words)],
    call: (id, command, content, is_error) => [
      ...reply(
        { type: "thinking", thinking: text(300), signature: text(600) },
        { type: "tool_use", id, name: "Bash", input: { command } },
      ),
      line(
        "user",
        [{ type: "tool_result", tool_use_id: id, content, is_error }],
        {},
        { toolUseResult: { stdout: content } },
      ),
    ],
    answer: (words) => reply({ type: "text", text: words }),
  };
}

function codex() {
  const line = (type, payload) => ({ timestamp: timestamp(), type, payload });
  const says = (role, words) =>
    line("response_item", { type: "message", role, content: [{ type: "input_text", text: words }] });
  const last_token_usage = { input_tokens: 40_000, cached_input_tokens: 39_000, output_tokens: 200 };
  return {
    start: () => [line("session_meta", { id: randomUUID() }), says("developer", text(8000))],
    prompt: (words) => [says("user", words), line("turn_context", { model: "gpt-5" })],
    call: (call_id, cmd, content, failed) => [
      line("response_item", { type: "reasoning", summary: [], encrypted_content: text(1200) }),
      line("response_item", {
        type: "function_call",
        name: "exec_command",
        call_id,
        arguments: JSON.stringify({ cmd }),
      }),
      line("event_msg", {
        type: "token_count",
        info: { last_token_usage, total_token_usage: { total_tokens: clock } },
      }),
      line("response_item", {
        type: "function_call_output",
        call_id,
        output: `Exit code: ${Number(failed)}\nOutput:\n${content}`,
      }),
      line("turn_context", { model: "gpt-5", user_instructions: text(2000) }),
    ],
    answer: (words) => [says("assistant", words)],
  };
}

const root = mkdtempSync(join(tmpdir(), "unloop-bench-"));
const made = { bytes: 0, logs: 0, runs: 0, loops: 0, calls: 0 };

function stretch(agent) {
  const loops = ++made.runs % 20 === 0;
  const commands = Array.from({ length: 1 + random(20) }, (_, step) => [
    `cat file-${step}.ts`,
    text(200 + random(6000)),
    false,
  ]);
  if (loops) commands.unshift(...Array(6).fill(["make", "make: no rule for target", true]));
  [made.loops, made.calls] = [made.loops + Number(loops), made.calls + commands.length];
  const calls = commands.flatMap((command) => agent.call(`call_${randomUUID()}`, ...command));
  return [...calls, ...agent.answer("The pager counts from one, and its tests pass.")];
}

try {
  mkdirSync(join(root, "logs"));
  while (made.bytes < BYTES) {
    const agent = made.logs++ % 2 ? codex() : claudeCode();
    const lines = agent.start();
    for (let count = 1 + random(40); count; count--) lines.push(...agent.prompt("Fix the pager."), ...stretch(agent));
    const path = join(root, "logs", `${made.logs}.jsonl`);
    writeFileSync(path, lines.map((line) => `${JSON.stringify(line)}\n`).join(""));
    made.bytes += statSync(path).size;
  }
  console.log(
    `${Math.round(made.bytes / 1e6)} MB in ${made.logs} logs: ${made.runs} runs, ${made.calls} calls, ${made.loops} loops`,
  );
  for (const [name, added] of [
    ["first audit", made.runs],
    ["second audit", 0],
  ]) {
    const began = performance.now();
    const { stdout, stderr, status } = spawnSync(
      process.execPath,
      ["--import", MEASURE, at("../dist/cli/main.js"), "audit", join(root, "logs"), "--json"],
      { cwd: root, env: { HOME: root, UNLOOP_HOME: join(root, "home") }, encoding: "utf8", maxBuffer: Infinity },
    );
    const seconds = (performance.now() - began) / 1000;
    if (status !== 0) throw new Error(stderr);
    const [report, used] = [JSON.parse(stdout), JSON.parse(stderr)];
    const loops = report.runs.filter(({ errors }) => errors.some((error) => error.class === "no_progress")).length;
    if (report.added !== added || loops !== made.loops)
      throw new Error(`it added ${report.added} runs and found ${loops} loops`);
    const cpu = (used.userCPUTime + used.systemCPUTime) / 1e6;
    console.log(
      `${name}: ${seconds.toFixed(1)} s, ${cpu.toFixed(1)} s of CPU, ${Math.round((used.maxRSS * 1024) / 1e6)} MB at most`,
    );
  }
  console.log("The aim for 1,000 MB: under 60 s and 300 MB.");
} finally {
  rmSync(root, { recursive: true });
}
