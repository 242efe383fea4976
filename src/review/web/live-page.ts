import { html } from "hono/html";
import { counted, whole } from "../../base/format.js";
import { queueDepth } from "../../queue/reports.js";
import { type LiveRun, liveRuns, type WaitingRun, waitingRuns } from "../activity.js";
import { span } from "../format.js";
import { type StrandedBatch, strandedBatches } from "../jobs.js";
import { type Page, pageHeader } from "./layout.js";
import { badge, emptyState, type Html, panel, prose, table, timeAgo } from "./parts.js";
import { runPath, type View } from "./view.js";

export async function livePage(view: View): Promise<Page> {
  const { db, now, services } = view;
  const [runs, paused, stranded, queue] = await Promise.all([
    liveRuns(db, now),
    waitingRuns(db),
    strandedBatches(db, now),
    queueDepth(services.journal),
  ]);
  const [running, lost] = [runs.filter((run) => run.isAlive), runs.filter((run) => !run.isAlive)];
  const idle = emptyState(
    "pulse",
    "Nothing is running",
    html`Start a task with <code>unloop run</code>, and it appears here.`,
  );
  const oldest = queue.oldestQueuedMs ? `, the oldest for ${span(queue.oldestQueuedMs)}` : "";
  const waiting = queue.jobs.queued > 0 && html`<p>${counted(queue.jobs.queued, "job")} queued${oldest}</p>`;
  const body = html`${pageHeader("Live", "What is under way now. This page keeps itself up to date.")}
    <div data-live>
      ${panel("Running", running.length ? liveTable(view, running, "running") : idle, waiting)}
      ${paused.length > 0 && panel("Waiting for approval", pausedTable(view, paused))}
      ${stranded.length > 0 && panel("Jobs that nothing is working on", strandedTable(view, stranded))}
      ${lost.length > 0 && panel("Runs that never finished", liveTable(view, lost, "silent"), html`<p>Their process has gone, or has said nothing for 30 minutes</p>`)}
    </div>`;
  return { title: "Live", section: "Live", body };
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

const strandedTable = (view: View, batches: StrandedBatch[]): Html =>
  table(batches, [
    [
      "Why",
      ({ id, reason }) =>
        html`<span class="title">${prose(reason)}</span><div class="meta"><code>unloop resume ${id}</code></div>`,
      "main",
    ],
    ["Jobs left", ({ jobs }) => whole(jobs), "figure"],
    ["Handed in", ({ since }) => timeAgo(since, view.now), "figure when extra"],
  ]);
