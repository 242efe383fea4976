import { setTimeout as sleep } from "node:timers/promises";
import { CHARACTERS_A_TOKEN, totalWeight } from "../conversation/estimate.js";
import { type Message, type ProviderFault, type Reply, reasoningOf, textOf } from "../conversation/messages.js";
import { readMarkup } from "../reading/markup/read-markup.js";
import type { Compaction } from "../recovery/compaction.js";
import type { Contract } from "../recovery/contract.js";
import { diagnose } from "../recovery/diagnose.js";
import { diagnoseEnding, replyLength } from "../recovery/diagnose-ending.js";
import { dueFirstCall } from "../recovery/first-call.js";
import { summarize } from "../recovery/notes.js";
import { costOf } from "../recovery/spending.js";
import type { Charge, EventBody, RequestPlan, State } from "../recovery/state.js";
import type { Encodings, ModelRequest } from "../wires/codec.js";
import { toolMeantBy } from "../wires/errors/refused-tool.js";
import { askModel } from "./ask-model.js";
import type { RunEventBody } from "./events.js";
import type { History } from "./history.js";
import { InputWatch } from "./input-watch.js";
import type { Session } from "./session.js";

const CHARACTERS_A_WORD = 8;
const MAX_SUMMARY_WORDS = 1000;

interface Surroundings {
  history: History;
  signal: AbortSignal;
  emit(event: RunEventBody): void;
  now(): number;
}

/** A run's requests to one model. All that it keeps is true of that model alone. */
export class Requests {
  private offered: Contract["tools"];
  private readonly encodings: Encodings = new Map();
  private readonly input = new InputWatch();

  constructor(
    private readonly session: Session,
    private readonly run: Surroundings,
  ) {
    this.offered = session.contract.tools;
  }

  /** Asks for the next turn, and says what came of it. */
  async next(plan: RequestPlan, state: State): Promise<EventBody> {
    const { contract } = this.session;
    const { history } = this.run;
    // A reply that is held to the schema could be no template's fill, no confirmation and, on some servers, no call.
    const isFree = plan.purpose.kind !== "work" || state.doubted !== undefined || dueFirstCall(state);
    const output = contract.output && !isFree ? { output: contract.output.schema } : {};
    const answer = await this.send(plan, state, { messages: history.messages, ...output }, () => history.weight);
    if (!("reply" in answer)) {
      // The tools of somebody else's loop are not unloop's to take away.
      const clue = state.setup.handsOff ? undefined : answer.toolClue;
      return { type: "fault", fault: answer, refusedTool: clue && toolMeantBy(clue, this.offered) };
    }
    const { reply, ...charge } = answer;
    const finding = state.setup.model.prunesHistory ? undefined : this.input.droppedFrom(history.messages, reply, plan);
    const verdict = finding
      ? { kind: "failure" as const, finding }
      : await diagnose({ reply, state, contract, takenIds: history.callIds });
    return { type: "reply", verdict, ...charge };
  }

  /**
   * Asks once for a summary of the turns that are to go. They are the start of the history as it stands, so a provider
   * has them in its cache. There is no text when the reply is anything but a whole summary.
   */
  async summary(
    plan: RequestPlan,
    state: State,
    { turns, summaryLength }: NonNullable<Compaction["dropped"]>,
  ): Promise<{ spent?: Charge | ProviderFault; text?: string }> {
    const { contract } = this.session;
    const weight = totalWeight(turns);
    if ((weight + summaryLength) / CHARACTERS_A_TOKEN > (state.setup.model.contextWindow ?? Infinity)) return {};
    const words = Math.min(MAX_SUMMARY_WORDS, Math.ceil(summaryLength / CHARACTERS_A_WORD));
    const messages: Message[] = [...turns, { role: "user", text: summarize(words), isNote: true }];
    const answer = await this.send(plan, state, { messages }, () => weight);
    if (!("reply" in answer)) return { spent: answer };
    const { reply, ...spent } = answer;
    const written = { text: textOf(reply.parts), reasoning: reasoningOf(reply.parts) };
    const { answer: text, calls, problem } = readMarkup(written, contract.tools, contract.markup);
    const isBroken = problem || diagnoseEnding({ reply, state, contract, takenIds: new Set() });
    const hasCall = calls.length > 0 || reply.parts.some(({ type }) => type === "call");
    return isBroken || hasCall || !text.trim() ? { spent } : { spent, text };
  }

  private async send(
    plan: RequestPlan,
    state: State,
    asked: Pick<ModelRequest, "messages" | "output">,
    weigh: () => number,
  ): Promise<ProviderFault | (Charge & { reply: Reply })> {
    const { system, standIns, fallbacks, model: first } = this.session;
    const { signal, emit, now } = this.run;
    const { choice, maxTokens, adaptations, delayMs } = plan;
    const turn = state.usage.turns + 1;
    const fallback = fallbacks?.[(state.modelIndex ?? 0) - 1];
    if (delayMs && !standIns) await sleep(delayMs, undefined, { signal });
    emit({
      type: "request",
      turn,
      plan,
      ...(fallback && { fallback: { provider: fallback.provider, model: fallback.id } }),
    });
    const sent = now();
    const request = { system, ...asked, tools: this.toolsWithout(plan.refusedTools), choice, maxTokens, adaptations };
    const result = await askModel(fallback ?? first, request, {
      signal,
      encodings: this.encodings,
      onDelta: (type, text) => emit({ type, turn, text }),
    });
    const durationMs = now() - sent;
    if (result.type === "fault") {
      emit({ type: "fault", turn, fault: result, durationMs });
      return result;
    }
    const tokens = result.usage ?? {
      inputTokens: Math.ceil((weigh() + (system?.length ?? 0)) / CHARACTERS_A_TOKEN),
      outputTokens: Math.ceil(replyLength(result) / CHARACTERS_A_TOKEN),
    };
    const { price } = state.setup.model;
    emit({ type: "reply", turn, reply: result, durationMs, cost: price && costOf(tokens, price) });
    return { reply: result, tokens, estimated: !result.usage };
  }

  /** The same array each time, since codecs cache its encoding. */
  private toolsWithout(refused: readonly string[] = []): Contract["tools"] {
    const isRefused = ({ name }: { name: string }) => refused.includes(name);
    if (refused.length && this.offered.some(isRefused)) this.offered = this.offered.filter((tool) => !isRefused(tool));
    return this.offered;
  }
}
