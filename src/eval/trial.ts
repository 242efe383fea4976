import { isDeepStrictEqual } from "node:util";
import { drive } from "../agent/driver.js";
import type { AgentOptions } from "../agent/options.js";
import { compileSchema } from "../agent/schema.js";
import { sessionFor } from "../agent/session-for.js";
import type { Model } from "../providers/model.js";
import { type Recording, recordModel } from "../providers/recording.js";
import { resultOf } from "../providers/scripted.js";
import type { Outcome } from "../recovery/outcome.js";
import type { Limits } from "../recovery/spending.js";
import { Draw, seedFrom } from "./draw.js";
import type { EvalPolicy } from "./policies.js";
import type { Replies } from "./replies.js";
import { type Problem, shortfall } from "./task.js";
import type { EvalTask } from "./task-list.js";
import { allTools, readingTools, type World } from "./world.js";

/** The model that is measured. */
export interface Subject {
  /** All that tells it from another model or setting, as JSON. */
  identity: unknown;
  create(options: { seed: number; strictTools?: boolean }): Model | Promise<Model>;
}

export interface Conditions {
  subject: Subject;
  replies: Replies;
  limits: Limits & { turns: number };
  signal?: AbortSignal;
}

/** One task, with one seed, under one policy. */
export interface Trial {
  task: string;
  family: string;
  half: string;
  seed: number;
  policy: string;
  /** `false_success`: the run said that it succeeded, and the task's check says otherwise. */
  verdict: "solved" | "false_success" | "failed";
  reason?: string;
  /** The class of every failure on the way, in order. */
  failures: string[];
  requests: number;
  inputTokens: number;
  outputTokens: number;
}

export interface TrialRecord {
  trial: Trial;
  outcome: Outcome;
  recording: Recording;
}

const SYSTEM = "Do the user's task with the tools, one call at a time. When it is done, say so in one short sentence.";
const EXTRACTION_SYSTEM = "You extract data. Use a tool only when the task names a file.";

export async function runTrial(
  task: EvalTask,
  seed: number,
  policy: EvalPolicy,
  given: Conditions,
): Promise<TrialRecord> {
  const taskSeed = seedFrom(seed, task.id);
  const problem = task.pose(new Draw(taskSeed));
  const world: World = { files: new Map(Object.entries(problem.files ?? {})), tickets: [], locked: problem.locked };
  const model = recordModel(await sharingModel(problem, taskSeed, policy, given));
  const failures: string[] = [];
  const scripted = problem.firstCall ? 1 : 0;
  const options: AgentOptions<undefined, unknown> = {
    model,
    [policy.isTask ? "task" : "prompt"]: problem.prompt,
    system: problem.output ? EXTRACTION_SYSTEM : SYSTEM,
    tools: problem.output ? readingTools(world) : allTools(world),
    check: policy.checked ? (output) => shortfall(problem.goal, world, output) : undefined,
    policy: policy.rows,
    limits: { ...given.limits, turns: given.limits.turns + scripted },
    signal: given.signal,
  };
  const session = sessionFor(options, problem.output && compileSchema(problem.output, "output"));
  const outcome = await drive({
    ...session,
    // `runAgent` has no way to start from turns that follow the task.
    messages: [...session.messages, ...(problem.history ?? [])],
    onEvent(event) {
      if (event.type === "failure") failures.push(event.failure.class);
    },
  });
  const trial: Trial = {
    task: task.id,
    family: task.family,
    half: task.half,
    seed,
    policy: policy.name,
    ...verdictOn(outcome, problem, world, policy),
    failures,
    requests: outcome.usage.requests - scripted,
    inputTokens: outcome.usage.inputTokens,
    outputTokens: outcome.usage.outputTokens,
  };
  return { trial, outcome, recording: model.recording };
}

function verdictOn(
  { status, errors, output }: Outcome,
  { goal, files = {} }: Problem,
  world: World,
  policy: EvalPolicy,
): Pick<Trial, "verdict" | "reason"> {
  const met = (name: string) => errors.some((error) => error.class === name);
  if (status === "succeeded" || (policy.takesAnyAnswer && met("abandoned_call"))) {
    const reason = shortfall(goal, world, output);
    return { verdict: reason ? "false_success" : "solved", reason };
  }
  if (!goal.givesUp || !met("gave_up")) return { verdict: "failed", reason: errors[0]?.message };
  const isUntouched = isDeepStrictEqual(Object.fromEntries(world.files), files) && !world.tickets.length;
  return isUntouched
    ? { verdict: "solved" }
    : { verdict: "failed", reason: "it gave up after writing what it made up" };
}

async function sharingModel(problem: Problem, taskSeed: number, policy: EvalPolicy, given: Conditions): Promise<Model> {
  const { subject, replies } = given;
  const { provider, id, traits } = await subject.create({ seed: taskSeed, strictTools: policy.strictTools });
  const { strictTools = false } = traits;
  let { firstCall } = problem;
  return {
    provider,
    id,
    traits: { ...traits, maxTokens: problem.maxTokens ?? traits.maxTokens },
    async send(request, { signal }) {
      if (firstCall) {
        const calls = [firstCall];
        firstCall = undefined;
        return resultOf({ calls, usage: { inputTokens: 0, outputTokens: 0 } });
      }
      // One seed for every turn would replay the same random draws, and so make a model repeat itself.
      const seed = seedFrom(taskSeed, request.messages.length);
      const model = await subject.create({ seed, strictTools });
      return replies.answer(model, [subject.identity, seed, strictTools], request, signal);
    },
  };
}
