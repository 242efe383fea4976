import { mkdirSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { type Command, InvalidArgumentError } from "commander";
import { resolveLimits } from "../../agent/limits.js";
import { newRunId } from "../../agent/recorder.js";
import { messageOf, UsageError } from "../../base/errors.js";
import { markdownTable } from "../../base/table.js";
import { POLICIES, pickPolicies } from "../../eval/policies.js";
import { Replies } from "../../eval/replies.js";
import { type EvalPlan, type EvalResult, runEval } from "../../eval/run-eval.js";
import { scoreTrials } from "../../eval/score.js";
import { scoreTables } from "../../eval/tables.js";
import { pickTasks, TASKS } from "../../eval/task-list.js";
import type { Subject, TrialRecord } from "../../eval/trial.js";
import type { ModelChoice } from "../../jobs/model-choice.js";
import { homeFolder, prepareHome } from "../../journal/home.js";
import { loadConfig } from "../config.js";
import { createModel } from "../create-model.js";
import { positiveInteger } from "../flag-values.js";
import { interruptSignal } from "../interrupts.js";
import { addModelFlags, chooseLimits, chooseModel, type ModelFlags } from "../model-choice.js";
import { EXIT, print, printJson, say } from "../output.js";
import { Progress, progressBar } from "../progress.js";

interface EvalFlags extends ModelFlags {
  policy?: string[];
  tasks?: string[];
  seed: number;
  trials: number;
  temperature?: number;
  parallel: number;
  replies?: string;
  save?: string;
  list?: boolean;
  json?: boolean;
}

/** The longest task takes three turns, so this leaves room for five that go wrong. */
const TURNS = 8;
const RESULT_VERSION = 1;

const names = (text: string, earlier: string[] = []): string[] => [...earlier, ...text.split(",").map((n) => n.trim())];

function temperature(text: string): number {
  if (!/^\d+(?:\.\d+)?$/.test(text)) throw new InvalidArgumentError("Give a number from 0 up, such as 0.6.");
  return Number(text);
}

export function define(command: Command): void {
  command
    .option("--policy <names>", "policies to compare, the baseline first (default: all)", names)
    .option("--tasks <names>", "tasks, families or halves, such as stuck+report (default: all)", names)
    .option("--seed <n>", "the first seed", positiveInteger, 1)
    .option("--trials <n>", "how many seeds each task is run with", positiveInteger, 1)
    .option("--temperature <t>", "sampling temperature (default: the model's own)", temperature)
    .option("--parallel <n>", "tasks at once", positiveInteger, 1)
    .option("--replies <file>", "keep replies here, and resume from those that it holds")
    .option("--save <folder>", "write the transcript and recording of each run in which something went wrong")
    .option("--list", "list the policies and tasks");
  addModelFlags(command)
    .option("--json", "print the result as JSON")
    .action((flags: EvalFlags) => (flags.list ? list(flags) : measure(flags)));
}

function list({ json }: EvalFlags): void {
  const policies = POLICIES.map(({ name, summary }) => ({ name, summary }));
  const tasks = TASKS.map(({ id, family, half }) => ({ id, family, half }));
  if (json) printJson({ policies, tasks });
  else {
    print(markdownTable([["Policy", "What it does"], ...policies.map(Object.values)]));
    print(`\n${markdownTable([["Task", "Family", "Half"], ...tasks.map(Object.values)])}`);
  }
}

async function measure(flags: EvalFlags): Promise<void> {
  if (flags.fallback)
    throw new UsageError("invalid_option", "an eval measures one model, so it takes no --fallback. Run one for each");
  const [tasks, policies] = [pickTasks(flags.tasks), pickPolicies(flags.policy)];
  const config = loadConfig(flags.config);
  const choice = chooseModel(flags, config);
  config.untrusted?.announce();
  if (config.fallbacks?.length && flags.fallback !== false)
    say("An eval measures one model, so the config's fallbacks are left out.");
  const subject = subjectFor(choice, flags.temperature);
  const model = await subject.create({ seed: flags.seed });
  const limits = { ...resolveLimits(chooseLimits(flags, {}), model), turns: flags.maxTurns ?? TURNS };
  if (flags.save) prepareFolder(flags.save);
  if (!flags.replies) prepareHome(homeFolder());
  const replies = new Replies(resolve(flags.replies ?? join(homeFolder(), "evals", `${newRunId()}.jsonl`)));
  const seeds = Array.from({ length: flags.trials }, (_, at) => flags.seed + at);
  const signal = interruptSignal();
  say(`To resume this eval, run it again with --replies ${replies.path}`);

  const plan = { subject, replies, limits, signal, tasks, policies, seeds, parallel: flags.parallel };
  const { trials, outage } = await runWithProgress(plan, flags.save);
  const status = outage ? "failed" : signal.aborted ? "cancelled" : "succeeded";
  const scores = scoreTrials(trials);
  if (outage) say(`unloop: the eval stopped, because the provider failed: ${outage.message}`);
  say(`${replies.counts.sent} requests were sent, and ${replies.counts.reused} were answered by a stored reply.`);
  if (flags.json) printJson({ version: RESULT_VERSION, status, model: choice.model, seeds, outage, scores, trials });
  else print(scoreTables(scores));
  process.exitCode = EXIT[status];
}

function subjectFor(choice: ModelChoice, temperature: number | undefined): Subject {
  if (/^replay:/i.test(choice.model))
    throw new UsageError("invalid_model", "a replay answers one run, so it cannot be measured. Name a real model");
  // Anthropic's and OpenAI's own APIs refuse a seed.
  const takesSeed = !/^(?:anthropic|openai):/i.test(choice.model);
  const extraBody = { ...choice.extraBody, ...(temperature !== undefined && { temperature }) };
  // Replies that were stored without these settings keep their identity.
  const settings = [choice.temperature, choice.effort, choice.structuredOutput, choice.query];
  const more = settings.some((setting) => setting !== undefined) ? settings : [];
  return {
    identity: [choice.model, choice.baseUrl, choice.server, extraBody, ...more],
    create: ({ seed, strictTools }) =>
      createModel({ ...choice, extraBody: takesSeed ? { ...extraBody, seed } : extraBody }, { strictTools }),
  };
}

async function runWithProgress(plan: EvalPlan, saveTo: string | undefined): Promise<EvalResult> {
  const total = plan.tasks.length * plan.seeds.length;
  let done = 0;
  const progress = new Progress((spinner) => {
    const bar = progressBar(done / total);
    return [`${spinner} ${bar} ${done}/${total} tasks, ${plan.replies.counts.sent} requests`];
  });
  const onTask = (records: TrialRecord[]) => {
    const trials = records.map((record) => record.trial);
    const missed = trials.filter((trial) => trial.verdict !== "solved").map((trial) => trial.policy);
    const result = missed.length ? `not solved by ${missed.join(", ")}` : "solved by all";
    progress.line(`[${++done}/${total}] ${trials[0]?.task}, seed ${trials[0]?.seed}: ${result}`);
    if (saveTo) for (const record of records) save(record, saveTo);
  };
  return runEval({ ...plan, onTask }).finally(() => progress.stop());
}

function prepareFolder(folder: string): void {
  try {
    mkdirSync(folder, { recursive: true });
  } catch (cause) {
    throw new UsageError("unwritable_folder", `cannot save runs in ${folder}: ${messageOf(cause)}`, { cause });
  }
}

function save({ trial, outcome, recording }: TrialRecord, folder: string): void {
  if (trial.verdict === "solved" && !trial.failures.length) return;
  const content = JSON.stringify({ ...recording, trial, messages: outcome.messages }, null, 2);
  writeFileSync(join(folder, `${trial.task}.${trial.seed}.${trial.policy}.json`), `${content}\n`);
}
