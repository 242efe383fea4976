/**
 * The state machine behind every surface of unloop.
 *
 * `step` is pure: time and randomness arrive in events, and all that must happen leaves as effects. A step gives any
 * number of notices and then exactly one action, whose result is the next event:
 *
 *   start -> request -> reply -> run_calls -> results -> request -> ... -> reply -> check_answer -> checked -> finish
 *                    -> fault -> request (later), or compact -> compacted -> request
 *
 * A task's answer that raises a doubt goes back to `request`, as a closing turn, before it is checked. The results of
 * a tool that the run ends at stand for an answer. A pause is no step: the driver stops at `run_calls`, and starts there again.
 * `cancelled` and `out_of_time` may stand in for any event. `resumed` is the only one that can follow `finish`.
 *
 * Three rules hold the promises up. Every failure goes through `treat`, which spends a budget that only progress
 * refills, and every request goes through `request`, which checks the limits: so every run ends. Every ending goes
 * through `finish`, which makes errors of the failures that are still open: so no broken run succeeds. A failure
 * is closed only by what mends its kind (see ending.ts and rounds.ts), and never because the run is ending. The history
 * grows only by `append` notices, and a turn's calls are answered in one place: so it stays valid.
 */
import { own } from "../base/json.js";
import type { ProviderFault } from "../conversation/messages.js";
import { fallbackAt, finish, isOwed, lapse, record, settle } from "./budgets.js";
import { NO_CYCLES } from "./cycles.js";
import { onAnswer, onChecked, onConfirmation } from "./ending.js";
import { NO_FACTS } from "./facts.js";
import { charge, hasFallback } from "./fallback.js";
import { missedFirstCall } from "./first-call.js";
import { append, endAtLimit, follow, recover, request, stop } from "./next-request.js";
import * as notes from "./notes.js";
import { NO_USAGE } from "./outcome.js";
import { followRoom, overflowOr, regainRoom } from "./output-cap.js";
import type { FailureClass } from "./policy.js";
import { NO_STREAKS } from "./progress.js";
import { leaveOutTool } from "./refused-tools.js";
import { WORK } from "./remedies.js";
import { obstacleIn, onResumed } from "./resuming.js";
import { abandonCalls, adoptRounds, beginCalls, endCalls } from "./rounds.js";
import type { Action, Charge, Draft, Event, Notice, OpenFailure, Setup, State } from "./state.js";

export function initialState(setup: Setup): State {
  return {
    setup,
    isTask: setup.task !== undefined,
    usage: setup.model.price ? { ...NO_USAGE, cost: 0 } : NO_USAGE,
    elapsedMs: 0,
    purpose: WORK,
    maxTokens: setup.model.maxTokens,
    maxTokensCeiling: setup.model.maxTokensCeiling,
    contextTokens: 0,
    adaptations: [],
    spent: {},
    open: [],
    owed: [],
    calls: [],
    held: [],
    objections: [],
    doubts: [],
    facts: NO_FACTS,
    cycles: NO_CYCLES,
    streaks: NO_STREAKS,
    lastProgressMs: 0,
    templateShown: false,
  };
}

export function step(state: State, event: Event): { state: State; effects: [...Notice[], Action] } {
  if (state.ending && !(event.type === "resumed" && obstacleIn(state.ending)))
    return { state, effects: [{ type: "finish", ending: state.ending }] };
  const { at: elapsedMs, random, delegated, spentAbove } = event;
  const draft: Draft = { state: { ...state, elapsedMs }, notices: [], random, spentAbove };
  if (delegated) draft.state.delegated = delegated;
  const action = decide(draft, event);
  return { state: draft.state, effects: [...draft.notices, action] };
}

function decide(draft: Draft, event: Event): Action {
  const { state } = draft;
  switch (event.type) {
    case "start":
      state.facts = event.facts ?? state.facts;
      state.contextTokens = event.contextTokens ?? 0;
      return adoptRounds(draft, event.rounds ?? []);
    case "reply":
      return onReply(draft, event);
    case "fault":
      return onFault(draft, event.fault, event.refusedTool);
    case "results":
      state.contextTokens += event.tokens ?? 0;
      return endCalls(draft, event.round);
    case "checked":
      return onChecked(draft, event.failure);
    case "compacted":
      if (event.summary) count(state, event.summary);
      return onCompacted(draft, event.shrank);
    case "resumed":
      return onResumed(draft);
    case "cancelled":
      abandonCalls(draft, event.results);
      return finish(draft, "cancelled");
    case "out_of_time":
      abandonCalls(draft, event.results);
      return endAtLimit(draft, {
        field: "time",
        message: `the limit of ${(state.setup.limits.time ?? 0) / 1000} s is spent`,
      });
  }
}

/** Adds one request to the usage. Only one that got a reply is a turn. */
function count(state: State, answer: Charge | ProviderFault): void {
  const { turns, requests } = state.usage;
  const isReply = "tokens" in answer;
  state.usage = { ...state.usage, turns: turns + Number(isReply), requests: requests + 1 };
  if (isReply && answer.estimated) state.usage.estimated = true;
  const tokens = isReply ? answer.tokens : answer.usage;
  if (tokens) charge(state, tokens);
}

function onReply(draft: Draft, event: Extract<Event, { type: "reply" }>): Action {
  const { state } = draft;
  const { tokens } = event;
  const verdict = missedFirstCall(event.verdict, state) ?? event.verdict;
  count(state, event);
  state.contextTokens = tokens.inputTokens + (verdict.message ? tokens.outputTokens : 0);
  state.acceptedTokens = state.maxTokens;
  state.answer = undefined;
  state.awaitsCheck = undefined;
  const current = verdict.kind === "failure" ? verdict.finding.class : undefined;
  const dropsCall = (entry: OpenFailure) => entry.error.tool !== undefined && isOwed(state, entry);
  settle(draft, (entry, row) => row.passing && entry.error.class !== current && !dropsCall(entry));
  if (verdict.kind === "calls" || verdict.kind === "answer") {
    for (const mend of verdict.mends) {
      const recovery = { ...mend, turn: state.usage.turns, worked: true, ...fallbackAt(state, state.modelIndex) };
      draft.notices.push({ type: "recovery", recovery });
    }
  }
  if (verdict.kind === "calls") followRoom(state);
  if (verdict.kind === "calls") return beginCalls(draft, verdict.message, verdict.calls);
  append(draft, verdict.message);
  if (verdict.kind === "failure") return recover(draft, verdict.finding);
  if (verdict.kind === "answer") return onAnswer(draft, verdict);
  if (verdict.kind === "confirmation") return onConfirmation(draft);
  return follow(draft, state.purpose.kind === "reflect" ? { purpose: WORK, note: notes.AFTER_REFLECTION } : {});
}

const FAULT_CLASSES: Record<ProviderFault["kind"], FailureClass> = {
  rate_limit: "provider_transient",
  transient: "provider_transient",
  auth: "provider_fatal",
  quota: "provider_fatal",
  fatal: "provider_fatal",
  refusal: "refusal",
  overflow: "context_overflow",
  cap_too_high: "unsupported_option",
  refused_option: "unsupported_option",
  unknown: "unclassified",
};

function onFault(draft: Draft, given: ProviderFault, tool?: string): Action {
  const { state } = draft;
  const { type, status, usage, toolClue, ...fault } = given;
  count(state, given);
  if (tool) return leaveOutTool(draft, tool, fault.message);
  return recover(draft, overflowOr({ ...fault, class: own(FAULT_CLASSES, fault.kind) ?? "unclassified" }, state));
}

function onCompacted(draft: Draft, shrank: boolean): Action {
  const { state } = draft;
  state.contextTokens = 0;
  if (shrank) regainRoom(state);
  const overflow = state.open.findLast(({ error }) => error.class === "context_overflow");
  if (shrank || !overflow) return request(draft);
  if (overflow.error.kind !== "overflow") {
    // A window that is only nearly full may still hold the next turn.
    lapse(draft, (entry) => entry === overflow && entry.error.count === 1);
    return request(draft);
  }
  if (!hasFallback(state)) return stop(draft, overflow.error);
  const { turn, count: repeats, model, ...failure } = overflow.error;
  record(draft, failure, "fallback", 0);
  return follow(draft, { changesModel: true });
}
