import { clip, clipMiddle } from "../base/clip.js";
import { counted, money } from "../base/format.js";
import { asArray, asString, own } from "../base/json.js";
import { plainLine, plainText } from "../base/plain-text.js";
import { textTable } from "../base/table.js";
import type { BatchReport, TaskReport } from "../queue/reports.js";
import { obstacleIn } from "../recovery/resuming.js";
import { totalUsage } from "../recovery/spending.js";
import {
  adviceFor,
  commandOutputIn,
  describeDoubt,
  describeError,
  describeFallbacks,
  describeUsage,
} from "./describe.js";
import { exitCodeFor, overallStatus, print, printJson, printSummary } from "./output.js";

/** A task in a `--json` document. What its kind adds, such as a branch, stands beside the common fields. */
export const taskJson = ({ details, ...task }: TaskReport) => ({
  ...(task.kind === "coding" && { answer: "", evidence: "none", files: [] }),
  ...details,
  pullRequest: fromSteps(task, "pullRequest"),
  ...task,
});

const fromSteps = ({ steps = [] }: Pick<TaskReport, "steps">, name: "mergedInto" | "pullRequest"): string | undefined =>
  steps.map((step) => asString(step.details[name])).findLast(Boolean);

/** Prints how the batches ended, and sets the exit code. */
export function printOutcome(
  batches: BatchReport[],
  { json, events, isInterrupted }: { json?: boolean; events?: string; isInterrupted?: boolean },
): void {
  const isLeft = ({ status }: TaskReport) => isInterrupted && (status === "queued" || status === "running");
  const tasks = batches
    .flatMap((batch) => batch.tasks)
    .map((task): TaskReport => (isLeft(task) ? { ...task, status: "cancelled" } : task));
  const statuses = tasks.map(({ status }) => status);
  // One cancelled task among others is a task that was not done, and no interruption of the command.
  const isCancelled =
    statuses.includes("cancelled") && (isInterrupted || statuses.every((status) => status === "cancelled"));
  const status = isCancelled
    ? "cancelled"
    : overallStatus(statuses.map((one) => (one === "cancelled" ? "failed" : one)));
  const pause = batches.find((batch) => batch.pause)?.pause;
  const [only] = tasks;
  if (events === "-") printJson({ type: "result", status, pause, runs: tasks.map(taskJson) });
  else if (json) printJson({ status, pause, runs: tasks.map(taskJson) });
  else if (!only) print("There is nothing to do.");
  else
    printSummary(
      [...(tasks.length === 1 ? describeTask(only) : describeTasks(tasks)), ...nextSteps(batches, tasks)].join("\n"),
    );
  process.exitCode = exitCodeFor(status);
}

const SHOWN_LENGTH = 1200;
const SHOWN_FILES = 20;

const EVIDENCE: Record<string, string> = {
  proven: "proven: verify failed before the change, and passes after it with the checks as they were",
  checked: "checked: verify passes",
};

function describeEvidence({ evidence, failedBefore }: TaskReport["details"]): string | undefined {
  if (evidence === undefined) return undefined;
  if (evidence === "checked")
    return `${EVIDENCE.checked}, ${failedBefore ? "but not with just the checks that failed before" : "and did before the change too"}`;
  if (failedBefore === undefined) return "none: there was no verify command";
  return (
    own(EVIDENCE, String(evidence)) ??
    (failedBefore ? "none: verify failed before the change, and has not passed since" : "none")
  );
}

function describeFiles({ files }: TaskReport["details"]): string {
  const paths = asArray(files).map((path) => plainLine(String(path)));
  const more = paths.length - SHOWN_FILES;
  return [...paths.slice(0, SHOWN_FILES), ...(more > 0 ? [`and ${more} more`] : [])].join("\n");
}

function describeTask(task: TaskReport): string[] {
  const { id, status, errors, recoveries, doubts, usage, details, steps = [] } = task;
  const [cause, ...later] = errors;
  const passage = (text: string | undefined) => text && plainText(clipMiddle(text.trim(), SHOWN_LENGTH));
  const merged = fromSteps(task, "mergedInto");
  const failedStep = status === "partial" ? steps.find(({ state }) => state === "failed") : undefined;
  const helped = task.fallback ? undefined : steps.find(({ fallback }) => fallback);
  const rows = [
    [
      "Status",
      `${status}${recoveries.length ? `, after ${recoveries.length} ${recoveries.length === 1 ? "recovery" : "recoveries"}` : ""}`,
    ],
    ["Branch", asString(details.branch)],
    ["Changes", asString(details.diffStat) ?? asString(details.summary) ?? "none"],
    ["Files", describeFiles(details)],
    ["Answer", passage(asString(details.answer))],
    ["Evidence", describeEvidence(details)],
    ["Doubts", doubts.map(describeDoubt).join("\n")],
    ["Review", details.isReviewed ? "approved" : undefined],
    ["PR", fromSteps(task, "pullRequest")],
    ["Merged", merged && `into ${merged}`],
    [
      "Fallback",
      describeFallbacks(task)
        .map((line) => `${line}${helped ? ` (in its ${helped.kind} step)` : ""}`)
        .join("\n"),
    ],
    ["Usage", describeUsage(usage)],
    ["Cause", cause && describeError(cause)],
    ["Then", later.map(describeError).join("\n")],
    ["Output", passage(commandOutputIn(errors))],
    ["Next", cause && adviceFor(cause)],
    ["Workspace", asString(details.workspace)],
    ["Details", `unloop show ${failedStep?.id ?? id}`],
  ];
  return rows.flatMap(([name = "", value]) =>
    value ? `${name.padEnd(10)}${value.replaceAll("\n", `\n${" ".repeat(10)}`)}` : [],
  );
}

function resultOf(task: TaskReport): string {
  const {
    errors: [cause],
    recoveries,
    doubts,
    fallback,
    blockedBy,
    details,
  } = task;
  if (blockedBy) return `needs ${blockedBy.join(", ")}`;
  const merged = fromSteps(task, "mergedInto");
  const why = recoveries.find(({ remedy, model }) => remedy === "fallback" && model === fallback?.model)?.class;
  const facts = [
    fromSteps(task, "pullRequest") ?? asString(details.branch) ?? asString(details.summary),
    merged && `merged into ${merged}`,
    fallback && `${fallback.model} took over${why ? ` after ${why}` : ""}`,
  ];
  const evidence = details.evidence !== undefined && `evidence ${details.evidence}`;
  const doubted = doubts.length > 0 && `doubts: ${doubts.map(({ kind }) => kind).join(" ")}`;
  const failure = cause && [details.failedBefore && "verify failed before the change too", describeError(cause)];
  return clip(plainLine([...facts, ...(failure ?? [evidence, doubted])].filter(Boolean).join(", ")), 200);
}

/** A table of tasks, and a line that sums them up. */
export function describeTasks(tasks: TaskReport[]): string[] {
  const counts = new Map<string, number>();
  const rows = tasks.map((task) => {
    const { id, status, state, usage, recoveries } = task;
    const shown = state === "dead" ? state : status;
    counts.set(shown, (counts.get(shown) ?? 0) + 1);
    return [
      id,
      clip(plainLine(task.task), 48),
      shown,
      `${usage.turns}`,
      `${recoveries.length}`,
      usage.cost === undefined ? "-" : money(usage.cost),
      resultOf(task),
    ];
  });
  const summary = [...counts].map(([status, count]) => `${count} ${status}`).join(", ");
  return [
    ...textTable([["ID", "TASK", "STATUS", "TURNS", "RECOVERIES", "COST", "RESULT"], ...rows]),
    `${counted(tasks.length, "task")}: ${summary}; ${describeUsage(totalUsage(tasks.map(({ usage }) => usage)))}`,
  ];
}

export function describePause({ id, pause }: BatchReport): string[] {
  if (!pause) return [];
  const remedy =
    pause.class === "limit"
      ? `To go on: unloop resume ${id} --batch-${pause.field} MORE`
      : "Mend that, then: unloop resume";
  return [`Batch ${id} is paused: ${describeError({ ...pause, turn: 0, count: 1 })}`, remedy];
}

function nextSteps(batches: BatchReport[], tasks: TaskReport[]): string[] {
  const isStopped = tasks.some(({ status, state }) => status === "cancelled" && state !== "cancelled");
  const failed = tasks.length > 1 && tasks.find(({ status }) => status === "failed" || status === "partial");
  const elsewhere = tasks.filter(({ status }) => status === "running").length;
  return [
    ...batches.flatMap(describePause),
    ...(isStopped ? ["To carry on: unloop resume"] : []),
    ...(batches.some(({ pause }) => pause) ? [] : new Set(tasks.flatMap(howToCarryOn))),
    ...(elsewhere ? [`Another process is running ${counted(elsewhere, "task")}. To follow it: unloop status`] : []),
    ...(failed ? [`To see why: unloop show ${failed.id}. To run what failed again: unloop retry ${failed.batch}`] : []),
  ];
}

function howToCarryOn({ state, errors, batch }: TaskReport): string[] {
  const obstacle = state === "failed" || state === "partial" ? obstacleIn({ status: state, errors }) : undefined;
  if (obstacle?.class === "limit") return [`To carry on: unloop resume ${batch} --max-${obstacle.field} MORE`];
  if (obstacle?.class === "environment") return [`Once that is fixed: unloop resume ${batch}`];
  return obstacle ? [`Once the provider answers again: unloop retry ${batch}`] : [];
}
