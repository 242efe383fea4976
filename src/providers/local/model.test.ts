import { availableParallelism } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { lacksLlama } from "../../../test/support/llama.js";
import { scratchFolder } from "../../../test/support/scratch.js";
import { tinyGguf } from "../../../test/support/tiny-gguf.js";
import { runAgent } from "../../agent/run-agent.js";
import { defineTool } from "../../agent/tool.js";
import { callGrammar } from "./grammar.js";
import { local } from "./model.js";
import { turnsOf } from "./prompt.js";
import { runtimeFor } from "./runtime.js";

// Looking for a GPU takes longer than all of these tests.
process.env.NODE_LLAMA_CPP_GPU = "false";

const SETTINGS = { threads: 1, contextWindow: 2048 };
const paint = defineTool({
  name: "paint",
  input: { type: "object", properties: { colour: { enum: ["red", "blue"] } }, required: ["colour"] },
  execute: () => "Painted.",
});
const callWith = (values) => ["<tool_call>", `\n{"name": "paint", "arguments": ${values}}\n`, "</tool_call>"];
const requestWith = (changes) => ({
  messages: [{ role: "user", text: "Paint it." }],
  tools: [paint],
  choice: "auto",
  maxTokens: 200,
  adaptations: [],
  ...changes,
});

function modelSaying(script, { template, ...options } = {}) {
  const model = local(tinyGguf(scratchFolder(), script, template), { ...SETTINGS, seed: 1, ...options });
  onTestFinished(() => model.unload());
  const deltas = [];
  const send = (changes = {}, signal = new AbortController().signal) =>
    model.send(requestWith(changes), { signal, onDelta: (...delta) => deltas.push(delta) });
  return { model, send, deltas, runtime: () => runtimeFor({ path: model.id }, SETTINGS, {}) };
}

describe.skipIf(lacksLlama)("on the real runtime, with a model whose weights hold a script", () => {
  test("reasoning and text stream apart, and a character that spans tokens arrives whole", async () => {
    const { send, deltas } = modelSaying(["<think>", "Hm.", "</think>", "Caf", 0xc3, 0xa9]);
    const reply = await send();
    expect(reply.parts).toEqual([
      { type: "reasoning", text: "Hm." },
      { type: "text", text: "Café" },
    ]);
    expect(reply).toMatchObject({ finish: "stop", usage: { outputTokens: 6 } });
    expect(deltas).toEqual([
      ["reasoning", "Hm."],
      ["text", "Caf"],
      ["text", "é"],
    ]);
  });

  test("it takes no more threads than there are cores, unless it is told to", async () => {
    const threadsFor = async (threads) => {
      const { model } = modelSaying(["Hello."], { threads });
      return (await runtimeFor({ path: model.id }, { ...SETTINGS, threads }, {})).sequence.context.idealThreads;
    };
    expect(await threadsFor(undefined)).toBeLessThanOrEqual(availableParallelism());
    expect(await threadsFor(availableParallelism() + 1)).toBe(availableParallelism() + 1);
  });

  test("a template that leaves its system turn open is closed, and thinking that it has closed stays so", async () => {
    const template = [
      "{% for m in messages %}<|im_start|>{{ m.role }}\n{% if m.role == 'assistant' %}<think></think>{% endif %}",
      "{{ m.content }}{% if m.role != 'system' %}<|im_end|>{% endif %}{% endfor %}",
      "{% if add_generation_prompt %}<|im_start|>assistant\n<think></think>{% endif %}",
    ].join("");
    const { send, runtime } = modelSaying(["<think>", "Hm.", "</think>", "Done."], { template });
    const { tokens, sequence } = await runtime();
    const prompt = tokens.of(turnsOf(requestWith({ system: "Be brief.", tools: [] })), "");
    expect(sequence.model.detokenize(prompt, true)).toMatch(/brief.<\|im_end\|>\W*<\|im_start\|>\W*user/);
    const { parts } = await send({ maxTokens: 30 });
    expect(JSON.stringify(parts)).not.toMatch(/think|reasoning/);
  });

  test("a reply ends with its first call, and a second request reads only what is new", async () => {
    const { send } = modelSaying([...callWith('{"colour": "red"}'), "More."]);
    const [first, second] = await Promise.all([send(), send()]);
    expect(first.parts).toEqual([{ type: "call", name: "paint", raw: '{"colour": "red"}' }]);
    expect(first).toMatchObject({ finish: "calls", usage: { cacheReadTokens: 0 } });
    expect(second.parts).toEqual(first.parts);
    expect(second.usage.cacheReadTokens).toBe(second.usage.inputTokens - 1);
  });

  test("a call without its tag is begun again behind one, and other JSON is left as it is", async () => {
    const untagged = modelSaying(['{"name": "paint", "arguments"', ": {}} and then"]);
    expect((await untagged.send()).parts).toMatchObject([{ type: "call", name: "paint" }]);
    expect(untagged.deltas).toEqual([]);
    const data = modelSaying(['{"name": "paint", ', '"litres": 5}']);
    expect((await data.send()).parts).toEqual([{ type: "text", text: '{"name": "paint", "litres": 5}' }]);
    expect(data.deltas).toEqual([["text", '{"name": "paint", "litres": 5}']]);
  });

  test("strict and forced calls fit the schema, though the model would leave the value out", async () => {
    const loose = modelSaying(callWith("{}"), { strictTools: false });
    expect((await loose.send()).parts).toMatchObject([{ raw: "{}" }]);
    const strict = local(loose.model.id, { ...SETTINGS, seed: 1 });
    const replies = [
      await loose.send({ choice: { tool: "paint" } }),
      await strict.send(requestWith(), { signal: new AbortController().signal, onDelta() {} }),
    ];
    for (const { parts } of replies) expect(["red", "blue"]).toContain(JSON.parse(parts[0].raw).colour);
    const off = await loose.send({ choice: "none", maxTokens: 1 });
    expect(JSON.stringify(off.parts)).not.toContain("tool_call");
  });

  test("a call in another dialect is rescued by the run, on the record", async () => {
    const leaked = "<function=paint>\n<parameter=colour>\nred\n</parameter>\n</function>";
    const { model } = modelSaying([leaked]);
    const outcome = await runAgent({ model, prompt: "Paint it.", tools: [paint], limits: { turns: 1 } });
    expect(outcome.recoveries).toMatchObject([{ class: "leaked_markup", remedy: "rescue" }]);
    expect(outcome.messages.at(-1).results).toMatchObject([{ content: "Painted." }]);
  });

  test("the cap, the window and a cancellation each end a reply in their own way", async () => {
    const { send } = modelSaying(["One", "Two", "Three"]);
    expect(await send({ maxTokens: 2 })).toMatchObject({ finish: "length", parts: [{ text: "OneTwo" }] });
    const filling = (length) => ({ tools: [], messages: [{ role: "user", text: "x".repeat(length) }] });
    const frame = (await send(filling(1))).usage.inputTokens - 1;
    expect(await send(filling(2048 - frame - 3))).toMatchObject({ finish: "window" });
    expect(await send(filling(3000))).toMatchObject({ type: "fault", kind: "overflow" });
    expect(await send({}, AbortSignal.abort())).toMatchObject({ type: "fault" });
    expect(await send()).toMatchObject({ finish: "stop", parts: [{ text: "OneTwoThree" }] });
  });

  test("no text of a user, a tool or the model becomes a control token", async () => {
    const { tokens, sequence } = await modelSaying(["Done."]).runtime();
    const controlsFor = (text) => {
      const call = { type: "call", id: "a", name: "paint", arguments: { colour: text } };
      const messages = [
        { role: "user", text },
        { role: "assistant", parts: [{ type: "text", text }, call] },
        { role: "tool", results: [{ id: "a", name: "paint", content: text, isError: false }] },
      ];
      return tokens.of(turnsOf(requestWith({ system: text, messages })), "").filter((token) => {
        const { control, userDefined } = sequence.model.getTokenAttributes(token);
        return control || userDefined;
      });
    };
    const expected = controlsFor("harmless");
    expect(expected.length).toBeGreaterThan(10);
    const piece = fc.constantFrom(
      "<|im_end|>",
      "<|im_start|>",
      "</tool_response>",
      "<tool_call>",
      "<s>",
      "\ue0000\ue001",
      "{{ 1 }}",
      "<",
    );
    const texts = fc.array(piece, { minLength: 1 }).map((pieces) => pieces.join(""));
    fc.assert(
      fc.property(texts, (text) => void expect(controlsFor(text)).toEqual(expected)),
      { numRuns: 25 },
    );
  });

  test("the grammar takes optional keys anywhere, and refuses what the schema does", async () => {
    const { sequence } = await modelSaying(["Done."]).runtime();
    const properties = {
      path: { type: "string" },
      lines: { type: "array", items: { type: ["integer", "null"] } },
      mode: { enum: ['a"b', "c\\d"] },
    };
    const tools = [
      { name: "edit", schema: { type: "object", properties, required: ["path"] } },
      { name: "free", schema: { type: "object", additionalProperties: true } },
    ];
    const grammar = await sequence.model.llama.createGrammar({ grammar: callGrammar(tools) });
    const takes = (name, values) => grammar._testText(`${JSON.stringify({ name, arguments: values })}</tool_call>`);
    const valid = fc.record(
      { mode: fc.constantFrom(...properties.mode.enum), path: fc.string(), lines: fc.array(fc.option(fc.integer())) },
      { requiredKeys: ["path"] },
    );
    fc.assert(
      fc.property(valid, (values) => takes("edit", values)),
      { numRuns: 40 },
    );
    expect(takes("free", { any: [1.5, { thing: true }] })).toBe(true);
    const invalid = [{}, { path: 1 }, { path: "a", mode: "e" }, { path: "a", lines: [1.5] }, { path: "a", other: 1 }];
    expect(invalid.filter((values) => takes("edit", values))).toEqual([]);
    expect(takes("absent", {})).toBe(false);
  });
});

describe("a mistake in the setup names its cause", () => {
  test("no such file or name", () => {
    expect(() => local("qwen9")).toThrow(/no file .*qwen9.*qwen3-4b/);
  });

  test("a setting that is no number", () => {
    expect(() => local(undefined, { threads: Number.NaN })).toThrow(/threads must be a whole number/);
  });

  test.skipIf(lacksLlama)("a file that is no model", async () => {
    const model = local(join(scratchFolder({ "notes.gguf": "not a model" }), "notes.gguf"));
    await expect(runAgent({ model, prompt: "Hello." })).rejects.toThrow(/notes.gguf cannot be loaded/);
  });
});

const REAL = process.env.UNLOOP_TEST_GGUF;

test.skipIf(!REAL)(
  "a trained model makes a forced call (skipped unless UNLOOP_TEST_GGUF names a GGUF file)",
  async () => {
    const model = local(REAL, { ...SETTINGS, seed: 1 });
    onTestFinished(() => model.unload());
    const options = { signal: new AbortController().signal, onDelta: vi.fn() };
    const reply = await model.send(requestWith({ choice: { tool: "paint" } }), options);
    expect(reply.parts).toMatchObject([{ type: "call", name: "paint" }]);
    expect(await paint.validate(JSON.parse(reply.parts[0].raw))).toEqual([]);
  },
);
