import { type AssistantMessage, callsOf, type ToolResult } from "../conversation/messages.js";
import { budgetOf, finish, isWarning, lapse, record, refill, settle, spend } from "./budgets.js";
import { wasMadeLately } from "./cycles.js";
import { onAnswer, onGiveUp, onLastWrite, settleReplyFailures } from "./ending.js";
import { factsAfter } from "./facts.js";
import { noteFirstCall } from "./first-call.js";
import { GIVE_UP } from "./give-up.js";
import { append, follow, owe, recover, request, stop } from "./next-request.js";
import * as notes from "./notes.js";
import { type Assessment, assess } from "./progress.js";
import { changesTools, hint, treat, WORK } from "./remedies.js";
import type { Action, CheckedCall, Draft, Execution, Finding, Plan, Round, State, TimedResult } from "./state.js";

export function beginCalls(draft: Draft, message: AssistantMessage, calls: CheckedCall[]): Action {
  const { state } = draft;
  const givesUp = state.isTask && calls.find(({ name }) => name === GIVE_UP.name);
  if (givesUp) return onGiveUp(draft, message, calls, givesUp);
  const valid = calls.filter((call) => !call.rejection);
  if (state.setup.handsOff && valid.length === calls.length) return handOff(draft, message, calls);
  append(draft, message);
  state.calls = calls;
  if (!state.setup.handsOff) return valid.length ? { type: "run_calls", calls: valid } : endCalls(draft, []);
  if (state.purpose.kind !== "template") state.held = valid;
  return endCalls(draft, []);
}

/** A template holds one call, so the valid calls that came with the rejected one go out beside its fill. */
function handOff(draft: Draft, message: AssistantMessage, calls: CheckedCall[]): Action {
  const { state } = draft;
  const held = state.purpose.kind === "template" ? state.held : [];
  const siblings = held.map(({ id, name, arguments: values }) => ({
    type: "call" as const,
    id,
    name,
    arguments: values,
  }));
  const others = message.parts.filter((part) => part.type !== "call");
  append(
    draft,
    siblings.length ? { role: "assistant", parts: [...others, ...siblings, ...callsOf(message)] } : message,
  );
  // No result is seen here, and no tool is known to write, so only its own tool makes a rejected call good.
  const isRedone = (tool = "") => !state.setup.toolNames.includes(tool) || calls.some(({ name }) => name === tool);
  state.owed = state.owed.filter(({ tool }) => !isRedone(tool));
  settleReplyFailures(draft);
  if (state.spent.no_progress && calls.some((call) => !wasMadeLately(state.cycles, call))) settle(draft, isWarning);
  lapse(draft, isWarning);
  return finish(draft, "succeeded");
}

/** Answers every call of the turn, whatever happens next, so that the history is valid even when the run ends here. */
export function endCalls(draft: Draft, round: Round): Action {
  const { state } = draft;
  const { calls } = state;
  state.calls = [];
  const byId = new Map(round.map(({ result }) => [result.id, result]));
  const rejections = calls.flatMap((call) => call.rejection ?? []);
  const assessment = round.length ? takeIn(draft, round, rejections) : undefined;

  const plans = new Map<string, Plan | undefined>();
  for (const finding of rejections) {
    owe(draft, finding.attempt);
    const budget = budgetOf(state, finding);
    const toolsAreTaken = [...plans.values()].some((plan) => plan && changesTools(plan));
    if (!plans.has(budget)) plans.set(budget, treat(draft, finding, toolsAreTaken));
  }
  append(draft, {
    role: "tool",
    results: calls.map((call) => resultFor(draft, call, byId.get(call.id), plans, rejections)),
  });

  const last = round.findLast((execution) => endsRun(state, execution));
  if (last && !last.call.readOnly) return onLastWrite(draft, last.result.content);
  const spent = rejections.find((finding) => !plans.get(budgetOf(state, finding)));
  if (spent) return stop(draft, spent);
  const chosen = [...plans.values()];
  const leading = chosen.find((plan) => plan?.changesModel) ?? chosen.find((plan) => plan && changesTools(plan));
  if (leading) return follow(draft, leading);
  state.purpose = WORK;
  if (last && !rejections.length) return onAnswer(draft, { output: last.result.content, isEmpty: false });
  return goOn(draft, assessment);
}

/** A run that is stopped may be carried on, so what its calls did, and did not do, must still hold then. */
export function abandonCalls(draft: Draft, begun: readonly TimedResult[] = []): void {
  const { state } = draft;
  const { calls } = state;
  if (!calls.length) return;
  state.calls = [];
  const executions = calls.map((call) => {
    const { id, name, rejection } = call;
    const content = rejection ? notes.rejectedCall(rejection) : notes.NOT_RUN_WHEN_STOPPED;
    owe(draft, rejection?.attempt);
    return {
      call,
      result: begun.find((result) => result.id === id) ?? { id, name, content, isError: true, durationMs: 0 },
    };
  });
  const valid = executions.filter(({ call }) => !call.rejection);
  state.facts = factsAfter(state.facts, valid);
  noteFirstCall(state, valid);
  append(draft, { role: "tool", results: executions.map(({ result }) => forHistory(result)) });
}

export const forHistory = ({ id, name, content, parts, isError }: ToolResult): ToolResult => ({
  id,
  name,
  content,
  ...(parts && { parts }),
  isError,
});

const endsRun = ({ setup }: State, { call, result }: Execution): boolean =>
  !result.isError && setup.endsAt?.includes(call.name) === true;

function resultFor(
  { state }: Draft,
  { id, name, rejection }: CheckedCall,
  result: TimedResult | undefined,
  plans: Map<string, Plan | undefined>,
  rejections: Finding[],
): ToolResult {
  if (result) return forHistory({ ...result, id, name });
  if (!rejection) return { id, name, content: notes.NOT_RUN_WITH_SIBLING, isError: true };
  const budget = budgetOf(state, rejection);
  const wasTreated = rejections.find((other) => budgetOf(state, other) === budget) === rejection;
  const content = (wasTreated && plans.get(budget)?.result) || notes.rejectedCall(rejection);
  return { id, name, content, isError: true };
}

/** Notes what a round did, and pays off and refills what it earns. A call that was refused has not run, and earns nothing. */
function takeIn(draft: Draft, round: Round, rejections: Finding[]): Assessment {
  const { state } = draft;
  const assessment = assess(state, round, state.setup.policy);
  const { lastFailed } = state.facts;
  [state.cycles, state.streaks, state.facts] = [assessment.cycles, assessment.streaks, factsAfter(state.facts, round)];
  noteFirstCall(state, round);
  // A call that ends the run is an answer, so it hides no failed call before it and stands in for no other.
  const isOnlyAnswer = round.every((execution) => endsRun(state, execution));
  if (isOnlyAnswer && lastFailed && !state.setup.endsAt?.includes(lastFailed.tool))
    state.facts = { ...state.facts, lastFailed };
  const ran = round.filter(({ result }) => !result.refused);
  const good = ran.filter(({ result }) => !result.isError);
  const hasRun = (tool: string | undefined) => ran.some(({ call }) => call.name === tool);
  const isGoodOtherwise = (writes: boolean) =>
    good.some((done) => !(writes && done.call.readOnly) && !endsRun(state, done));
  state.owed = state.owed.filter(({ tool, writes }) => !hasRun(tool) && !isGoodOtherwise(writes));
  if (good.length && !isOnlyAnswer) [state.doubted, state.doubts] = [undefined, []];
  const isProgress = assessment.isProgress && !isOnlyAnswer;
  if (isProgress) {
    state.lastProgressMs = state.elapsedMs;
    closeWarnings(draft, round, assessment);
  }
  refill(draft, ({ refill: kind }, tool) => {
    if (kind === "same_tool") return hasRun(tool) && !rejections.some((finding) => finding.tool === tool);
    if (kind === "made_good") return !state.owed.length;
    return kind === "good_call" ? good.length > 0 : kind === "progress" && isProgress;
  });
  return assessment;
}

/** A warning worked if the very next turn got somewhere with another call. One that the model rightly ignored lapses. */
function closeWarnings(draft: Draft, round: Round, { hasNewResult, cycles }: Assessment): void {
  const { state } = draft;
  if (!state.open.length) return;
  const earlier = { ...cycles, recent: cycles.recent.slice(1) };
  const changedCourse = round.some(({ call, result }) => !result.isError && !wasMadeLately(earlier, call));
  const wasCounted = (budget: string) => Object.hasOwn(state.spent, budget);
  settle(draft, (entry) => {
    const isLatest = entry.tried.at(-1)?.turn === state.usage.turns - 1;
    return isWarning(entry) && wasCounted(entry.budget) && isLatest && changedCourse;
  });
  lapse(draft, (entry) => isWarning(entry) && (hasNewResult || wasCounted(entry.budget)));
}

/** Takes up a history that began elsewhere, as if this run had seen its rounds and warned of them. */
export function adoptRounds(draft: Draft, rounds: Round[]): Action {
  let last: Assessment | undefined;
  for (const round of rounds) {
    if (last?.warning?.counts) spend(draft, last.warning.finding);
    last = takeIn(draft, round, []);
  }
  return goOn(draft, last);
}

function goOn(draft: Draft, assessment: Assessment | undefined): Action {
  const { state } = draft;
  const { waitsFor, warning } = assessment ?? {};
  const { waitMs } = state.setup.policy.no_progress;
  if (waitsFor && state.elapsedMs - state.lastProgressMs > waitMs) {
    const message = `${waitsFor.join(", ")} gave nothing new in ${waitMs / 1000} s of waiting`;
    const finding = { class: "no_progress", message, tool: waitsFor[0] };
    record(draft, finding, undefined, 0);
    return stop(draft, finding);
  }
  if (!warning) return request(draft);
  return warning.counts ? recover(draft, warning.finding) : follow(draft, hint(draft, warning.finding));
}
