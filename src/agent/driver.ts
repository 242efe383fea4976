import { untilAborted } from "../base/abort.js";
import { UsageError } from "../base/errors.js";
import type { Json } from "../base/json.js";
import { CHARACTERS_A_TOKEN, estimateTokens, weightOf } from "../conversation/estimate.js";
import type { Message } from "../conversation/messages.js";
import { withdrawnMarked } from "../conversation/withdrawn.js";
import { compact, forNextModel } from "../recovery/compaction.js";
import { initialState, step } from "../recovery/machine.js";
import { INTERRUPTED } from "../recovery/notes.js";
import type { Outcome, OutcomeBase, Recovery } from "../recovery/outcome.js";
import { obstacleIn } from "../recovery/resuming.js";
import { Sightings } from "../recovery/sightings.js";
import { withDelegated } from "../recovery/spending.js";
import type { Action, CheckedCall, EventBody, Notice, State, TimedResult } from "../recovery/state.js";
import { Account } from "./account.js";
import { CHECKPOINT_VERSION, type CheckpointEntry } from "./checkpoint.js";
import type { RunEventBody } from "./events.js";
import { History } from "./history.js";
import { Interruption } from "./interruption.js";
import { type CallsRun, type Paused, pausedAt } from "./pause.js";
import { Requests } from "./requests.js";
import { runCalls } from "./run-calls.js";
import type { Session } from "./session.js";
import { SUB_AGENTS, SubAgents } from "./sub-agents.js";

/** Performs the machine's effects until it finishes or a call has to wait for approval. It decides nothing itself. */
export const driveOrPause = (session: Session): Promise<Outcome<Json> | Paused> => new Driver(session).run();

/** For a run that nobody could resume. */
export async function drive(session: Session): Promise<Outcome<Json>> {
  const outcome = await driveOrPause(session);
  if (outcome.status !== "paused") return outcome;
  throw new UsageError("cannot_pause", "a sub-agent cannot pause: have its parent pause at the call that starts it");
}

type Work = Exclude<Action, { type: "finish" }>;

class Driver {
  private state: State;
  private requests: Requests;
  private readonly history: History;
  private readonly sightings: Sightings;
  private readonly recoveries: Recovery[];
  private readonly interruption: Interruption;
  private readonly account: Account;
  private readonly subAgents: SubAgents[] = [];
  /** The calls of this turn that have begun, each with the result that it would have if the run stopped now. */
  private readonly begun = new Map<string, TimedResult>();
  private readonly began: number;
  /** How much of the history and the recoveries the checkpoint holds; no messages when it must be written anew. */
  private readonly saved: { messages: number; recoveries: number };

  constructor(private readonly session: Session) {
    const { setup, restored } = session;
    const model = setup.models?.[restored?.state.modelIndex ?? 0]?.traits ?? setup.model;
    this.state = restored ? { ...restored.state, setup: { ...setup, model } } : initialState(setup);
    this.history = new History(restored?.messages ?? session.messages, session.pinned);
    for (const id of restored?.callIds ?? []) this.history.callIds.add(id);
    this.sightings = new Sightings(restored?.seen);
    for (const round of restored?.rounds ?? []) this.sightings.see(round);
    this.recoveries = restored?.recoveries ?? [];
    this.saved = { messages: restored?.messages.length ?? 0, recoveries: this.recoveries.length };
    this.began = performance.now() - this.state.elapsedMs;
    this.interruption = new Interruption(session.signal, setup.limits.time && setup.limits.time - this.state.elapsedMs);
    this.account = new Account(setup.limits, session.above, this.state.delegated, (usage, goesOn) =>
      session.onCheckpoint?.({ type: "delegated", version: CHECKPOINT_VERSION, usage, goesOn }),
    );
    this.account.update(this.state.usage, false);
    this.requests = this.newRequests();
  }

  async run(): Promise<Outcome<Json> | Paused> {
    const { restored } = this.session;
    try {
      let action = restored?.next ?? (await this.advance(this.start()));
      if (restored && action.type === "finish" && obstacleIn(action.ending))
        action = await this.advance({ type: "resumed" });
      while (action.type !== "finish") {
        const event = await this.performOrStop(action);
        if ("pending" in event) return await this.pause(action, event);
        action = await this.advance(event);
      }
      const { ending } = action;
      const { messages, request } = this.history;
      const shown = this.state.setup.handsOff ? messages : withdrawnMarked(messages, request, ending.output);
      return { ...this.record(shown), ...ending } as Outcome<Json>;
    } finally {
      this.interruption.release();
      await this.endSubAgents();
      this.account.close();
    }
  }

  /** A conversation that is carried on may already fill the window. A request alone cannot be made smaller. */
  private start(): EventBody {
    const { earlier, system = "", messages, contract, setup } = this.session;
    const hasWindow = (setup.models?.map(({ traits }) => traits) ?? [setup.model]).some((model) => model.contextWindow);
    if (!hasWindow || setup.handsOff || messages.length < 2) return { type: "start", ...earlier };
    return { type: "start", ...earlier, contextTokens: estimateTokens(system, messages, contract.tools) };
  }

  private async advance(event: EventBody): Promise<Action> {
    const before = this.state.usage;
    this.account.update(before, false);
    const { state, effects } = step(this.state, {
      ...event,
      ...this.account.shared,
      at: this.now(),
      random: Math.random(),
    });
    this.state = state;
    const action = effects.at(-1) as Action;
    const isAsking = action.type === "request" || "summary" in action;
    this.account.update(state.usage, isAsking);
    for (const notice of effects.slice(0, -1) as Notice[]) this.apply(notice);
    if (this.session.above && (isAsking || state.usage !== before)) await this.session.above.report(isAsking);
    // A cancelled run is resumed from the step before.
    if (this.session.onCheckpoint && event.type !== "cancelled")
      await this.session.onCheckpoint(this.checkpoint(action));
    return action;
  }

  private apply(notice: Notice): void {
    const { history } = this;
    if (notice.type === "append") {
      history.append(notice.message);
      this.session.onAppend?.(notice.message);
      if (notice.message.role === "user") this.emit({ type: "note", turn: this.turn, text: notice.message.text });
      return;
    }
    if (notice.type === "recovery") this.recoveries.push(notice.recovery);
    if (notice.type === "model_changed") {
      this.rewrite(forNextModel(history.messages, history.request));
      this.requests = this.newRequests();
    }
    this.emit(notice);
  }

  private async performOrStop(action: Work): Promise<EventBody | CallsRun> {
    const { interruption } = this;
    try {
      interruption.signal.throwIfAborted();
      const event = await this.perform(action);
      // A reply has been paid for, so it is taken in before the run stops.
      if (!("verdict" in event || "summary" in event)) interruption.signal.throwIfAborted();
      return event;
    } catch (error) {
      if (!interruption.cause) throw error;
      await this.endSubAgents();
      return {
        type: interruption.cause,
        ...(action.type === "run_calls" && { results: this.resultsSoFar(action.calls) }),
      };
    }
  }

  private async perform(action: Work): Promise<EventBody | CallsRun> {
    const { signal } = this.interruption;
    switch (action.type) {
      case "request":
        return this.requests.next(action.plan, this.state);
      case "run_calls": {
        const run = await untilAborted(this.runCalls(action.calls), signal);
        if (run.pending.length) return run;
        const { results } = run;
        const executions = action.calls.map((call, at) => ({ call, result: results[at] as TimedResult }));
        const tokens = Math.ceil(weightOf({ role: "tool", results }) / CHARACTERS_A_TOKEN);
        return { type: "results", round: this.sightings.see(executions), tokens };
      }
      case "check_answer":
        return this.check(action.output);
      case "compact":
        return this.compact(action);
    }
  }

  private async check(output: Json): Promise<EventBody> {
    const { signal } = this.interruption;
    let started: SubAgents | undefined;
    const context = { signal, callId: "check", [SUB_AGENTS]: () => (started ??= this.newSubAgents()) };
    const objection = await untilAborted(this.session.check?.(output, context) ?? Promise.resolve(undefined), signal);
    // A check whose judge broke down has accepted nothing.
    const [problem] = (await started?.end()) ?? [];
    const failure = objection ?? (problem ? { class: "environment", message: problem } : undefined);
    this.emit({ type: "checked", turn: this.turn, failure });
    return { type: "checked", failure };
  }

  private newSubAgents(): SubAgents {
    const { id, journal } = this.session;
    const started = new SubAgents({ id, account: this.account, journal });
    this.subAgents.push(started);
    return started;
  }

  private async compact({ share, summary: plan }: Extract<Action, { type: "compact" }>): Promise<EventBody> {
    const { history } = this;
    const before = history.weight;
    const compaction = compact(history.messages, history.request, share);
    if (!compaction) return { type: "compacted", shrank: false };
    const { messages, dropped } = compaction;
    const { spent, text } = plan && dropped ? await this.requests.summary(plan, this.state, dropped) : {};
    this.rewrite(dropped && text ? dropped.withSummary(text) : messages);
    const turn = this.turn + Number(spent !== undefined && "tokens" in spent);
    const by = text ? "summary" : dropped ? "digest" : "results";
    this.emit({ type: "compacted", turn, before, after: history.weight, by });
    return { type: "compacted", shrank: true, ...(spent && { summary: spent }) };
  }

  private rewrite(messages: readonly Message[]): void {
    this.history.replace(messages);
    this.saved.messages = 0;
  }

  private async runCalls(calls: CheckedCall[]): Promise<CallsRun> {
    const { tools = [], approve, restored, onCheckpoint, standIns } = this.session;
    if (standIns) return { results: await standIns.runCalls(calls), pending: [] };
    const { begun } = this;
    begun.clear();
    return runCalls(calls, {
      tools,
      approve,
      signal: this.interruption.signal,
      begun: restored?.begun,
      newSubAgents: () => this.newSubAgents(),
      onStart: (call, cutShort) => {
        begun.set(call.id, cutShort);
        this.emit({ type: "call_started", turn: this.turn, call });
        return onCheckpoint?.({ type: "call_started", id: call.id });
      },
      onFinish: (result) => {
        begun.set(result.id, result);
        this.emit({ type: "call_finished", turn: this.turn, result });
        return onCheckpoint?.({ type: "call_finished", result });
      },
    });
  }

  private resultsSoFar(calls: CheckedCall[]): TimedResult[] {
    const earlier = this.session.restored?.begun;
    return calls.flatMap(({ id, name }) => {
      const unfinished = earlier?.has(id) ? { id, name, content: INTERRUPTED, isError: true, durationMs: 0 } : [];
      return this.begun.get(id) ?? earlier?.get(id) ?? unfinished;
    });
  }

  /** So that what they have used is counted, and their records are written, before this run's are. */
  private async endSubAgents(): Promise<void> {
    if (this.subAgents.length) await Promise.all(this.subAgents.splice(0).map((started) => started.end()));
  }

  private async pause(next: Action, run: CallsRun): Promise<Paused> {
    const { delegated } = this.account;
    this.state = { ...this.state, elapsedMs: this.now(), ...(delegated && { delegated }) };
    const whole = this.checkpoint(next, { messages: 0, recoveries: 0 });
    const past = { seen: this.sightings.stored(), callIds: [...this.history.callIds] };
    const paused = pausedAt(this.record(this.history.messages), whole, run, past);
    await this.session.onCheckpoint?.(paused.checkpoint.at(-1) as CheckpointEntry);
    this.emit({ type: "paused", turn: this.turn, pending: run.pending });
    return paused;
  }

  private record(messages: Message[]): Omit<OutcomeBase, "errors" | "doubts"> {
    const { state, recoveries, session } = this;
    const model = session.fallbacks?.[(state.modelIndex ?? 0) - 1];
    const fallback = model && { fallback: { provider: model.provider, model: model.id } };
    return { id: session.id, recoveries, usage: withDelegated(state), durationMs: this.now(), messages, ...fallback };
  }

  /** Holds what `saved` does not, and brings that up to date. */
  private checkpoint(next: Action, saved = this.saved): Extract<CheckpointEntry, { type: "step" }> {
    const { setup, ...state } = this.state;
    const { history } = this;
    const [messages, recoveries] = [history.messages.slice(saved.messages), this.recoveries.slice(saved.recoveries)];
    const replaces = saved.messages === 0;
    [saved.messages, saved.recoveries] = [history.messages.length, this.recoveries.length];
    return { type: "step", version: CHECKPOINT_VERSION, state, next, replaces, messages, recoveries };
  }

  private newRequests(): Requests {
    const { history, interruption } = this;
    const emit = (event: RunEventBody) => this.emit(event);
    return new Requests(this.session, { history, signal: interruption.signal, emit, now: () => this.now() });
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
