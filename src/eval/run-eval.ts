import PQueue from "p-queue";
import type { RunError } from "../recovery/outcome.js";
import type { EvalPolicy } from "./policies.js";
import type { EvalTask } from "./task-list.js";
import { type Conditions, runTrial, type Trial, type TrialRecord } from "./trial.js";

export interface EvalPlan extends Conditions {
  tasks: readonly EvalTask[];
  policies: readonly EvalPolicy[];
  seeds: readonly number[];
  /** How many tasks run at once. */
  parallel: number;
  /** Gets a task's trials once every policy has had its turn. */
  onTask?(records: TrialRecord[]): void;
}

export interface EvalResult {
  /** Only whole sets, so every policy is judged on the same tasks even when the eval was stopped. */
  trials: Trial[];
  /** The provider's failure that stopped the eval. */
  outage?: RunError;
}

/** These say nothing of the model or the policy, so a trial that ends in one is not scored. */
const OUTAGES = ["provider_fatal", "provider_transient", "unclassified"];

export async function runEval(plan: EvalPlan): Promise<EvalResult> {
  const stop = new AbortController();
  const signal = plan.signal ? AbortSignal.any([plan.signal, stop.signal]) : stop.signal;
  let outage: RunError | undefined;

  async function runTask(task: EvalTask, seed: number): Promise<Trial[]> {
    const records: TrialRecord[] = [];
    for (const policy of plan.policies) {
      if (signal.aborted) return [];
      const record = await runTrial(task, seed, policy, { ...plan, signal });
      if (record.outcome.status === "cancelled") return [];
      outage ??= record.outcome.errors.find((error) => OUTAGES.includes(error.class));
      if (outage) stop.abort();
      records.push(record);
    }
    if (outage) return [];
    plan.onTask?.(records);
    return records.map((record) => record.trial);
  }

  const jobs = plan.seeds.flatMap((seed) => plan.tasks.map((task) => () => runTask(task, seed)));
  const sets = await new PQueue({ concurrency: plan.parallel }).addAll(jobs).finally(() => stop.abort());
  return { trials: sets.flat(), outage };
}
