import type { Message } from "../conversation/messages.js";
import { finish, record } from "./budgets.js";
import { changeModel } from "./fallback.js";
import { dueFirstCall } from "./first-call.js";
import { handOver } from "./notes.js";
import { rowFor } from "./policy.js";
import { treat } from "./remedies.js";
import { type SpentLimit, spentLimit, withDelegated } from "./spending.js";
import type { Action, Attempt, Draft, Finding, Plan, Purpose, RequestPlan, State } from "./state.js";

/** A history is compacted ahead of time once a turn has filled this share of a known window. */
const NEARLY_FULL = 0.85;

export const append = (draft: Draft, message: Message | undefined): void => {
  if (message) draft.notices.push({ type: "append", message });
};

export function owe({ state }: Draft, attempt: Attempt | undefined): void {
  if (attempt && !state.owed.some(({ tool }) => tool === attempt.tool)) state.owed = [...state.owed, attempt];
}

/** Gives a failure its remedy and goes on, or ends the run when there is none left. */
export function recover(draft: Draft, finding: Finding): Action {
  owe(draft, finding.attempt);
  if (finding.promisesCall) draft.state.facts = { ...draft.state.facts, hasPromisedCall: true };
  const plan = treat(draft, finding);
  return plan ? follow(draft, plan) : stop(draft, finding);
}

/** Ends the run over a failure. A doubt cannot make a run `partial` whose answer the check has refused. */
export function stop(draft: Draft, finding: Finding): Action {
  const { setup, open, objections } = draft.state;
  const refused = finding.class === "unfinished" && open.find(({ error }) => objections.includes(error.class));
  return finish(draft, rowFor(setup.policy, (refused ? refused.error : finding).class).status);
}

export function follow(draft: Draft, plan: Plan): Action {
  const { state } = draft;
  if (plan.changesModel) return goOnWith(draft, (state.modelIndex ?? 0) + 1);
  if (plan.note) append(draft, { role: "user", text: plan.note, isNote: true });
  state.purpose = plan.purpose ?? state.purpose;
  state.templateShown ||= state.purpose.kind === "template";
  state.template = plan.template ?? state.template;
  if (plan.isClosingTurn) state.closingTurnShown = true;
  state.maxTokens = plan.maxTokens ?? state.maxTokens;
  state.maxTokensCeiling = plan.maxTokensCeiling ?? state.maxTokensCeiling;
  if (plan.sharedLimit) state.sharedLimit = plan.sharedLimit;
  if (plan.adaptation) state.adaptations = [...state.adaptations, plan.adaptation];
  return plan.compactTo === undefined ? request(draft, plan.delayMs) : compact(draft, plan.compactTo);
}

/** Carries the run on with another of its models, which is told what is still due. */
export function goOnWith(draft: Draft, modelIndex: number): Action {
  changeModel(draft, modelIndex);
  return follow(draft, { note: handOver(draft.state) });
}

/** `turns` is how many the run must still be able to take. */
function limitBefore({ state, spentAbove }: Draft, turns = 1): SpentLimit | undefined {
  const usage = withDelegated(state);
  return spentAbove ?? spentLimit(state.setup.limits, { ...usage, turns: usage.turns + turns - 1 }, state.elapsedMs);
}

function compact(draft: Draft, share: number): Action {
  const { state } = draft;
  // A summary is worth a turn only if there is another left to use it.
  if (!state.setup.summarizes || limitBefore(draft, 2)) return { type: "compact", share };
  return { type: "compact", share, summary: planFor(state, { kind: "summary", cause: "context_overflow" }, 0) };
}

export function request(draft: Draft, delayMs = 0): Action {
  const { state } = draft;
  const limit = limitBefore(draft);
  if (limit) return endAtLimit(draft, limit);
  const { contextWindow = Infinity } = state.setup.model;
  if (state.contextTokens > contextWindow * NEARLY_FULL && !state.setup.handsOff) {
    const message = `${state.contextTokens} tokens nearly fill the window of ${contextWindow}`;
    const fits = contextWindow / state.contextTokens;
    state.contextTokens = 0;
    return recover(draft, { class: "context_overflow", message, fits });
  }
  return { type: "request", plan: planFor(state, state.purpose, delayMs) };
}

function planFor(state: State, purpose: Purpose, delayMs: number): RequestPlan {
  const { maxTokens, adaptations, refusedTools } = state;
  const plan = { purpose, choice: choiceFor(state, purpose), maxTokens, adaptations, delayMs };
  return refusedTools ? { ...plan, refusedTools } : plan;
}

export function endAtLimit(draft: Draft, limit: SpentLimit): Action {
  record(draft, { class: "limit", ...limit }, undefined, 0);
  return finish(draft, draft.state.setup.policy.limit.status);
}

function choiceFor(state: State, purpose: Purpose): RequestPlan["choice"] {
  const { adaptations, setup } = state;
  const force = (tool: unknown) =>
    typeof tool === "string" && !adaptations.includes("no_forcing") ? { tool } : "auto";
  // Once the first call has failed, the model must be free to stop.
  if (purpose.kind === "work") return force(setup.model.forcedCalls && !state.facts.lastFailed && dueFirstCall(state));
  if (purpose.kind === "forced") return force(purpose.tool);
  return setup.model.ignoresToolChoice || adaptations.includes("omit_tools") ? "omit" : "none";
}
