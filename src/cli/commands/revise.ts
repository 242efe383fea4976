import type { Command } from "commander";
import { resolveLimits } from "../../agent/limits.js";
import { UsageError } from "../../base/errors.js";
import { pullRequestRemote } from "../../coding/pull-request.js";
import type { CodingPayload } from "../../jobs/coding-job.js";
import { storableModel } from "../../jobs/model-choice.js";
import { queueRevision } from "../../jobs/revise.js";
import type { Config } from "../config.js";
import { modelsForJob } from "../create-model.js";
import { addModelFlags, chooseLimits, chooseModel, withFallbacks } from "../model-choice.js";
import { say } from "../output.js";
import { addReviewFlags, namedBeside, reviewerFor } from "../plan-run.js";
import { requestFrom } from "../request-text.js";
import type { RunFlags } from "../run-flags.js";
import { addPoolFlags, finishJobs } from "../serve-jobs.js";
import { addStoreFlag, storeConfig, withStore } from "../store.js";

export function define(command: Command): void {
  command
    .argument("<id>", "a task, or one of its runs")
    .argument("<feedback>", "what to change, or the answer to its question; - reads it from stdin")
    .option("--setup <command>", "in place of the task's")
    .option("--verify <command>", "in place of the task's")
    .option("--allow-empty", "the revision may succeed with no change")
    .option("--allow-removing-tests", "the task may remove or skip tests")
    .option("--pr", "open a pull request, if the task has none");
  addStoreFlag(addPoolFlags(addReviewFlags(addModelFlags(command))))
    .option("--json", "print the result as JSON")
    .action(async (name: string, given: string, flags: RunFlags) => {
      const [feedback, config] = [await requestFrom(given, "the feedback"), await storeConfig(flags)];
      await withStore(flags, async (journal) => {
        const { batch, job } = await queueRevision(journal, name, feedback, (payload) =>
          changed(payload, flags, config),
        );
        config.untrusted?.announce();
        await finishJobs(journal, [batch], [job], { ...flags, only: true });
      });
    });
}

/** The task keeps all of its settings, but for those that are given again. */
async function changed(payload: CodingPayload, flags: RunFlags, config: Config): Promise<CodingPayload> {
  const { workplace, task, merge, pullRequest } = payload;
  if (flags.pr && merge)
    throw new UsageError("usage", `this task is merged into ${merge.into}, so it cannot have --pr`);
  if (!flags.model && (flags.server ?? flags.contextWindow ?? flags.maxOutputTokens))
    throw new UsageError("usage", "--server, --context-window and --max-output-tokens need --model");
  const isBeside = flags.model && !flags.baseUrl && !flags.server && !flags.contextWindow && !flags.maxOutputTokens;
  const main = !flags.model
    ? payload.model
    : isBeside
      ? namedBeside(payload.model, flags.model, flags, config)
      : chooseModel(flags, config);
  const own = flags.fallback === undefined ? main : { ...main, fallbacks: undefined };
  const model = storableModel((flags.model && !isBeside) || flags.fallback ? withFallbacks(own, flags, config) : own);
  const given = Object.entries(chooseLimits(flags, {})).filter(([, value]) => value !== undefined);
  const limits = { ...payload.limits, ...Object.fromEntries(given) };
  const reviewer =
    flags.review === undefined && !flags.reviewModel ? payload.reviewer : reviewerFor(model, flags, config);
  for (const choice of [model, reviewer ?? []].flat()) {
    const models = await modelsForJob(choice);
    resolveLimits({ ...workplace.limits, ...limits }, models.model, ...models.fallbacks);
  }
  return {
    ...payload,
    model,
    limits,
    reviewer,
    workplace: {
      ...workplace,
      setup: flags.setup ?? workplace.setup,
      verify: flags.verify ? [flags.verify] : workplace.verify,
    },
    task: {
      ...task,
      allowEmpty: flags.allowEmpty ?? task.allowEmpty,
      allowRemovingTests: flags.allowRemovingTests ?? task.allowRemovingTests,
    },
    pullRequest: pullRequest ?? (flags.pr ? { remote: await pullRequestRemote(workplace.source, say) } : undefined),
  };
}
