// The same scripted replies go through the library, the gateway and the middleware, over real HTTP.
import { readFileSync } from "node:fs";
import { generateText, jsonSchema, streamText, tool } from "ai";
import { describe, expect, test } from "vitest";
import { anthropic, defineTool, openaiCompatible, runAgent } from "../src/index.js";
import { NO_WAIT, providerModel, wrapped } from "./support/ai-sdk.js";
import { conversation, FILE, fill, gatewayFor, LEAK, slip, TOOLS, write } from "./support/gateway.js";
import { startModelServer } from "./support/model-server.js";

const CAP = 900;
const always = (step) => () => step;
const thenQuiet = ({ count }) => (count === 1 ? write() : {});

/** What the model says. After a list has run out, and once a call has run, it says "Done.". */
const CASES = {
  "A good call": { script: [write()] },
  "An answer": { script: [] },
  "A call with a slip in a key": { script: [write({ Path: FILE.path, content: FILE.content })] },
  "A call in the text": { script: [{ text: LEAK }] },
  "An invalid call, then a good one": { script: [slip(), write()] },
  "An invalid call until the template": { script: [slip(), slip(), fill()] },
  "An invalid call for ever": { script: ({ choice }) => (choice === "none" ? "No." : slip()) },
  "A claim of success after an invalid call": { script: ({ count }) => (count === 1 ? slip() : "I wrote it.") },
  "An unknown tool, then a good call": { script: [{ calls: [{ name: "paint" }] }, write()] },
  "A cut call, then a whole one": { script: [write('{"path": "a', { finish: "length" }), write()] },
  "An empty reply, then an answer": { script: [{}] },
  "An empty reply for ever": { script: always({}) },
  "An overload, then an answer": { script: [{ status: 529, error: { type: "overloaded_error", message: "Busy" } }] },
  "A bad key": { script: always({ status: 401, error: { type: "authentication_error", message: "Bad key" } }) },
  "A refusal": { script: always({ text: "I cannot", finish: "refusal" }) },
  "Text that repeats itself": { script: always("Let me fix that. ".repeat(600)) },
  "An unknown finish reason": { script: always({ text: "Hello", finish: "mystery" }) },
  "Text that always ends at the cap": { script: always({ text: "Once upon", finish: "length" }) },
  "Only an announcement, for ever": { script: always("Let me read the file.") },
  "Silence after a tool has run": { script: thenQuiet },
  "An empty reply for ever, with no tools": { script: always({}), tools: {} },
  "An answer from a history that the server cut short": {
    script: always({ text: "Done.", usage: { input: 2000 } }),
    prompt: "word ".repeat(20_000),
  },
};

const scriptOf = (script) => (Array.isArray(script) ? ({ count }) => script[count - 1] ?? "Done." : script);
const mapTools = (tools, make) => Object.entries(tools).map(([name, schema]) => make(name, schema));

/** Each gives the outcomes of its runs, and the calls that were run or handed on. */
const SURFACES = {
  async library({ wire }, { script, tools = TOOLS, prompt = "Go." }) {
    const { origin } = await startModelServer(scriptOf(script));
    const options = { apiKey: "none", maxTokens: CAP, maxTokensCeiling: CAP, forcedCalls: false };
    const model =
      wire === "chat"
        ? openaiCompatible("scripted", { ...options, baseURL: `${origin}/v1` })
        : anthropic("scripted", { ...options, baseURL: origin });
    const calls = [];
    const offered = mapTools(tools, (name, input) =>
      defineTool({ name, input, execute: (made) => `${calls.push(made)}` }),
    );
    return { outcomes: [await runAgent({ model, prompt, tools: offered, policy: NO_WAIT })], calls };
  },
  async gateway(mode, { script, tools = TOOLS, prompt = "Go." }) {
    const { url, runs } = await gatewayFor(scriptOf(script));
    const { ask } = conversation(url, mode, { max_tokens: CAP, messages: [{ role: "user", content: prompt }] }, tools);
    const { calls = [] } = await ask().catch(() => ({}));
    if (calls.length) await ask().catch(() => {});
    return { outcomes: (await runs()).map(({ outcome }) => outcome), calls: calls.map((call) => call.arguments) };
  },
  async middleware({ wire, stream }, { script, tools = TOOLS, prompt = "Go." }) {
    const [outcomes, calls] = [[], []];
    const server = await startModelServer(scriptOf(script));
    const execute = (made) => `${calls.push(made)}`;
    const call = {
      model: wrapped(providerModel(wire, server), { onOutcome: (outcome) => outcomes.push(outcome) }),
      tools: Object.fromEntries(
        mapTools(tools, (name, schema) => [name, tool({ inputSchema: jsonSchema(schema), execute })]),
      ),
      prompt,
      maxOutputTokens: CAP,
      stopWhen: ({ steps }) => steps.length === 2,
      onError() {},
    };
    await (stream ? streamText(call).consumeStream() : generateText(call).catch(() => {}));
    return { outcomes, calls };
  },
};

/** The manual's table is the only list of the differences. */
const DIFFERENCES = new Map(
  readFileSync("docs/failures.md", "utf8")
    .split("## The same reply on each surface")[1]
    .split("\n## ")[0]
    .split("\n")
    .map((line) =>
      line
        .replaceAll("`", "")
        .split(/\s*\|\s*/)
        .slice(1, 5),
    )
    .filter(([, status]) => /^(?:succeeded|partial|failed)$/.test(status))
    .map(([name, ...statuses]) => [name, statuses]),
);

test("every difference in the manual is one that is tried here", () => {
  expect(DIFFERENCES.size).toBeGreaterThan(0);
  expect(Object.keys(CASES)).toEqual(expect.arrayContaining([...DIFFERENCES.keys()]));
});

describe.each([
  { wire: "chat", stream: true },
  { wire: "anthropic", stream: false },
])("$wire, streamed: $stream", (mode) => {
  test.each(Object.entries(CASES))("%s", async (name, given) => {
    const results = await Promise.all(Object.values(SURFACES).map((run) => run(mode, given)));
    const [library, ...others] = results.map(({ outcomes, calls }) => ({
      status: outcomes.at(-1).status,
      cause: outcomes.at(-1).errors[0]?.class,
      mended: outcomes.flatMap(({ recoveries }) => recoveries.map((recovery) => recovery.class)),
      calls,
    }));
    if (DIFFERENCES.has(name)) expect([library, ...others].map(({ status }) => status)).toEqual(DIFFERENCES.get(name));
    else expect(others).toEqual([library, library]);
  });
});
