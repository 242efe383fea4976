import { existsSync, statSync, writeFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import type { Command } from "commander";
import { clip } from "../../base/clip.js";
import { UsageError } from "../../base/errors.js";
import { counted } from "../../base/format.js";
import { plainLine } from "../../base/plain-text.js";
import { shellWord } from "../../base/shell-word.js";
import { textTable } from "../../base/table.js";
import { type Plan, planTasks } from "../../coding/plan-tasks.js";
import { codingPolicy } from "../../coding/policy.js";
import { objectionToTasks, tasksFileText, withCommon } from "../../jobs/tasks-file/write.js";
import { redact, redactedJson } from "../../journal/redact.js";
import { modelsForJob } from "../create-model.js";
import { describeError, describeEvent, describeUsage } from "../describe.js";
import { findRepository } from "../find-repository.js";
import { interruptSignal } from "../interrupts.js";
import { addModelFlags, chooseLimits, chooseModel, type ModelFlags, withFallbacks } from "../model-choice.js";
import { exitCodeFor, print, printJson, say } from "../output.js";
import { requestFrom } from "../request-text.js";
import { addStoreFlag, withStore } from "../store.js";

interface PlanFlags extends ModelFlags {
  output: string;
  repo: string;
  base?: string;
  setup?: string;
  verify?: string;
  force?: boolean;
  json?: boolean;
}

export function define(command: Command): void {
  command
    .argument("<goal>", "what is wanted, in words; - reads it from stdin")
    .requiredOption("-o, --output <file>", "the tasks file to write, as YAML or, if its name ends in .json, JSON")
    .option("--force", "replace that file if it exists")
    .option("-C, --repo <folder>", "the repository, or its URL", ".")
    .option("--base <ref>", "plan for this branch, tag or commit (default: what is checked out)")
    .option("--setup <command>", "how a new clone is set up")
    .option("--verify <command>", "how the project is checked; every task must also pass it");
  addStoreFlag(addModelFlags(command)).option("--json", "print the result as JSON").action(plan);
}

async function plan(given: string, flags: PlanFlags): Promise<void> {
  const { output: path } = flags;
  checkOutput(flags);
  const goal = await requestFrom(given, "the goal");
  const { source, config } = await findRepository(flags);
  const models = await modelsForJob(withFallbacks(chooseModel(flags, config), flags, config));
  const textOf = ({ setup, tasks }: Plan) =>
    tasksFileText(path, {
      setup: flags.setup ?? (config.setup ? undefined : setup),
      verify: flags.verify,
      tasks: withCommon(tasks, flags.verify ?? config.verify),
    });
  const outcome = await withStore(
    flags,
    async (journal) => {
      const ended = await planTasks({
        ...models,
        goal,
        source,
        journal,
        setup: flags.setup ?? config.setup,
        verify: flags.verify ?? config.verify,
        limits: chooseLimits(flags, config),
        policy: codingPolicy(config.policy),
        signal: interruptSignal(),
        objectionTo: (planned) => objectionToTasks(path, textOf(planned)),
        warn: say,
        onEvent(event) {
          const line = describeEvent(event);
          if (line) say(redact(line, journal.secrets));
        },
      });
      if (ended.status === "succeeded") writeFileSync(path, textOf(ended.output));
      const { messages, ...rest } = ended;
      return JSON.parse(redactedJson(rest, journal.secrets)) as typeof rest;
    },
    config,
  );
  const { id, status, errors, usage, output } = outcome;
  const tasks = status === "succeeded" ? (output?.tasks ?? []) : [];
  process.exitCode = exitCodeFor(status);
  if (flags.json)
    return printJson({
      status,
      ...(tasks.length && { file: resolve(path), tasks }),
      runs: [{ ...outcome, output: undefined }],
    });
  if (!tasks.length)
    return print(
      [`No plan was written: ${errors[0] ? describeError(errors[0]) : status}`, `Details: unloop show ${id}`].join(
        "\n",
      ),
    );
  const rows = tasks.map((task) => [
    task.id,
    task.needs?.join(", ") || "-",
    clip(plainLine(task.verify ?? flags.verify ?? config.verify ?? "none"), 80),
  ]);
  const where = [flags.repo !== "." && `-C ${shellWord(flags.repo)}`, flags.base && `--base ${shellWord(flags.base)}`];
  print(
    [
      ...textTable([["TASK", "NEEDS", "VERIFY"], ...rows]),
      `Wrote ${counted(tasks.length, "task")} to ${path}; ${describeUsage(usage)}`,
      `A model wrote its commands, and none has been run. Read it, then: ${[`unloop run --tasks ${shellWord(path)}`, ...where].filter(Boolean).join(" ")}`,
    ].join("\n"),
  );
}

/** Before any model is paid. A file that is there may hold a person's edits. */
function checkOutput({ output: path, force }: PlanFlags): void {
  const refuse = (problem: string) => new UsageError("invalid_output", `cannot write ${path}: ${problem}`);
  if (/\.(?:md|markdown)$/i.test(path)) throw refuse("a plan is YAML or JSON");
  if (!existsSync(dirname(path))) throw refuse("its folder does not exist");
  const found = statSync(path, { throwIfNoEntry: false });
  if (found?.isDirectory()) throw refuse("it is a folder");
  if (found?.size && !force) throw refuse("it exists. To replace it, add --force");
}
