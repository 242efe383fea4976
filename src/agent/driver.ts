import { setTimeout as sleep } from "node:timers/promises";
import type { Json } from "../base/json.js";
import { CHARACTERS_A_TOKEN } from "../conversation/estimate.js";
import type { Message, Reply } from "../conversation/messages.js";
import type { Model } from "../providers/model.js";
import type { Contract } from "../recovery/contract.js";
import { diagnose } from "../recovery/diagnose.js";
import { replyLength } from "../recovery/diagnose-ending.js";
import { initialState, step } from "../recovery/machine.js";
import type { Failure, Outcome, Recovery } from "../recovery/outcome.js";
import { obstacleIn } from "../recovery/resuming.js";
import { Sightings } from "../recovery/sightings.js";
import { costOf } from "../recovery/spending.js";
import type {
  Action,
  CheckedCall,
  EventBody,
  Notice,
  RequestPlan,
  Setup,
  State,
  TimedResult,
  Verdict,
} from "../recovery/state.js";
import type { Encodings } from "../wires/codec.js";
import { toolMeantBy } from "../wires/errors/refused-tool.js";
import { askModel } from "./ask-model.js";
import { CHECKPOINT_VERSION, type CheckpointEntry, type Restored } from "./checkpoint.js";
import type { RunEvent, RunEventBody } from "./events.js";
import { History } from "./history.js";
import { InputWatch } from "./input-watch.js";
import { Interruption, untilAborted } from "./interruption.js";
import { type Approve, runCalls } from "./run-calls.js";
import type { Tool } from "./tool.js";

/** Everything that one run of the machine needs from the world. */
export interface Session {
  id: string;
  setup: Setup;
  contract: Contract;
  model: Model;
  system?: string;
  messages: readonly Message[];
  /** The text of the user message that states the work, which a compaction keeps whole. */
  pinned?: string;
  /** What the tools did before this run. */
  earlier?: Omit<Extract<EventBody, { type: "start" }>, "type">;
  /** What runs the contract's tools. A run that hands off has none. */
  tools?: readonly Tool[];
  approve?: Approve;
  check?(output: Json, signal: AbortSignal): Promise<Failure | undefined>;
  signal?: AbortSignal;
  onEvent?(event: RunEvent): void;
  onCheckpoint?(entry: CheckpointEntry): void | Promise<void>;
  restored?: Restored;
  /** A replay's stand-ins for the clock and the tools. With them nothing waits and no tool runs. */
  standIns?: { now(): number; runCalls(calls: CheckedCall[]): Promise<TimedResult[]> };
}

/** Performs the machine's effects until it finishes. It decides nothing itself. */
export const drive = (session: Session): Promise<Outcome<Json>> => new Driver(session).run();

class Driver {
  private state: State;
  private offered: Contract["tools"];
  private readonly history: History;
  private readonly sightings = new Sightings();
  private readonly encodings: Encodings = new Map();
  private readonly input = new InputWatch();
  private readonly recoveries: Recovery[];
  private readonly interruption: Interruption;
  private readonly began: number;
  /** How much of the history and the recoveries the checkpoint holds; no messages when it must be written anew. */
  private readonly saved: { messages: number; recoveries: number };

  constructor(private readonly session: Session) {
    const { setup, restored } = session;
    this.state = restored ? { ...restored.state, setup } : initialState(setup);
    this.offered = session.contract.tools;
    this.history = new History(restored?.messages ?? session.messages, session.pinned);
    for (const round of restored?.rounds ?? []) this.sightings.see(round);
    this.recoveries = restored?.recoveries ?? [];
    this.saved = { messages: restored?.messages.length ?? 0, recoveries: this.recoveries.length };
    this.began = performance.now() - this.state.elapsedMs;
    this.interruption = new Interruption(session.signal, setup.limits.time && setup.limits.time - this.state.elapsedMs);
  }

  async run(): Promise<Outcome<Json>> {
    const { id, restored, earlier } = this.session;
    try {
      let action = restored?.next ?? (await this.advance({ type: "start", ...earlier }));
      if (restored && action.type === "finish" && obstacleIn(action.ending))
        action = await this.advance({ type: "resumed" });
      while (action.type !== "finish") action = await this.advance(await this.performOrStop(action));
      const { recoveries, state, history } = this;
      const outcome = {
        id,
        ...action.ending,
        recoveries,
        usage: state.usage,
        durationMs: this.now(),
        messages: history.messages,
      };
      return outcome as Outcome<Json>;
    } finally {
      this.interruption.release();
    }
  }

  private async advance(event: EventBody): Promise<Action> {
    const { state, effects } = step(this.state, { ...event, at: this.now(), random: Math.random() });
    this.state = state;
    const action = effects.at(-1) as Action;
    for (const notice of effects.slice(0, -1) as Notice[]) this.apply(notice);
    // A cancelled run is resumed from the step before.
    if (this.session.onCheckpoint && event.type !== "cancelled")
      await this.session.onCheckpoint(this.checkpoint(action));
    return action;
  }

  private apply(notice: Notice): void {
    if (notice.type !== "append") {
      if (notice.type === "recovery") this.recoveries.push(notice.recovery);
      this.emit(notice);
      return;
    }
    this.history.append(notice.message);
    if (notice.message.role === "user") this.emit({ type: "note", turn: this.turn, text: notice.message.text });
  }

  private async performOrStop(action: Exclude<Action, { type: "finish" }>): Promise<EventBody> {
    const { interruption } = this;
    try {
      interruption.signal.throwIfAborted();
      const event = await this.perform(action);
      // A reply has been paid for, so it is taken in before the run stops.
      if (event.type !== "reply") interruption.signal.throwIfAborted();
      return event;
    } catch (error) {
      if (!interruption.cause) throw error;
      return { type: interruption.cause };
    }
  }

  private async perform(action: Exclude<Action, { type: "finish" }>): Promise<EventBody> {
    const { signal } = this.interruption;
    switch (action.type) {
      case "request":
        return this.request(action.plan);
      case "run_calls": {
        const results = await untilAborted(this.runCalls(action.calls), signal);
        const executions = action.calls.map((call, at) => ({ call, result: results[at] as TimedResult }));
        return { type: "results", round: this.sightings.see(executions) };
      }
      case "check_answer": {
        const failure = await untilAborted(
          this.session.check?.(action.output, signal) ?? Promise.resolve(undefined),
          signal,
        );
        this.emit({ type: "checked", turn: this.turn, failure });
        return { type: "checked", failure };
      }
      case "compact": {
        const before = this.history.characters;
        const shrank = this.history.compact(action.share);
        if (!shrank) return { type: "compacted", shrank };
        this.saved.messages = 0;
        this.emit({ type: "compacted", turn: this.turn, before, after: this.history.characters });
        return { type: "compacted", shrank };
      }
    }
  }

  private async request(plan: RequestPlan): Promise<EventBody> {
    const { model, system, contract, setup } = this.session;
    const { signal } = this.interruption;
    const { choice, maxTokens, adaptations, delayMs } = plan;
    const turn = this.turn + 1;
    if (delayMs && !this.session.standIns) await sleep(delayMs, undefined, { signal });
    this.emit({ type: "request", turn, plan });
    const sent = this.now();
    const tools = this.toolsWithout(plan.refusedTools);
    // A reply that is held to the schema could be no template's fill, and no confirmation.
    const isFree = plan.purpose.kind !== "work" || choice !== "auto" || this.state.doubted !== undefined;
    const format = contract.output && !isFree && { output: contract.output.schema };
    const request = { system, messages: this.history.messages, tools, choice, maxTokens, adaptations, ...format };
    const result = await askModel(model, request, {
      signal,
      encodings: this.encodings,
      onDelta: (type, text) => this.emit({ type, turn, text }),
    });
    const durationMs = this.now() - sent;
    if (result.type === "fault") {
      this.emit({ type: "fault", turn, fault: result, durationMs });
      // The tools of somebody else's loop are not unloop's to take away.
      const clue = setup.handsOff ? undefined : result.toolClue;
      return { type: "fault", fault: result, refusedTool: clue && toolMeantBy(clue, tools) };
    }
    const tokens = result.usage ?? {
      inputTokens: Math.ceil((this.history.characters + (system?.length ?? 0)) / CHARACTERS_A_TOKEN),
      outputTokens: Math.ceil(replyLength(result) / CHARACTERS_A_TOKEN),
    };
    this.emit({
      type: "reply",
      turn,
      reply: result,
      durationMs,
      cost: setup.model.price && costOf(tokens, setup.model.price),
    });
    const verdict =
      this.silentOverflow(result, plan) ??
      (await diagnose({ reply: result, state: this.state, contract, takenIds: this.history.callIds }));
    return { type: "reply", verdict, tokens, estimated: !result.usage };
  }

  /** The same array each time, since codecs cache its encoding. */
  private toolsWithout(refused: readonly string[] = []): Contract["tools"] {
    const isRefused = ({ name }: { name: string }) => refused.includes(name);
    if (refused.length && this.offered.some(isRefused)) this.offered = this.offered.filter((tool) => !isRefused(tool));
    return this.offered;
  }

  private silentOverflow(reply: Reply, plan: RequestPlan): Verdict | undefined {
    if (this.session.setup.model.prunesHistory) return undefined;
    const finding = this.input.droppedFrom(this.history.messages, reply, plan);
    return finding && { kind: "failure", finding };
  }

  private runCalls(calls: CheckedCall[]) {
    const { tools = [], approve, restored, onCheckpoint, standIns } = this.session;
    if (standIns) return standIns.runCalls(calls);
    return runCalls(calls, {
      tools,
      approve,
      signal: this.interruption.signal,
      begun: restored?.begun,
      onStart: (call) => {
        this.emit({ type: "call_started", turn: this.turn, call });
        return onCheckpoint?.({ type: "call_started", id: call.id });
      },
      onFinish: (result) => {
        this.emit({ type: "call_finished", turn: this.turn, result });
        return onCheckpoint?.({ type: "call_finished", result });
      },
    });
  }

  private checkpoint(next: Action): CheckpointEntry {
    const { setup, ...state } = this.state;
    const { saved, history } = this;
    const [messages, recoveries] = [history.messages.slice(saved.messages), this.recoveries.slice(saved.recoveries)];
    const replaces = saved.messages === 0;
    [saved.messages, saved.recoveries] = [history.messages.length, this.recoveries.length];
    return { type: "step", version: CHECKPOINT_VERSION, state, next, replaces, messages, recoveries };
  }

  private emit(event: RunEventBody): void {
    this.session.onEvent?.({ ...event, at: this.now() });
  }

  private get turn(): number {
    return this.state.usage.turns;
  }

  private now(): number {
    return this.session.standIns?.now() ?? Math.round(performance.now() - this.began);
  }
}
