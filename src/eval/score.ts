import { signTest, wilsonInterval } from "./statistics.js";
import type { Trial } from "./trial.js";

export interface Score {
  policy: string;
  runs: number;
  solved: number;
  /** The 95% interval of the share that is solved. */
  interval: [number, number];
  falseSuccesses: number;
  /** Against the first policy, on the same task and seed. */
  versusFirst?: { won: number; lost: number; p: number };
  requests: number;
  inputTokens: number;
  outputTokens: number;
  families: Record<string, { runs: number; solved: number }>;
}

const isSolved = (trial: Trial): boolean => trial.verdict === "solved";
const pairOf = ({ task, seed }: Trial): string => `${task} ${seed}`;
const valuesOf = (trials: readonly Trial[], key: "policy" | "family") => [
  ...new Set(trials.map((trial) => trial[key])),
];

/** One score a policy, with requests and tokens as totals. */
export function scoreTrials(trials: readonly Trial[]): Score[] {
  const policies = valuesOf(trials, "policy");
  const solvedByFirst = new Set(trials.filter((trial) => trial.policy === policies[0] && isSolved(trial)).map(pairOf));
  return policies.map((policy, at) => {
    const own = trials.filter((trial) => trial.policy === policy);
    const count = (test: (trial: Trial) => boolean) => own.filter(test).length;
    const total = (key: "requests" | "inputTokens" | "outputTokens") => own.reduce((sum, trial) => sum + trial[key], 0);
    const won = count((trial) => isSolved(trial) && !solvedByFirst.has(pairOf(trial)));
    const lost = count((trial) => !isSolved(trial) && solvedByFirst.has(pairOf(trial)));
    const inFamily = (family: string) => ({
      runs: count((trial) => trial.family === family),
      solved: count((trial) => trial.family === family && isSolved(trial)),
    });
    return {
      policy,
      runs: own.length,
      solved: count(isSolved),
      interval: wilsonInterval(count(isSolved), own.length),
      falseSuccesses: count((trial) => trial.verdict === "false_success"),
      versusFirst: at ? { won, lost, p: signTest(won, lost) } : undefined,
      requests: total("requests"),
      inputTokens: total("inputTokens"),
      outputTokens: total("outputTokens"),
      families: Object.fromEntries(valuesOf(own, "family").map((family) => [family, inFamily(family)])),
    };
  });
}
