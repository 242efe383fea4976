// The real sandbox, against files and a loopback server that the test makes. Only the model is scripted.
import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, symlinkSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { byPrompt, setUpBatch, shell, tasksNamed, write } from "./support/batch.js";
import { canSandbox } from "./support/sandbox.js";
import { scratchFolder } from "./support/scratch.js";

/** Runs each command in one task, and returns what the model was told of each. */
async function resultsOf(commands, flags, env = {}) {
  const plan = [...commands.map(shell), write("done.txt", "done")];
  const batch = await setUpBatch({ tasks: tasksNamed(["one"]) }, byPrompt({ one: plan }), { env });
  const result = await batch.json(...batch.runWords, ...flags);
  return { ...result, results: batch.server.requests.slice(1, -1).map(({ last }) => last) };
}

describe.skipIf(!canSandbox)("in the sandbox", () => {
  it("writes only in the workspace and its temp folder, and reads no credentials", async () => {
    const user = scratchFolder({ ".aws/credentials": "made-up-credential", "notes.txt": "ordinary text" });
    const { exitCode, results } = await resultsOf(
      [
        `echo a > inside.txt && echo b > "$TMPDIR/b" && git status --short && cat ${user}/notes.txt`,
        `echo c > ${user}/outside.txt`,
        `cat ${user}/.aws/credentials`,
      ],
      ["--sandbox"],
      { HOME: user },
    );
    expect(exitCode).toBe(0);
    expect(results[0]).toMatch(/inside\.txt.*ordinary text/);
    expect(existsSync(join(user, "outside.txt"))).toBe(false);
    expect(results[2]).not.toContain("made-up-credential");
  });

  it.skipIf(process.platform !== "linux")("takes no path for a pattern", async () => {
    const user = scratchFolder({ "[id]/a*.txt": "hidden text", "[id]/ab.txt": "plain text", "out?/keep": "" });
    const sandbox = { denyRead: [join(user, "[id]/a*.txt")], allowWrite: [join(user, "out?")] };
    const config = join(scratchFolder({ "mine.json": JSON.stringify({ sandbox }) }), "mine.json");
    const home = join(user, "state [work]");
    const command = `cat '${user}/[id]'/* '${home}/journal.db'; echo a > a.txt && echo b > '${user}/out?/b'`;
    const { exitCode, results } = await resultsOf([command], ["--sandbox", "--config", config], { UNLOOP_HOME: home });
    expect([exitCode, existsSync(join(user, "out?/b"))]).toEqual([0, true]);
    expect(results[0]).toContain("plain text");
    expect(results[0]).not.toMatch(/hidden text|SQLite|Read-only/);
  });

  it.each([
    ["reaches a host that is allowed", true],
    ["reaches no other", false],
  ])("%s", async (_, isAllowed) => {
    const server = createServer((_, response) => response.end("served on loopback"));
    await once(server.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => server.close());
    const host = `127.0.0.1:${server.address().port}`;
    const flags = ["--sandbox", ...(isAllowed ? ["--allow-host", host] : [])];
    const { results } = await resultsOf([`curl --silent --show-error --noproxy '' http://${host}/`], flags);
    expect(results[0].includes("served on loopback")).toBe(isAllowed);
  });
});

describe.skipIf(process.platform !== "linux")("where the sandbox cannot work", () => {
  function bareEnvironment() {
    const bin = scratchFolder();
    for (const name of ["git", "sh", "bash"])
      symlinkSync(spawnSync("sh", ["-c", `command -v ${name}`], { encoding: "utf8" }).stdout.trim(), join(bin, name));
    symlinkSync(process.execPath, join(bin, "node"));
    return { PATH: bin };
  }

  it("the default warns once, and --sandbox refuses to start", async () => {
    const env = bareEnvironment();
    const warned = await resultsOf(["echo one", "echo two"], [], env);
    expect([warned.exitCode, warned.stderr.match(/without a sandbox/g).length]).toEqual([0, 1]);
    const refused = await resultsOf(["echo one"], ["--sandbox"], env);
    expect(refused).toMatchObject({ exitCode: 2, results: [], stderr: expect.stringContaining("sandbox is required") });
  });
});
