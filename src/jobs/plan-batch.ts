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

/** A choice of model, and what is made of it: the main one, its fallbacks and any reviewer. */
export interface Staff {
  choice: ModelChoice;
  reviewer?: ModelChoice;
  models: Model[];
}

export interface BatchPlan
  extends Pick<Task, "allowEmpty" | "allowRemovingTests" | "requireProof">,
    Pick<CodingPayload, "extras" | "pullRequest"> {
  tasks: TasksFile["tasks"];
  /** Whether the user gave the tasks their ids. */
  areNamed: boolean;
  /** By the `model` of a task, which may have none. */
  staff: Map<string | undefined, Staff>;
  /** What a task has unless it says otherwise. */
  common: Workplace;
  /** The branch that each finished task is merged into. */
  into?: string;
}

export function planJobs(plan: BatchPlan): NewJob[] {
  const { tasks, staff, common, extras, into, requireProof, pullRequest } = plan;
  const secrets = environmentSecrets();
  const ids = new Map(tasks.map(({ id }) => [id, newIds()]));
  return tasks.flatMap(({ id: task, prompt, needs = [], verify, ...own }): NewJob[] => {
    const { choice, reviewer, models } = staff.get(own.model) as Staff;
    if (requireProof && !verify && !common.verify.length)
      throw new UsageError("usage", `--require-proof needs a verify command, and the task "${task}" has none`);
    const payload: CodingPayload = {
      version: 2,
      model: choice,
      workplace: {
        ...common,
        limits: resolveLimits({ ...common.limits, ...own.limits }, ...models),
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
      reviewer,
      pullRequest,
      merge: into === undefined ? undefined : { into, verify: common.verify, protect: common.protect },
    };
    // Masked before it is cut, since half a secret would not be known for one.
    const label = clip(`${plan.areNamed ? `${task}: ` : ""}${redact(prompt, secrets)}`, 120);
    // When tasks are merged, a dependant starts from the branch, where conflicts have been resolved.
    const before = needs.map((need) => ids.get(need)?.[into ? "merge" : "coding"] ?? "");
    return jobsOfTask(payload, { task, label, needs: before }, ids.get(task));
  });
}

const newIds = () => ({ coding: newRunId(), merge: newRunId() });

/** The task's own job, and its merge. */
export function jobsOfTask(
  payload: CodingPayload,
  named: Pick<NewJob, "task" | "label" | "needs">,
  ids = newIds(),
): NewJob[] {
  const { model, reviewer, workplace, extras, merge, limits } = payload;
  const choices = [model, reviewer ?? []].flat().flatMap((choice) => [choice, ...(choice.fallbacks ?? [])]);
  const hasLocalModel = choices.some((choice) => /^(?:replay|local):/.test(choice.model));
  const portable = workplace.source.isRemote && !(workplace.copy || extras.memory || extras.mcp || hasLocalModel);
  const job = { ...named, id: ids.coding, kind: "coding", portable, payload };
  if (!merge) return [job];
  const { into, protect } = merge;
  const merging: MergePayload = {
    version: 2,
    model,
    limits,
    workplace: { ...workplace, protect, verify: [...new Set([...workplace.verify, ...merge.verify])] },
    merge: { into, prompt: payload.task.prompt },
  };
  const lane = JSON.stringify([workplace.source.location, into]);
  const label = `${named.task} into ${into}`;
  return [
    job,
    {
      id: ids.merge,
      kind: "merge",
      task: named.task,
      label,
      portable,
      payload: merging,
      needs: [job.id],
      stepOf: job.id,
      lane,
    },
  ];
}
