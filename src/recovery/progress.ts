/**
 * Whether a run is getting anywhere. Runs that end well also circle for a while, so the model is told early, which costs
 * no request, and the run is stopped late.
 */

import { observeRound, type Repetition } from "./cycles.js";
import type { Policy } from "./policy.js";
import type { Cycles, Finding, Round, Streaks } from "./state.js";

export const NO_STREAKS: Streaks = { repeats: 0, errors: 0, oldResults: 0 };

export interface Warning {
  finding: Finding;
  /** False for what may well be work: the model is told, and no budget is spent. */
  counts: boolean;
}

export interface Assessment {
  cycles: Cycles;
  streaks: Streaks;
  isProgress: boolean;
  hasNewResult: boolean;
  /** The tools that the run is waiting on, when it waits and they gave nothing new. */
  waitsFor?: string[];
  warning?: Warning;
}

/** A warning that spends no budget keeps this many rounds away from the one before. */
const QUIET_ROUNDS = 3;

type Seen = Round[number];

const isProgress = ({ call, result, seen }: Seen): boolean =>
  result.isError ? Boolean(call.errorsAreResults) && !result.refused && seen.resultTimes === 1 : seen.times === 1;

export function assess(before: Pick<Assessment, "cycles" | "streaks">, round: Round, policy: Policy): Assessment {
  const { slowRoundMs, longestCycle } = policy.no_progress;
  const allFailed = round.every(({ result }) => result.isError);
  const isSlow = round.reduce((sum, { result }) => sum + result.durationMs, 0) >= slowRoundMs;
  const waits = round.some(({ call }) => call.polling) || (isSlow && !allFailed);
  const repetition = observeRound(before.cycles, round, waits, longestCycle);
  const isRepeat = round.every(({ seen }) => seen.times > 1);
  const found = {
    cycles: repetition.cycles,
    isProgress: round.some(isProgress),
    hasNewResult: round.some(({ seen }) => seen.resultTimes === 1),
  };
  if (repetition.waiting) return { ...found, streaks: NO_STREAKS, ...(isRepeat && { waitsFor: repetition.tools }) };

  const { repeats, errors, oldResults, sinceWarning = QUIET_ROUNDS } = before.streaks;
  const streaks = {
    repeats: found.isProgress ? 0 : repeats + Number(isRepeat),
    errors: allFailed ? errors + 1 : 0,
    oldResults: found.hasNewResult ? 0 : oldResults + 1,
    sinceWarning: sinceWarning + 1,
  };
  const mayHint = repetition.rounds === 1 && streaks.sinceWarning > QUIET_ROUNDS;
  const warning = isRepeat ? circling(repetition, streaks, policy) : undefined;
  const any =
    warning ??
    failing(round, repetition, streaks, policy) ??
    (mayHint ? hint(round, repetition, streaks, policy) : undefined);
  return { ...found, streaks: any ? { ...streaks, sinceWarning: 0 } : streaks, warning: any };
}

function circling({ cycles, rounds, closesRound, tools }: Repetition, { repeats }: Streaks, policy: Policy) {
  const { fromRound, longestCycle } = policy.no_progress;
  const counted = (message: string): Warning => ({
    finding: { class: "no_progress", message, tool: tools[0] },
    counts: true,
  });
  if (rounds >= fromRound && closesRound)
    return counted(`calling ${tools.join(", ")} with the same arguments keeps giving the same result`);
  // A short cycle has the pace that its settings give it, so this one is for all that is longer or out of order.
  const inCycle = Math.max(0, ...cycles.streaks);
  const isShortCycle = inCycle > 0 && inCycle + longestCycle >= repeats;
  if (isShortCycle || repeats < fromRound * 2 || repeats % 2) return undefined;
  return counted(`${repeats} turns have only repeated earlier calls, with the same results as before`);
}

function failing(round: Round, { rounds }: Repetition, { errors }: Streaks, policy: Policy): Warning | undefined {
  if (!errors || errors % policy.tool_errors.everyTurns || rounds > 1) return undefined;
  const message = `every call of the last ${errors} turns has failed`;
  const counts = !round.some(({ call, result }) => call.errorsAreResults && !result.refused);
  return { finding: { class: "tool_errors", message, tool: round[0]?.call.name }, counts };
}

/** True at `first`, and then each time that the count has doubled. */
const isDue = (count: number, first: number): boolean => count >= first && Number.isInteger(Math.log2(count / first));

function hint(round: Round, { cycles }: Repetition, streaks: Streaks, policy: Policy): Warning | undefined {
  const { fromRound } = policy.no_progress;
  const about = (name: string, found: Seen | undefined, words: (found: Seen) => string) =>
    found && { finding: { class: name, message: words(found), tool: found.call.name }, counts: false };
  const repeated = round.find(({ seen }) => isDue(seen.times, fromRound + 1));
  const failed = round.find(
    ({ result, seen }) => result.isError && isDue(seen.resultTimes, policy.tool_errors.everyTurns),
  );
  const { oldResults, sinceWarning = 0 } = streaks;
  const mayStartCycle = cycles.streaks.some(Boolean);
  const last =
    oldResults >= fromRound * 2 && sinceWarning > oldResults / 2 && !mayStartCycle ? round.at(-1) : undefined;
  return (
    about(
      "no_progress",
      repeated,
      ({ call, seen }) => `one ${call.name} call has given the same result ${seen.times} times`,
    ) ??
    about(
      "tool_errors",
      failed,
      ({ call, seen }) => `${call.name} has given the same kind of error ${seen.resultTimes} times`,
    ) ??
    about("no_progress", last, () => `the last ${oldResults} turns gave only the same results as earlier ones`)
  );
}
