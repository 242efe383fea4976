import { context, SpanKind, SpanStatusCode, trace } from "@opentelemetry/api";
import { AsyncLocalStorageContextManager } from "@opentelemetry/context-async-hooks";
import { BasicTracerProvider, InMemorySpanExporter, SimpleSpanProcessor } from "@opentelemetry/sdk-trace-base";
import { expect, it, onTestFinished } from "vitest";
import { png } from "../../test/support/media.js";
import {
  calls,
  DELEGATES,
  delegate,
  LOOKS,
  look,
  modelNamed,
  replaceFile,
  runScript,
  SCRIPTS,
  says,
  scratchJournal,
} from "../../test/support/runs.js";
import { PAUSE } from "../agent/run-calls.js";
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

it("names the model that each request went to", async () => {
  const { provider, spans } = collector();
  const fallbacks = [{ ...modelNamed("strong", [says("Done.")]), provider: "other" }];
  await runScript(tracing({ provider }), SCRIPTS.badKey, { fallbacks });
  expect(
    spans().map(({ name, attributes }) => [
      name,
      attributes["gen_ai.provider.name"],
      attributes["gen_ai.request.model"],
    ]),
  ).toEqual([
    ["chat scripted", "scripted", "scripted"],
    ["chat strong", "other", "strong"],
    ["invoke_agent agent", "scripted", "scripted"],
  ]);
  expect(spans().at(-1).attributes["unloop.fallback"]).toBe("strong");
});

it.each([false, true])("puts a sub-agent under its call, with a context manager: %s", async (hasManager) => {
  const { provider, spans } = collector();
  if (hasManager) context.setGlobalContextManager(new AsyncLocalStorageContextManager().enable());
  onTestFinished(() => context.disable());
  await runScript(tracing({ provider }), DELEGATES, { tools: [delegate([says("Part.")], { kind: "helper" })] });
  const named = (name) => spans().find((span) => span.name === name);
  expect(named("invoke_agent helper").parentSpanContext).toEqual(named("execute_tool delegate").spanContext());
  expect(new Set(spans().map((span) => span.spanContext().traceId)).size).toBe(1);
  expect(["agent", "helper"].map((kind) => named(`invoke_agent ${kind}`).attributes["unloop.cost"])).toEqual([
    0.02, 0.01,
  ]);
});

it("ends a paused run's span with no error, and gives its totals once", async () => {
  const { provider, spans } = collector();
  const { checkpoint } = await runScript(tracing({ provider }), SCRIPTS.healthy, { approve: () => PAUSE });
  await runScript(tracing({ provider }), [says("Done.")], { resume: checkpoint, approve: () => true });
  const roots = spans().filter(({ name }) => name.startsWith("invoke_agent"));
  expect(
    roots.map(({ attributes, status }) => [attributes["unloop.status"], attributes["unloop.turns"], status.code]),
  ).toEqual([
    ["paused", undefined, SpanStatusCode.UNSET],
    ["succeeded", 2, SpanStatusCode.UNSET],
  ]);
});

it("leaves pictures out of the content", async () => {
  const { provider, spans } = collector();
  const picture = { type: "image", mediaType: "image/png", name: "cat.png", data: png().toString("base64") };
  await runScript(tracing({ provider, content: true }), LOOKS, { prompt: [picture], tools: [look(picture)] });
  expect(everything(spans())).toContain("cat.png");
  expect(everything(spans())).not.toContain(picture.data);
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
