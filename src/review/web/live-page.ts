import { html } from "hono/html";
import { whole } from "../../base/format.js";
import { type LiveRun, liveRuns, type WaitingRun, waitingRuns } from "../activity.js";
import { activeBatches, readBoard } from "../board.js";
import { periodName, span } from "../format.js";
import { strandedBatches } from "../jobs.js";
import { batchPanel } from "./batch-panel.js";
import { filterChip, type Page, pageHeader, periodTabs } from "./layout.js";
import { badge, emptyState, type Html, panel, table, timeAgo } from "./parts.js";
import { batchPath, runPath, type View } from "./view.js";

const [SHOWN_BATCHES, SHOWN_TASKS] = [10, 25];

export async function livePage(view: View): Promise<Page> {
  const { db, now } = view;
  const [status, offset] = [view.choice("status", ["blocked"]), view.number("after") ?? 0];
  const [runs, paused, stranded, batches] = await Promise.all([
    status ? [] : liveRuns(db, now),
    status ? [] : waitingRuns(db),
    strandedBatches(db, now),
    activeBatches(db, view.scope.from, status !== undefined),
  ]);
  const [running, lost] = [runs.filter((run) => run.isAlive), runs.filter((run) => !run.isAlive)];
  const end = offset + SHOWN_BATCHES;
  const boards: Html[] = [];
  for (const id of batches.slice(offset, end)) {
    const board = await readBoard(db, id, { status, limit: SHOWN_TASKS });
    const rest =
      board.matching > board.tasks.length &&
      html`<p class="more"><a href="${view.link(batchPath(id), { status })}">All ${whole(board.matching)} tasks</a></p>`;
    boards.push(
      batchPanel(
        view,
        board,
        stranded.find((batch) => batch.id === id),
        rest,
      ),
    );
  }
  const panels = [
    running.length > 0 && panel("Running", liveTable(view, running, "running")),
    paused.length > 0 && panel("Waiting for approval", pausedTable(view, paused)),
    ...boards,
    batches.length > SHOWN_BATCHES &&
      html`<section class="panel"><p class="more">
        ${offset > 0 && html`<a href="${view.with({ after: Math.max(0, offset - SHOWN_BATCHES) })}">Newer batches</a>`}
        ${end < batches.length && html`<a href="${view.with({ after: end })}">Older batches</a>`}</p></section>`,
    lost.length > 0 &&
      panel(
        "Runs that never finished",
        liveTable(view, lost, "interrupted"),
        html`<p>Their process has gone, or has said nothing for 30 minutes</p>`,
      ),
  ].filter(Boolean);
  const idle = emptyState(
    "pulse",
    status ? "No task is blocked" : "Nothing is running",
    html`Start a task with <code>unloop run</code>, and it appears here.`,
  );
  const subtitle = html`What is under way now, and the batches of the last ${periodName(view.filters.sinceMs)}${filterChip(view, "status")}`;
  const body = [
    pageHeader("Live", subtitle, periodTabs(view)),
    panels.length ? panels : html`<section class="panel">${idle}</section>`,
  ];
  return { title: "Live", section: "Live", body, live: view.here };
}

function liveTable(view: View, runs: LiveRun[], state: string): Html {
  const summary = (run: LiveRun) =>
    html`<a class="title" data-row href="${view.link(runPath(run.id))}">${run.label ?? run.id}</a>
    <div class="meta"><span>${run.kind}</span><span>${run.model}</span><span>${!run.isAlive && "was "}${run.doing}</span></div>`;
  return table(
    runs.toSorted((a, b) => a.started_at - b.started_at),
    [
      ["State", () => badge(state), "state"],
      ["Run", summary, "main"],
      ["Turn", ({ turn }) => turn || "–", "figure"],
      ["Age", ({ started_at }) => span(view.now - started_at), "figure extra"],
      ["Last heard", ({ active_at }) => timeAgo(active_at ?? 0, view.now), "figure when extra"],
    ],
    ({ id }) => `run-${id}`,
  );
}

function pausedTable(view: View, runs: WaitingRun[]): Html {
  const summary = (run: WaitingRun) =>
    html`<a class="title" data-row href="${view.link(runPath(run.id))}">${run.label ?? run.id}</a>
    <div class="meta"><span>${run.kind}</span><span>${run.model}</span><span>${run.pending.map(({ name }) => name).join(", ")}</span></div>`;
  return table(runs, [
    ["State", () => badge("paused"), "state"],
    ["Run", summary, "main"],
    ["Turn", ({ turns }) => turns, "figure"],
    ["Paused", ({ ended_at }) => timeAgo(ended_at ?? 0, view.now), "figure when extra"],
  ]);
}
