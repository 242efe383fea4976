// `unloop run` on one task, with real git and HTTP. Only the model is scripted.
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { modelFlags, unloop } from "./support/cli.js";
import { call } from "./support/desk.js";
import { startModelServer } from "./support/model-server.js";
import { git, scratchFolder, scratchRepository } from "./support/scratch.js";

const write = (content, file_path = "answer.txt") => call("replace_file", { file_path, content });

async function runTask(script, flags = [], { repo = scratchRepository(), env = {} } = {}) {
  const server = await startModelServer(script);
  const home = scratchFolder();
  const words = ["run", "Write the answer", "-C", repo, "--no-sandbox", ...modelFlags(server), ...flags];
  const result = await unloop(words, { home, env });
  return {
    ...result,
    repo,
    home,
    requests: server.requests,
    run: flags.includes("--json") && JSON.parse(result.stdout).runs[0],
  };
}

it("returns verified work as a branch, and leaves the user's checkout, index and stash alone", async () => {
  const repo = scratchRepository({ "AGENTS.md": "\ufeffUse tabs.\r\n", "CLAUDE.md": "Use spaces." });
  writeFileSync(join(repo, "CLAUDE.md"), "stashed");
  git(repo, "stash");
  writeFileSync(join(repo, "CLAUDE.md"), "staged");
  git(repo, "add", "--all");
  const snapshot = () => [
    readFileSync(join(repo, ".git/index")),
    readFileSync(join(repo, ".git/config")),
    git(repo, "stash", "list"),
    git(repo, "rev-parse", "HEAD"),
    readdirSync(repo),
  ];
  const before = snapshot();
  const meddle = call("run_command", {
    command: "git stash clear; git config user.name Other; git push origin HEAD:meddled; true",
  });
  const verify = ["--verify", "touch litter; grep -qx 42 answer.txt", "--json"];
  const { exitCode, run, requests } = await runTask(
    [meddle, write("41\n"), "Done.", write("42\n"), "Now done."],
    verify,
    { repo },
  );

  expect(exitCode).toBe(0);
  expect(run).toMatchObject({
    status: "succeeded",
    errors: [],
    recoveries: [{ class: "verify_failed" }],
    usage: { turns: 5 },
  });
  expect(git(repo, "diff", "--name-only", "main", run.branch)).toBe("answer.txt");
  expect(git(repo, "show", `${run.branch}:answer.txt`)).toBe("42");
  expect(git(repo, "branch", "--format=%(refname:short)").split("\n")).toEqual(["main", run.branch]);
  expect(snapshot()).toEqual(before);
  expect(requests[0].history[0].content).toContain("Use tabs.");
  expect(requests[0].history[0].content).not.toContain("Use spaces.");
});

it("fails after a bounded number of rounds, says why, and keeps the work", async () => {
  const script = ({ count }) => (count % 2 ? write(`try ${count}`) : "All tests pass.");
  const { exitCode, stdout, stderr, repo, requests } = await runTask(script, ["--verify", "echo 'expected 42'; false"]);
  expect(exitCode).toBe(1);
  expect(requests).toHaveLength(8);
  expect(requests[2].last).toContain("expected 42");
  expect(stderr).toContain("verify_failed");
  expect(stdout).toMatch(/failed[\s\S]*1 file changed[\s\S]*verify_failed/);
  expect(git(repo, "show", `${/unloop\/[\w./-]+/.exec(stdout)[0]}:answer.txt`)).toBe("try 7");
});

it("does not take the model's word for a change", async () => {
  const { exitCode, run } = await runTask(() => "I wrote the file.", ["--json"]);
  expect([exitCode, run.status, run.errors[0].class, run.branch]).toEqual([1, "failed", "empty_diff", undefined]);
  expect((await runTask(["Nothing needs to change."], ["--allow-empty"])).exitCode).toBe(0);
});

it("shows a run with no secret and no escape sequence in it", async () => {
  const env = { UNLOOP_API_KEY: "key-for-this-test" };
  const script = [
    call("run_command", { command: "echo key-for-this-test \x1b]0;title\x07" }),
    write("42"),
    "Done \x1b[2J.",
  ];
  const { run, home, stderr, requests } = await runTask(script, ["--json"], { env });
  const shown = await unloop(["show", run.id], { home, env });
  expect(requests[0].headers.authorization).toBe("Bearer key-for-this-test");
  expect(shown.stdout).toMatch(/succeeded[\s\S]*Turn 2[\s\S]*replace_file[\s\S]*\+42/);
  for (const hidden of ["key-for-this-test", "\x1b"]) expect(shown.stdout + stderr).not.toContain(hidden);
});

it("exits with 130 on Ctrl-C", async () => {
  const server = await startModelServer([() => running.kill("SIGINT")]);
  const running = unloop(["run", "Wait", "-C", scratchRepository(), ...modelFlags(server), "--json"], {
    home: scratchFolder(),
  });
  const { exitCode, stdout } = await running;
  expect([exitCode, JSON.parse(stdout).status]).toEqual([130, "cancelled"]);
});

describe("bad input", () => {
  const MODEL = modelFlags({ origin: "http://127.0.0.1:9" });
  const withoutCommit = () => {
    const folder = scratchFolder();
    git(folder, "init");
    return folder;
  };
  const configured = (text) => () => scratchRepository({ "unloop.yaml": text });

  it.each([
    [/not in a git repository/, scratchFolder, MODEL],
    [/no commit yet/, withoutCommit, MODEL],
    [/name a model/, scratchRepository, []],
    [/unknown provider "acme"/, scratchRepository, ["--model", "acme:one"]],
    [/ANTHROPIC_API_KEY/, scratchRepository, ["--model", "anthropic:claude-sonnet-5-6"]],
    [/needs a price/, scratchRepository, [...MODEL, "--max-cost", "1"]],
    [/unknown option '--verfy'/, scratchRepository, [...MODEL, "--verfy", "true"]],
    [/unloop.yaml:3: unknown key "limits.turn"/, configured("\ufeffVerify: x\r\nlimits:\r\n  turn: 3\r\n"), MODEL],
  ])("gets one line, exit code 2, and leaves nothing behind: %s", async (message, makeFolder, flags) => {
    const cwd = scratchFolder();
    const { exitCode, stderr, stdout } = await unloop(["run", "Go", "-C", makeFolder(), ...flags, "--json"], {
      home: join(cwd, "home"),
      cwd,
    });
    expect(exitCode).toBe(2);
    expect(stderr.split("\n")).toEqual([expect.stringMatching(message)]);
    expect(JSON.parse(stdout).status).toBe("failed");
    expect(existsSync(join(cwd, "home"))).toBe(false);
  });

  it("includes a home that cannot be written", async () => {
    const cwd = scratchFolder({ file: "" });
    const { exitCode, stderr } = await unloop(["run", "Go", "-C", scratchRepository(), ...MODEL], {
      home: join(cwd, "file/home"),
      cwd,
    });
    expect([exitCode, stderr.split("\n")]).toEqual([2, [expect.stringContaining("UNLOOP_HOME")]]);
  });
});

it("does the bundled example with a replay, and says so first", async () => {
  const { exitCode, stdout, stderr } = await unloop(["demo", "--json"], {
    home: scratchFolder(),
    env: { TMPDIR: scratchFolder() },
  });
  expect(exitCode).toBe(0);
  expect(stderr.split("\n")[0]).toContain("replay");
  expect(JSON.parse(stdout).runs[0].recoveries.map(({ remedy }) => remedy)).toEqual([
    "precise_error",
    "template_turn",
    "rescue",
  ]);
});
