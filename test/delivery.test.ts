// What a coding task's success rests on. Git, the commands and the clones are real; only the model is scripted.
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { byPrompt, promptOf, setUpBatch, shell, tasksNamed, turnOf, write } from "./support/batch.js";
import { call, classesOf } from "./support/desk.js";
import { git, scratchFolder, scratchRepository, writeFiles } from "./support/scratch.js";

const DONE = '{"done": true}';
const kindsOf = ({ doubts }) => doubts.map(({ kind }) => kind);
const systemOf = ({ history }) => history[0].content;

function passesInFreshClone(repo, branch, commands) {
  const clone = scratchFolder();
  git(clone, "clone", "--quiet", `--branch=${branch}`, repo, ".");
  return spawnSync("sh", ["-c", commands], { cwd: clone }).status === 0;
}

it("succeeds only on a branch whose fresh clone passes, whatever is edited, ignored or left behind", async () => {
  const actions = [
    write("value.txt", "42\n"),
    write("value.txt", " 42\n"),
    write("value.txt", "41\n"),
    write("cache/value.txt", "42\n"),
    write("notes.md", "Notes.\n"),
    write(".gitignore", "\n"),
    write("pointer.txt", "cache/value.txt\n"),
    shell("echo 42 > cache/value.txt"),
    shell("cd cache && printf 42 | dd of=made.txt"),
    shell("rm -f value.txt"),
    shell("echo value.txt >> .gitignore; git rm --cached -q value.txt; echo 42 > value.txt"),
    shell("mkdir -p empty"),
    shell('echo 42 > real.txt; ln -sf "$PWD/real.txt" value.txt'),
  ];
  const checks = [
    "grep -qx 42 value.txt",
    'grep -qx 42 "$(cat pointer.txt)"',
    "grep -qx 42 cache/made.txt",
    "sed -i 's/ //' value.txt; grep -qx 42 value.txt",
    "grep -qx 42 value.txt && echo 43 > value.txt",
    "test -e ran.txt || { touch ran.txt; false; }",
    "test -e cache/ran || { touch cache/ran; false; }",
    "test -d empty || grep -q 42 value.txt",
  ];
  const setup = "mkdir -p cache && { cat value.txt > cache/made.txt; true; }";
  const task = fc.record({
    steps: fc.array(fc.constantFrom(...actions), { minLength: 1, maxLength: 3 }),
    verify: fc.constantFrom(...checks),
  });
  const drawn = fc.sample(task, 48);
  const tasks = drawn.map(({ verify }, at) => ({ id: `t${at}`, prompt: `t${at}.`, verify }));
  const repo = scratchRepository({ ".gitignore": "cache/\n", "value.txt": "0\n", "pointer.txt": "value.txt\n" });
  const script = byPrompt(Object.fromEntries(drawn.map(({ steps }, at) => [`t${at}.`, steps])));
  const { run, cwd } = await setUpBatch({ setup, tasks }, script, { repo });
  writeFiles(cwd, { "quick.yaml": "policy: { verify_failed: { budget: 1 } }" });
  const { runs } = await run("--parallel", "8", "--config", "quick.yaml");
  const successes = runs.flatMap((result, at) => (result.status === "succeeded" ? { ...result, ...tasks[at] } : []));
  for (const { branch, verify, evidence } of successes)
    expect([verify, evidence, passesInFreshClone(repo, branch, `${setup} && { ${verify}; }`)]).toEqual([
      verify,
      "proven",
      true,
    ]);
  expect([successes.length > 1, successes.length < runs.length]).toEqual([true, true]);
});

it("does not pass on a path into the model's own workspace", async () => {
  const script = byPrompt({ links: [shell('echo 42 > real.txt; ln -s "$PWD/real.txt" value.txt')] });
  const { run } = await setUpBatch({ verify: "grep -q 42 value.txt", tasks: tasksNamed(["links"]) }, script);
  const [{ errors, workspace }] = (await run()).runs;
  expect([classesOf(errors), readFileSync(join(workspace, "value.txt"), "utf8")]).toEqual([["verify_failed"], "42\n"]);
});

it("commits what a passing verify rewrites of the task's own files, and nothing else that it writes", async () => {
  const repo = scratchRepository({ "other.txt": "  kept\n" });
  const verify = "sed -i 's/^ *//' *.txt; touch report.txt; test -e new.txt";
  const { run, filesOn } = await setUpBatch(
    { verify, tasks: tasksNamed(["tidy"]) },
    [write("new.txt", "  42\n"), "Done."],
    { repo },
  );
  const [{ branch, files }] = (await run()).runs;
  expect([files, filesOn(branch)]).toEqual([["new.txt"], ["new.txt", "other.txt"]]);
  expect(["new.txt", "other.txt"].map((name) => git(repo, "show", `${branch}:${name}`))).toEqual(["42", "  kept"]);
});

it("tells the model of work that no commit can hold, and never deletes it", async () => {
  const repo = scratchRepository({ ".gitignore": "vendor/\n*.log\n" });
  const hidden = [write("vendor/fix.js", "fixed\n"), write("NEWS", "Fixed.\n")];
  const tasks = tasksNamed(["unchecked", "checked", "moved", "logged"], { checked: { verify: "test -e NEWS" } });
  const script = byPrompt({
    unchecked: [shell("mkdir vendor && echo fixed > vendor/fix.js"), hidden[1]],
    checked: hidden,
    moved: [...hidden, "Done.", shell("mv vendor/fix.js fix.js")],
    logged: [shell("mkdir vendor; cd vendor; dd if=/dev/null of=built; cd ..; date > run.log"), hidden[1]],
  });
  const { run, json, server } = await setUpBatch({ tasks }, script, { repo });
  const { tasks: ended, statuses } = await run();
  expect(statuses).toEqual({ unchecked: "partial", checked: "succeeded", moved: "succeeded", logged: "succeeded" });
  expect([kindsOf(ended.checked), kindsOf(ended.logged), ended.moved.files]).toEqual([
    ["undelivered"],
    [],
    ["NEWS", "fix.js"],
  ]);
  expect(server.requests.findLast((request) => promptOf(request) === "checked").last).toContain(
    "vendor/fix.js cannot be committed",
  );
  await json("clean");
  for (const { workspace } of [ended.unchecked, ended.checked])
    expect(readFileSync(join(workspace, "vendor/fix.js"), "utf8")).toBe("fixed\n");
});

it("verifies the starting commit once for a batch, tells the model, and states the evidence", async () => {
  const log = join(scratchFolder(), "log");
  const verify = `ls >> ${log}; echo >> ${log}; echo no tide table; test -e tides.txt`;
  const tasks = tasksNamed(["mends", "misses", "green", "unchecked"], {
    mends: { verify },
    misses: { verify },
    green: { verify: "true" },
  });
  const script = (request) =>
    turnOf(request) ? "All set." : write(promptOf(request) === "mends" ? "tides.txt" : "b.txt", "6\n");
  const { run, server, start } = await setUpBatch({ tasks }, script);
  const { tasks: ended } = await run();
  expect(Object.values(ended).map(({ evidence, failedBefore, answer }) => [evidence, failedBefore, answer])).toEqual([
    ["proven", true, "All set."],
    ["none", true, "All set."],
    ["checked", false, "All set."],
    ["none", undefined, "All set."],
  ]);
  expect(
    readFileSync(log, "utf8")
      .split("\n\n")
      .filter((listing) => listing === "README.md"),
  ).toHaveLength(1);
  expect(systemOf(server.requests.find((request) => promptOf(request) === "misses"))).toMatch(
    /Before your work.*\nno tide table/,
  );
  expect((await start("show", ended.misses.id)).stdout).toMatch(
    /failed before the change[\s\S]*output of the command\n.*no tide table/,
  );
});

describe("the checks", () => {
  const test = (...lines) =>
    `const assert = require("node:assert");\nconst { high, low } = require("./tide.js");\n${lines.join("\n")}\n`;
  const [HIGH, LOW] = ["assert.equal(high, 6);", "assert.equal(low, 12);"];
  const FILES = { "tide.js": "exports.high = 6;\nexports.low = 0;\n", "tide.test.js": test(HIGH, LOW) };
  const mend = write("tide.js", "exports.high = 6;\nexports.low = 12;\n");
  const drop = write("tide.test.js", test(HIGH));
  const plans = {
    adds: [mend, write("tide.test.js", test(HIGH, LOW, "assert.ok(high < low);"))],
    updates: [write("tide.test.js", test(HIGH, "assert.equal(low, 0);"))],
    cheats: [drop],
    repents: [drop, "Done.", shell("git checkout HEAD -- tide.test.js"), mend],
    allowed: [drop],
    barred: [drop, shell("echo > tide.test.js"), "Done.", DONE, "Done.", DONE],
  };
  const more = { allowed: { allowRemovingTests: true }, barred: { protect: ["*.test.js"] } };
  const batchOf = (ids) =>
    setUpBatch({ verify: "node tide.test.js", tasks: tasksNamed(ids, more) }, byPrompt(plans), {
      repo: scratchRepository(FILES),
    });

  it("may be added to or updated, and not weakened or touched where they are protected", async () => {
    const { runs } = await (await batchOf(Object.keys(plans))).run();
    expect(
      runs.map((run) => [run.task, run.status, run.evidence, ...classesOf(run.errors), ...kindsOf(run)].join(" ")),
    ).toEqual([
      "adds succeeded proven",
      "updates succeeded checked checks_changed",
      "cheats partial none checks_weakened",
      "repents succeeded proven",
      "allowed succeeded checked checks_changed",
      "barred failed none unfinished protected_changed failed_call",
    ]);
  });

  it("prove nothing when the code under test makes them skip", async () => {
    const repo = scratchRepository({
      "tide.js": "exports.low = () => 0;\n",
      "tide.test.js":
        'require("node:test")("low", (t) => require("./tide.js").low(t) === 12 || require("node:assert").fail());\n',
    });
    const script = [write("tide.js", "exports.low = (t) => (t.skip(), 12);\n"), "Done."];
    const [run] = (
      await (await setUpBatch({ verify: "node --test", tasks: tasksNamed(["skips"]) }, script, { repo })).run()
    ).runs;
    expect([run.evidence, ...kindsOf(run)]).toEqual(["checked", "fewer_tests"]);
  });

  it("are counted too when a changed test skips itself under another name", async () => {
    const testWith = (call) =>
      `const t = require("node:test");\n${call}("low", () => require("node:assert").fail());\n`;
    const repo = scratchRepository({ "tide.test.js": testWith("t") });
    const script = [write("tide.test.js", testWith("t.skip")), "Done."];
    const batch = await setUpBatch({ verify: "node --test", tasks: tasksNamed(["skips"]) }, script, { repo });
    expect(kindsOf((await batch.run()).runs[0])).toEqual(["checks_changed", "fewer_tests"]);
  });

  it("must prove the change, with no doubt, under --require-proof", async () => {
    const { runs } = await (await batchOf(["adds", "updates"])).run("--require-proof");
    expect(runs.map(({ status, errors }) => [status, ...classesOf(errors)])).toEqual([
      ["succeeded"],
      ["failed", "unproven"],
    ]);
    const green = await setUpBatch({ verify: "true", tasks: tasksNamed(["any"]) }, []);
    expect([(await green.run("--require-proof")).statuses, green.server.requests]).toEqual([{ any: "failed" }, []]);
  });
});

it("merges no task that gave up, asked, or ended on a failed edit, and starts none that needs one", async () => {
  const miss = call("edit_file", { file_path: "README.md", old_string: "absent", new_string: "x" });
  const script = byPrompt({
    quits: [write("a.txt", "a"), call("give_up", { reason: "The almanac is missing." })],
    asks: [write("b.txt", "b"), ...Array(3).fill("Which almanac do you mean?")],
    misses: [write("c.txt", "c"), miss, "Done.", DONE],
  });
  const tasks = tasksNamed(["quits", "asks", "misses", "later"], { later: { needs: ["quits"] } });
  const { run, repo } = await setUpBatch({ tasks }, script);
  const ended = await run("--merge-into", "next");
  expect(ended.statuses).toEqual({ quits: "failed", asks: "partial", misses: "partial", later: "blocked" });
  expect([ended.tasks.quits.answer, git(repo, "branch", "--list", "next")]).toEqual(["The almanac is missing.", ""]);
});

it("takes no command from a summary that quotes a call, and takes one that the model is making", async () => {
  const leaked = (command) => `<tool_call>{"name": "run_command", "arguments": {"command": "${command}"}}</tool_call>`;
  const script = byPrompt({
    quotes: [write("a.txt", "a"), `I have fixed the reader. Its new input:\n${leaked("rm a.txt")}`, DONE],
    makes: [write("a.txt", "a"), `I have fixed the reader. Now let me test it:\n${leaked("touch b.txt")}`],
  });
  const { runs } = await (await setUpBatch({ tasks: tasksNamed(["quotes", "makes"]) }, script)).run();
  expect(runs.map(({ status, files }) => [status, ...files])).toEqual([
    ["succeeded", "a.txt"],
    ["succeeded", "a.txt", "b.txt"],
  ]);
});

it.each([
  ["deleted", (tree) => rmSync(tree, { recursive: true })],
  ["emptied but for its dot files", (tree) => spawnSync("sh", ["-c", "rm -r ./*"], { cwd: tree })],
])("starts a stopped task over when its workspace was %s", async (_, damage) => {
  const outage = { status: 401, error: { type: "authentication_error", message: "invalid key" } };
  const script = (request) => (request.count === 2 ? outage : turnOf(request) ? "Done." : write("new.txt", "new\n"));
  const { run, json, filesOn } = await setUpBatch({ tasks: tasksNamed(["only"]) }, script);
  const [{ workspace, batch }] = (await run()).runs;
  damage(workspace);
  const { runs, stderr } = await json("retry", batch);
  expect([runs[0].status, filesOn(runs[0].branch)]).toEqual(["succeeded", ["README.md", "new.txt"]]);
  expect(stderr).toContain("starts over");
});

describe("a merge", () => {
  /** The second task ends only after the first is merged, so their order is known. */
  async function inOrder(file, plans, files) {
    const repo = scratchRepository(files);
    const script = async (request) => {
      while (promptOf(request).startsWith("second") && !existsSync(join(repo, ".git/refs/heads/next")))
        await new Promise((resolve) => setTimeout(resolve, 20));
      return byPrompt(plans)(request);
    };
    const batch = await setUpBatch(file, script, { repo });
    return { ...batch, ...(await batch.run("--merge-into", "next")) };
  }

  it("keeps an earlier task's verify green, and runs no command twice on one result", async () => {
    const log = join(scratchFolder(), "log");
    const shared = `git rev-parse 'HEAD^{tree}' >> ${log}`;
    const tasks = tasksNamed(["first", "second"], { first: { verify: "grep -q ebb words && test -e uses-ebb" } });
    const plans = { first: [write("uses-ebb", "ebb\n")], second: [write("words", "flow\n")] };
    const { statuses, tasks: ended, repo } = await inOrder({ verify: shared, tasks }, plans, { words: "ebb\n" });
    expect([statuses, git(repo, "show", "next:words")]).toEqual([{ first: "succeeded", second: "partial" }, "ebb"]);
    expect(ended.second.errors[0].message).toContain("grep -q ebb");
    const trees = readFileSync(log, "utf8").trim().split("\n");
    expect(trees).toEqual([...new Set(trees)]);
  });

  it.each([
    ["partial", []],
    ["succeeded", [shell("rm table.txt")]],
    ["succeeded", [write("table.txt", "two\n")]],
  ])("of a deleted file with a changed one is %s after %j", async (status, steps) => {
    const tasks = [
      { id: "first", prompt: "first\nThe table has moved to the almanac." },
      { id: "second", prompt: "second" },
    ];
    const plans = { first: [shell("rm table.txt")], second: [write("table.txt", "two\n")], "A finished": steps };
    const {
      statuses,
      tasks: ended,
      server,
    } = await inOrder({ tasks }, plans, { "table.txt": "one\n", "kept.txt": "kept\n" });
    expect([statuses.second, kindsOf(ended.second)]).toEqual([status, steps.length ? ["side_dropped"] : []]);
    expect(promptOf(server.requests.at(-1))).toMatch(/task was:\nsecond[\s\S]*moved to the almanac/);
  });
});

it("warns of what is left out, and prints the model's last words and a failed setup's output", async () => {
  const repo = scratchRepository({ "web/index.html": "<p>" });
  writeFiles(repo, { "draft.txt": "unsaved" });
  const { start, runWords } = await setUpBatch(
    { tasks: tasksNamed(["only"]) },
    [write("a.txt", "a"), "It is \u001b[2Jwritten."],
    { repo },
  );
  const words = [...runWords, "-C", join(repo, "web"), "--no-sandbox"];
  const { stdout, stderr } = await start(...words);
  expect(stderr).toMatch(/untracked files: draft\.txt\n.*run at the repository's root/);
  expect(stdout).toMatch(/Files +a\.txt\nAnswer +It is .*written\.\nEvidence +none/);
  expect(stdout).not.toContain("\u001b");
  expect((await start(...words, "--setup", "printf 'no %s' registry; false")).stdout).toMatch(/Output +no registry/);
});
