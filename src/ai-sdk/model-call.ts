import type { RunEvent } from "../agent/events.js";
import { newRunId, type RunLog, recorded } from "../agent/recorder.js";
import { asObject } from "../base/json.js";
import type { ModelResult } from "../conversation/messages.js";
import { UNANSWERED } from "../hand-off/delivery.js";
import type { HandOffOptions } from "../hand-off/hand-off.js";
import { handOff, replayable } from "../hand-off/hand-off.js";
import type { HandOffRules } from "../hand-off/rules.js";
import type { Model, SendOptions } from "../providers/model.js";
import { traitsFor } from "../providers/traits.js";
import { type Outcome, withError } from "../recovery/outcome.js";
import type { ModelRequest } from "../wires/codec.js";
import { CallerStream } from "./caller-stream.js";
import type { SdkEnding, SdkTurn } from "./ending.js";
import { endingFor } from "./ending.js";
import { historyOf } from "./history.js";
import { offeredTools } from "./offered-tools.js";
import type { MiddlewareSettings } from "./options.js";
import { paramsFor } from "./params.js";
import { promptOf } from "./prompt.js";
import { RecoveryError } from "./recovery-error.js";
import { SdkRequest } from "./sdk-request.js";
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

export interface CallResult {
  outcome: Outcome;
  turns: readonly SdkTurn[];
  /** Absent when no good reply could be had, and `error` says why. */
  ending?: SdkEnding;
  error?: unknown;
}

/** One call of a wrapped model: a run of the machine that hands its reply to the AI SDK's own loop. */
export class ModelCall {
  readonly warnings: Warning[];
  private readonly turns: SdkTurn[] = [];
  private readonly asked: HandOffOptions;
  private readonly stream: CallerStream;
  private ending: SdkEnding | undefined;

  constructor(
    private readonly caller: Caller,
    private readonly settings: MiddlewareSettings,
  ) {
    const { params, signal, emit } = caller;
    const { tools, warnings } = offeredTools(params, settings.pollingTools ?? []);
    const rules: HandOffRules = {
      requiresCall: tools.length > 0 && ["required", "tool"].includes(params.toolChoice?.type ?? ""),
      isStructured: params.responseFormat?.type === "json",
      prunesHistory: Object.values(params.providerOptions ?? {}).some(
        (options) => options?.contextManagement || options?.truncation || options?.transforms,
      ),
      announcementStands: settings.announcementsFail === false,
      cutTextStands: params.maxOutputTokens !== undefined,
    };
    const { policy, limits } = settings;
    const messages = historyOf(params.prompt);
    this.warnings = warnings;
    this.asked = { id: newRunId(), model: this.model(), messages, tools, rules, policy, limits, signal };
    this.stream = new CallerStream(warnings, emit);
  }

  /** Emits all of the reply but its `finish` part. Rejects for an abort, or the caller's own mistake. */
  async run(): Promise<CallResult> {
    const { stream, turns, settings } = this;
    const log = this.beginLog();
    const outcome = await recorded(log, this.asked.id, () => this.recover(log));
    settings.onOutcome?.(outcome);
    if (outcome.status === "cancelled") throw this.caller.signal?.reason;
    const { ending } = this;
    if (!ending?.isIntact) stream.closeBlocks();
    for (const part of ending?.parts ?? []) stream.send(part);
    stream.closeBlocks();
    return ending ? { outcome, turns, ending } : { outcome, turns, error: this.errorFor(outcome) };
  }

  private async recover(log: RunLog | undefined): Promise<Outcome> {
    const onEvent = (event: RunEvent) => {
      log?.event(event);
      this.settings.onEvent?.(event);
    };
    const { outcome, answer } = await handOff({ ...this.asked, onEvent });
    if (!answer) return outcome;
    this.ending = endingFor(answer, this.turns, this.stream, this.asked.rules, this.caller.model);
    const message = "a discarded reply had begun to stream, and the good one does not continue it. Set holdText";
    return this.ending ? outcome : withError(outcome, { class: "invalid_output", message });
  }

  private model(): Model {
    const { model, params } = this.caller;
    const given = this.settings.traits ?? {};
    const traits = traitsFor(defaultTraits(model, given), given);
    const maxTokens = params.maxOutputTokens;
    return {
      provider: model.provider,
      id: model.modelId,
      traits: { ...traits, maxTokens, maxTokensCeiling: maxTokens ?? traits.maxTokensCeiling },
      send: (request, options) => this.send(request, options),
    };
  }

  private async send(request: ModelRequest, options: SendOptions): Promise<ModelResult> {
    const { stream, settings, asked } = this;
    const { model, params, onOpen } = this.caller;
    const hidden = promptOf(request.messages.slice(asked.messages.length), model.modelId);
    const sent = paramsFor(model, { ...params, prompt: [...params.prompt, ...hidden] }, request);
    const isDirect = !hidden.length;
    const isLive = stream.beginTurn(isDirect && onOpen !== undefined && !settings.holdText, asked.tools, asked.rules);
    const turn: SdkTurn = { request: new SdkRequest(model, sent, request), result: UNANSWERED, isDirect, isLive };
    this.turns.push(turn);
    const listeners = { stallMs: settings.traits?.stallMs, onOpen, onPart: (part: Part) => stream.take(part) };
    turn.result = await (onOpen
      ? turn.request.stream({ ...options, ...listeners })
      : turn.request.generate(options.signal));
    return turn.result;
  }

  /** A request that the provider refused outright fails with the provider's own error, as it would without unloop. */
  private errorFor({ messages, ...outcome }: Outcome): unknown {
    const cause = this.turns.at(-1)?.request.failure?.error;
    const isRefused = outcome.errors.every((error) =>
      ["provider_fatal", "context_overflow", "refusal"].includes(error.class),
    );
    if (isRefused && cause instanceof Error && !asObject(cause)?.isRetryable) return cause;
    return new RecoveryError(outcome, cause === undefined ? undefined : { cause });
  }

  private beginLog(): RunLog | undefined {
    const { journal, label } = this.settings;
    const { id, model } = this.asked;
    if (!journal) return undefined;
    const system = this.caller.params.prompt.find((message) => message.role === "system")?.content;
    const request = { ...replayable(this.asked), system };
    return journal.begin({ id, kind: "ai-sdk", label, provider: model.provider, model: model.id, request });
  }
}
