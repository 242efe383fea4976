import { resolveLimits } from "../agent/limits.js";
import type { ModelChoice } from "../jobs/model-choice.js";
import { storableUrl } from "../jobs/model-choice.js";
import type { Requeueing } from "../queue/control.js";
import type { Payload } from "../queue/job.js";
import { modelForJob } from "./create-model.js";
import { chooseLimits, type ModelFlags } from "./model-choice.js";

/** The limits that `resume` or `retry` was given. One on money is refused for a job whose model has no price. */
export const newLimits = (flags: ModelFlags): Requeueing => ({
  limits: chooseLimits(flags, {}),
  async checkLimits({ limits, model }: Payload & { model?: ModelChoice }) {
    if (flags.baseUrl) storableUrl(flags.baseUrl);
    if (flags.maxCost && model) resolveLimits(limits, await modelForJob(model));
  },
});
