import { record, spend } from "./budgets.js";
import { hasFallback, isLastResortFor } from "./fallback.js";
import { dueFirstCall } from "./first-call.js";
import * as notes from "./notes.js";
import { lowerCap, raiseCap } from "./output-cap.js";
import { type Remedy, rowFor } from "./policy.js";
import type { Draft, Finding, Plan, Purpose, State } from "./state.js";

interface RemedyInput {
  finding: Finding;
  /** Failures of this budget so far, this one included. */
  count: number;
  state: State;
  random: number;
}

export const WORK: Purpose = { kind: "work" };

const say = (note: string): Plan => ({ purpose: WORK, note });
const special = (kind: "template" | "reflect" | "answer" | "forced", { class: cause, tool }: Finding): Purpose => ({
  kind,
  cause,
  ...(tool && { tool }),
});

/** Each gives nothing when it cannot be used on this failure, this provider or at this point. */
const PLANS: Record<Remedy, (failed: RemedyInput) => Plan | undefined> = {
  plain_error: ({ finding }) => ({ ...say(notes.plainError(finding)), result: notes.plainError(finding) }),
  precise_error: ({ finding, state }) => ({
    ...say(notes.preciseError(finding, state)),
    result: notes.correctCall(finding, state),
  }),
  reflect: ({ finding }) => ({ purpose: special("reflect", finding), note: notes.reflect(finding) }),
  template_turn: ({ finding, state }) => {
    if (!finding.template) return undefined;
    const isRetry = state.purpose.kind === "template" || !finding.tool;
    const request = notes.fillTemplate(finding, finding.template, state);
    const note = isRetry ? `${[finding.message, finding.detail].filter(Boolean).join("\n")}\n${request}` : request;
    return { purpose: special("template", finding), note, template: finding.template };
  },
  forced_call: ({ finding, state }) => {
    const isAllowed = state.setup.model.forcedCalls && !state.adaptations.includes("no_forcing");
    if (!isAllowed || !state.setup.toolNames.includes(finding.tool ?? "")) return undefined;
    return { purpose: special("forced", finding), note: notes.forcedCall(finding) };
  },
  raise_cap: ({ finding, state }) => raiseCap(finding, state),
  ask_smaller: ({ finding }) => say(notes.askSmaller(finding)),
  list_tools: ({ finding, state }) => {
    const note = notes.listTools(finding, state);
    return { ...say(note), result: `This call was not run. ${note}` };
  },
  ask_again: ({ finding, state }) => say(notes.askAgain(finding, state)),
  remind: ({ finding, state }) => say(notes.remind(finding, state)),
  tools_off: ({ finding, state }) =>
    state.setup.expects === "output" && state.setup.toolNames.length && !dueFirstCall(state)
      ? { purpose: special("answer", finding), note: notes.toolsOff(state) }
      : undefined,
  warn: ({ finding, state }) => say(notes.warn(finding, state)),
  closing_turn: ({ finding, state }) =>
    state.doubted === undefined ? undefined : { ...say(notes.closingTurn(finding, state)), isClosingTurn: true },
  compact: ({ finding, state }) =>
    state.setup.handsOff ? undefined : { compactTo: Math.min(0.5, (finding.fits ?? 1) * 0.6) },
  back_off: ({ finding, count, state, random }) => {
    const { firstDelayMs, maxDelayMs, maxRetryAfterMs } = state.setup.policy.provider_transient;
    const asked = finding.retryAfterMs ?? 0;
    if (asked > Math.min(maxRetryAfterMs, (state.setup.limits.time ?? Infinity) - state.elapsedMs)) return undefined;
    const own = Math.min(maxDelayMs, firstDelayMs * 2 ** (count - 1)) * (1 - random / 4);
    return { delayMs: Math.ceil(Math.max(own, asked + (random * Math.min(asked, firstDelayMs)) / 2)) };
  },
  adapt: ({ finding, state }) => {
    if (finding.kind === "cap_too_high") return lowerCap(finding, state);
    const { adaptation } = finding;
    return adaptation && !state.adaptations.includes(adaptation) ? { adaptation } : undefined;
  },
  resend: () => ({}),
  fallback: ({ state }) => (hasFallback(state) ? { changesModel: true } : undefined),
};

/** Tells the model of what may be a loop, and spends no budget. A policy that never warns does not hint either. */
export function hint(draft: Draft, finding: Finding): Plan {
  const { budget, remedies } = rowFor(draft.state.setup.policy, finding.class);
  if (!remedies.includes("warn")) return {};
  record(draft, finding, "warn", budget - (draft.state.spent[finding.class]?.count ?? 0));
  return { note: notes.hint(finding) };
}

export const changesTools = (plan: Plan): boolean => plan.purpose !== undefined && plan.purpose.kind !== "work";

/**
 * Spends a failure's budget and picks its remedy. Gives nothing when the run must end. `toolsAreTaken` says that
 * another failure of the same turn has already claimed the next one.
 */
export function treat(draft: Draft, finding: Finding, toolsAreTaken = false): Plan | undefined {
  const { state, random } = draft;
  const { budget, remedies } = rowFor(state.setup.policy, finding.class);
  const count = spend(draft, finding);
  const rung = Math.min(count, remedies.length) - 1;
  const candidates = count > budget ? [] : [...remedies.slice(rung), ...remedies.slice(0, Math.max(0, rung)).reverse()];
  if (candidates.length && toolsAreTaken) candidates.push("precise_error");
  if (isLastResortFor(finding, state)) candidates.push("fallback");
  for (const remedy of candidates) {
    const plan = PLANS[remedy]({ finding, count, state, random });
    if (!plan || (toolsAreTaken && changesTools(plan))) continue;
    record(draft, finding, remedy, Math.max(0, budget - count));
    return plan;
  }
  record(draft, finding, undefined, 0);
  return undefined;
}
