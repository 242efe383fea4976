// Properties of the middleware, over real provider packages and HTTP. The model is scripted.
import fc from "fast-check";
import { expect, it } from "vitest";
import { FILE, LEAK, OMIT, providerModel, runSdk, WRITE, wrapped } from "../../test/support/ai-sdk.js";
import { startModelServer } from "../../test/support/model-server.js";
import { RecoveryError } from "./index.js";

const way = fc.record({ wire: fc.constantFrom("chat", "anthropic"), mode: fc.constantFrom("stream", "generate") });
const reasoning = fc.constantFrom(undefined, "Thinking it over.");

/** The parts, with neighbouring text deltas joined, and without the times that differ from one request to the next. */
async function replyOf(model, mode, params) {
  if (mode === "generate") {
    const { response, ...result } = await model.doGenerate(params);
    return { ...result, body: response.body };
  }
  const parts = [];
  for await (const part of (await model.doStream(params)).stream) {
    const last = parts.at(-1);
    if (part.type === "text-delta" && last?.type === part.type) last.delta += part.delta;
    else parts.push({ ...part });
  }
  return parts;
}

it("changes neither a healthy request nor its reply", async () => {
  const words = fc.constantFrom("Fine.", " ", "\n\n", "a < b", "<p>", "`status()`", '{"a": 1}', "→😀", "```\n", "[1]");
  const values = fc.dictionary(fc.constantFrom("a", "b", "name"), fc.jsonValue({ maxDepth: 1 }));
  const calls = fc.array(fc.record({ name: fc.constant("status"), arguments: values }), { maxLength: 2 });
  const step = fc
    .record({ text: fc.string({ unit: words }), reasoning, calls })
    .filter(({ text, calls }) => text.trim() !== "" || (text === "" && calls.length > 0));
  const params = {
    prompt: [{ role: "user", content: [{ type: "text", text: "Go." }] }],
    tools: [{ type: "function", name: "status", inputSchema: { type: "object" } }],
    temperature: 0.5,
  };
  const property = fc.asyncProperty(way, step, async ({ wire, mode }, reply) => {
    const same = { ...reply, calls: reply.calls.map((call, at) => ({ ...call, id: `id${at}` })) };
    const server = await startModelServer(() => same);
    const model = providerModel(wire, server);
    expect(await replyOf(wrapped(model), mode, params)).toEqual(await replyOf(model, mode, params));
    expect(server.requests).toHaveLength(2);
    expect(server.requests[0].body).toEqual(server.requests[1].body);
  });
  await fc.assert(property, { numRuns: 40 });
});

const cutShort = { name: "replace_file", arguments: { ...FILE, content: "body {" } };
const MISBEHAVIOURS = [
  WRITE,
  OMIT,
  { ...OMIT, text: "Writing it now." },
  { calls: [...WRITE.calls, ...OMIT.calls] },
  { calls: [{ name: "replace_file", arguments: { filePath: FILE.file_path, content: FILE.content } }] },
  { calls: [{ name: "make_stylesheet", arguments: FILE }] },
  { calls: [cutShort], finish: "length" },
  { calls: [cutShort], breaks: "error" },
  { text: "Half a sen", breaks: "reset" },
  { text: `Here.\n${LEAK}` },
  { text: LEAK.slice(0, 70), finish: "length" },
  { text: JSON.stringify(FILE) },
  { text: "" },
  { text: "Done." },
  { status: 529, error: { type: "overloaded_error", message: "Overloaded" } },
];

// The server itself fails the test if any request holds a history that a real one would refuse.
it("ends every run, runs only whole calls, reports every token, and never hides a failure", async () => {
  const script = fc.array(fc.tuple(fc.constantFrom(...MISBEHAVIOURS), reasoning), { minLength: 1, maxLength: 4 });
  const property = fc.asyncProperty(way, script, fc.boolean(), async (settings, steps, holdText) => {
    const outcomes = [];
    const options = { holdText, onOutcome: (outcome) => outcomes.push(outcome) };
    const run = await runSdk({ ...settings, options, stopWhen: ({ steps }) => steps.length > 1 }, ({ count }) => {
      const [step, thought] = steps[(count - 1) % steps.length];
      return step.breaks && settings.mode === "generate"
        ? (response) => response.destroy()
        : { ...step, reasoning: thought };
    });
    const total = (name) => outcomes.reduce((sum, { usage }) => sum + usage[name], 0);
    expect(run.requests).toHaveLength(total("requests"));
    for (const written of run.writes) expect(written).toEqual(FILE);
    const hasFailed = outcomes.some(({ errors }) => errors.length);
    expect(run.error).toEqual(hasFailed ? expect.any(RecoveryError) : undefined);
    if (hasFailed) return;
    expect(run.usage).toMatchObject({ inputTokens: total("inputTokens"), outputTokens: total("outputTokens") });
    for (const step of run.steps) {
      expect(step.text).not.toContain("<tool_call>");
      expect(step.content.filter(({ type }) => type === "tool-error")).toEqual([]);
    }
  });
  await fc.assert(property, { numRuns: 30 });
});
