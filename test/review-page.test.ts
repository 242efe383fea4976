// `unloop serve` in a real browser. Only the model is scripted.
import { EventEmitter, once } from "node:events";
import { existsSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { chromium } from "playwright-core";
import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from "vitest";
import { backgroundActions } from "../src/cli/background-jobs.js";
import { reportBatch } from "../src/queue/reports.js";
import { buildReview } from "../src/review/review.js";
import { byPrompt, promptOf, setUpBatch, tasksNamed, write } from "./support/batch.js";
import { unloop } from "./support/cli.js";
import { png } from "./support/media.js";
import { describePostgres, scratchDatabase } from "./support/postgres.js";
import { pageText, servePage } from "./support/review-page.js";
import {
  calls,
  DELEGATES,
  delegate,
  LOOKS,
  look,
  runScript,
  SCRIPTS,
  says,
  scratchJournal,
  storeRun,
} from "./support/runs.js";
import { git, scratchFolder } from "./support/scratch.js";

const CHROMIUM = [process.env.UNLOOP_TEST_CHROMIUM, "/usr/bin/chromium"].find((path) => path && existsSync(path));
const isSkipped = !CHROMIUM && !process.env.CI;
if (isSkipped) process.stderr.write('Skipped "in a browser": set UNLOOP_TEST_CHROMIUM to the path of Chromium\n');

async function serve(home, env = {}) {
  const server = unloop(["serve", "--port", "0"], { home, env, cwd: scratchFolder() });
  onTestFinished(() => server.kill() && server.then(() => {}));
  return JSON.parse((await server.iterable().next()).value).url;
}

describe.skipIf(isSkipped)("in a browser", () => {
  const shared = {};
  beforeAll(async () => {
    shared.browser = await chromium.launch({ executablePath: CHROMIUM });
  });
  afterAll(() => shared.browser.close());

  /** A page that fails the test if it logs an error, opens a dialog, or asks any other server for anything. */
  async function open(url) {
    const page = await shared.browser.newPage();
    const surprises = [];
    page.on("pageerror", (error) => surprises.push(error.message));
    page.on("dialog", (dialog) => surprises.push(dialog.message()));
    page.on("request", (sent) => sent.url().startsWith(new URL(url).origin) || surprises.push(sent.url()));
    onTestFinished(() => page.close().then(() => expect(surprises).toEqual([])));
    await page.goto(url);
    return page;
  }

  it("goes from the overview to a group to the bad turn, resolves it, and sees it regress", async () => {
    const journal = await scratchJournal();
    const url = await servePage(journal);
    await runScript(journal, SCRIPTS.stuck);
    const page = await open(url);

    await page.keyboard.press("j");
    await page.keyboard.press("Enter");
    await page.getByRole("heading", { name: /replace_file lacks content/, level: 1 }).waitFor();
    await page.getByRole("link", { name: "Open the run" }).click();
    const turn = page.locator("details[open]");
    expect(await turn.getAttribute("id")).toBe("turn-2");
    expect(await turn.innerText()).toMatch(/raw reply.*"a\.txt".*invalid_arguments.*precise_error/is);

    await page.getByRole("link", { name: "See its group" }).click();
    await page.getByRole("button", { name: "Resolve" }).click();
    await page.getByRole("button", { name: "Reopen" }).waitFor();
    await page.goto(url);
    await page.getByText("Nothing to review").waitFor();

    await runScript(journal, SCRIPTS.stuck);
    await page.reload();
    expect(await page.locator(".groups .badge").textContent()).toMatch(/regressed/i);

    await storeRun(journal, { errors: [{ class: "refusal", message: "the model refused" }] });
    await page.reload();
    const states = async () => (await buildReview(journal.db, { sinceMs: 3_600_000 })).groups.map(({ state }) => state);
    const { x, y } = await page.getByRole("button", { name: "Resolve" }).first().boundingBox();
    await page.mouse.click(x + 8, y + 8);
    await page.getByRole("button", { name: "Undo" }).waitFor();
    await page.mouse.click(x + 8, y + 8);
    expect(await states()).toEqual(["new", "resolved"]);
    await page.keyboard.press("k");
    await page.keyboard.press("u");
    await page.locator(".marked").waitFor({ state: "detached" });
    expect(await states()).toEqual(["regressed", "new"]);
  });

  it("renders hostile text as text, and fits a narrow screen", async () => {
    const hostile = `"><img id="planted" src=x onerror=alert(1)></pre><script>alert(2)</script>${"x".repeat(300)}`;
    const journal = await scratchJournal();
    const script = () => ({ ...calls({ [hostile]: hostile }, hostile), text: hostile });
    const failed = await runScript(journal, script, { prompt: hostile, modelId: hostile });
    const answered = await runScript(journal, [says(hostile)]);
    const { fingerprint } = (await journal.readRun(failed.id)).run;
    const url = await servePage(journal);
    const page = await open(url);
    await page.setViewportSize({ width: 380, height: 800 });
    const searched = `runs?q=${encodeURIComponent(hostile)}`;
    for (const path of [
      "",
      searched,
      "remedies",
      `groups/${fingerprint}`,
      `runs/${failed.id}`,
      `runs/${answered.id}`,
    ]) {
      await page.goto(new URL(path, url).href);
      expect(await page.content(), path).toContain("onerror=alert(1)");
      expect(await page.locator("#planted, body script").count(), path).toBe(0);
      expect(await page.evaluate(() => document.documentElement.scrollWidth), path).toBeLessThanOrEqual(380);
    }
  });

  it("goes from a run to its sub-agent and back, and shows pictures but no markup and nothing remote", async () => {
    const journal = await scratchJournal();
    const tools = [
      look(
        { type: "image", mediaType: "image/png", data: png(40, 30) },
        { type: "image", mediaType: "image/svg+xml", name: "drawing", data: Buffer.from("<svg onload='alert(1)'/>") },
        { type: "image", mediaType: "image/png", url: "http://127.0.0.1:9/remote.png" },
      ),
    ];
    const { id } = await runScript(journal, DELEGATES, { tools: [delegate(LOOKS, { tools })] });
    const page = await open(new URL(`runs/${id}?turn=1`, await servePage(journal)).href);

    await page.locator("#turn-1").getByRole("link", { name: "Do a part" }).click();
    await page.locator("#turn-1 summary", { hasText: "look" }).click();
    expect(await page.locator("img").evaluate((image) => image.decode().then(() => image.naturalWidth))).toBe(40);
    const [download] = await Promise.all([page.waitForEvent("download"), page.getByText("Download drawing").click()]);
    expect(download.suggestedFilename()).toMatch(/\.bin$/);
    expect(await page.getByRole("link", { name: "Write a.txt" }).getAttribute("href")).toBe(`/runs/${id}`);
  });

  it("follows a batch, retries one task and only that one, and turns feedback into a commit", async () => {
    const gate = join(scratchFolder(), "gate");
    const plans = { one: [write("one.txt", "wrong\n")], after: [write("after.txt", "after\n")] };
    const script = (request) => {
      if (promptOf(request) === "slow") return new Promise(() => {});
      if (request.last.includes("Say it twice")) return write("one.txt", "right\nright\n");
      return byPrompt(plans)(request);
    };
    const tasks = tasksNamed(["one", "after", "slow", "later"], {
      one: { verify: "grep -q right one.txt", limits: { turns: 6 } },
      after: { needs: ["one"] },
    });
    const batch = await setUpBatch({ setup: `until [ -e ${gate} ]; do sleep 0.05; done`, tasks }, script);
    const running = batch.start(...batch.runWords, "--no-sandbox", "--parallel", "1");
    onTestFinished(() => running.kill() && running.then(() => {}));
    const page = await open(new URL("live", await serve(batch.home)).href);
    const row = (task) => page.locator("tr", { hasText: `${task}: ${task}` });
    const reads = (task, text) => row(task).filter({ hasText: text }).waitFor();

    await reads("one", /Running.*Setting up/s);
    await reads("after", /Queued.*needs one/s);
    writeFileSync(gate, "");
    await reads("slow", "Waiting for the model");
    await reads("one", /Failed.*grep -q right/s);
    await reads("after", "Blocked");
    running.kill("SIGINT");
    await running;
    await reads("later", "Waiting for the batch to be resumed");

    const asked = batch.server.requests.length;
    plans.one = [write("one.txt", "right\n")];
    await row("one").getByRole("button", { name: "Retry" }).dblclick();
    await reads("after", "Succeeded");
    expect(batch.server.requests.slice(asked).map((request) => promptOf(request))).toEqual([
      "one",
      "one",
      "after",
      "after",
    ]);
    await row("later").getByRole("button", { name: "Cancel" }).click();
    await page.getByRole("button", { name: "Yes, cancel" }).click();
    await reads("later", "Cancelled");
    await reads("slow", "Queued");

    await row("one").getByRole("link").click();
    expect(await page.locator(".diff .added").innerText()).toContain("+right");
    expect(await page.locator("#result").innerText()).toMatch(/Proven.*Done\./s);
    const branch = await page.getByText(/^unloop\/one/).innerText();
    await page.getByLabel("Feedback").fill("Say it twice");
    await page.getByRole("button", { name: "Send feedback" }).click();
    await page.waitForURL(/batches/);
    await reads("one", "Succeeded");
    expect(git(batch.repo, "log", "--format=%s", `main..${branch}`).split("\n")).toEqual(["Say it twice", "one"]);
    expect(batch.server.requests.filter((request) => promptOf(request) === "slow")).toHaveLength(1);
  }, 120_000);

  it("keeps the reader's place while a run goes on, and when it ends", async () => {
    const journal = await scratchJournal();
    const gate = new EventEmitter();
    const long = calls({ file_path: "a.txt", content: "line\n".repeat(100) });
    const script = async (_, count) => (count === 1 ? long : (await once(gate, "open")) && says("All written."));
    const ended = runScript(journal, script, { id: "followed" });
    await vi.waitFor(async () => expect((await journal.readRun("followed")).events.at(-1).turn).toBe(2), 10_000);
    const page = await open(new URL("runs/followed?turn=1", await servePage(journal)).href);
    const text = page.locator("#turn-1 pre", { hasText: "line\nline" });
    await text.evaluate((block) => block.scrollTo(0, 300));
    await page.getByRole("link", { name: "Runs" }).last().focus();

    gate.emit("open");
    await ended;
    await page.locator("header .badge", { hasText: "Succeeded" }).waitFor();
    expect(await text.evaluate((block) => [block.scrollTop, document.activeElement.textContent])).toEqual([
      300,
      "Runs",
    ]);
  });
});

describePostgres("on PostgreSQL", () => {
  it("retries one task of a paused batch, once, however often the form is sent", async () => {
    const store = await scratchDatabase();
    const refusal = { status: 401, error: { type: "authentication_error", message: "no such key" } };
    const plans = { one: [refusal], other: [refusal] };
    const batch = await setUpBatch({ tasks: tasksNamed(["one", "other"]) }, byPrompt(plans));
    const { tasks } = await batch.run("--store", store, "--parallel", "1");
    const journal = await scratchJournal({ home: batch.home, store });
    const url = await servePage(journal, backgroundActions(journal, store, expect.unreachable));

    plans.one = [write("one.txt", "one\n")];
    const send = () => fetch(new URL(`jobs/${tasks.one.job}/retry`, url), { method: "POST", redirect: "manual" });
    expect((await Promise.all([send(), send()])).map(({ status }) => status)).toEqual([303, 303]);
    const statuses = async () => (await reportBatch(journal, tasks.one.batch)).tasks.map(({ status }) => status);
    await vi.waitFor(async () => expect(await statuses()).toEqual(["succeeded", "paused"]), 40_000);
    expect(batch.server.requests.map(promptOf)).toEqual(["one", "one", "one"]);
    expect(await pageText(journal, "/")).toMatch(/no such key/);
  });
});

it("refuses a foreign Host or Origin, and asks for its token once it has one", async () => {
  const journal = await scratchJournal();
  const token = "a-token-for-this-test-only";
  const [open, locked] = await Promise.all([servePage(journal), serve(journal.home, { UNLOOP_TOKEN: token })]);
  const statusOf = (url, headers = {}) =>
    new Promise((resolve) => request(url, { headers }, (response) => resolve(response.resume().statusCode)).end());
  const statuses = [
    statusOf(open),
    statusOf(open, { host: "rebound.example" }),
    statusOf(open, { origin: "https://other.example" }),
    statusOf(locked),
    statusOf(locked, { authorization: `Bearer ${token}` }),
  ];
  expect(await Promise.all(statuses)).toEqual([200, 403, 403, 401, 200]);

  const post = (path, fields, headers) =>
    fetch(new URL(path, locked), { method: "POST", body: new URLSearchParams(fields), headers, redirect: "manual" });
  const expired = await post("groups/abcd/mark", { mark: "resolved", back: "/runs" });
  expect(await expired.text()).toContain('name="back" value="/runs"');
  const first = await post("sign-in", { token, back: "/runs" });
  const secondTab = await post(
    "sign-in",
    { token, back: "/live" },
    { cookie: first.headers.get("set-cookie").split(";")[0] },
  );
  expect([first, secondTab].map(({ headers }) => headers.get("location"))).toEqual(["/runs", "/live"]);
});
