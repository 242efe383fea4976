import { html } from "hono/html";
import { clip } from "../../base/clip.js";
import { compact, counted, money, whole } from "../../base/format.js";
import { asString } from "../../base/json.js";
import { THIS_PROCESS } from "../../journal/owner.js";
import { type Board, type BoardTask, TASK_STATUSES } from "../board.js";
import { span, spend } from "../format.js";
import { isRetryable, type StrandedBatch } from "../jobs.js";
import { actionButton, badge, confirmedButton, type Html, type PageContent, prose, table, timeAgo } from "./parts.js";
import { batchPath, jobPath, runPath, type View } from "./view.js";

const SHOWN_NEEDS = 8;
const UNFINISHED = ["queued", "running", "paused", "interrupted"];

/** One batch with its tasks. `stranded` says why nothing is working on it. */
export function batchPanel(view: View, board: Board, stranded: StrandedBatch | undefined, footer?: PageContent): Html {
  const { id, counts } = board;
  const tally = TASK_STATUSES.flatMap((status) => {
    const count = counts.get(status);
    return count
      ? html`<a class="badge ${status}" href="${view.link(batchPath(id), { status })}">${whole(count)} ${status}</a>`
      : [];
  });
  const left = UNFINISHED.reduce((sum, status) => sum + (counts.get(status) ?? 0), 0);
  const cancel =
    left > 1 &&
    confirmedButton(
      `${batchPath(id)}/cancel`,
      view.here,
      "Cancel all",
      `Cancel the ${counted(left, "unfinished task")} of this batch?`,
    );
  const limit = board.pause?.class === "limit" ? ` --batch-${board.pause.field} MORE` : "";
  const notice =
    stranded &&
    html`<p class="notice paused">${prose(stranded.reason.replace(/\.$/, ""))}.
      To carry on: <code>unloop resume ${id}${limit}</code></p>`;
  const rows = table(
    board.tasks,
    [
      ["State", ({ status }) => badge(status), "state"],
      ["Task", (task) => summaryOf(view, task, stranded !== undefined), "main"],
      ["Spend", ({ spent }) => (spent.tokens ? spend(spent) : "–"), "figure extra"],
      ["", (task) => html`<div class="task-actions">${actionsFor(view, task, stranded !== undefined)}</div>`],
    ],
    ({ job }) => `task-${job}`,
  );
  return html`<section class="panel batch" id="batch-${id}">
    <header><div><h2><a href="${view.link(batchPath(id))}">Batch <span class="mono">${id}</span></a></h2>
      <div class="meta"><span>${timeAgo(board.createdAt, view.now)}</span><span>${spendOf(board)}</span></div></div>
      <div class="controls">${tally}${cancel}</div></header>
    ${notice}${board.tasks.length > 0 && rows}${footer}</section>`;
}

function spendOf({ spent, settings: { limits } }: Board): string {
  const cost =
    (spent.cost !== null || limits.cost) &&
    `${money(spent.cost ?? 0)}${limits.cost ? ` of ${money(limits.cost)}` : ""}`;
  const tokens = `${compact(spent.tokens)}${limits.tokens ? ` of ${compact(limits.tokens)}` : ""} tokens`;
  return cost ? `${cost}, ${tokens}` : tokens;
}

function summaryOf(view: View, task: BoardTask, isStranded: boolean): Html {
  const title = task.label ?? task.task;
  const needs = task.needs
    .slice(0, SHOWN_NEEDS)
    .map(({ task, status }) => html` <span class="badge ${status}" title="${status}">${clip(task, 30)}</span>`);
  const more = task.needs.length - needs.length;
  return html`${task.hasRun ? html`<a class="title" data-row href="${view.link(runPath(task.id))}">${title}</a>` : html`<span class="title" data-row tabindex="-1">${title}</span>`}
    <div class="meta"><span class="progress">${progressOf(task, view.now, isStranded)}</span>
      ${needs.length > 0 && html`<span>needs${needs}${more > 0 && ` and ${whole(more)} more`}</span>`}</div>`;
}

function progressOf(task: BoardTask, now: number, isStranded: boolean): PageContent {
  const { status, current, errors: [cause] = [] } = task;
  const step = current.step_of ? `${current.kind.replace("_", " ")}: ` : "";
  if (status === "running")
    return prose(step + (current.cancel_requested ? "stopping" : (current.activity ?? "starting")));
  if (status === "interrupted") return prose(`${step}its process has gone`);
  if (status === "succeeded") return resultOf(task);
  if (status === "blocked") return "A task that it needs did not succeed";
  if (status !== "queued" && status !== "paused") return prose(step + (cause?.message ?? status));
  if (current.activity) return prose(step + current.activity);
  if (current.not_before > now) return prose(`${step}to be tried again in ${span(current.not_before - now)}`);
  if (current.waiting) return "Waiting for what it needs";
  if (current.machine && current.machine !== THIS_PROCESS.host)
    return prose(`${step}waiting for the machine ${current.machine}`);
  const isServed = current.singled_out_in || !(isStranded || status === "paused");
  return prose(step + (isServed ? "waiting for a place" : "waiting for the batch to be resumed"));
}

function resultOf({ details, doubts, steps = [] }: BoardTask): PageContent {
  const fromSteps = (name: string) => steps.map((step) => asString(step.details[name])).findLast(Boolean);
  const [merged, evidence] = [fromSteps("mergedInto"), asString(details.evidence)];
  const facts = [
    asString(details.diffStat)?.trim().split("\n").at(-1)?.split(",")[0] ?? asString(details.summary),
    evidence && `evidence ${evidence}`,
    doubts.length > 0 && counted(doubts.length, "doubt"),
    merged && `merged into ${merged}`,
    fromSteps("pullRequest"),
  ];
  return prose(facts.filter(Boolean).join(", ") || "done");
}

function actionsFor(view: View, { job, task, status, current }: BoardTask, isStranded: boolean): PageContent {
  const start = (label: string) => actionButton(`${jobPath(job)}/retry`, view.here, { label, icon: "undo" });
  if (isRetryable(current)) return start("Retry");
  if (!UNFINISHED.includes(status) || current.cancel_requested) return "";
  const isLeftBehind =
    current.state === "queued" &&
    !current.waiting &&
    ((isStranded && !current.singled_out_in) || current.activity !== null);
  return [
    (isLeftBehind || status === "interrupted") && start("Run"),
    confirmedButton(
      `${jobPath(job)}/cancel`,
      view.here,
      "Cancel",
      `Cancel ${clip(task, 60)}? What needs it will be blocked.`,
    ),
  ];
}
