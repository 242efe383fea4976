// Turns what `unloop run` was asked into a batch. Everything that can be refused is refused here, before any work.

import { resolve } from "node:path";
import type { Command } from "commander";
import { resolveLimits } from "../agent/limits.js";
import { clip } from "../base/clip.js";
import { UsageError } from "../base/errors.js";
import { pullRequestRemote } from "../coding/pull-request.js";
import { type ModelChoice, storableModel } from "../jobs/model-choice.js";
import { planJobs, type Staff } from "../jobs/plan-batch.js";
import type { MemoryUse } from "../jobs/task-memory.js";
import { DEFAULT_RETRIES } from "../queue/batches.js";
import type { BatchSettings, NewJob } from "../queue/job.js";
import type { Config } from "./config.js";
import { modelsForJob } from "./create-model.js";
import { mcpSourceOf } from "./mcp-servers.js";
import { checkMemoryFolder } from "./memory-folder.js";
import { chooseModel, namedModel, withFallbacks } from "./model-choice.js";
import { say } from "./output.js";
import { workplaceFor } from "./plan-workplace.js";
import type { Order, RunFlags } from "./run-flags.js";
import { batchLimits } from "./serve-jobs.js";

export const addReviewFlags = (command: Command): Command =>
  command
    .option("--review", "have a model with a fresh context read each diff, and send it back if need be")
    .option("--no-review", "have no reviewer")
    .option("--review-model <provider:id>", "as --review, with another model");

/** A model that is named for a task or a review finds its server and key as a fallback does, and has the same fallbacks. */
export function namedBeside(main: ModelChoice, name: string, flags: RunFlags, config: Config): ModelChoice {
  if (name === main.model) return main;
  const { fallbacks = [], ...alone } = main;
  const added = withFallbacks(main, { ...flags, fallback: [name] }, config).fallbacks?.[fallbacks.length];
  const own = added ?? fallbacks.find(({ model }) => model === name) ?? alone;
  const others = fallbacks.filter((fallback) => fallback !== own);
  return storableModel({ ...own, fallbacks: others.length ? others : undefined });
}

export function reviewerFor(choice: ModelChoice, flags: RunFlags, config: Config): ModelChoice | undefined {
  if (flags.review === false) return undefined;
  if (flags.reviewModel) return namedBeside(choice, flags.reviewModel, flags, config);
  return (flags.review ?? config.review) ? choice : undefined;
}

async function staffFor({ file: { tasks }, flags, config }: Order): Promise<Map<string | undefined, Staff>> {
  const names = new Set(tasks.map(({ model }) => model));
  const model = namedModel(flags, config) || names.has(undefined) ? flags.model : tasks[0]?.model;
  const main = storableModel(withFallbacks(chooseModel({ ...flags, model }, config), flags, config));
  const staff = new Map<string | undefined, Staff>();
  for (const name of names) {
    const choice = name === undefined ? main : namedBeside(main, name, flags, config);
    const reviewer = reviewerFor(flags.reviewModel ? main : choice, flags, config);
    const made = [await modelsForJob(choice), ...(reviewer ? [await modelsForJob(reviewer)] : [])];
    staff.set(name, { choice, reviewer, models: made.flatMap((one) => [one.model, ...one.fallbacks]) });
  }
  return staff;
}

export async function planRun(order: Order): Promise<{ jobs: NewJob[]; settings: Partial<BatchSettings> }> {
  const { file, flags, config, source } = order;
  if (flags.pr && flags.mergeInto !== undefined)
    throw new UsageError("usage", "give --pr or --merge-into, not both: a pull request is how a person merges");
  const own = file.tasks.filter(({ verify }) => verify && flags.verify && !verify.includes(flags.verify));
  if (own.length && flags.mergeInto === undefined)
    say(`--verify is not run for the tasks that have their own: ${clip(own.map(({ id }) => id).join(", "), 200)}`);
  const staff = await staffFor(order);
  const limits = batchLimits(flags, config.batchLimits);
  resolveLimits(limits, ...[...staff.values()].flatMap(({ models }) => models));
  const jobs = planJobs({
    tasks: file.tasks,
    areNamed: Boolean(flags.tasks),
    staff,
    pullRequest: flags.pr ? { remote: await pullRequestRemote(source, say) } : undefined,
    common: await workplaceFor(order),
    extras: { memory: memoryUseOf(flags), mcp: mcpSourceOf(flags, config) },
    into: flags.mergeInto,
    allowEmpty: flags.allowEmpty,
    allowRemovingTests: flags.allowRemovingTests,
    requireProof: flags.requireProof ?? config.requireProof,
  });
  // Nobody is waiting for a detached task, so even a lone one is treated as part of a batch.
  const unattended = flags.detach && { pauses: true, retries: DEFAULT_RETRIES };
  const retries = flags.retries ?? config.retries;
  return {
    jobs,
    settings: {
      ...unattended,
      parallel: flags.parallel ?? config.parallel,
      limits,
      ...(retries !== undefined && { retries }),
    },
  };
}

function memoryUseOf({ memory, learn = false }: RunFlags): MemoryUse | undefined {
  if (memory === undefined && learn) throw new UsageError("usage", "--learn needs a folder: add --memory FOLDER");
  if (memory === undefined) return undefined;
  checkMemoryFolder(memory, learn);
  return { folder: resolve(memory), learns: learn };
}
