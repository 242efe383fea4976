import type { Assignment, Workplace } from "../coding/assignment.js";
import { runTask, type Task } from "../coding/run-task.js";
import { checkSandbox } from "../coding/sandbox.js";
import { type JobContext, type JobHandler, type Payload, payloadOf } from "../queue/job.js";
import { own } from "../reading/json.js";
import { messageOf, UsageError } from "../recovery/usage-error.js";
import { type Additions, CODING_EXTRAS } from "./coding-extras.js";
import { modelForJob } from "./job-model.js";
import type { ModelChoice } from "./model-choice.js";

export interface RepositoryPayload extends Payload {
  /** 2 adds rules that an older release would not enforce, such as `protect`. */
  version: 2;
  model: ModelChoice;
  workplace: Workplace;
}

export interface CodingPayload extends RepositoryPayload {
  task: Task;
  /** The settings of each `CodingExtra`. */
  extras: Record<string, unknown>;
}

export async function assignmentFor(context: JobContext, payload: RepositoryPayload): Promise<Assignment> {
  const { model, limits } = payload;
  const workplace = { ...payload.workplace, limits: { ...payload.workplace.limits, ...limits } };
  await checkSandbox(workplace.sandbox);
  return { context, workplace, model: await modelForJob(model) };
}

export const handle: JobHandler = async (context) => {
  const payload = payloadOf<CodingPayload>(context, 2);
  const assignment = await assignmentFor(context, payload);
  const task = { context, prompt: payload.task.prompt, model: assignment.model, modelChoice: payload.model };
  const added: Additions[] = [];
  try {
    for (const [name, settings] of Object.entries(payload.extras)) {
      const extra = own(CODING_EXTRAS, name);
      if (!extra)
        throw new UsageError("newer_format", `job ${context.job.id} uses "${name}", which needs a newer unloop`);
      added.push(await extra.open(settings, task));
    }
    const toolsIn = async (tree: string) => (await Promise.all(added.map((one) => one.toolsIn(tree)))).flat();
    const system = added.flatMap((additions) => additions.system || []).join("\n\n");
    const result = await runTask({ ...assignment, toolsIn, system }, payload.task);
    return { ...result, steps: added.flatMap((additions) => additions.steps?.(result) ?? []) };
  } finally {
    const closed = await Promise.allSettled(added.map((additions) => additions.close?.()));
    for (const one of closed) if (one.status === "rejected") context.warn(messageOf(one.reason));
  }
};
