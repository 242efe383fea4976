// The library with real servers and a real browser. Only the model is scripted.
import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { execaNode } from "execa";
import { chromium } from "playwright-core";
import { expect, it, onTestFinished } from "vitest";
import { anthropic, connectMcp, openai, openaiCompatible, runAgent } from "../src/index.js";
import { call, desk, dsmlCall, NO_WAITING } from "./support/desk.js";
import { png } from "./support/media.js";
import { startModelServer } from "./support/model-server.js";
import { scratchFolder } from "./support/scratch.js";

const modelsAt = (origin) => ({
  anthropic: anthropic("claude-sonnet-4-5", { baseURL: origin, apiKey: "none" }),
  responses: openai("gpt-5", { baseURL: `${origin}/v1`, apiKey: "none" }),
  chat: openaiCompatible("scripted", { baseURL: `${origin}/v1` }),
});

it("brings the reference filesystem server's picture to the model as a picture, once, on each wire", async () => {
  const folder = scratchFolder({ "tide.png": png(40, 30), "tide.txt": "High water at six." });
  const data = png(40, 30).toString("base64");
  const script = fileURLToPath(import.meta.resolve("@modelcontextprotocol/server-filesystem/dist/index.js"));
  const mcp = await connectMcp({ files: { command: process.execPath, args: [script, folder] } });
  onTestFinished(() => mcp.close());
  const calls = [
    { name: "files__read_media_file", arguments: { path: join(folder, "tide.png") } },
    { name: "files__read_text_file", arguments: { path: join(folder, "tide.txt") } },
  ];
  const { origin, requests } = await startModelServer(({ count }) => (count % 2 ? { calls } : "Seen."));
  const url = `data:image/png;base64,${data}`;
  const forms = {
    anthropic: { type: "image", source: { type: "base64", media_type: "image/png", data } },
    responses: { type: "input_image", image_url: url },
    chat: { type: "image_url", image_url: { url } },
  };
  for (const [wire, model] of Object.entries(modelsAt(origin))) {
    expect((await runAgent({ model, prompt: "Look.", tools: mcp.tools })).status).toBe("succeeded");
    const sent = JSON.stringify(requests.at(-1).history);
    expect(sent).toContain(JSON.stringify(forms[wire]).slice(0, -1));
    expect([sent.split(data).length, sent.split("High water at six.").length]).toEqual([2, 2]);
  }
});

it.each(["anthropic", "responses", "chat"])("hands a run with signed thinking from %s to each wire", async (from) => {
  for (const to of ["anthropic", "responses", "chat"]) {
    const thinks = call("find", { words: "tide" }, { reasoning: "PRIVATE" });
    const badKey = { status: 401, error: { type: "authentication_error", message: "invalid key" } };
    const { origin, requests } = await startModelServer([thinks, badKey, "High water."]);
    const [model, next] = [modelsAt(origin)[from], modelsAt(origin)[to]];
    const outcome = await runAgent({ model, fallbacks: [next], prompt: "Look.", tools: desk().tools });
    const sent = JSON.stringify(requests[2].history);
    expect([outcome.output, requests[2].wire]).toEqual(["High water.", to]);
    expect(sent).toContain("find is done");
    expect(sent).not.toMatch(/PRIVATE|signature|"fc_/);
  }
});

const CHROMIUM = [process.env.UNLOOP_TEST_CHROMIUM, "/usr/bin/chromium"].find((path) => path && existsSync(path));

it.skipIf(!CHROMIUM && !process.env.CI)("streams the example chat to a browser, and reloads it", async () => {
  const open = [];
  const starts = (response) => {
    const chunk = { choices: [{ index: 0, delta: { content: "It is surely noon, " } }] };
    response.writeHead(200, { "content-type": "text/event-stream" }).write(`data: ${JSON.stringify(chunk)}\n\n`);
    open.push(response);
  };
  const { origin, requests } = await startModelServer([
    starts,
    "",
    `<think>The clock knows.</think>Let me look.\n${dsmlCall("clock", {})}`,
    "It is <b>six</b>.",
    "You asked for the time.",
  ]);
  const server = execaNode(resolve("examples/chat/server.mjs"), [`${origin}/v1`, "scripted", "0"], {
    cwd: scratchFolder(),
    reject: false,
  });
  onTestFinished(() => server.kill() && server.then(() => {}));
  const [{ value: url }, browser] = await Promise.all([
    server.iterable().next(),
    chromium.launch({ executablePath: CHROMIUM }),
  ]);
  onTestFinished(() => browser.close());
  const page = await browser.newPage();
  const lines = () =>
    page.locator("main p").evaluateAll((all) => all.map((line) => `${line.className}: ${line.textContent}`));
  const say = async (text) => {
    await page.getByLabel("Message").fill(text);
    await page.getByRole("button").click();
  };
  await page.goto(url);
  await say("What time is it?");
  await page.getByText("It is surely").waitFor();
  open[0].destroy();
  const chat = ["user: What time is it?", "assistant: Let me look.", "assistant: It is <b>six</b>."];
  await expect.poll(lines, { timeout: 20_000 }).toEqual(chat);
  await page.locator("button:enabled").waitFor();
  await page.reload();
  await expect.poll(lines, { timeout: 20_000 }).toEqual(chat);
  await say("What did I ask?");
  await page.getByText("You asked for the time.").waitFor();
  expect(JSON.stringify(requests.at(-1).history)).toMatch(/What time is it.*six.*What did I ask/);
});

it.each(["reset", "error"])("counts the tokens of a stream that ends in %s", async (breaks) => {
  const { origin } = await startModelServer([{ text: "High", breaks, usage: { input: 5000 } }, "High water."]);
  const { usage } = await runAgent({ model: modelsAt(origin).anthropic, prompt: "When?", policy: NO_WAITING });
  expect(usage.inputTokens).toBe(5100);
});
