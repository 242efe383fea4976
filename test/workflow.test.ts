// From a goal to pull requests, with real git, a bare repository and a stand-in for gh. Only the model is scripted.
import { readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";
import { expect, it } from "vitest";
import { readTasksFile } from "../src/jobs/tasks-file/read.js";
import { byPrompt, setUpBatch, shell, tasksNamed, write } from "./support/batch.js";
import { modelFlags, unloop } from "./support/cli.js";
import { call } from "./support/desk.js";
import { png } from "./support/media.js";
import { git, scratchFolder, scratchRepository } from "./support/scratch.js";

function withForge(files) {
  const [repo, folder] = [scratchRepository(files), scratchFolder()];
  const [remote, state] = [join(folder, "remote.git"), join(folder, "pulls.json")];
  git(folder, "clone", "--quiet", "--bare", repo, remote);
  git(repo, "remote", "add", "origin", remote);
  git(repo, "fetch", "--quiet", "origin");
  symlinkSync(resolve("test/support/gh.mjs"), join(folder, "gh"));
  const env = { PATH: folder + delimiter + process.env.PATH, GH_STATE: state, GH_REMOTE: remote };
  return { repo, remote, state, env, pulls: () => JSON.parse(readFileSync(state, "utf8")) };
}

const sent = (request) => JSON.stringify(request.history);
const inOrder = (steps) => () => steps.shift() ?? "Done.";

it("plans a goal, and sends back a plan that could not be run", async () => {
  const repo = scratchRepository({ "src/tide.js": "high\n", ".gitignore": ".env\n" });
  writeFileSync(join(repo, ".env"), "not for the model");
  const task = { id: "low", prompt: "Add low water: see #12.\nKeep it short.", verify: "! grep -q high src/tide.js" };
  const plans = [
    [{ ...task, needs: ["hihg"] }],
    [{ ...task, verify: "npm test || true" }],
    [task, { id: "docs", prompt: "Say so.", needs: ["low"] }],
  ];
  const batch = await setUpBatch(
    {},
    [call("read_file", { file_path: ".env" }), ...plans.map((tasks) => JSON.stringify({ tasks }))],
    { repo },
  );
  const words = ["plan", "Low water", "--output", "plan.yaml", "-C", repo, ...modelFlags(batch.server)];
  expect(await batch.json(...words)).toMatchObject({ exitCode: 0, status: "succeeded" });
  const { requests } = batch.server;
  expect(requests[0].body.tools.map((tool) => tool.function.name)).toEqual([
    "read_file",
    "list_files",
    "search",
    "give_up",
  ]);
  expect(
    requests
      .slice(1)
      .map(({ last }) => last)
      .join(),
  ).toMatch(/does not exist.*unknown id \\"hihg.*cannot fail/);
  expect(readTasksFile(join(batch.cwd, "plan.yaml"), expect.fail).tasks).toMatchObject([task, { needs: ["low"] }]);
  expect((await batch.json(...words)).error.message).toContain("--force");
});

it("opens one pull request, a draft until a revision succeeds, and lets the blocked task follow", async () => {
  const { repo, remote, state, env, pulls } = withForge({ "a.txt": "0\n" });
  writeFileSync(`${state}.loses`, "");
  const steps = [write("a.txt", "1\n"), call("give_up", { reason: "Which port? Ask @team, closes #3." })];
  const file = {
    tasks: tasksNamed(["port", "docs"], { port: { verify: "grep -q 2 a.txt" }, docs: { needs: ["port"] } }),
  };
  const batch = await setUpBatch(file, inOrder(steps), { repo, env });
  const first = await batch.run("--pr");
  const { branch } = first.tasks.port;
  expect(first.statuses).toEqual({ port: "failed", docs: "blocked" });
  expect(pulls()).toMatchObject([
    { head: branch, base: "main", isDraft: true, body: expect.stringContaining("closes (see #3)") },
  ]);
  writeFileSync(state, JSON.stringify(pulls().map((pull) => ({ ...pull, body: `A person's words.\n${pull.body}` }))));

  steps.push(write("a.txt", "2\n"), "Use the port of Dover\n\nIt is the second.", write("b.txt", "b"), "Done.");
  const asked = batch.server.requests.length;
  const second = await batch.json("revise", "port", "Dover.");
  expect([second.exitCode, second.statuses]).toEqual([0, { port: "succeeded", docs: "succeeded" }]);
  expect(second.tasks.port).toMatchObject({ branch, evidence: "proven", pullRequest: pulls()[0].url });
  expect(sent(batch.server.requests[asked])).toMatch(/"port".*replace_file.*Which port.*Dover/);
  expect(sent(batch.server.requests.at(-1))).toContain("port changed a.txt. Its engineer said: Use the port of Dover");
  expect(git(remote, "log", "--format=%s", `main..${branch}`)).toBe("Use the port of Dover\nUnfinished: port");
  expect(pulls()).toMatchObject([
    { isDraft: false, body: expect.stringMatching(/^A person's words.*proven.*Cost.*Dover/s) },
    { isDraft: false },
  ]);
  expect(pulls()[0].body).not.toContain("draft");

  steps.push(write("c.txt", "c"), "Done.");
  const third = await batch.json("revise", first.tasks.port.id, "Add c.");
  expect(third.tasks.port).toMatchObject({ status: "succeeded", branch, files: ["c.txt"], evidence: "proven" });
  expect(sent(batch.server.requests.at(-1))).toMatch(/Which port.*Dover.*It is the second.*Add c/);
  expect([git(remote, "rev-list", "--count", `main..${branch}`), pulls().length]).toEqual(["3", 2]);
});

it("does not let a revision pass on what the run before it was refused for", async () => {
  const repo = scratchRepository({ "check.sh": "exit 1\n" });
  const steps = [shell("echo 'exit 0' > check.sh")];
  const batch = await setUpBatch(
    { verify: "sh check.sh", protect: ["check.sh"], tasks: tasksNamed(["a"]) },
    inOrder(steps),
    { repo },
  );
  expect((await batch.run()).statuses).toEqual({ a: "failed" });
  steps.push(write("other.txt", "x"));
  expect((await batch.json("revise", "a", "Try again.")).tasks.a).toMatchObject({
    status: "failed",
    errors: [{ class: "protected_changed" }],
  });
  git(repo, "switch", "--quiet", git(repo, "branch", "--list", "unloop/*").trim());
  expect((await batch.json("revise", "a", "Again.")).error.message).toContain("checked out");
});

it("has a reviewer send work back a bounded number of times, and counts what it uses", async () => {
  const verdicts = { good: [["b.txt is missing"], []], bad: [["no"], ["no"], ["no"]], mute: [] };
  const work = byPrompt({
    good: [write("a.txt", "a"), "Mine.", write("b.txt", "b")],
    bad: [write("a.txt", "a")],
    mute: [write("a.txt", "a")],
  });
  const script = (request) => {
    const [, name] = /The task was:\\n\\n(\w+)/.exec(sent(request)) ?? [];
    if (!name) return work(request);
    expect([
      request.body.model,
      /Mine|replace_file/.test(JSON.stringify(request.body)),
      sent(request).includes("+a"),
    ]).toEqual(["strict", false, true]);
    const problems = verdicts[name].shift();
    return problems ? JSON.stringify({ problems, verdict: problems.length ? "send_back" : "approve" }) : "Looks good!";
  };
  const batch = await setUpBatch({ tasks: tasksNamed(Object.keys(verdicts)) }, script);
  const { tasks } = await batch.run("--review-model", "compatible:strict");
  expect(tasks.good).toMatchObject({
    status: "succeeded",
    isReviewed: true,
    files: ["a.txt", "b.txt"],
    usage: { turns: 6, delegated: { turns: 2 } },
  });
  expect(tasks.bad).toMatchObject({
    status: "partial",
    isReviewed: false,
    errors: [{ class: "review_failed", count: 3 }],
  });
  expect(tasks.mute).toMatchObject({ status: "partial", errors: [{ class: "unreviewed" }] });
});

it("takes a task from stdin and a base, shows the model its seat, and streams the events", async () => {
  const repo = scratchRepository({ "web/AGENTS.md": "Use tabs here.", "web/shot.png": png(), "web/page.js": "page\n" });
  git(repo, "switch", "--quiet", "--create", "next");
  git(repo, "commit", "--quiet", "--allow-empty", "--message=Next");
  git(repo, "switch", "--quiet", "main");
  const read = (file_path) => call("read_file", { file_path });
  const blind = { status: 400, error: { type: "invalid_request_error", message: "image input is not supported" } };
  const steps = [
    read("web/page.js"),
    read("web/shot.png"),
    blind,
    write("$TMPDIR/try.js", "x"),
    write("web/page.js", "new\n"),
    "Done.",
  ];
  const { server, home } = await setUpBatch({}, steps, { repo });
  const words = ["run", "-", "-C", repo, "--base", "next", "--no-sandbox", "--events", "-", ...modelFlags(server)];
  const { stdout } = await unloop(words, { home, cwd: repo, input: "\uFEFFChange the page\r\n" });
  const events = stdout.split("\n").map((line) => JSON.parse(line));
  expect(events.map(({ type }) => type).join()).toMatch(/^started,.*call_started,call_finished.*,ended,result$/);
  const [run] = events.at(-1).runs;
  expect(run).toMatchObject({ status: "succeeded", files: ["web/page.js"] });
  expect(git(repo, "log", "--format=%s", `main..${run.branch}`)).toBe("Change the page\nNext");
  const [system, ...later] = server.requests.map(sent);
  expect(system).toMatch(/The clone is in \/.*The base branch is next.*web\/page.js/);
  expect(later.at(-1).split("Use tabs here.")).toHaveLength(2);
  expect([later[1].includes("image_url"), later[2].includes("cannot take pictures")]).toEqual([true, true]);
});

it("gives a task its own model", async () => {
  const tasks = tasksNamed(["a", "b"], { b: { model: "compatible:strong" } });
  const batch = await setUpBatch({ tasks }, () => "Nothing to do.");
  await batch.run("--allow-empty", "--parallel", "1");
  expect(batch.server.requests.map(({ body }) => body.model)).toEqual(["scripted", "strong"]);
});

it("holds a revision to a test that a person added to the branch", async () => {
  const repo = scratchRepository({ "test/a.test.js": 'require("node:test")("a", () => {});\n' });
  const steps = [write("a.txt", "a"), call("give_up", { reason: "Stuck." })];
  const batch = await setUpBatch(
    { verify: 'for f in test/*.js; do ! grep -q throw "$f" || exit 1; done', tasks: tasksNamed(["a"]) },
    inOrder(steps),
    { repo },
  );
  git(repo, "switch", "--quiet", (await batch.run()).tasks.a.branch);
  writeFileSync(
    join(repo, "test/b.test.js"),
    'const test = require("node:test");\ntest("b", () => { assert.throws(b); });\n',
  );
  git(repo, "add", "--all");
  git(repo, "commit", "--quiet", "--message=Add a test");
  git(repo, "switch", "--quiet", "main");
  steps.push(shell("rm test/b.test.js"));
  expect((await batch.json("revise", "a", "Make it pass.")).tasks.a).toMatchObject({
    status: "partial",
    errors: [{ class: "checks_weakened" }],
  });
});

it("holds a reviewer to the batch's limit, and pushes no secret", async () => {
  const { repo, env, remote } = withForge();
  const secret = "tide-table-0123456789";
  const steps = [
    write(".env.bak", `KEY=${secret}\n`),
    "Done.",
    ...["a", "b"].map((pattern) => call("search", { pattern })),
  ];
  const script = () => steps.shift() ?? '{"problems": [], "verdict": "approve"}';
  const batch = await setUpBatch({ tasks: tasksNamed(["a"]) }, script, { repo, env: { ...env, TIDE_API_KEY: secret } });
  expect((await batch.run("--review", "--pr", "--batch-tokens", "300")).pause.field).toBe("tokens");
  expect(batch.server.requests).toHaveLength(3);
  const { tasks } = await batch.json("resume", "--batch-tokens", "9000");
  expect(tasks.a).toMatchObject({
    status: "partial",
    isReviewed: true,
    errors: [{ message: expect.stringContaining("secret from the environment to .env.bak") }],
  });
  expect(git(remote, "branch", "--list", "unloop/*")).toBe("");
});
