import { resolveLimits } from "../agent/limits.js";
import type { Requeueing } from "../queue/control.js";
import type { Payload } from "../queue/job.js";
import { modelForJob, storableUrl } from "./job-model.js";
import { chooseLimits, type ModelChoice, type ModelFlags } from "./model-choice.js";

/** The limits that `resume` or `retry` was given. One on money is refused for a job whose model has no price. */
export const newLimits = (flags: ModelFlags): Requeueing => ({
  limits: chooseLimits(flags, {}),
  async checkLimits({ limits, model }: Payload & { model?: ModelChoice }) {
    if (flags.baseUrl) storableUrl(flags.baseUrl);
    if (flags.maxCost && model) resolveLimits(limits, await modelForJob(model));
  },
});
