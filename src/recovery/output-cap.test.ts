import fc from "fast-check";
import { expect, it } from "vitest";
import { runAgent } from "../agent/run-agent.js";
import { defineTool } from "../agent/tool.js";
import { sizeOf } from "../conversation/estimate.js";
import { scriptedModel } from "../providers/scripted.js";
import { readError } from "../wires/errors/read-error.js";

const WORDS = {
  groq: (limit, input, cap) =>
    `Request too large on tokens per minute (TPM): Limit ${limit}, Requested ${input + cap}, please reduce`,
  sglang: (limit, input, cap) =>
    `exceeds the model's maximum context length of ${limit} tokens. You requested a total of ${input + cap} tokens: ${input} tokens from the input messages and ${cap} tokens for the completion.`,
  vllm: (limit, _, cap) =>
    cap > limit
      ? `max_tokens=${cap} cannot be greater than max_model_len=${limit}.`
      : `This model's maximum context length is ${limit} tokens. However, you requested ${cap} output tokens and your prompt contains at least ${limit - cap + 1} input tokens`,
};

/** Reads `pages` of `page` tokens, then makes one write of `write` tokens, on a server whose input and cap share `limit`. */
async function work({ server, limit, pages = 0, page = 0, write = 10, fixed = 100, maxTokens = 8192 }) {
  let [read, isWritten] = [0, false];
  const model = scriptedModel(
    ({ messages, maxTokens: cap }) => {
      const inputTokens = fixed + Math.ceil(messages.reduce((sum, message) => sum + sizeOf(message), 0) / 4);
      if (inputTokens + cap > limit)
        return { fault: readError({ status: 400, body: WORDS[server](limit, inputTokens, cap) }) };
      const usage = (outputTokens) => ({ inputTokens, outputTokens });
      if (read < pages) return { calls: [{ name: "read", arguments: { n: read++ } }], usage: usage(5) };
      if (isWritten) return { text: "Done.", usage: usage(5) };
      if (cap <= write) return { calls: [{ name: "write", arguments: '{"a' }], finish: "length", usage: usage(cap) };
      return { calls: [{ name: "write" }], usage: usage(write) };
    },
    { maxTokens },
  );
  const input = { type: "object" };
  const tools = [
    defineTool({
      name: "read",
      readOnly: true,
      input,
      execute: ({ n }) => `page ${"abcdefghijklmnopqrstuvwxyz"[n % 26]}${n} `.padEnd(page * 4, "x"),
    }),
    defineTool({ name: "write", input, execute: () => (isWritten = true) }),
  ];
  const outcome = await runAgent({ model, prompt: "Read, then write.", tools });
  return { ...outcome, isWritten, caps: model.requests.map((request) => request.maxTokens) };
}

it("lowers a cap that passes a minute's tokens, and raises it to all the room for a reply that needs it", async () => {
  const { status, caps } = await work({ server: "groq", limit: 8000, write: 6000 });
  expect([status, caps.slice(0, 3)]).toEqual(["succeeded", [8192, 3947, 7895]]);
});

it("lowers the cap for a prompt that nearly fills the window and cannot be compacted", async () => {
  for (const server of Object.keys(WORDS))
    expect((await work({ server, limit: 4096, fixed: 3000 })).status, server).toBe("succeeded");
});

it("calls it an overflow when no cap would fit", async () => {
  for (const server of Object.keys(WORDS)) {
    const { errors } = await work({ server, limit: 8000, fixed: 9000 });
    expect(errors.at(-1), server).toMatchObject({ class: "context_overflow" });
  }
});

it("follows a growing history down with one refusal, and is back up after the compaction", async () => {
  const { status, caps, recoveries } = await work({ server: "sglang", limit: 32_768, pages: 40, page: 1000 });
  expect(status).toBe("succeeded");
  expect(recoveries.map(({ remedy }) => remedy).slice(0, 1)).toEqual(["adapt"]);
  expect(recoveries.length).toBeLessThanOrEqual(3);
  expect(Math.min(...caps)).toBeLessThan(2000);
  expect(Math.max(...caps.slice(caps.indexOf(Math.min(...caps))))).toBe(8192);
});

it("tries a higher cap again after a compaction, when the server never said why it refused one", async () => {
  const fault = (kind, maxTokens) => ({ fault: { kind, message: "No.", maxTokens } });
  const model = scriptedModel([
    fault("cap_too_high", 500),
    fault("overflow"),
    { text: "Ha", finish: "length" },
    "Done.",
  ]);
  const messages = ["Go.", "ebb ".repeat(5000), "Go on."].map((text) => ({ role: "user", text }));
  await runAgent({ model, messages });
  expect(model.requests.map(({ maxTokens }) => maxTokens)).toEqual([8192, 500, 500, 2000]);
});

it("gets a write of a quarter of the limit done, however full the history is", async () => {
  const runs = fc.record({
    server: fc.constantFrom(...Object.keys(WORDS)),
    limit: fc.integer({ min: 6000, max: 40_000 }),
    pages: fc.integer({ min: 0, max: 24 }),
    share: fc.integer({ min: 6, max: 30 }),
    maxTokens: fc.constantFrom(8192, 32_000),
  });
  await fc.assert(
    fc.asyncProperty(runs, async ({ share, ...run }) => {
      const { errors, isWritten } = await work({
        ...run,
        page: Math.floor(run.limit / share),
        write: Math.floor(run.limit / 4),
      });
      expect([errors, isWritten]).toEqual([[], true]);
    }),
    {
      numRuns: 30,
      // The reply is cut off under a cap that was squeezed, and before the limit is known.
      examples: [
        [{ server: "groq", limit: 16_058, pages: 20, share: 21, maxTokens: 8192 }],
        [{ server: "groq", limit: 34_685, pages: 19, share: 25, maxTokens: 8192 }],
      ],
    },
  );
});
