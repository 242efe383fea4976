/**
 * Takes one stretch of another agent's log through the diagnosis and the machine. What the machine asks for is not done:
 * its next event is whatever the log holds next.
 */

import type { RunEvent } from "../../agent/events.js";
import { isObject, parseJson } from "../../base/json.js";
import type { Reply } from "../../conversation/messages.js";
import type { CountedOutcome } from "../../journal/counters.js";
import { diagnose } from "../../recovery/diagnose.js";
import { unfinished } from "../../recovery/ending.js";
import { NO_FACTS } from "../../recovery/facts.js";
import { initialState, step } from "../../recovery/machine.js";
import { NO_USAGE, type Status, type Usage } from "../../recovery/outcome.js";
import { defaultPolicy, resolvePolicy } from "../../recovery/policy.js";
import { WORK } from "../../recovery/remedies.js";
import { Sightings } from "../../recovery/sightings.js";
import { totalUsage } from "../../recovery/spending.js";
import type { Action, CheckedCall, Ending, EventBody, Execution, Round, State, Verdict } from "../../recovery/state.js";
import type { LoggedCall, LoggedTurn, StretchEnd, StretchStart } from "../../transcripts/stretches.js";
import { isWork } from "./commands.js";
import { EarlierAnswers } from "./earlier-answers.js";
import { ordersChange, withStandingDoubts } from "./endings.js";
import { Excerpt } from "./excerpt.js";
import { FailedCommands } from "./failed-commands.js";
import { Findings, type Waste } from "./findings.js";
import { NeedlessEdits } from "./needless-edits.js";
import { usageOf } from "./prices.js";
import { type KnownTools, targetOf, withoutRemarks } from "./tools.js";

/** How `grep` and `test` say no. */
const FOUND_NOTHING = /^Exit code 1\s*$/;
/** An edit that asks for what is already so. */
const CHANGES_NOTHING = /^(?:<tool_use_error>)?No changes to make/;
const FENCED = /```[\s\S]*?(?:```|$)/g;
const PATCH = /^\*\*\* Begin Patch\s*\n\*\*\* (?:Add|Update|Delete) File: /m;
export const BROKE_OFF = {
  class: "unfinished",
  field: "broke_off",
  message: "the log stops in the middle of the work",
};
const ENDLESS = Number.MAX_SAFE_INTEGER;

/** The agent went on whatever unloop would have done, so no budget stops it. Nothing was mended, and no ending questioned. */
const OBSERVING = resolvePolicy({
  ...Object.fromEntries(
    Object.entries(defaultPolicy).map(([name, { remedies }]) => [
      name,
      { budget: ENDLESS, remedies: remedies.includes("warn") ? remedies : ["resend"] },
    ]),
  ),
  no_progress: { budget: ENDLESS, waitMs: ENDLESS },
  leaked_markup: { budget: ENDLESS, remedies: ["resend"], mend: false },
  unfinished: { budget: 0 },
  abandoned_call: { budget: 0 },
  gave_up: {},
});

export interface Observed {
  outcome: CountedOutcome & { status: Status };
  wasted: Waste[];
  model: string | undefined;
  events: RunEvent[];
}

export class Observer {
  private state: State;
  private usage: Usage = NO_USAGE;
  private model: string | undefined;
  private at = 0;
  private readonly sightings = new Sightings();
  private readonly findings = new Findings();
  private readonly excerpt = new Excerpt();
  private readonly commands = new FailedCommands();
  private readonly edits = new NeedlessEdits();
  private readonly answers = new EarlierAnswers();

  constructor(
    private readonly start: StretchStart,
    private readonly tools: KnownTools,
    earlier?: Observer,
  ) {
    const asksForChange = ordersChange(start.prompt);
    // Unless more is asked for, "I changed it" may speak of an earlier stretch.
    const wrote = start.hidesCalls || (!asksForChange && earlier?.state.facts.wrote === true);
    tools.meetThoseOf(start.agent);
    this.state = initialState({
      policy: OBSERVING,
      limits: {},
      model: {},
      toolNames: tools.all.map(({ name }) => name),
      canWrite: tools.all.some(({ readOnly }) => !readOnly),
      // A later message is as often talk about the work as an order.
      task: { asksForChange: asksForChange && start.isFirst },
      expects: "text",
      checksAnswer: false,
      handsOff: false,
    });
    this.advance({ type: "start", facts: { ...NO_FACTS, wrote } });
  }

  async see(turn: LoggedTurn, { isLast = false, isInterrupted = false } = {}): Promise<void> {
    const { fault, usage: tokens } = turn;
    const spent = fault ? { ...NO_USAGE, requests: 1 } : usageOf(turn);
    const [number, before] = [this.usage.turns + 1, this.at];
    this.usage = totalUsage([this.usage, spent]);
    this.model ??= turn.model;
    this.reach(turn.at);
    const timing = { turn: number, at: this.at, durationMs: this.at - before };
    const plan = { purpose: WORK, choice: "auto" as const, adaptations: [], delayMs: 0 };
    this.excerpt.add({ type: "request", turn: number, plan, at: before });
    this.findings.beginTurn(spent);
    if (fault) {
      this.excerpt.add({ type: "fault", fault, ...timing });
      return void this.advance({ type: "fault", fault });
    }
    const reply = replyOf(turn);
    this.excerpt.add({ type: "reply", reply, cost: spent.cost, ...timing });
    // A reply that the log may hold only the start of is counted, and not judged.
    const isWhole = turn.finish !== undefined || turn.texts.some(({ isCommentary }) => !isCommentary);
    let verdict: Verdict =
      turn.calls.length || (isWhole && !isInterrupted) ? await this.judge(reply, turn) : { kind: "continue" };
    if (verdict.kind === "answer") verdict = this.answers.see(verdict, this.state, turn.isSentBack === true);
    // The agent's program had it go on, so this was not its last word.
    if (verdict.kind === "answer" && !isLast) verdict = { kind: "continue" };
    const action = this.advance({ type: "reply", verdict, tokens: tokens ?? NO_USAGE });
    this.reach(turn.endedAt);
    for (const [at, call] of turn.calls.entries()) {
      if (!call.result) continue;
      const { content, isError } = call.result;
      const shown = { id: idAt(at), name: call.name, content, isError, durationMs: durationOf(call) };
      this.excerpt.add({ type: "call_finished", turn: number, result: shown, at: this.at });
    }
    if (action.type === "run_calls") {
      const executions = action.calls.flatMap((call) => this.executionOf(call, turn));
      this.commands.see(executions);
      if (executions.some(isWork)) this.answers.forget();
      this.advance({ type: "results", round: this.roundOf(executions) });
    }
    if (!turn.asides.length) return;
    this.findings.personSteppedIn();
    this.answers.forget();
  }

  /** With `isStale`, the log has been silent for too long for the agent to be still at work. */
  async end({ last, isInterrupted, isAnswered }: StretchEnd, isStale: boolean): Promise<Observed> {
    await this.see(last, { isLast: true, isInterrupted });
    if (!this.state.ending) this.advance({ type: "cancelled" });
    const { facts, cycles } = this.state;
    const around = {
      prompt: this.start.prompt,
      facts,
      madeCalls: cycles.recent.length > 0,
      isAnswered,
      commands: this.commands,
    };
    const ending = withStandingDoubts(this.state.ending as Ending, around);
    const place = { turn: this.usage.turns, count: 1 };
    const objection = this.answers.objection(place.turn);
    if (objection) this.findings.add(objection);
    if (ending.doubts.length && !ending.errors.some((error) => error.class === "unfinished"))
      this.findings.add({ ...unfinished(ending.doubts), ...place });
    const { wasted, ...verdict } = this.findings.conclude(ending);
    const wasStopped = isInterrupted || isAnswered || last.calls.some(({ result }) => result?.refusedBy === "person");
    if (verdict.status === "cancelled" && isStale && !wasStopped)
      [verdict.status, verdict.errors] = ["failed", [{ ...BROKE_OFF, ...place }]];
    const outcome = { ...verdict, usage: this.usage, durationMs: this.at, output: ending.output };
    const isClean = !verdict.errors.length && !verdict.recoveries.length;
    return { outcome, wasted, model: this.model, events: this.excerpt.events(isClean) };
  }

  private async judge(reply: Reply, { calls }: LoggedTurn): Promise<Verdict> {
    for (const { name } of calls) this.tools.meet(name);
    const contract = { tools: this.tools.all };
    const verdict = await diagnose({ reply, state: this.state, contract, takenIds: new Set() });
    // No model of unloop's is offered this form of call, so the diagnosis does not know it.
    if (verdict.kind === "answer" && PATCH.test(String(verdict.output).replace(FENCED, ""))) {
      const finding = { class: "leaked_markup", message: "a patch was left in the text, and was not applied" };
      return { kind: "failure", finding, message: verdict.message };
    }
    if (verdict.kind !== "calls") return verdict;
    // Arguments that could be read went to their tool, whatever unloop would have said of them.
    const ran = ({ id }: CheckedCall) => {
      const { raw = "", result } = loggedCall(calls, id) ?? {};
      return result?.isError === false || isObject(parseJson(raw));
    };
    return {
      ...verdict,
      mends: [],
      calls: verdict.calls.map((call) => (call.rejection && ran(call) ? { ...call, rejection: undefined } : call)),
    };
  }

  /** A call that a person stopped, or whose result the log lacks, says nothing of the agent. */
  private executionOf(call: CheckedCall, { calls }: LoggedTurn): Execution[] {
    const logged = loggedCall(calls, call.id);
    const result = logged?.result ?? this.standInFor(call, logged);
    if (!logged || !result || result.refusedBy === "person") return [];
    const { content, refusedBy } = result;
    if (result.isError && CHANGES_NOTHING.test(content)) return [];
    const isError = result.isError && !(call.errorsAreResults && FOUND_NOTHING.test(content));
    // The time of any other call is mostly spent waiting for a person's approval.
    const durationMs = call.errorsAreResults ? durationOf(logged) : 0;
    const target = targetOf(call, this.state.facts.failedWrites);
    const { id, name } = call;
    const execution = {
      call: withoutRemarks(call),
      result: { id, name, content, isError, durationMs, target, refused: refusedBy && (true as const) },
    };
    return [this.edits.settle(execution, this.state.facts.failedWrites)];
  }

  /** Cursor logs no results. The same edit over and over is a loop whatever came of it, but a look or a command may poll. */
  private standInFor(call: CheckedCall, logged: LoggedCall | undefined): LoggedCall["result"] {
    const isEdit = !call.readOnly && !call.errorsAreResults;
    return this.start.agent === "cursor" && isEdit && logged ? { content: logged.raw, isError: false } : undefined;
  }

  /** A failed command is compared as any other error is: a log's name or a process id does not make it a new one. */
  private roundOf(executions: Execution[]): Round {
    return executions.flatMap((execution) =>
      this.sightings
        .see([{ ...execution, call: { ...execution.call, errorsAreResults: false } }])
        .map(({ seen }) => ({ ...execution, seen })),
    );
  }

  private advance(event: EventBody): Action {
    const { state, effects } = step(this.state, { ...event, at: this.at, random: 0 });
    this.state = state;
    for (const notice of this.findings.read(event, state, effects)) this.excerpt.add({ ...notice, at: this.at });
    return effects.at(-1) as Action;
  }

  private reach(time: number | undefined): void {
    if (time && this.start.at) this.at = Math.max(this.at, time - this.start.at);
  }
}

/** A log's own ids may be absent or repeated. */
const idAt = (position: number): string => `call_${position}`;
const loggedCall = (calls: LoggedCall[], id: string): LoggedCall | undefined => calls.find((_, at) => idAt(at) === id);

const durationOf = ({ at, result }: LoggedCall): number => (at && result?.at ? Math.max(0, result.at - at) : 0);

function replyOf({ texts, calls, finish, usage }: LoggedTurn): Reply {
  const made = calls.map(({ name, raw }, at) => ({ type: "call" as const, id: idAt(at), name, raw }));
  return { type: "reply", parts: [...texts, ...made], finish: finish ?? (made.length ? "calls" : "stop"), usage };
}
