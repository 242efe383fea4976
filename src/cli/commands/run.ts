import { join } from "node:path";
import type { Command } from "commander";
import type { RunEvent } from "../../agent/events.js";
import { resolveLimits } from "../../agent/limits.js";
import { newRunId } from "../../agent/run-agent.js";
import { checkHomeIsOutside, hasUncommittedChanges, openRepository } from "../../coding/repository.js";
import { runTask, type TaskResult } from "../../coding/run-task.js";
import { homeFolder } from "../../journal/home.js";
import { openJournal } from "../../journal/journal.js";
import { environmentSecrets, redact, redactedJson } from "../../journal/redact.js";
import { clip } from "../../reading/clip.js";
import { withError } from "../../recovery/outcome.js";
import { messageOf, UsageError } from "../../recovery/usage-error.js";
import { loadConfig } from "../config.js";
import { adviceFor, describeCall, describeError, describeEvent, describeUsage } from "../describe.js";
import { interruptSignal } from "../interrupts.js";
import { addModelFlags, chooseLimits, chooseModel, createModel, type ModelFlags } from "../model-choice.js";
import { exitCodeFor, print, printJson, say } from "../output.js";
import { Progress } from "../progress.js";

export interface RunFlags extends ModelFlags {
  repo: string;
  verify?: string;
  allowEmpty?: boolean;
  json?: boolean;
}

export function define(command: Command): void {
  command
    .argument("[task]", "what to do, in words")
    .option("-C, --repo <folder>", "the repository", ".")
    .option("--verify <command>", "must succeed for the task to succeed")
    .option("--allow-empty", "a task may succeed with no change");
  addModelFlags(command).option("--json", "print the result as JSON").action(run);
}

export async function run(prompt: string | undefined, flags: RunFlags): Promise<void> {
  if (!prompt?.trim()) throw new UsageError("missing_task", 'say what to do: unloop run "task"');
  const repository = await openRepository(flags.repo);
  const config = loadConfig(flags.config, repository.root);
  const model = await createModel(chooseModel(flags, config));
  const limits = resolveLimits(chooseLimits(flags, config), model);
  await checkHomeIsOutside(repository, homeFolder());
  const journal = await openJournal();
  if (await hasUncommittedChanges(repository))
    say("The task starts from the last commit, without your uncommitted changes.");

  const id = newRunId();
  const slug =
    prompt
      .toLowerCase()
      .match(/[a-z\d]+/g)
      ?.slice(0, 5)
      .join("-")
      .slice(0, 40) ?? "task";
  const task = {
    prompt,
    branch: `unloop/${slug}-${id.slice(0, 6)}`,
    verify: flags.verify ?? config.verify,
    verifyTimeoutMs: config.verifyTimeout,
    allowEmpty: flags.allowEmpty,
    passEnv: config.passEnv,
  };
  const log = journal.begin({
    id,
    kind: "coding",
    label: clip(prompt, 120),
    provider: model.provider,
    model: model.id,
  });
  const secrets = environmentSecrets();
  const { onEvent, stop } = watch(secrets);
  const result = await runTask({
    id,
    task,
    repository,
    folder: join(journal.home, "workspaces", id),
    model,
    limits,
    policy: config.policy,
    signal: interruptSignal(),
    journal: log.withoutEnding,
    onCheckpoint: (entry) => log.checkpoint(entry),
    onEvent,
  }).finally(stop);
  await log.end(result.outcome, { details: result.details }).catch((error: unknown) => {
    result.outcome = withError(
      result.outcome,
      { class: "environment", message: `the journal could not be written: ${messageOf(error)}` },
      "partial",
    );
  });
  await journal.close();
  const { status, errors, recoveries, usage } = result.outcome;
  if (status === "succeeded") await result.workspace?.remove();
  const report = {
    status,
    runs: [{ id, task: slug, status, branch: result.details.branch, errors, recoveries, usage }],
  };
  if (flags.json) printJson(JSON.parse(redactedJson(report, secrets)));
  else print(redact(summary(result), secrets));
  process.exitCode = exitCodeFor(status);
}

function watch(secrets: string[]): { onEvent(event: RunEvent): void; stop(): void } {
  const began = Date.now();
  let doing = "preparing the workspace";
  const progress = new Progress((spinner) => [`${spinner} ${doing} (${Math.round((Date.now() - began) / 1000)} s)`]);
  return {
    stop: () => progress.stop(),
    onEvent(event) {
      if (event.type === "request") doing = `turn ${event.turn}: waiting for the model`;
      if (event.type === "call_started") doing = `turn ${event.turn}: ${redact(describeCall(event.call), secrets)}`;
      if (event.type === "reply") doing = `turn ${event.turn}: checking`;
      const line = describeEvent(event);
      if (line) progress.line(redact(line, secrets));
    },
  };
}

function summary({ outcome: { id, status, errors, recoveries, usage }, details }: TaskResult): string {
  const [cause] = errors;
  const rows = [
    ["Status", `${status}${recoveries.length ? `, after ${recoveries.length} recoveries` : ""}`],
    ["Branch", details.branch],
    ["Changes", details.diffStat ?? "none"],
    ["Usage", describeUsage(usage)],
    ["Cause", cause && describeError(cause)],
    ["Next", cause && adviceFor(cause)],
    ["Workspace", details.workspace],
    ["Details", `unloop show ${id}`],
  ];
  return rows.flatMap(([name = "", value]) => (value ? `${name.padEnd(10)}${value}` : [])).join("\n");
}
