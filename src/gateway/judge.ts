import type { RunEvent } from "../agent/events.js";
import { asString } from "../base/json.js";
import { type ModelResult, type Reply, type ReplyPart, textOf } from "../conversation/messages.js";
import { recoverReply } from "../hand-off/recover-reply.js";
import type { Model } from "../providers/model.js";
import type { MarkupOptions } from "../reading/markup/reading.js";
import type { ClientRequest } from "../wires/wire.js";
import type { ModelVisit } from "./exchange.js";
import type { UpstreamTurn } from "./turn.js";

/** JSON that the client asked for is no call, whatever it looks like. */
export const markupOptionsFor = ({ isStructured }: ClientRequest): MarkupOptions =>
  isStructured ? { bareJson: false } : {};

/** The name of a call that the client runs but that is no function call, such as one of a free-form tool. */
function otherCallName(part: ReplyPart): string | undefined {
  const { call_id, name, type } = part.type === "opaque" ? part.native.data : {};
  return call_id ? (asString(name) ?? asString(type)?.replace(/_call$/, "")) : undefined;
}

/** Runs the recovery machine over one client request. It decides only which replies are none of its business. */
export class Judge {
  /** The latest reply goes to the client as it is, so the machine is not shown what it holds. */
  isUnjudged = false;
  private latest: UpstreamTurn | undefined;

  constructor(private readonly exchange: ModelVisit) {}

  /** `ask` makes one request to the upstream. */
  run(
    ask: (...given: Parameters<Model["send"]>) => Promise<UpstreamTurn>,
    { signal, onEvent }: { signal: AbortSignal; onEvent(event: RunEvent): void },
  ) {
    const { request, offered, settings, quirks, wire, record } = this.exchange;
    const model: Model = {
      provider: wire.provider,
      id: record.model,
      traits: {
        maxTokens: request.maxTokens,
        maxTokensCeiling: request.maxTokens,
        forcedCalls: request.canForce,
        ignoresToolChoice: wire.name === "chat" && quirks.ignoresToolChoice,
        // Input that was dropped is the client's to mend, so it is recorded and stops nothing.
        prunesHistory: true,
      },
      send: async (...given) => {
        this.isUnjudged = false;
        this.latest = await ask(...given);
        return this.shown(this.latest, given[0].choice === "auto");
      },
    };
    return recoverReply({
      id: record.id,
      model,
      contract: {
        tools: offered.tools,
        markup: markupOptionsFor(request),
        announcementsFail: false,
        stands: (reply) => this.stands(reply),
      },
      messages: request.history.messages,
      policy: settings.policy,
      limits: settings.limits,
      requiresCall: request.requiresCall,
      signal,
      onEvent,
    });
  }

  private shown({ result, isSuccess, status }: UpstreamTurn, isWork: boolean): ModelResult {
    if (result.type === "fault" || !isWork) return result;
    const { tools, hasUnlistedTools } = this.exchange.request;
    const isOffered = (name: string | undefined) => tools.some((tool) => tool.name === name);
    if (!tools.length && !isSuccess)
      return { type: "fault", kind: "fatal", status, message: result.finishDetail ?? "the provider failed" };
    const others = result.parts.flatMap((part) => otherCallName(part) ?? []);
    const hasUnlisted = hasUnlistedTools && result.parts.some((part) => part.type === "call" && !isOffered(part.name));
    const isWhole = result.finish === "calls" || result.finish === "stop";
    this.isUnjudged = !tools.length || (isWhole && (others.length > 0 || hasUnlisted));
    if (!this.isUnjudged) return result;
    // Such a call still makes good one that was rejected.
    const name = others.find(isOffered);
    return { ...result, parts: name ? [{ type: "call", name, raw: "{}" }] : [] };
  }

  /** Asked of a reply that attempts no call. */
  private stands({ finish, parts }: Reply): boolean {
    if (finish === "refusal" || finish === "window" || finish === "runaway" || finish === "malformed")
      return this.isUnjudged && finish === "malformed";
    if (this.isUnjudged || finish === "pause") return true;
    if (this.exchange.request.requiresCall || finish === "calls") return false;
    if (!textOf(parts).trim()) return finish === "stop" && parts.some(({ type }) => type === "opaque");
    // Text that was cut, or ended oddly, has been streamed already, and its finish reason tells the client the truth.
    return this.latest?.isClean === true && (finish !== "stop" || this.isAtCap(this.latest.result));
  }

  private isAtCap({ usage }: ModelResult): boolean {
    return (usage?.outputTokens ?? 0) >= (this.exchange.request.maxTokens ?? Infinity);
  }
}
