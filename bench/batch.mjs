// Times batches of four-turn coding tasks through the built command, against a scripted model on loopback.
// Git, the workspaces, the journal and HTTP are real. Run `npm run build` first.
//
//   node bench/batch.mjs [--tasks 200,2000] [--parallel 32] [--turn-ms 500] [--verify COMMAND] [--files 20]
//
// `--verify ""` leaves the verification out.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { availableParallelism, tmpdir } from "node:os";
import { join } from "node:path";
import { json, text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";

const MAIN = fileURLToPath(new URL("../dist/cli/main.js", import.meta.url));
const TURNS = 4;
const given = (value) => ({ type: "string", default: value });
const { values } = parseArgs({
  options: {
    tasks: given("200,2000"),
    parallel: given("32"),
    "turn-ms": given("500"),
    verify: given("grep -q task src/0.js"),
    files: given("20"),
  },
});
const [parallel, turnMs] = [Number(values.parallel), Number(values["turn-ms"])];

const env = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^(?:ANTHROPIC|OPENAI|UNLOOP)_/.test(name)),
);
const git = (cwd, ...words) =>
  execFileSync("git", ["-c", "user.name=Bench", "-c", "user.email=bench@example.invalid", ...words], {
    cwd,
    encoding: "utf8",
  });

/** Reads a file, writes one, edits another, and says that it is done. */
function replyTo(messages) {
  const task = messages[1].content;
  const calls = [
    ["read_file", { file_path: "src/0.js" }],
    ["replace_file", { file_path: `${task}.txt`, content: `${task}\n` }],
    ["edit_file", { file_path: "src/0.js", old_string: "value", new_string: task }],
  ];
  const turn = messages.filter(({ role }) => role === "assistant").length;
  if (turn >= calls.length) return { delta: { content: "Done." }, finish_reason: "stop" };
  const [name, input] = calls[turn];
  const call = { index: 0, id: `call_${turn}`, type: "function", function: { name, arguments: JSON.stringify(input) } };
  return { delta: { tool_calls: [call] }, finish_reason: "tool_calls" };
}

const server = createServer(async (request, response) => {
  const [{ messages }] = await Promise.all([json(request), sleep(turnMs)]);
  const chunk = { choices: [{ index: 0, ...replyTo(messages) }], usage: { prompt_tokens: 900, completion_tokens: 30 } };
  response
    .writeHead(200, { "content-type": "text/event-stream" })
    .end(`data: ${JSON.stringify(chunk)}\n\ndata: [DONE]\n\n`);
});
await once(server.listen(0, "127.0.0.1"), "listening");

/** Loaded into the command, to say what it used. */
const PROBE = `process.on("exit", () => {
  require("node:fs").writeFileSync(__dirname + "/used.json", JSON.stringify(process.resourceUsage()));
});`;

async function measure(count, folder) {
  const repo = join(folder, "repo");
  mkdirSync(join(repo, "src"), { recursive: true });
  for (let at = 0; at < Number(values.files); at++)
    writeFileSync(join(repo, `src/${at}.js`), `export const value = ${at};\n`);
  for (const words of [
    ["init", "-q"],
    ["add", "."],
    ["commit", "-qm", "Start"],
  ])
    git(repo, ...words);
  const tasks = Array.from({ length: count }, (_, at) => ({ id: `task${at}`, prompt: `task${at}` }));
  writeFileSync(join(folder, "tasks.json"), JSON.stringify({ verify: values.verify || undefined, tasks }));
  writeFileSync(join(folder, "probe.cjs"), PROBE);
  const model = ["--model", "compatible:scripted", "--base-url", `http://127.0.0.1:${server.address().port}/v1`];
  const words = ["run", "--tasks", "tasks.json", "-C", repo, "--parallel", String(parallel), ...model, "--json"];
  const began = performance.now();
  const child = spawn(process.execPath, ["--require", "./probe.cjs", MAIN, ...words], {
    cwd: folder,
    env: { ...env, UNLOOP_HOME: join(folder, "home") },
  });
  const [stdout, stderr, [exitCode]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "exit")]);
  const seconds = (performance.now() - began) / 1000;
  const branches = git(repo, "branch", "--list", "unloop/*").split("\n").filter(Boolean).length;
  if (exitCode !== 0 || branches !== count || JSON.parse(stdout).runs.some(({ usage }) => usage.turns !== TURNS))
    throw new Error(`exit code ${exitCode}, ${branches} of ${count} branches:\n${stderr.slice(-2000)}`);
  const used = JSON.parse(readFileSync(join(folder, "used.json"), "utf8"));
  // A task cannot be split, so the last round takes as long as a full one.
  const ideal = (Math.ceil(count / parallel) * TURNS * turnMs) / 1000;
  const cpu = (used.userCPUTime + used.systemCPUTime) / 1e6;
  return { count, seconds, ideal, cpu, megabytes: used.maxRSS / 1024 };
}

console.log(
  `Scripted model, ${turnMs} ms a turn; --parallel ${parallel}; ${values.files} files; verify ${JSON.stringify(values.verify)}; ${availableParallelism()} cores`,
);
let first;
for (const count of values.tasks.split(",").map(Number)) {
  const folder = mkdtempSync(join(tmpdir(), "unloop-bench-"));
  const result = await measure(count, folder).finally(() => rmSync(folder, { recursive: true, force: true }));
  const { seconds, ideal, cpu, megabytes } = result;
  console.log(
    `${count} tasks: ${seconds.toFixed(1)} s, ${(seconds / ideal).toFixed(2)} times the ideal ${ideal} s; ` +
      `CPU ${cpu.toFixed(1)} s and peak ${megabytes.toFixed(0)} MB in its main process`,
  );
  first ??= result;
  const times = (pick) => (pick(result) / pick(first)).toFixed(1);
  if (result !== first)
    console.log(
      `  ${times((one) => one.count)} times the tasks: ${times((one) => one.seconds)} times the time, ${times((one) => one.cpu)} the CPU, ${times((one) => one.megabytes)} the memory`,
    );
}
server.close();
