/** How another model takes a run over. The work, the facts and what is owed stay; what was learnt of a server goes. */
import type { TokenCounts } from "../conversation/messages.js";
import { rowFor } from "./policy.js";
import { addTokens } from "./spending.js";
import type { Draft, Finding, State } from "./state.js";

export const hasFallback = ({ setup, modelIndex = 0 }: State): boolean => modelIndex + 1 < (setup.models?.length ?? 0);

/** No second opinion is sought on an honest stop or a refusal, and no model can mend the setup. */
export const isLastResortFor = ({ class: name }: Finding, { setup }: State): boolean =>
  name !== "gave_up" && name !== "refusal" && rowFor(setup.policy, name).source !== "setup";

export function changeModel({ state, notices }: Draft, modelIndex: number): void {
  const { setup, usage, open } = state;
  const next = setup.models?.[modelIndex];
  if (!next) return;
  const { provider, id, traits } = next;
  const isToBlame = open.some(
    ({ error, tried, modelIndex: failed }) =>
      (failed ?? 0) === (state.modelIndex ?? 0) &&
      tried.at(-1)?.remedy === "fallback" &&
      rowFor(setup.policy, error.class).source === "model",
  );
  if (isToBlame && modelIndex > (state.modelIndex ?? 0)) state.firstAbleModel = modelIndex;
  if (!setup.model.price && usage.inputTokens + usage.outputTokens > 0) state.isCostUnknown = true;
  // The budgets are whole again, and stay listed: only what refills one can mend its failure.
  const spent = Object.entries(state.spent).map(([budget, entry]) => [budget, { ...entry, count: 0 }]);
  Object.assign(state, {
    setup: { ...setup, model: traits },
    modelIndex,
    spent: Object.fromEntries(spent),
    purpose: { kind: "work" },
    maxTokens: traits.maxTokens,
    maxTokensCeiling: traits.maxTokensCeiling,
    acceptedTokens: undefined,
    sharedLimit: undefined,
    adaptations: [],
    refusedTools: undefined,
    answer: undefined,
    template: undefined,
    closingTurnShown: undefined,
  } satisfies Partial<State>);
  notices.push({ type: "model_changed", turn: usage.turns, provider, model: id });
}

/** Counts tokens at the price of the model in use. A sum that lacks one model's share would pass for the whole cost. */
export function charge(state: State, tokens: TokenCounts): void {
  const { price } = state.setup.model;
  if (!price && state.modelIndex !== undefined) state.isCostUnknown = true;
  const { cost, ...unpriced } = state.usage;
  state.usage = state.isCostUnknown ? addTokens(unpriced, tokens, undefined) : addTokens(state.usage, tokens, price);
}
