import type { Command } from "commander";
import { resolveLimits } from "../agent/limits.js";
import type { Workplace } from "../coding/assignment.js";
import { type ModelChoice, storableModel, storableUrl } from "../jobs/model-choice.js";
import type { Requeueing } from "../queue/control.js";
import type { Payload } from "../queue/job.js";
import type { Config } from "./config.js";
import { modelsForJob } from "./create-model.js";
import { repeated } from "./flag-values.js";
import { addLimitFlags, chooseLimits, type ModelFlags, withFallbacks } from "./model-choice.js";

/** For the commands that queue jobs again. */
export const addChangeFlags = (command: Command): Command =>
  addLimitFlags(command).option("--fallback <provider:id>", "one more model to fall back to (repeatable)", repeated);

/**
 * The limits and fallbacks that `resume` or `retry` was given. A checkpoint knows its model by its place in the list, so
 * fallbacks are only ever added at the end. A limit on money is refused for a job that has a model with no price.
 */
export function jobChanges(flags: ModelFlags & { batchCost?: number }, config: Config): Requeueing {
  const extended = new Map<string, ModelChoice>();
  const extend = (stored: ModelChoice): ModelChoice => {
    const key = JSON.stringify(stored);
    const choice = extended.get(key) ?? storableModel(withFallbacks(stored, flags, config));
    extended.set(key, choice);
    config.untrusted?.announce();
    return choice;
  };
  const revise = async (payload: Payload & { model?: ModelChoice; workplace?: Workplace }, batchCost?: number) => {
    if (!payload.model) return payload;
    if (flags.baseUrl) storableUrl(flags.baseUrl);
    const choice = flags.fallback ? extend(payload.model) : payload.model;
    const { model, fallbacks } = await modelsForJob(choice);
    const cost = payload.limits?.cost ?? payload.workplace?.limits?.cost ?? flags.batchCost ?? batchCost;
    resolveLimits({ cost }, model, ...fallbacks);
    return { ...payload, model: choice };
  };
  const isRevised = flags.fallback || flags.maxCost || flags.batchCost;
  return {
    limits: chooseLimits(flags, {}),
    addsModel: Boolean(flags.fallback),
    revise: isRevised ? revise : undefined,
  };
}
