import type { Attributes, Context, Span, SpanKind, Tracer, TracerProvider } from "@opentelemetry/api";
import { loadTracing } from "#load-tracing";
import type { RunEvent } from "../agent/events.js";
import type { Paused } from "../agent/pause.js";
import type { Recorder, RunInfo } from "../agent/recorder.js";
import { ownUsage } from "../journal/own-usage.js";
import { environmentSecrets, redact, redactedContent } from "../journal/redact.js";
import type { Outcome } from "../recovery/outcome.js";
import { inputMessages, modelAttributes, outputMessages, usageAttributes } from "./gen-ai.js";

export interface TraceOptions {
  /** Defaults to the one that the process has registered. */
  provider?: TracerProvider;
  /**
   * Put prompts, replies, tool arguments and results, and failures' messages into spans, with secrets masked. Defaults
   * to `OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT`, or else false.
   */
  content?: boolean;
}

type Api = typeof import("@opentelemetry/api");

/** Where the API keeps what was registered. Looking there does not load it. */
const REGISTRY = Symbol.for("opentelemetry.js.api.1");

/** The calls that are under way in this process, so that a sub-agent finds its parent without a context manager. */
const openCalls = new Map<string, Span>();
const callKey = (runId: string, callId: string): string => JSON.stringify([runId, callId]);

/** For `runAgent`'s `journal`, to trace runs without keeping them. */
export function tracing(options: TraceOptions = {}): Recorder {
  const secrets = environmentSecrets();
  return {
    begin(info) {
      const spans = beginSpans(info, options, secrets);
      const end = async (outcome: Outcome | Paused) => spans?.end(outcome);
      return { event: (event) => spans?.event(event), end, pause: end };
    },
  };
}

/** Nothing when no provider would receive the spans. */
export function beginSpans(info: RunInfo, options: TraceOptions, secrets: readonly string[]): RunSpans | undefined {
  if (!options.provider && !Reflect.get(globalThis, REGISTRY)?.trace) return undefined;
  const api = loadTracing();
  const content =
    options.content ?? /^true$/i.test(process.env.OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT ?? "");
  return new RunSpans(api, (options.provider ?? api.trace).getTracer("unloop"), info, content ? secrets : undefined);
}

/** One run as a tree of spans: the run, and under it each request and each call of a tool. */
export class RunSpans {
  private readonly root: Span;
  private readonly inRoot: Context;
  private readonly model: Attributes;
  private readonly calls = new Map<string, Span>();
  private request: Span | undefined;

  constructor(
    private readonly api: Api,
    private readonly tracer: Tracer,
    private readonly info: RunInfo,
    /** Given only when content is wanted. */
    private readonly secrets: readonly string[] | undefined,
  ) {
    this.model = { ...modelAttributes(info), "gen_ai.conversation.id": info.id };
    const attributes = { "gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": info.kind, ...this.model };
    const call = info.parent && openCalls.get(callKey(info.parent.id, info.parent.callId));
    const above = call ? api.trace.setSpan(api.context.active(), call) : api.context.active();
    this.root = tracer.startSpan(`invoke_agent ${info.kind}`, { attributes }, above);
    this.inRoot = api.trace.setSpan(above, this.root);
    this.asked(info.request);
  }

  asked(request: RunInfo["request"]): void {
    if (request?.system)
      this.disclose(this.root, "gen_ai.system_instructions", () => [{ type: "text", content: request.system }]);
    if (request?.prompt) this.disclose(this.root, "gen_ai.input.messages", () => inputMessages(request.prompt));
  }

  event(event: RunEvent): void {
    if (event.type === "request") this.beginRequest(event);
    else if (event.type === "reply" || event.type === "fault") this.endRequest(event);
    else if (event.type === "call_started" || event.type === "call_finished") this.call(event);
    else if (event.type === "failure") this.note("unloop.failure", { ...event.failure, remedy: event.remedy });
    else if (event.type === "recovery" && event.recovery.worked) this.note("unloop.recovery", event.recovery);
    else if (event.type === "model_changed") this.root.addEvent("unloop.model_changed", modelAttributes(event));
  }

  end({ status, usage: total, errors: [cause], recoveries, doubts, fallback }: Outcome | Paused): void {
    this.interrupt();
    const usage = ownUsage(total);
    const totals = {
      ...usageAttributes(usage),
      "unloop.turns": usage.turns,
      "unloop.recoveries": recoveries.length,
      "unloop.cost": usage.cost,
    };
    this.root.setAttributes({
      // The span that ends a resumed run has all of its totals.
      ...(status !== "paused" && totals),
      "unloop.status": status,
      "unloop.fallback": fallback?.model,
      "unloop.doubts": doubts?.length ? doubts.map(({ kind }) => kind) : undefined,
    });
    this.close(this.root, status === "cancelled" ? undefined : cause?.class, cause?.message);
  }

  /** Ends the spans of the request and the calls that are under way. */
  interrupt(): void {
    for (const span of [this.request ?? [], ...this.calls.values()].flat()) this.close(span, "interrupted");
    for (const id of this.calls.keys()) this.forget(id);
    this.request = undefined;
  }

  private forget(callId: string): void {
    this.calls.delete(callId);
    openCalls.delete(callKey(this.info.id, callId));
  }

  private beginRequest({ turn, plan, fallback }: Extract<RunEvent, { type: "request" }>): void {
    this.request = this.open("chat", (fallback ?? this.info).model, this.api.SpanKind.CLIENT, {
      ...this.model,
      ...(fallback && modelAttributes(fallback)),
      "gen_ai.request.max_tokens": plan.maxTokens,
      "unloop.turn": turn,
      "unloop.purpose": plan.purpose.kind,
    });
  }

  private endRequest(event: Extract<RunEvent, { type: "reply" | "fault" }>): void {
    const span = this.request;
    this.request = undefined;
    if (!span) return;
    if (event.type === "fault") {
      this.close(span, String(event.fault.status ?? event.fault.kind), event.fault.message);
      return;
    }
    const { reply } = event;
    span.setAttributes({
      ...(reply.usage && usageAttributes(reply.usage)),
      "gen_ai.response.finish_reasons": [reply.finish],
    });
    this.disclose(span, "gen_ai.output.messages", () => outputMessages(reply));
    this.close(span);
  }

  private call(event: Extract<RunEvent, { type: "call_started" | "call_finished" }>): void {
    if (event.type === "call_started") {
      const { id, name, arguments: values } = event.call;
      const attributes = { "gen_ai.tool.name": name, "gen_ai.tool.type": "function", "gen_ai.tool.call.id": id };
      const span = this.open("execute_tool", name, this.api.SpanKind.INTERNAL, attributes);
      this.disclose(span, "gen_ai.tool.call.arguments", () => values);
      this.calls.set(id, span);
      openCalls.set(callKey(this.info.id, id), span);
      return;
    }
    const { id, content, isError } = event.result;
    const span = this.calls.get(id);
    if (!span) return;
    this.forget(id);
    this.disclose(span, "gen_ai.tool.call.result", () => content);
    this.close(span, isError ? "tool_error" : undefined, content);
  }

  private note(name: string, facts: { class: string; remedy?: string; message: string }): void {
    this.root.addEvent(name, {
      "unloop.class": facts.class,
      "unloop.remedy": facts.remedy ?? "none",
      ...(this.secrets && { "unloop.message": redact(facts.message, this.secrets) }),
    });
  }

  private open(operation: string, subject: string, kind: SpanKind, attributes: Attributes): Span {
    const all = { "gen_ai.operation.name": operation, ...attributes };
    return this.tracer.startSpan(`${operation} ${subject}`, { kind, attributes: all }, this.inRoot);
  }

  private close(span: Span, errorType?: string, message = ""): void {
    if (errorType) {
      span.setAttribute("error.type", errorType);
      span.setStatus({ code: this.api.SpanStatusCode.ERROR, message: this.secrets && redact(message, this.secrets) });
    }
    span.end();
  }

  private disclose(span: Span, name: string, content: () => unknown): void {
    if (this.secrets) span.setAttribute(name, redactedContent(content(), this.secrets));
  }
}
