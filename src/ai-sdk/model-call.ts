import type { RunEvent } from "../agent/events.js";
import { type RunLog, recorded } from "../agent/recorder.js";
import { newRunId } from "../agent/run-agent.js";
import { asObject } from "../base/json.js";
import { callsOf, type Message, type ModelResult, type Reply, textOf } from "../conversation/messages.js";
import { recoverReply } from "../hand-off/recover-reply.js";
import type { Model, SendOptions } from "../providers/model.js";
import { traitsFor } from "../providers/traits.js";
import type { Contract } from "../recovery/contract.js";
import { type Outcome, withError } from "../recovery/outcome.js";
import type { ModelRequest } from "../wires/codec.js";
import { partsOf } from "./content.js";
import { type Delivery, deliveryOf, type SdkTurn } from "./delivery.js";
import { SdkRequest } from "./exchange.js";
import { historyOf } from "./history.js";
import { offeredTools } from "./offered-tools.js";
import type { MiddlewareSettings } from "./options.js";
import { paramsFor } from "./params.js";
import { promptOf } from "./prompt.js";
import { RecoveryError } from "./recovery-error.js";
import { Relay } from "./relay.js";
import type { CallOptions, Part, SdkModel, StreamResult, Warning } from "./spec.js";
import { defaultTraits } from "./traits.js";

export interface Caller {
  model: SdkModel;
  params: CallOptions;
  signal?: AbortSignal;
  emit(part: Part): void;
  /** Present when the caller streams. It is called as each response begins. */
  onOpen?(response: Omit<StreamResult, "stream">): void;
}

export interface Answered {
  outcome: Outcome;
  turns: readonly SdkTurn[];
  /** Absent when no good reply could be had, and `error` says why. */
  delivery?: Delivery;
  error?: unknown;
}

/** One call of a wrapped model: a run of the machine that hands its reply to the AI SDK's own loop. */
export class ModelCall {
  readonly warnings: Warning[];
  private readonly id = newRunId();
  private readonly turns: SdkTurn[] = [];
  private readonly messages: Message[];
  private readonly contract: Contract;
  private readonly relay: Relay;
  private readonly wantsJson: boolean;
  private readonly requiresCall: boolean;
  private delivery: Delivery | undefined;

  constructor(
    private readonly caller: Caller,
    private readonly settings: MiddlewareSettings,
  ) {
    const { params } = caller;
    const { tools, warnings } = offeredTools(params, settings.pollingTools ?? []);
    this.warnings = warnings;
    this.messages = historyOf(params.prompt);
    this.wantsJson = params.responseFormat?.type === "json";
    this.requiresCall = tools.length > 0 && ["required", "tool"].includes(params.toolChoice?.type ?? "");
    this.contract = {
      tools,
      markup: this.wantsJson ? { bareJson: false } : undefined,
      announcementsFail: settings.announcementsFail,
      stands: (reply) => this.stands(reply),
    };
    this.relay = new Relay(this.contract, warnings, caller.emit);
  }

  /** Emits all of the reply but its `finish` part. Rejects for an abort, or the caller's own mistake. */
  async run(): Promise<Answered> {
    const { relay, turns, settings } = this;
    const log = this.beginLog();
    const outcome = await recorded(log, this.id, () => this.recover(log));
    settings.onOutcome?.(outcome);
    if (outcome.status === "cancelled") throw this.caller.signal?.reason;
    const { delivery } = this;
    for (const part of delivery?.parts ?? []) relay.send(part);
    relay.closeBlocks();
    return delivery ? { outcome, turns, delivery } : { outcome, turns, error: this.errorFor(outcome) };
  }

  private async recover(log: RunLog | undefined): Promise<Outcome> {
    const { id, contract, messages, requiresCall, turns, settings, caller } = this;
    const { policy, limits } = settings;
    const onEvent = (event: RunEvent) => {
      log?.event(event);
      settings.onEvent?.(event);
    };
    const session = { id, contract, messages, model: this.model(), signal: caller.signal, onEvent };
    const { outcome, reply } = await recoverReply({ ...session, policy, limits, requiresCall });
    const last = turns.at(-1);
    if (!reply || !last) return outcome;
    const delivery = deliveryOf(reply, last, turns, this.relay, caller.model);
    if (this.wantsJson && delivery.staleCharacters && !callsOf(reply).length) {
      const message = "a discarded reply had begun to stream, and the good one does not continue it. Set holdText";
      return withError(outcome, { class: "invalid_output", message });
    }
    this.delivery = delivery;
    return outcome;
  }

  private model(): Model {
    const { model, params } = this.caller;
    const given = this.settings.traits ?? {};
    const traits = traitsFor(defaultTraits(model, given), given);
    const maxTokens = params.maxOutputTokens;
    const prunesHistory = Object.values(params.providerOptions ?? {}).some(
      (options) => options?.contextManagement || options?.truncation || options?.transforms,
    );
    return {
      provider: model.provider,
      id: model.modelId,
      traits: { ...traits, maxTokens, maxTokensCeiling: maxTokens ?? traits.maxTokensCeiling, prunesHistory },
      send: (request, options) => this.send(request, options),
    };
  }

  private async send(request: ModelRequest, options: SendOptions): Promise<ModelResult> {
    const { relay, settings } = this;
    const { model, params, onOpen } = this.caller;
    const hidden = promptOf(request.messages.slice(this.messages.length), model.modelId);
    const sent = paramsFor(model, { ...params, prompt: [...params.prompt, ...hidden] }, request);
    const exchange = new SdkRequest(model, sent, request);
    const isDirect = !hidden.length;
    this.turns.push({ exchange, isDirect });
    relay.beginTurn(isDirect && onOpen !== undefined && !settings.holdText);
    if (onOpen) {
      return exchange.stream({
        ...options,
        stallMs: settings.traits?.stallMs,
        onOpen,
        onPart: (part) => relay.take(part),
      });
    }
    const result = await exchange.generate(options.signal);
    relay.held = partsOf(exchange.content);
    return result;
  }

  /** The SDK reports each of these truly, and its caller may be counting on them. */
  private stands({ finish, parts, usage }: Reply): boolean {
    const cap = this.caller.params.maxOutputTokens;
    const isAtCap = cap !== undefined && (finish === "length" || usage?.outputTokens === cap);
    if (isAtCap && !this.requiresCall && textOf(parts).trim()) return true;
    const content = this.turns.at(-1)?.exchange.content ?? [];
    const hasMoreThanText = content.some(({ type }) => type === "file" || type.startsWith("tool-"));
    return finish === "pause" || (hasMoreThanText && (finish === "stop" || finish === "calls"));
  }

  /** A request that the provider refused outright fails with the provider's own error, as it would without unloop. */
  private errorFor({ messages, ...outcome }: Outcome): unknown {
    const cause = this.turns.at(-1)?.exchange.failure?.error;
    const isRefused = outcome.errors.every((error) =>
      ["provider_fatal", "context_overflow", "refusal"].includes(error.class),
    );
    if (isRefused && cause instanceof Error && !asObject(cause)?.isRetryable) return cause;
    return new RecoveryError(outcome, cause === undefined ? undefined : { cause });
  }

  private beginLog(): RunLog | undefined {
    const { journal, label } = this.settings;
    const { model, params } = this.caller;
    if (!journal) return undefined;
    const request = {
      system: params.prompt.find((message) => message.role === "system")?.content,
      prompt: this.messages.findLast((message) => message.role === "user")?.text,
      tools: this.contract.tools.map(({ validate, ...spec }) => spec),
    };
    return journal.begin({
      id: this.id,
      kind: "ai-sdk",
      label,
      provider: model.provider,
      model: model.modelId,
      request,
    });
  }
}
