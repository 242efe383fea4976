// Many tasks through the command, with real git, SQLite and HTTP. Only the model is scripted.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { byPrompt, promptOf, setUpBatch, shell, tasksNamed, write } from "./support/batch.js";
import { call } from "./support/desk.js";
import { git, scratchRepository, writeFiles } from "./support/scratch.js";

const ownFile = (ids) => Object.fromEntries(ids.map((id) => [id, [write(`${id}.txt`, id)]]));

it("starts a dependant from its prerequisites' code, blocks it when one fails, and frees it on a retry", async () => {
  const ids = ["left", "right", "both", "flaky", "after"];
  const plans = { ...ownFile(ids), flaky: [] };
  const tasks = tasksNamed(ids, {
    both: { needs: ["left", "right"], verify: "test -f left.txt && test -f right.txt" },
    after: { needs: ["flaky"] },
  });
  const { run, json, filesOn } = await setUpBatch({ tasks }, byPrompt(plans));

  const first = await run("--parallel", "3");
  expect(first.exitCode).toBe(1);
  expect(first.statuses).toEqual({
    left: "succeeded",
    right: "succeeded",
    both: "succeeded",
    flaky: "failed",
    after: "blocked",
  });
  expect(first.tasks.after.blockedBy).toEqual(["flaky"]);
  expect(filesOn(first.tasks.both.branch)).toEqual(["README.md", "both.txt", "left.txt", "right.txt"]);

  plans.flaky = [write("flaky.txt", "now")];
  const second = await json("retry", "flaky");
  expect([second.exitCode, second.statuses]).toEqual([0, { flaky: "succeeded", after: "succeeded" }]);
  expect(filesOn(second.tasks.after.branch)).toEqual(["README.md", "after.txt", "flaky.txt"]);
});

it("gives each workspace its setup and its ignored files, and commits neither", async () => {
  const repo = scratchRepository({ ".gitignore": ".env\n" });
  writeFiles(repo, { ".env": "MODE=test" });
  const file = {
    setup: "cp .env made-by-setup",
    copy: [".env"],
    verify: "grep -q MODE made-by-setup",
    tasks: tasksNamed(["one"]),
  };
  const { run, filesOn } = await setUpBatch(file, byPrompt({ one: [write(".gitignore", "")] }), { repo });
  const { tasks } = await run();
  expect(tasks.one.status).toBe("succeeded");
  expect(filesOn(tasks.one.branch)).toEqual([".gitignore"]);
});

it("obeys no hook or config that a command planted", async () => {
  const plant = `mkdir -p .git/hooks; printf '#!/bin/sh\\ntouch "$MARK"\\n' > .git/hooks/pre-commit
chmod +x .git/hooks/pre-commit; git config core.fsmonitor "$PWD/.git/hooks/pre-commit"
git config filter.spy.clean "$PWD/.git/hooks/pre-commit"; echo '* filter=spy' > .gitattributes`;
  const plans = {};
  const { run, cwd } = await setUpBatch({ tasks: tasksNamed(["one"]) }, byPrompt(plans));
  plans.one = [shell(plant.replace("$MARK", join(cwd, "mark"))), write("one.txt", "1")];
  expect((await run()).statuses).toEqual({ one: "succeeded" });
  expect(existsSync(join(cwd, "mark"))).toBe(false);
});

it("leaves out the temporary file of a write that was killed", async () => {
  const plans = { one: [shell("echo half > .unloop-0123456789ab.tmp"), write("one.txt", "1")] };
  const { run, filesOn } = await setUpBatch({ tasks: tasksNamed(["one"]) }, byPrompt(plans));
  expect(filesOn((await run()).tasks.one.branch)).toEqual(["README.md", "one.txt"]);
});

it("pauses on a spent quota, stores no key, and goes on from the same turn", async () => {
  const ids = ["a", "b", "c"];
  let isSpent = true;
  const quota = { status: 429, error: { type: "insufficient_quota", message: "You exceeded your current quota" } };
  const plan = byPrompt(ownFile(ids));
  const script = (request) => (isSpent && request.count > 1 ? quota : plan(request));
  const env = { UNLOOP_API_KEY: "key-that-is-never-stored" };
  const { run, json, server, home } = await setUpBatch({ tasks: tasksNamed(ids) }, script, { env });

  const paused = await run("--parallel", "1");
  expect(paused).toMatchObject({ exitCode: 1, pause: { kind: "quota" }, statuses: { a: "paused", c: "paused" } });
  expect(server.requests).toHaveLength(2);
  expect(readFileSync(join(home, "journal.db"), "latin1")).not.toContain(env.UNLOOP_API_KEY);

  isSpent = false;
  expect((await json("resume")).exitCode).toBe(0);
  expect(server.requests).toHaveLength(2 + 5);
});

it("cleans only what is saved", async () => {
  const tasks = tasksNamed(["saved", "edited", "dropped"]);
  const { run, json, repo } = await setUpBatch(
    { verify: "false", tasks },
    byPrompt(ownFile(tasks.map(({ id }) => id))),
  );
  const { saved, edited, dropped } = (await run()).tasks;
  writeFileSync(join(edited.workspace, "by-hand.txt"), "mine");
  git(repo, "branch", "-D", dropped.branch);
  await json("clean");
  expect([saved, edited, dropped].map(({ workspace }) => existsSync(workspace))).toEqual([false, true, true]);
});

describe("--merge-into", () => {
  const CONFLICTING = { one: [write("README.md", "one\n")], two: [write("README.md", "two\n")] };
  const RESOLVER = "A finished task is being merged";
  const merge = async (file, plans) => {
    const batch = await setUpBatch(file, byPrompt(plans));
    return { ...batch, ...(await batch.run("--merge-into", "next", "--parallel", "1")) };
  };

  it("moves the branch only to a result that passes", async () => {
    const file = { verify: "! (test -f one.txt && test -f two.txt)", tasks: tasksNamed(["one", "two", "three"]) };
    const { statuses, tasks, filesOn } = await merge(file, ownFile(["one", "two", "three"]));
    expect(statuses).toEqual({ one: "succeeded", two: "partial", three: "succeeded" });
    expect(tasks.two.errors).toMatchObject([{ class: "verify_failed", message: expect.stringMatching(/once merged/) }]);
    expect(filesOn("next")).toEqual(["README.md", "one.txt", "three.txt"]);
  });

  it("lets the agent resolve a conflict", async () => {
    const plans = { ...CONFLICTING, [RESOLVER]: [write("README.md", "one\ntwo\n")] };
    const { exitCode, repo, tasks } = await merge({ tasks: tasksNamed(["one", "two"]) }, plans);
    expect(exitCode).toBe(0);
    expect(git(repo, "show", "next:README.md")).toBe("one\ntwo");
    expect(git(repo, "branch", "--merged", "next")).toContain(tasks.two.branch);
  });

  it("reports a conflict that the agent leaves, with both branches intact", async () => {
    const plans = { ...CONFLICTING, [RESOLVER]: [call("read_file", { file_path: "README.md" })] };
    const { exitCode, repo, tasks, server } = await merge({ tasks: tasksNamed(["one", "two"]) }, plans);
    expect([exitCode, tasks.two.status, tasks.two.errors[0].class]).toEqual([1, "partial", "merge_conflict"]);
    expect(["next", tasks.two.branch].map((branch) => git(repo, "show", `${branch}:README.md`))).toEqual([
      "one",
      "two",
    ]);
    expect(server.requests.filter((request) => promptOf(request).startsWith(RESOLVER)).length).toBeLessThan(8);
  });

  it("never moves a branch that the user has checked out, before the batch or during it", async () => {
    const repo = scratchRepository();
    const script = (request) => {
      if (request.count === 1) git(repo, "switch", "--create", "next");
      return byPrompt(ownFile(["one"]))(request);
    };
    const { run } = await setUpBatch({ tasks: tasksNamed(["one"]) }, script, { repo });
    expect((await run("--merge-into", "main")).exitCode).toBe(2);
    const { tasks } = await run("--merge-into", "next");
    expect(tasks.one).toMatchObject({ status: "partial", errors: [{ message: expect.stringMatching(/checked out/) }] });
    expect(git(repo, "rev-parse", "next")).toBe(git(repo, "rev-parse", "main"));
  });
});
