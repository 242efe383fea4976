// Turns what `unloop run` was asked into a batch. Everything that can be refused is refused here, before any work.

import { resolve } from "node:path";
import { resolveLimits } from "../agent/limits.js";
import { UsageError } from "../base/errors.js";
import { storableModel } from "../jobs/model-choice.js";
import { planJobs } from "../jobs/plan-batch.js";
import type { MemoryUse } from "../jobs/task-memory.js";
import { openMemory } from "../memory/folder/memory-folder.js";
import { DEFAULT_RETRIES } from "../queue/batches.js";
import type { BatchSettings, NewJob } from "../queue/job.js";
import { modelsForJob } from "./create-model.js";
import { mcpSourceOf } from "./mcp-servers.js";
import { chooseModel, withFallbacks } from "./model-choice.js";
import { workplaceFor } from "./plan-workplace.js";
import type { Order, RunFlags } from "./run-flags.js";
import { batchLimits } from "./serve-jobs.js";

export async function planRun(order: Order): Promise<{ jobs: NewJob[]; settings: Partial<BatchSettings> }> {
  const { file, flags, config } = order;
  const choice = storableModel(withFallbacks(chooseModel(flags, config), flags, config));
  const { model, fallbacks } = await modelsForJob(choice);
  const models = [model, ...fallbacks];
  const limits = batchLimits(flags, config.batchLimits);
  resolveLimits(limits, ...models);
  const jobs = planJobs({
    tasks: file.tasks,
    areNamed: Boolean(flags.tasks),
    choice,
    models,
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
  openMemory(memory).close();
  return { folder: resolve(memory), learns: learn };
}
