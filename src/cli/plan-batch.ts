// Turns what `unloop run` was asked into jobs. Everything that can be refused is refused here, before any work.
import { resolveLimits } from "../agent/limits.js";
import { newRunId } from "../agent/run-agent.js";
import type { Source } from "../coding/source.js";
import { environmentSecrets, redact } from "../journal/redact.js";
import { DEFAULT_RETRIES } from "../queue/batches.js";
import type { BatchSettings, NewJob } from "../queue/job.js";
import { clip } from "../reading/clip.js";
import { UsageError } from "../recovery/usage-error.js";
import { CODING_EXTRAS } from "./coding-extras.js";
import type { CodingPayload } from "./coding-job.js";
import type { Config } from "./config.js";
import { modelForJob, storableModel } from "./job-model.js";
import type { MergePayload } from "./merge-job.js";
import { chooseModel, type ModelFlags } from "./model-choice.js";
import { workplaceFor } from "./plan-workplace.js";
import { type BatchLimitFlags, batchLimits, type PoolFlags } from "./serve-jobs.js";
import type { TasksFile } from "./tasks-file.js";

export interface RunFlags extends ModelFlags, PoolFlags, BatchLimitFlags {
  repo: string;
  remote?: string;
  tasks?: string;
  setup?: string;
  copy?: string[];
  verify?: string;
  protect?: string[];
  allowEmpty?: boolean;
  allowRemovingTests?: boolean;
  requireProof?: boolean;
  mergeInto?: string;
  retries?: number;
  sandbox?: boolean;
  allowHost?: string[];
  detach?: boolean;
}

export interface Order {
  file: TasksFile;
  flags: RunFlags;
  config: Config;
  source: Source;
  /** The root of the user's checkout, unless only a URL was given. */
  root?: string;
}

export async function planBatch(order: Order): Promise<{ jobs: NewJob[]; settings: Partial<BatchSettings> }> {
  const { file, flags, config, source } = order;
  const choice = storableModel(chooseModel(flags, config));
  const model = await modelForJob(choice);
  const limits = batchLimits(flags, config.batchLimits);
  resolveLimits(limits, model);
  const common = await workplaceFor(order);
  const { extras, isLocal } = await extrasFor(order);
  const portable = source.isRemote && !common.copy && !isLocal && !/^(?:replay|local):/.test(choice.model);
  const requireProof = flags.requireProof ?? config.requireProof;
  const secrets = environmentSecrets();
  const into = flags.mergeInto;
  const ids = new Map(file.tasks.map(({ id }) => [id, { coding: newRunId(), merge: newRunId() }]));
  const jobs = file.tasks.flatMap(({ id: task, prompt, needs = [], verify, ...own }): NewJob[] => {
    const workplace = { ...common, limits: resolveLimits({ ...common.limits, ...own.limits }, model) };
    if (requireProof && !verify && !common.verify.length)
      throw new UsageError("usage", `--require-proof needs a verify command, and the task "${task}" has none`);
    const payload: CodingPayload = {
      version: 2,
      model: choice,
      workplace: {
        ...workplace,
        verify: verify ? [verify] : common.verify,
        protect: [...(common.protect ?? []), ...(own.protect ?? [])],
      },
      task: {
        prompt,
        allowEmpty: own.allowEmpty ?? flags.allowEmpty,
        allowRemovingTests: own.allowRemovingTests ?? flags.allowRemovingTests,
        requireProof,
      },
      extras,
    };
    const { coding: id = "", merge } = ids.get(task) ?? {};
    // Masked before it is cut, since half a secret would not be known for one.
    const label = clip(`${flags.tasks ? `${task}: ` : ""}${redact(prompt, secrets)}`, 120);
    // When tasks are merged, a dependant starts from the branch, where conflicts have been resolved.
    const before = needs.map((need) => ids.get(need)?.[into ? "merge" : "coding"] ?? "");
    const job = { id, kind: "coding", task, label, portable, payload, needs: before };
    if (!into) return [job];
    const checks = [...new Set([...payload.workplace.verify, ...common.verify])];
    const merging: MergePayload = {
      version: 2,
      model: choice,
      workplace: { ...workplace, verify: checks },
      merge: { into, prompt },
    };
    const lane = JSON.stringify([source.location, into]);
    return [
      job,
      {
        id: merge,
        kind: "merge",
        task,
        label: `${task} into ${into}`,
        portable,
        payload: merging,
        needs: [id],
        stepOf: id,
        lane,
      },
    ];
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

async function extrasFor({ flags, config }: Order): Promise<{ extras: CodingPayload["extras"]; isLocal: boolean }> {
  const extras: CodingPayload["extras"] = {};
  let isLocal = false;
  for (const [name, extra] of Object.entries(CODING_EXTRAS)) {
    const settings = await extra.settings(flags, config);
    if (settings === undefined) continue;
    extras[name] = settings;
    isLocal ||= Boolean(extra.isLocal);
  }
  return { extras, isLocal };
}
