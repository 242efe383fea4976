import type { Message } from "../conversation/messages.js";
import { finish, record } from "./budgets.js";
import { rowFor } from "./policy.js";
import { treat } from "./remedies.js";
import { spentLimit } from "./spending.js";
import type { Action, Attempt, Draft, Finding, Plan, RequestPlan, State } from "./state.js";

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
  if (plan.note) append(draft, { role: "user", text: plan.note });
  state.purpose = plan.purpose ?? state.purpose;
  state.templateShown ||= state.purpose.kind === "template";
  state.template = plan.template ?? state.template;
  if (plan.isClosingTurn) state.closingTurnShown = true;
  state.maxTokens = plan.maxTokens ?? state.maxTokens;
  state.maxTokensCeiling = plan.maxTokensCeiling ?? state.maxTokensCeiling;
  if (plan.sharedLimit) state.sharedLimit = plan.sharedLimit;
  if (plan.adaptation) state.adaptations = [...state.adaptations, plan.adaptation];
  return plan.compactTo === undefined ? request(draft, plan.delayMs) : { type: "compact", share: plan.compactTo };
}

export function request(draft: Draft, delayMs = 0): Action {
  const { state } = draft;
  const limit = spentLimit(state.setup.limits, state.usage, state.elapsedMs);
  if (limit) return endAtLimit(draft, limit);
  const { contextWindow = Infinity } = state.setup.model;
  if (state.contextTokens > contextWindow * NEARLY_FULL && !state.setup.handsOff) {
    const message = `${state.contextTokens} tokens nearly fill the window of ${contextWindow}`;
    state.contextTokens = 0;
    return recover(draft, { class: "context_overflow", message });
  }
  const { purpose, maxTokens, adaptations, refusedTools } = state;
  const plan = { purpose, choice: choiceFor(state), maxTokens, adaptations, delayMs };
  return { type: "request", plan: refusedTools ? { ...plan, refusedTools } : plan };
}

export function endAtLimit(draft: Draft, limit: { field: string; message: string }): Action {
  record(draft, { class: "limit", ...limit }, undefined, 0);
  return finish(draft, draft.state.setup.policy.limit.status);
}

function choiceFor({ purpose, adaptations, setup }: State): RequestPlan["choice"] {
  if (purpose.kind === "work") return "auto";
  if (purpose.kind === "forced")
    return purpose.tool && !adaptations.includes("no_forcing") ? { tool: purpose.tool } : "auto";
  return setup.model.ignoresToolChoice || adaptations.includes("omit_tools") ? "omit" : "none";
}
