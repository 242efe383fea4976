import { markdownTable } from "../base/table.js";
import type { Score } from "./score.js";

const percent = (share: number): string => `${Math.round(share * 100)}%`;

function scoreRow({ policy, runs, solved, interval, falseSuccesses, versusFirst, ...spent }: Score): string[] {
  const chance = (p: number) => (p < 0.001 ? "p<0.001" : `p=${p.toFixed(3)}`);
  return [
    policy,
    `${solved}/${runs}`,
    `${percent(solved / runs)} (${interval.map(percent).join(" to ")})`,
    String(falseSuccesses),
    versusFirst ? `+${versusFirst.won} -${versusFirst.lost}, ${chance(versusFirst.p)}` : "",
    (spent.requests / runs).toFixed(1),
    `${Math.round(spent.inputTokens / runs)} / ${Math.round(spent.outputTokens / runs)}`,
  ];
}

export function scoreTables(scores: readonly Score[]): string {
  const [first] = scores;
  if (!first) return "No task was finished.";
  const head = ["Policy", "Solved", "Share (95% interval)", "False successes", `Against ${first.policy}`];
  const familyRow = ({ policy, families }: Score) => [
    policy,
    ...Object.values(families).map(({ solved, runs }) => `${solved}/${runs}`),
  ];
  return [
    markdownTable([[...head, "Requests a run", "Tokens a run, in / out"], ...scores.map(scoreRow)]),
    markdownTable([["Policy", ...Object.keys(first.families)], ...scores.map(familyRow)]),
  ].join("\n\n");
}
