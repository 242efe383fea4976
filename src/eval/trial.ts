import { runAgent } from "../agent/run-agent.js";
import type { Model } from "../providers/model.js";
import { type Recording, recordModel } from "../providers/recording.js";
import { resultOf } from "../providers/scripted.js";
import type { Message } from "../recovery/messages.js";
import type { Outcome } from "../recovery/outcome.js";
import type { Limits } from "../recovery/spending.js";
import { Draw, seedFrom } from "./draw.js";
import type { EvalPolicy } from "./policies.js";
import type { Replies } from "./replies.js";
import { type Problem, shortfall } from "./task.js";
import type { Task } from "./task-list.js";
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

export async function runTrial(task: Task, seed: number, policy: EvalPolicy, given: Conditions): Promise<TrialRecord> {
  const taskSeed = seedFrom(seed, task.id);
  const problem = task.pose(new Draw(taskSeed));
  const world: World = { files: new Map(Object.entries(problem.files ?? {})), tickets: [] };
  const model = recordModel(await sharingModel(problem, taskSeed, policy, given));
  const messages: Message[] = [{ role: "user", text: problem.prompt }, ...(problem.history ?? [])];
  const failures: string[] = [];
  const scripted = problem.firstCall ? 1 : 0;
  const outcome = await runAgent({
    model,
    messages,
    system: problem.output ? EXTRACTION_SYSTEM : SYSTEM,
    tools: problem.output ? readingTools(world) : allTools(world),
    output: problem.output,
    check: policy.checked ? (output) => shortfall(problem.goal, world, output) : undefined,
    policy: policy.rows,
    limits: { ...given.limits, turns: given.limits.turns + scripted },
    signal: given.signal,
    onEvent(event) {
      if (event.type === "failure") failures.push(event.failure.class);
    },
  });
  const { status, errors, output, usage } = outcome;
  const saidDone =
    status === "succeeded" || (policy.takesAnyAnswer && errors.some((error) => error.class === "abandoned_call"));
  const missed = saidDone ? shortfall(problem.goal, world, output) : undefined;
  const trial: Trial = {
    task: task.id,
    family: task.family,
    half: task.half,
    seed,
    policy: policy.name,
    verdict: !saidDone ? "failed" : missed ? "false_success" : "solved",
    reason: saidDone ? missed : errors[0]?.message,
    failures,
    requests: usage.requests - scripted,
    inputTokens: usage.inputTokens,
    outputTokens: usage.outputTokens,
  };
  return { trial, outcome, recording: model.recording };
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
