import { context, SpanKind, SpanStatusCode, trace } from "@opentelemetry/api";
import { AsyncLocalStorageContextManager } from "@opentelemetry/context-async-hooks";
import { BasicTracerProvider, InMemorySpanExporter, SimpleSpanProcessor } from "@opentelemetry/sdk-trace-base";
import { expect, it, onTestFinished } from "vitest";
import { calls, replaceFile, runScript, SCRIPTS, says, scratchJournal } from "../../test/support/runs.js";
import { tracing } from "./spans.js";

function collector() {
  const exporter = new InMemorySpanExporter();
  const provider = new BasicTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] });
  return { provider, spans: () => exporter.getFinishedSpans() };
}

const everything = (spans) =>
  JSON.stringify(spans.map(({ attributes, events, status }) => [attributes, events, status]));

it("traces a journal's runs under the caller's span once a provider is registered", async () => {
  const journal = await scratchJournal();
  const { provider, spans } = collector();
  trace.setGlobalTracerProvider(provider);
  context.setGlobalContextManager(new AsyncLocalStorageContextManager().enable());
  onTestFinished(() => void [trace.disable(), context.disable()]);
  const outer = provider.getTracer("caller").startSpan("request");
  await context.with(trace.setSpan(context.active(), outer), () => runScript(journal, SCRIPTS.recovered));
  await runScript(await scratchJournal({ traces: false }), SCRIPTS.healthy);

  const chat = "chat scripted";
  expect(spans().map(({ name }) => name)).toEqual([
    chat,
    chat,
    chat,
    "execute_tool replace_file",
    chat,
    "invoke_agent agent",
  ]);
  const [first, root] = [spans()[0], spans().at(-1)];
  expect(root.parentSpanContext.spanId).toBe(outer.spanContext().spanId);
  expect(first.parentSpanContext.spanId).toBe(root.spanContext().spanId);
  expect(first.kind).toBe(SpanKind.CLIENT);
  expect(first.attributes).toMatchObject({ "gen_ai.operation.name": "chat", "gen_ai.usage.input_tokens": 1000 });
  expect(root.attributes).toMatchObject({ "gen_ai.usage.output_tokens": 400, "unloop.status": "succeeded" });
  expect(root.events.at(-1).attributes).toEqual({
    "unloop.class": "invalid_arguments",
    "unloop.remedy": "template_turn",
  });
});

it("marks a failed run with its first cause", async () => {
  const { provider, spans } = collector();
  await runScript(tracing({ provider }), SCRIPTS.stuck, { limits: { turns: 3 } });
  expect(spans().at(-1).status.code).toBe(SpanStatusCode.ERROR);
  expect(spans().at(-1).attributes["error.type"]).toBe("invalid_arguments");
});

it("ends the span of a call that a cancellation cut short", async () => {
  const { provider, spans } = collector();
  const controller = new AbortController();
  const tools = [replaceFile(() => new Promise(() => controller.abort()))];
  await runScript(tracing({ provider }), SCRIPTS.healthy, { tools, signal: controller.signal });
  expect(spans().map(({ attributes }) => attributes["error.type"])).toEqual([undefined, "interrupted", undefined]);
});

it("holds content only when asked, and secrets never", async () => {
  const key = `sk-${"a1".repeat(15)}`;
  const script = [calls({}, "private_tool"), calls({ file_path: "private", content: key }), says("private reply")];
  const options = { prompt: "private prompt", system: "private system", tools: [replaceFile(() => "private result")] };
  const [plain, full] = [collector(), collector()];
  await runScript(tracing({ provider: plain.provider }), script, options);
  await runScript(tracing({ provider: full.provider, content: true }), script, options);
  expect(everything(plain.spans())).not.toContain("private");
  for (const part of ["prompt", "system", "result", "reply"])
    expect(everything(full.spans())).toContain(`private ${part}`);
  expect(everything(full.spans())).not.toContain(key);
});
