import type { Call } from "../conversation/messages.js";
import { callKey } from "./sightings.js";
import type { Cycles, Round } from "./state.js";

export const NO_CYCLES: Cycles = { recent: [], streaks: [] };

export interface Repetition {
  cycles: Cycles;
  /** How often the longest-running cycle has gone round, counting its first time. */
  rounds: number;
  /** This round completed a turn of that cycle. */
  closesRound: boolean;
  tools: string[];
  waiting: boolean;
}

/** Finds an exact cycle of at most `longest` rounds. */
export function observeRound(cycles: Cycles, round: Round, waiting: boolean, longest: number): Repetition {
  const signature = round
    .map(({ seen }) => seen.key)
    .sort()
    .join();
  const streaks = cycles.recent.map((earlier, at) =>
    earlier.signature === signature ? (cycles.streaks[at] ?? 0) + 1 : 0,
  );
  const latest = { signature, tools: round.map(({ call }) => call.name), waiting };
  const recent = [latest, ...cycles.recent].slice(0, longest);
  let [length, repeats, closesRound] = [1, 0, false];
  for (const [at, streak] of streaks.entries()) {
    if (Math.floor(streak / (at + 1)) <= repeats) continue;
    [length, repeats, closesRound] = [at + 1, Math.floor(streak / (at + 1)), streak % (at + 1) === 0];
  }
  const members = recent.slice(0, length).reverse();
  return {
    cycles: { recent, streaks },
    rounds: repeats + 1,
    closesRound,
    tools: [...new Set(members.flatMap((member) => member.tools))],
    waiting: members.some((member) => member.waiting),
  };
}

export function wasMadeLately({ recent }: Cycles, call: Call): boolean {
  const start = `,${callKey(call)}`;
  return recent.some(({ signature }) => `,${signature}`.includes(start));
}
