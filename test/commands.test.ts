// A workspace's shell, with real processes and the real sandbox, against files and loopback servers that the test makes.
import { once } from "node:events";
import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { afterEach, describe, expect, it, onTestFinished, vi } from "vitest";
import { WorkspaceShell } from "../src/coding/sandbox.js";
import { readBytes, writeAtomically } from "../src/coding/tools/files.js";
import { runCommandTool } from "../src/coding/tools/run-command.js";
import { searchTool } from "../src/coding/tools/search-tools.js";
import { setUpBatch, shell, tasksNamed, turnOf } from "./support/batch.js";
import { call } from "./support/desk.js";
import { canSandbox } from "./support/sandbox.js";
import { scratchFolder } from "./support/scratch.js";

const isLinux = process.platform === "linux";
const inSandbox = canSandbox && isLinux;

afterEach(() => vi.unstubAllEnvs());

function workspace(settings = { mode: "off" }, version = 2) {
  const home = scratchFolder();
  const [tree, temp, cache] = ["tree", "tmp", "cache"].map((name) => join(home, "workspaces/a b", name));
  for (const folder of [tree, temp]) mkdirSync(folder, { recursive: true });
  const shell = new WorkspaceShell({ tree, temp, cache, objects: tree }, { settings, home, warn: expect.fail });
  onTestFinished(() => shell.endBackground());
  const tool = runCommandTool(shell, { temp, version });
  const run = (command, more = {}, signal = new AbortController().signal) =>
    tool.run({ command, ...more }, { signal, callId: "c" }).catch(({ message }) => `Error: ${message}`);
  const start = (command) => run(command, { background: true, timeout_seconds: 0.05 });
  return { tree, temp, cache, shell, tool, run, start };
}

const logOf = (result) => / in (\/.*\.log)\]/.exec(result)[1];
const eventually = (check) => vi.waitFor(check, { timeout: 20_000, interval: 10 });

/** A command that sleeps, and a way to count its processes from outside any sandbox. */
function sleeper() {
  const command = `sleep 600.${String(Math.random()).slice(2)}`;
  const isOne = (pid) => {
    try {
      return readFileSync(`/proc/${pid}/cmdline`, "utf8") === `${command.replace(" ", "\0")}\0`;
    } catch {
      return false;
    }
  };
  return { command, count: () => readdirSync("/proc").filter(isOne).length };
}

describe("long output", () => {
  it("is kept whole in $TMPDIR, under a name that equal output shares, and never through a link", async () => {
    const { run, temp } = workspace();
    const result = await run("seq 1 20000");
    const [log, victim] = [logOf(result), join(scratchFolder({ file: "mine" }), "file")];
    expect(await run(`ln -sf ${victim} '${log}'; echo "$TMPDIR"`)).toBe(`exit code 0\n${temp}\n`);
    expect(await run("seq 1 20000")).toBe(result);
    expect(readFileSync(log, "utf8").split("\n").slice(0, -1)).toEqual(
      Array.from({ length: 20000 }, (_, at) => `${at + 1}`),
    );
    expect([readFileSync(victim, "utf8"), readdirSync(temp).length]).toEqual(["mine", 1]);
  });

  it("is kept up to a bound, which the result states", async () => {
    const result = await workspace().run("head -c 17000000 /dev/zero; echo last");
    expect(result.slice(-300)).toMatch(/last\n\[The first 16 MiB of output are in /);
    expect(statSync(logOf(result)).size - 2 ** 24).toBeLessThan(100);
  });

  it("is cut as before by the first version of the tool, which has no background", async () => {
    const { run, tool, temp } = workspace({ mode: "off" }, 1);
    expect(await run("seq 1 20000")).toMatch(/\n20000\n$/);
    expect([readdirSync(temp), Object.keys(tool.schema.properties)]).toEqual([[], ["command", "timeout_seconds"]]);
  });
});

describe.skipIf(!isLinux).each(["off", ...(inSandbox ? ["required"] : [])])("the background, sandbox %s", (mode) => {
  it("lasts until it is stopped as the result says, or the work is judged", async () => {
    const { run, start, shell } = workspace({ mode });
    const [first, daemon] = [sleeper(), sleeper()];
    const command = `trap '' TERM; echo ready; setsid ${first.command} & wait`;
    const result = await start(command);
    await start(`${daemon.command} &`);
    await eventually(() => expect([first.count(), daemon.count()]).toEqual([1, 1]));
    expect(await start(command)).toContain("running in the background already");
    let said = await run(`cat '${logOf(result)}'; ${/kill \d+/.exec(result)}`);
    while (!said.includes("has ended")) said += await run("true");
    expect(said).toMatch(/ready\n.*has ended: killed by SIGTERM/s);
    expect([first.count(), daemon.count()]).toEqual([0, 1]);
    expect(await run("echo no; exit 3", { background: true })).toMatch(/^Error: exit code 3\nno\n/);
    await shell.endBackground();
    expect(daemon.count()).toBe(0);
    expect([await run("true"), await run("true")]).toEqual([expect.stringContaining("Start again"), "exit code 0\n"]);
  });
});

describe.skipIf(!inSandbox)("in the sandbox", () => {
  it("two tasks serve on one port, each to its own later commands", async () => {
    const tasks = ["one", "two"].map((name) => ({ name, ...workspace({ mode: "required" }) }));
    await Promise.all(tasks.map(({ name, start }) => start(`socat TCP4-LISTEN:8080,fork 'SYSTEM:echo ${name}'`)));
    const replies = tasks.map(({ run }) => run("socat -u TCP4:localhost:8080,retry=1000,interval=0.01 -"));
    expect(await Promise.all(replies)).toEqual(["exit code 0\none\n", "exit code 0\ntwo\n"]);
  });

  it("search runs there too while a command is in the background; a command that kills it all is told", async () => {
    const folder = scratchFolder({ "open.txt": "plain text", "private/a.txt": "hidden text" });
    const { run, start, shell } = workspace({ mode: "required", denyRead: [join(folder, "private")] });
    await start("sleep 600");
    const found = await searchTool({ root: folder, shell }).run(
      { pattern: "text" },
      { signal: new AbortController().signal },
    );
    expect(found).toBe("open.txt:1:plain text");
    expect(await run("kill -9 $PPID; sleep 600")).toMatch(/^Error: the sandbox ended/);
    expect(await run("echo on")).toMatch(/^exit code 0\non\n.*Start again/);
  });

  it("starts although NODE_OPTIONS preloads a file by a relative path", async () => {
    vi.stubEnv("NODE_OPTIONS", "--import ./tracing.mjs");
    const { run } = workspace({ mode: "required", allowHosts: ["localhost:1"] });
    expect(await run("echo in")).toBe("exit code 0\nin\n");
  });

  it("a plain TCP client reaches an allowed local port and no other, and a blocked host is named", async () => {
    const [allowed, other] = await Promise.all(
      [0, 1].map(async () => {
        const server = createServer((socket) => socket.end("greeting\n"));
        await once(server.listen(0, "127.0.0.1"), "listening");
        onTestFinished(() => server.close());
        return server.address().port;
      }),
    );
    const { run } = workspace({ mode: "required", allowHosts: [`localhost:${allowed}`, `127.0.0.1:${allowed}`] });
    expect(await run(`cat </dev/tcp/127.0.0.1/${allowed}; wait`)).toBe("exit code 0\ngreeting\n");
    const refused = await run(`cat </dev/tcp/127.0.0.1/${other}; curl -s --noproxy '' http://127.0.0.1:${other}/`);
    expect(refused).toMatch(new RegExp(`Connection refused.*--allow-host 127.0.0.1:${other}\\]`, "s"));
    expect(refused).not.toContain("greeting");
  });

  it("package managers find the user's settings, and neither their logins nor a cache of theirs to write to", async () => {
    const mirror = (id, url) => `<mirror><id>${id}</id><url>${url}</url></mirror>`;
    const user = scratchFolder({
      ".npmrc":
        "registry=https://npm.example/\n//npm.example/:_authToken=made-up\n@a:registry=https://u:made-up@a.example/\n",
      ".yarnrc.yml": "npmRegistryServer: https://yarn.example\nnpmAuthToken: made-up\n",
      ".m2/settings.xml": `<settings><servers><server><password>made-up</password></server></servers><mirrors>
        ${mirror("a", "https://maven.example/all")}${mirror("b", "https://u:made-up@b.example")}</mirrors></settings>`,
      ".cargo/config.toml": "# cargo.example\n",
      ".cargo/credentials.toml": "made-up",
    });
    vi.stubEnv("HOME", user);
    vi.stubEnv("CARGO_HOME", undefined);
    const { run } = workspace({ mode: "required" });
    const result = await run(`echo planted >> "$CARGO_HOME/config.toml"; mkdir -p "$GOMODCACHE" && echo writable
      cat ~/.npmrc ~/.yarnrc.yml ~/.m2/settings.xml "$MAVEN_USER_HOME/settings.xml" "$CARGO_HOME"/*.toml`);
    expect(result).toMatch(/writable.*npm\.example.*yarn\.example.*maven\.example.*<proxy>.*cargo\.example/s);
    expect(result).not.toMatch(/made-up|planted/);
  });
});

it.skipIf(!isLinux)("a file tool follows no link that took a path's place after it was checked", async () => {
  const [root, outside] = [scratchFolder(), scratchFolder({ file: "mine" })];
  symlinkSync(outside, join(root, "folder"));
  symlinkSync(join(outside, "file"), join(root, "file"));
  await expect(readBytes(join(root, "file"), "file")).rejects.toThrow("ELOOP");
  await expect(readBytes(join(root, "folder/file"), "file")).rejects.toThrow("was replaced");
  for (const path of ["folder/file", "folder/new/file"])
    await expect(writeAtomically(join(root, path), "planted")).rejects.toThrow("was replaced");
  expect([readdirSync(outside), readFileSync(join(outside, "file"), "utf8")]).toEqual([["file"], "mine"]);
});

it("copies only downloads to another cache, and follows no link", async () => {
  const { shell, cache } = workspace();
  const other = join(scratchFolder(), "cache");
  for (const path of ["npm/_cacache/a", "npm/_npx/b"]) mkdirSync(join(cache, path), { recursive: true });
  symlinkSync(scratchFolder({ "pkg/mod/cache/secret": "" }), join(cache, "go"));
  await shell.copyDownloadsTo(other);
  expect(["npm/_cacache/a", "npm/_npx", "go"].map((path) => existsSync(join(other, path)))).toEqual([
    true,
    false,
    false,
  ]);
});

it.skipIf(!inSandbox)(
  "a task's background ends with unloop and before verify, which sees nothing of its caches",
  async () => {
    const { command, count } = sleeper();
    const background = call("run_command", { command, background: true, timeout_seconds: 0.05 });
    const plant = shell(`mkdir -p "$GOPATH"; touch a "$GOPATH/planted" "$TMPDIR/planted"`);
    const plan = [background, plant, background, "Done.", shell("touch b")];
    const [counts, told] = [[], []];
    const verify = `seq 1 9000; test -f b && ! test -e "$GOPATH/planted" -o -e "$TMPDIR/planted"`;
    const batch = await setUpBatch({ verify, tasks: tasksNamed(["one"]) }, async (request) => {
      const turn = turnOf(request);
      if (turn === 1 || turn === 3) await eventually(() => expect(count()).toBe(runner.killed && turn === 1 ? 0 : 1));
      if (turn === 1 && !runner.killed) runner.kill("SIGKILL");
      if (turn === 4) told.push(readFileSync(logOf(request.last), "utf8").length);
      if (turn === 2) told.push(request.last);
      counts[turn] = count();
      return plan[turn] ?? "Done.";
    });
    const runner = batch.start(...batch.runWords, "--sandbox");
    await runner;
    expect((await batch.json("resume")).statuses).toEqual({ one: "succeeded" });
    expect(counts.slice(2)).toEqual([0, 1, 0, 0]);
    expect(told).toEqual([expect.stringContaining("Start again"), 43_893]);
  },
);
