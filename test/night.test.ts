// What a night does to a batch: hang-ups, full logs, locks and damage. All is real but the model, which is scripted.
import { execFileSync } from "node:child_process";
import { existsSync, openSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { execa } from "execa";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { shellWord } from "../src/base/shell-word.js";
import { Sqlite } from "../src/journal/sqlite.js";
import { byPrompt, promptOf, setUpBatch, shell, tasksNamed, turnOf, write } from "./support/batch.js";
import { unloop } from "./support/cli.js";
import { isRunning } from "./support/processes.js";
import { git, scratchFolder } from "./support/scratch.js";

const eventually = (check) => vi.waitFor(check, { timeout: 50_000, interval: 20 });
const ONE = { tasks: tasksNamed(["one"]) };
const onLinux = it.runIf(process.platform === "linux");

/** A batch of one task, whose second reply waits for `release`. */
async function heldBatch() {
  let release = () => {};
  const released = new Promise((resolve) => (release = resolve));
  const batch = await setUpBatch(ONE, (request) =>
    turnOf(request) ? released.then(() => "Done.") : write("a.txt", "a"),
  );
  const untilHeld = () => eventually(() => expect(batch.server.requests).toHaveLength(2));
  return { ...batch, words: [...batch.runWords, "--no-sandbox"], release, untilHeld };
}

describe("a hang-up", () => {
  onLinux("does not stop a batch that has no terminal, nor does a log that is full", async () => {
    const { home, cwd, words, release, untilHeld, json } = await heldBatch();
    const full = openSync("/dev/full", "w");
    const runner = unloop(words, { home, cwd, stdio: ["ignore", full, full] });
    await untilHeld();
    runner.kill("SIGHUP");
    release();
    expect((await runner).exitCode).toBe(0);
    expect((await json("status")).statuses).toEqual({ one: "succeeded" });
    const lost = await unloop(["status", "--json"], { home, cwd, stdout: full });
    expect([lost.exitCode, lost.stderr]).toEqual([1, expect.stringContaining("could not write to stdout: ENOSPC")]);
  });

  onLinux("stops a run whose terminal closes, which can then be resumed", async () => {
    const { home, cwd, words, release, untilHeld, json, server } = await heldBatch();
    const line = [process.execPath, resolve("dist/cli/main.js"), ...words].map(shellWord).join(" ");
    const terminal = execa("script", ["-qc", line, "/dev/null"], { cwd, env: { UNLOOP_HOME: home }, reject: false });
    await untilHeld();
    terminal.kill("SIGKILL");
    await eventually(async () => expect((await json("status")).statuses).toEqual({ one: "queued" }));
    release();
    expect((await json("resume")).statuses).toEqual({ one: "succeeded" });
    expect(server.requests.map(turnOf)).toEqual([0, 1, 1]);
  });
});

it("says that a batch is not done while another process has it, and takes it from one that is suspended", async () => {
  const { start, words, release, untilHeld, json, repo, home } = await heldBatch();
  const runner = start(...words, "--lease", "1s");
  onTestFinished(() => runner.kill("SIGKILL"));
  await untilHeld();
  expect(await json("resume")).toMatchObject({ exitCode: 1, status: "failed", statuses: { one: "running" } });
  // The runner must not be suspended with the journal's lock in hand.
  const journal = new Sqlite(join(home, "journal.db"));
  journal.exec("begin immediate");
  runner.kill("SIGSTOP");
  journal.close();
  release();
  expect(await json("resume")).toMatchObject({ exitCode: 0, statuses: { one: "succeeded" } });
  runner.kill("SIGCONT");
  expect((await runner).stderr).toContain("has passed to another process");
  expect(git(repo, "branch", "--list", "unloop/*").split("\n")).toHaveLength(1);
});

it("answers readers and Ctrl-C while another process keeps the journal locked", async () => {
  const { start, words, release, untilHeld, json, home } = await heldBatch();
  const runner = start(...words);
  await untilHeld();
  const holder = new Sqlite(join(home, "journal.db"));
  holder.exec("begin immediate");
  release();
  expect((await json("status")).statuses).toEqual({ one: "running" });
  runner.kill("SIGINT");
  expect(await runner).toMatchObject({ exitCode: 130, stderr: expect.stringContaining("another process keeps") });
  holder.close();
  expect((await json("resume")).statuses).toEqual({ one: "succeeded" });
});

it.each([
  ["its header", 0],
  ["its tables", 8192],
])("keeps a journal with damage to %s, and gives advice that works", async (_, from) => {
  const cwd = scratchFolder();
  const home = join(cwd, "it's here");
  const [path, status] = [join(home, "journal.db"), () => unloop(["status"], { home, cwd })];
  await status();
  const damaged = readFileSync(path).fill("x", from);
  writeFileSync(path, damaged);
  const { exitCode, stderr } = await status();
  expect([exitCode, stderr]).toEqual([2, expect.stringContaining("journal.db is damaged")]);
  execFileSync("sh", ["-c", stderr.split(" and run: ")[1]]);
  expect((await status()).stdout).toBe("There are no jobs.");
  const aside = readdirSync(home).find((name) => name.startsWith("damaged-"));
  expect(readFileSync(join(home, aside, "journal.db")).equals(damaged)).toBe(true);
});

it("carries a run on under a higher limit, and starts it over only when asked", async () => {
  const parts = (request) => (turnOf(request) < 4 ? write(`${turnOf(request)}.txt`, "x") : "Done.");
  const script = (request) =>
    promptOf(request) === "long" ? parts(request) : byPrompt({ next: [write("n", "n")] })(request);
  const batch = await setUpBatch({ tasks: tasksNamed(["long", "next"], { next: { needs: ["long"] } }) }, script);
  const first = await batch.start(...batch.runWords, "--no-sandbox", "--max-turns", "2");
  expect(first.stdout).toMatch(/To carry on: unloop resume \w+ --max-turns MORE/);
  expect(await batch.json("resume")).toMatchObject({ exitCode: 1, statuses: { long: "failed", next: "blocked" } });
  expect((await batch.json("resume", "--max-cost", "1")).error.code).toBe("unknown_price");
  expect((await batch.json("retry", "long")).tasks.long.errors).toMatchObject([{ field: "turns" }]);
  expect((await batch.json("retry", "long", "--max-turns", "3")).tasks.long.usage.turns).toBe(3);

  const { exitCode, tasks } = await batch.json("resume", "--max-turns", "9");
  expect([exitCode, tasks.long.errors, tasks.long.recoveries]).toEqual([0, [], []]);
  expect(batch.server.requests.map(turnOf)).toEqual([0, 1, 0, 1, 2, 3, 4, 0, 1]);
  expect(batch.filesOn(tasks.next.branch)).toEqual(["0.txt", "1.txt", "2.txt", "3.txt", "README.md", "n"]);
  expect(git(batch.repo, "log", "--format=%s", tasks.long.branch)).not.toContain("Unfinished");
});

it("saves the work of a task whose time runs out while it is verified, and keeps no command of a merged batch", async () => {
  const slow = join(scratchFolder({ slow: "" }), "slow");
  const verify = `DB_PASS=kq83hunter2 test -f a.txt && while test -f ${slow}; do sleep 0.05; done`;
  const batch = await setUpBatch({ ...ONE, verify }, byPrompt({ one: [write("a.txt", "a")] }));
  const { one } = (await batch.run("--max-time", "1s", "--merge-into", "next")).tasks;
  expect(one).toMatchObject({ status: "failed", errors: [{ field: "time" }] });
  rmSync(slow);
  expect((await batch.json("resume", "--max-time", "1m")).statuses).toEqual({ one: "succeeded" });
  expect(readFileSync(join(batch.home, "journal.db"), "latin1")).not.toContain("kq83hunter2");
});

it("saves a task that the repository could not take, without asking the model again", async () => {
  const batch = await setUpBatch(ONE, byPrompt({ one: [write("a.txt", "a")] }));
  // A branch of this name leaves no room for any under it.
  git(batch.repo, "branch", "unloop");
  expect((await batch.run()).tasks.one).toMatchObject({ status: "failed", errors: [{ class: "environment" }] });
  git(batch.repo, "branch", "-D", "unloop");
  const { tasks } = await batch.json("resume");
  expect(tasks.one).toMatchObject({ status: "succeeded", files: ["a.txt"], usage: { turns: 2 } });
  expect(batch.server.requests).toHaveLength(2);
});

it("hands back work that is too large to commit, and cuts a long diff", async () => {
  const logs = shell("mkdir logs; truncate -s 300M logs/big.log; seq 500000 > numbers.txt");
  const script = byPrompt({ keeps: [logs], tidies: [logs, "Done.", shell("rm -r logs")] });
  const batch = await setUpBatch({ tasks: tasksNamed(["keeps", "tidies"]) }, script);
  const { keeps, tidies } = (await batch.run()).tasks;
  expect(keeps.errors).toMatchObject([
    { class: "commit_too_large", message: expect.stringMatching(/304 MiB.* logs\//) },
  ]);
  expect([keeps.status, keeps.branch, existsSync(keeps.workspace)]).toEqual(["failed", undefined, true]);
  expect(tidies).toMatchObject({ status: "succeeded", diffStat: "1 file changed, 500000 insertions(+)" });
  const shown = await batch.start("show", tidies.id, "--json");
  expect(shown.stdout).toMatch(/\[Left out: \d+ added and 0 removed lines/);
  expect(shown.stdout.length).toBeLessThan(300_000);
});

onLinux("ends what a command and an MCP server started, also when unloop is killed", async () => {
  const pids = join(scratchFolder({ pids: "" }), "pids");
  const daemon = `env -i setsid sh -c 'trap "" TERM HUP; echo $$ >> ${pids}; exec sleep 300' >/dev/null 2>&1 &`;
  const started = () => readFileSync(pids, "utf8").split("\n").filter(Boolean).map(Number);
  const wait = `until [ $(wc -l < ${pids}) = 2 ]; do sleep 0.02; done`;
  const batch = await setUpBatch(ONE, byPrompt({ one: [shell(`${daemon} ${wait}`), shell(`${daemon} sleep 300`)] }));
  const server = `${daemon} exec ${process.execPath} ${resolve("test/support/mcp-server.mjs")} /dev/null`;
  writeFileSync(join(batch.cwd, "serve.sh"), server);
  const mcpServers = { notes: { command: "sh", args: [join(batch.cwd, "serve.sh")] } };
  writeFileSync(join(batch.cwd, "mcp.yaml"), JSON.stringify({ mcpServers }));
  const runner = batch.start(...batch.runWords, "--no-sandbox", "--config", "mcp.yaml");
  await eventually(() => expect(started()).toHaveLength(3));
  expect(started().filter(isRunning)).toHaveLength(2);
  runner.kill("SIGKILL");
  await eventually(() => expect(started().filter(isRunning)).toEqual([]));
});
