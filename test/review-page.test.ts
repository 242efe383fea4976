// `unloop serve` in a real browser. Only the model is scripted.
import { existsSync } from "node:fs";
import { request } from "node:http";
import { chromium } from "playwright-core";
import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from "vitest";
import { serveReview } from "../src/review/web/server.js";
import { byPrompt, setUpBatch, tasksNamed, write } from "./support/batch.js";
import { unloop } from "./support/cli.js";
import { png } from "./support/media.js";
import { calls, DELEGATES, delegate, LOOKS, look, runScript, SCRIPTS, says, scratchJournal } from "./support/runs.js";

const CHROMIUM = [process.env.UNLOOP_TEST_CHROMIUM, "/usr/bin/chromium"].find((path) => path && existsSync(path));
const isSkipped = !CHROMIUM && !process.env.CI;
if (isSkipped) process.stderr.write('Skipped "in a browser": set UNLOOP_TEST_CHROMIUM to the path of Chromium\n');

async function serve(home, env = {}) {
  const server = unloop(["serve", "--port", "0"], { home, env });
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
    const url = await serve(journal.home);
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
  });

  it("renders hostile text as text, and fits a narrow screen", async () => {
    const hostile = `"><img id="planted" src=x onerror=alert(1)></pre><script>alert(2)</script>${"x".repeat(300)}`;
    const journal = await scratchJournal();
    const script = () => ({ ...calls({ [hostile]: hostile }, hostile), text: hostile });
    const failed = await runScript(journal, script, { prompt: hostile, modelId: hostile });
    const answered = await runScript(journal, [says(hostile)]);
    const { fingerprint } = (await journal.readRun(failed.id)).run;
    const url = await serve(journal.home);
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
    const server = await serveReview({ journal, durationMs: () => 1000 }, { port: 0, report: expect.unreachable });
    onTestFinished(() => server.close());
    const page = await open(new URL(`runs/${id}?turn=1`, server.url).href);

    await page.locator("#turn-1").getByRole("link", { name: "Do a part" }).click();
    await page.locator("#turn-1 summary", { hasText: "look" }).click();
    expect(await page.locator("img").evaluate((image) => image.decode().then(() => image.naturalWidth))).toBe(40);
    const [download] = await Promise.all([page.waitForEvent("download"), page.getByText("Download drawing").click()]);
    expect(download.suggestedFilename()).toMatch(/\.bin$/);
    expect(await page.getByRole("link", { name: "Write a.txt" }).getAttribute("href")).toBe(`/runs/${id}`);
  });

  it("shows a failed task's diff, and retries it", async () => {
    const plans = { one: [write("one.txt", "wrong\n")] };
    const batch = await setUpBatch({ verify: "grep -q right one.txt", tasks: tasksNamed(["one"]) }, byPrompt(plans));
    const { tasks } = await batch.run();
    const page = await open(new URL(`runs/${tasks.one.id}`, await serve(batch.home)).href);
    expect(await page.locator(".diff .added").innerText()).toContain("+wrong");

    plans.one = [write("one.txt", "right\n")];
    await page.getByRole("button", { name: "Retry" }).click();
    const statuses = async () => (await batch.json("status")).statuses;
    await vi.waitFor(async () => expect(await statuses()).toEqual({ one: "succeeded" }), { timeout: 40_000 });
  });
});

it("refuses a foreign Host or Origin, and asks for its token once it has one", async () => {
  const { home } = await scratchJournal();
  const token = "a-token-for-this-test-only";
  const [open, locked] = await Promise.all([serve(home), serve(home, { UNLOOP_TOKEN: token })]);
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
});
