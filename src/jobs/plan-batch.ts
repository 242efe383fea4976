// Turns tasks into jobs.

import { resolveLimits } from "../agent/limits.js";
import { newRunId } from "../agent/recorder.js";
import { clip } from "../base/clip.js";
import { UsageError } from "../base/errors.js";
import type { Workplace } from "../coding/assignment.js";
import type { Task } from "../coding/run-task.js";
import { environmentSecrets, redact } from "../journal/redact.js";
import type { Model } from "../providers/model.js";
import type { NewJob } from "../queue/job.js";
import type { CodingPayload } from "./coding-job.js";
import type { MergePayload } from "./merge-job.js";
import type { ModelChoice } from "./model-choice.js";
import type { TasksFile } from "./tasks-file/read.js";

export interface BatchPlan extends Pick<Task, "allowEmpty" | "allowRemovingTests" | "requireProof"> {
  tasks: TasksFile["tasks"];
  /** Whether the user gave the tasks their ids. */
  areNamed: boolean;
  choice: ModelChoice;
  /** The main one and its fallbacks. */
  models: Model[];
  /** What a task has unless it says otherwise. */
  common: Workplace;
  extras: CodingPayload["extras"];
  /** The branch that each finished task is merged into. */
  into?: string;
}

export function planJobs(plan: BatchPlan): NewJob[] {
  const { tasks, choice, models, common, extras, into, requireProof } = plan;
  const { source } = common;
  const hasLocalModel = [choice, ...(choice.fallbacks ?? [])].some(({ model }) => /^(?:replay|local):/.test(model));
  const namesLocalFiles = common.copy || extras.memory || extras.mcp || hasLocalModel;
  const portable = source.isRemote && !namesLocalFiles;
  const secrets = environmentSecrets();
  const ids = new Map(tasks.map(({ id }) => [id, { coding: newRunId(), merge: newRunId() }]));
  return tasks.flatMap(({ id: task, prompt, needs = [], verify, ...own }): NewJob[] => {
    const workplace = { ...common, limits: resolveLimits({ ...common.limits, ...own.limits }, ...models) };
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
        allowEmpty: own.allowEmpty ?? plan.allowEmpty,
        allowRemovingTests: own.allowRemovingTests ?? plan.allowRemovingTests,
        requireProof,
      },
      extras,
    };
    const { coding: id = "", merge } = ids.get(task) ?? {};
    // Masked before it is cut, since half a secret would not be known for one.
    const label = clip(`${plan.areNamed ? `${task}: ` : ""}${redact(prompt, secrets)}`, 120);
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
}
