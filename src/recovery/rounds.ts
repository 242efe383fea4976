import { budgetOf, finish, record, refill, settle } from "./budgets.js";
import { observeRound, type Repetition, type Round } from "./cycles.js";
import type { AssistantMessage, ToolResult } from "./messages.js";
import { append, follow, giveUp, owe, recover, request } from "./next-request.js";
import * as notes from "./notes.js";
import { changesTools, type Plan, treat, WORK } from "./remedies.js";
import type { Action, CheckedCall, Draft, Finding, TimedResult } from "./state.js";

export function beginCalls(draft: Draft, message: AssistantMessage, calls: CheckedCall[]): Action {
  const { state } = draft;
  const valid = calls.filter((call) => !call.rejection);
  if (state.setup.handsOff && valid.length === calls.length) return handOff(draft, message);
  append(draft, message);
  state.calls = calls;
  if (!state.setup.handsOff) return valid.length ? { type: "run_calls", calls: valid } : endCalls(draft, []);
  if (state.purpose.kind !== "template") state.held = valid;
  return endCalls(draft, []);
}

/** A template holds one call, so the valid calls that came with the rejected one go out beside its fill. */
function handOff(draft: Draft, message: AssistantMessage): Action {
  const held = draft.state.purpose.kind === "template" ? draft.state.held : [];
  const siblings = held.map(({ id, name, arguments: values }) => ({
    type: "call" as const,
    id,
    name,
    arguments: values,
  }));
  const others = message.parts.filter((part) => part.type !== "call");
  const filled = message.parts.filter((part) => part.type === "call");
  append(draft, siblings.length ? { role: "assistant", parts: [...others, ...siblings, ...filled] } : message);
  settle(draft, () => true);
  return finish(draft, "succeeded");
}

/** Answers every call of the turn, whatever happens next, so that the history is valid even when the run ends here. */
export function endCalls(draft: Draft, results: TimedResult[]): Action {
  const { state } = draft;
  const { calls } = state;
  state.calls = [];
  const byId = new Map(results.map((result) => [result.id, result]));
  const ran = calls.filter((call) => byId.has(call.id));
  const rejections = calls.flatMap((call) => call.rejection ?? []);
  const stuck = ran.length ? noteProgress(draft, ran, byId, rejections) : undefined;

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

  const spent = rejections.find((finding) => !plans.get(budgetOf(state, finding)));
  if (spent) return giveUp(draft, spent);
  const leading = [...plans.values()].find((plan) => plan && changesTools(plan));
  if (leading) return follow(draft, leading);
  state.purpose = WORK;
  return stuck ? treatCycle(draft, stuck) : request(draft);
}

function resultFor(
  { state }: Draft,
  { id, name, rejection }: CheckedCall,
  result: TimedResult | undefined,
  plans: Map<string, Plan | undefined>,
  rejections: Finding[],
): ToolResult {
  if (result) return { id, name, content: result.content, isError: result.isError };
  if (!rejection) return { id, name, content: notes.NOT_RUN_WITH_SIBLING, isError: true };
  const budget = budgetOf(state, rejection);
  const wasTreated = rejections.find((other) => budgetOf(state, other) === budget) === rejection;
  const content = (wasTreated && plans.get(budget)?.result) || notes.rejectedCall(rejection);
  return { id, name, content, isError: true };
}

/** Refills what these calls earn, and returns the repetition that they are part of, if any. */
function noteProgress(
  draft: Draft,
  ran: CheckedCall[],
  results: Map<string, TimedResult>,
  rejections: Finding[],
): Repetition | undefined {
  const { state } = draft;
  const { slowRoundMs } = state.setup.policy.no_progress;
  const durationMs = [...results.values()].reduce((sum, result) => sum + result.durationMs, 0);
  const repetition = observe(draft, {
    calls: ran.map((call) => ({ ...call, result: results.get(call.id)?.content ?? "" })),
    waiting: durationMs >= slowRoundMs || ran.some((call) => call.polling),
  });
  const wrote = ran.some((call) => !call.readOnly);
  state.owed = state.owed.filter((attempt) => attempt.writes && !wrote);
  const isMastered = (tool: string | undefined) =>
    ran.some((call) => call.name === tool) && !rejections.some((finding) => finding.tool === tool);
  refill(draft, (row, tool) => {
    if (row.refill === "same_tool") return isMastered(tool);
    return row.refill === "made_good" ? !state.owed.length : row.refill === "progress" && repetition.isNew;
  });
  if (!repetition.isNew) return repetition;
  state.lastProgressMs = state.elapsedMs;
  return undefined;
}

function observe({ state }: Draft, round: Round): Repetition {
  const repetition = observeRound(state.cycles, round, state.setup.policy.no_progress.longestCycle);
  state.cycles = repetition.cycles;
  return repetition;
}

/** Takes up a history that began elsewhere, as if this run had seen its rounds. */
export function adoptRounds(draft: Draft, rounds: Round[]): Action {
  const last = rounds.map((round) => observe(draft, round)).at(-1);
  if (!last || last.isNew) return request(draft);
  const earlier = last.rounds - draft.state.setup.policy.no_progress.fromRound;
  if (earlier > 0 && !last.waiting) draft.state.spent = { no_progress: { class: "no_progress", count: earlier } };
  return treatCycle(draft, last);
}

function treatCycle(draft: Draft, { rounds, closesRound, tools, waiting }: Repetition): Action {
  const { state } = draft;
  const { fromRound, waitMs } = state.setup.policy.no_progress;
  const [tool] = tools;
  if (waiting && state.elapsedMs - state.lastProgressMs > waitMs) {
    const message = `${tools.join(", ")} gave nothing new in ${waitMs / 1000} s of waiting`;
    const finding = { class: "no_progress", message, tool };
    record(draft, finding, undefined, 0);
    return giveUp(draft, finding);
  }
  if (waiting || rounds < fromRound || !closesRound) return request(draft);
  const message = `calling ${tools.join(", ")} with the same arguments keeps giving the same result`;
  return recover(draft, { class: "no_progress", message, tool });
}
