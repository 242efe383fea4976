import { own } from "../base/json.js";
import type { Failure, Status } from "./outcome.js";
import { type PolicyRow, type Remedy, rowFor } from "./policy.js";
import type { Action, Draft, Finding, OpenFailure, State } from "./state.js";

export const budgetOf = ({ setup }: State, failure: Pick<Failure, "class" | "tool">): string =>
  rowFor(setup.policy, failure.class).refill === "same_tool" ? `${failure.class}:${failure.tool}` : failure.class;

/** Counts one more failure against its budget, and returns how many there have now been. */
export function spend({ state }: Draft, failure: Failure): number {
  const budget = budgetOf(state, failure);
  const count = (own(state.spent, budget)?.count ?? 0) + 1;
  state.spent = { ...state.spent, [budget]: { class: failure.class, tool: failure.tool, count } };
  return count;
}

function publicPart(finding: Finding): Failure {
  const { template, attempt, promisesCall, adaptation, maxTokens, room, outputTokens, fits, ...failure } = finding;
  return Object.fromEntries(Object.entries(failure).filter(([, value]) => value !== undefined)) as typeof failure;
}

export function fallbackAt({ setup }: State, index = 0): { model: string } | undefined {
  const model = index ? setup.models?.[index]?.id : undefined;
  return model === undefined ? undefined : { model };
}

/** Reports a failure, which stays open, and so a cause of a bad ending, until it is mended. */
export function record(
  { state, notices }: Draft,
  finding: Finding,
  remedy: Remedy | undefined,
  remaining: number,
): void {
  const failure = publicPart(finding);
  const { turns: turn } = state.usage;
  notices.push({ type: "failure", turn, failure, remedy, remaining });
  const budget = budgetOf(state, failure);
  const { class: name, message, tool, field } = failure;
  const { modelIndex } = state;
  const subject = { ...(tool && { tool }), ...(field && { field }) };
  const given = fallbackAt(state, (modelIndex ?? 0) + Number(remedy === "fallback"));
  const tried = remedy ? [{ class: name, remedy, message, ...subject, turn, ...given }] : [];
  const earlier = state.open.find((entry) => entry.budget === budget && (entry.modelIndex ?? 0) === (modelIndex ?? 0));
  if (!earlier) {
    const error = { ...failure, turn, count: 1, ...fallbackAt(state, modelIndex) };
    state.open = [...state.open, { budget, error, tried, ...(modelIndex !== undefined && { modelIndex }) }];
    return;
  }
  // The first message names the cause; the latest detail and advice on waiting are the ones that still hold.
  const { detail, kind, retryAfterMs } = failure;
  const latest = { ...(detail && { detail }), ...(kind && { kind }), ...(retryAfterMs && { retryAfterMs }) };
  const error = { ...earlier.error, ...latest, count: earlier.error.count + 1 };
  const updated = { ...earlier, error, tried: [...earlier.tried, ...tried] };
  state.open = state.open.map((entry) => (entry === earlier ? updated : entry));
}

/** Turns the open failures that `isMended` picks into recoveries. */
export function settle({ state, notices }: Draft, isMended: (entry: OpenFailure, row: PolicyRow) => boolean): void {
  if (!state.open.length) return;
  state.open = state.open.filter((entry) => {
    if (!isMended(entry, rowFor(state.setup.policy, entry.error.class))) return true;
    for (const [at, tried] of entry.tried.entries()) {
      // A remedy has not worked if the model that got it has had to hand the run on.
      const isInUse = (entry.modelIndex ?? 0) + Number(tried.remedy === "fallback") === (state.modelIndex ?? 0);
      notices.push({ type: "recovery", recovery: { ...tried, worked: isInUse && at === entry.tried.length - 1 } });
    }
    return false;
  });
}

/** Forgets the open failures that turned out to be none. Nothing mended them, so they are no recoveries. */
export function lapse({ state }: Draft, hasLapsed: (entry: OpenFailure) => boolean): void {
  if (state.open.length) state.open = state.open.filter((entry) => !hasLapsed(entry));
}

/** A sign of circling, which healthy runs show too. */
export const isWarning = ({ error }: OpenFailure): boolean =>
  error.class === "no_progress" || error.class === "tool_errors";

export const isOwed = ({ owed }: State, { error }: OpenFailure): boolean =>
  owed.some((attempt) => attempt.tool === error.tool);

/** Refills the budgets that `refills` picks. Their failures are mended, unless a rejected call is still outstanding. */
export function refill(draft: Draft, refills: (row: PolicyRow, tool: string | undefined) => boolean): void {
  const { state } = draft;
  const stays = Object.entries(state.spent).filter(
    ([, spent]) => !refills(rowFor(state.setup.policy, spent.class), spent.tool),
  );
  state.spent = Object.fromEntries(stays);
  settle(draft, (entry) => !Object.hasOwn(state.spent, entry.budget) && !isOwed(state, entry) && !isWarning(entry));
}

/** The only way that a run ends. Whatever is still open becomes its errors, and a run with errors is no success. */
export function finish({ state }: Draft, wanted: Status): Action {
  const errors = state.open.map((entry) => entry.error);
  const status = wanted === "succeeded" && errors.length ? "partial" : wanted;
  const hasOutput = (status === "succeeded" || status === "partial") && state.answer !== undefined;
  state.ending = { status, errors, doubts: state.doubts, ...(hasOutput && { output: state.answer }) };
  return { type: "finish", ending: state.ending };
}
