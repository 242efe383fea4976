import { html } from "hono/html";
import { clip } from "../../base/clip.js";
import { compact, counted, money, whole } from "../../base/format.js";
import { asString } from "../../base/json.js";
import { plainLine } from "../../base/plain-text.js";
import type { StoredRun } from "../../journal/journal.js";
import { mediaOf } from "../../journal/media.js";
import type { RunRow } from "../../journal/tables.js";
import { NO_MODEL } from "../../journal/tables.js";
import type { RunError } from "../../recovery/outcome.js";
import { isAlive } from "../activity.js";
import { type Family, familyOf } from "../family.js";
import { span, spend } from "../format.js";
import { isRetryable, type TaskState, taskOf } from "../jobs.js";
import { isExportable } from "../replay/export-run.js";
import { resultOf } from "../tallies.js";
import { diffPanel } from "./diff-view.js";
import { icon } from "./icons.js";
import type { Page } from "./layout.js";
import { mediaList } from "./media.js";
import {
  actionButton,
  badge,
  facts,
  type Html,
  type PageAction,
  type PageContent,
  panel,
  prose,
  stamp,
  timeAgo,
} from "./parts.js";
import { runTable } from "./runs-page.js";
import { feedbackPanel, resultPanel } from "./task-parts.js";
import { timeline } from "./timeline.js";
import { callBlocks, type Shortening, textBlock } from "./turn-detail.js";
import { batchPath, groupPath, runPath, type View } from "./view.js";

const RETRY: PageAction = { label: "Retry", icon: "undo", look: "primary" };

export async function runPage(view: View, id: string): Promise<Page> {
  const stored = await view.services.journal.readRun(id);
  const { run, request, outcome, details } = stored;
  const task = await taskOf(view.db, run.job_id);
  const job = task?.job;
  const isRunning = run.status === "running" && (await isAlive(view.db, run, view.now));
  const isLost = run.status === "running" && !isRunning;
  const family = await familyOf(view.db, run);
  const retry =
    task?.job.run_id === run.id &&
    (isRetryable(task.current) || isLost) &&
    actionButton(`${runPath(run.id)}/retry`, view.link(batchPath(task.own.batch_id)), RETRY);
  const next =
    job &&
    job.run_id !== run.id &&
    (job.state === "queued" ? " · queued again" : html` · <a href="${view.link(runPath(job.run_id))}">retried</a>`);
  const title = run.label ?? `Run ${run.id}`;
  const download =
    isExportable(stored) &&
    html`<a class="button" href="${runPath(run.id)}/recording" title="For unloop replay">${icon("download")}Export</a>`;
  const output = outcome?.output;
  const shownOutput = output !== undefined && !details?.answer && (asString(output) ?? JSON.stringify(output, null, 2));
  const isFull = view.parameter("full") !== undefined;
  const shortening = { isFull, fullLink: view.with({ full: 1, turn: undefined }) };
  const block = (text: string | undefined, media?: PageContent) =>
    html`<div class="padded">${text && textBlock("", text, shortening)}${media}</div>`;
  const [media, earlierMedia] = [mediaList(request?.parts), mediaList(mediaOf(request?.messages))];
  const waiting =
    run.status === "paused" &&
    html`<section class="callout paused"><h2>Waiting for approval since ${stamp(run.ended_at ?? 0)}</h2>
      ${callBlocks(outcome?.pending ?? [], shortening)}</section>`;
  const subAgents = (callId: string) => {
    const started = family.children.filter(({ parent_call_id }) => parent_call_id === plainLine(callId));
    return started.length > 0 && started.map((child) => html`<p>${badge(resultOf(child))} ${runLink(view, child)}</p>`);
  };
  const successor = outcome?.fallback && `, then ${outcome.fallback.model}`;
  const turns = timeline(view, stored, subAgents);
  const [changes, feedback] = [diffPanel(details), feedbackPanel(view, stored, task)];
  const lost =
    isLost &&
    html`<section class="callout interrupted" id="lost"><h2>Interrupted</h2>
      <p>Its process has gone, or has stopped answering. It was last heard from ${timeAgo(run.active_at ?? run.started_at, view.now)}.</p></section>`;
  const body = html`<header class="page detail">
      <div><nav class="crumbs"><a href="${view.link("/runs")}">Runs</a><span class="mono">${run.id}</span></nav>
        <h1>${clip(title, 200)}</h1><p>${badge(isLost ? "interrupted" : resultOf(run))} ${run.kind} run${run.model !== NO_MODEL && ` on ${run.model}`}${successor}${next}</p></div>
      <div class="controls">${download}${retry}</div>
    </header>
    <div class="columns"><div>
      ${waiting}${lost}${causes(view, stored, task, shortening)}${doubts(stored)}${resultPanel(view, stored, task, shortening)}
      ${changes}${feedback}${turns.html}
      ${family.children.length > 0 && panel("Sub-agents", runTable(view, family.children))}
      ${shownOutput && panel("Output", block(shownOutput))}
      ${(request?.prompt || media) && panel(request?.isTask ? "Task" : "Prompt", block(request?.prompt, media))}
      ${earlierMedia && panel("Pictures and files in its messages", block(undefined, earlierMedia))}
    </div><aside>${runFacts(view, stored, family, task)}</aside></div>`;
  return { title, section: "Runs", body, live: isRunning && view.with({ start: turns.start }) };
}

const runLink = (view: View, { id, label }: RunRow): Html =>
  html`<a href="${view.link(runPath(id))}">${clip(label ?? id, 120)}</a>`;

function causes(
  view: View,
  { run, outcome, events }: StoredRun,
  task: TaskState | undefined,
  shortening: Shortening,
): PageContent {
  const failedStep = run.status === "partial" && !outcome?.errors.length ? task?.current : undefined;
  const errors: RunError[] = (failedStep ? task?.errors : outcome?.errors) ?? [];
  const [first, ...later] = run.status === "running" ? [] : errors;
  if (!first) return "";
  // What a command printed outside the agent's loop is in no turn.
  const inTurns = new Set(events.map((event) => event.type === "failure" && event.failure.detail));
  const output = ({ detail }: RunError) =>
    detail?.trim() && !inTurns.has(detail) && textBlock("Output", detail.trim(), shortening);
  const heading = failedStep
    ? `The work succeeded, and its ${failedStep.kind.replace("_", " ")} failed`
    : "First cause";
  const times = (count: number) => (count > 1 ? `, ${count} times in a row` : "");
  const group = run.fingerprint && html` <a href="${view.link(groupPath(run.fingerprint))}">See its group</a>`;
  return html`<section class="callout ${run.status}" id="cause">
    <h2>${run.status === "cancelled" ? "Not mended when it was cancelled" : heading}</h2>
    <p class="lead">${prose(first.message)}${times(first.count)}</p>${output(first)}
    ${later.map((error) => html`<p>Then: ${prose(error.message)}${times(error.count)}</p>${output(error)}`)}
    <p class="quiet">${prose(view.services.adviceFor(first))}${group}</p>
  </section>`;
}

function doubts({ run, outcome }: StoredRun): PageContent {
  if (outcome?.status !== "succeeded" || run.status === "running" || !outcome.doubts.length) return "";
  return html`<section class="callout partial" id="doubts">
    <h2>${run.status === "succeeded" ? "Succeeded, with" : "With"} ${counted(outcome.doubts.length, "doubt")}</h2>
    ${outcome.doubts.map(({ kind, message }) => html`<p>${prose(message)} <span class="quiet">${kind}</span></p>`)}
  </section>`;
}

function runFacts(
  view: View,
  { run, outcome, details, events }: StoredRun,
  { parent }: Family,
  task: TaskState | undefined,
): Html {
  const code = (text: unknown): PageContent =>
    typeof text === "string" && text && html`<span class="mono">${plainLine(text)}</span>`;
  const hasModel = run.model !== NO_MODEL;
  const usage = hasModel && run.status !== "running" && outcome;
  const about = outcome?.usage.estimated ? "about " : "";
  const job = task?.job;
  const takeover = events.findLast((event) => event.type === "model_changed");
  const delegated = outcome?.usage.delegated;
  const handedOut = delegated && {
    cost: delegated.cost ?? null,
    tokens: delegated.inputTokens + delegated.outputTokens,
  };
  return facts([
    ["Started by", parent ? runLink(view, parent) : code(run.parent_id)],
    ["Started", stamp(run.started_at)],
    ["Took", hasModel && run.duration_ms !== null && span(run.duration_ms)],
    ["Model", hasModel && `${run.provider}:${run.model}`],
    ["Taken over by", takeover && `${takeover.provider}:${takeover.model}`],
    ["Turns", usage && whole(run.turns)],
    ["Tokens", usage && `${about}${compact(run.input_tokens)} in, ${compact(run.output_tokens)} out`],
    ["Cost", usage && (run.cost === null ? "No price is known" : money(run.cost))],
    ["Sub-agents", handedOut && `${counted(delegated.turns, "turn")} and ${spend(handedOut)} more`],
    ["Mended", run.recoveries > 0 && counted(run.recoveries, "failure")],
    ["Result", run.empty === 1 && "Empty"],
    ["Branch", code(details?.branch)],
    [
      "Step of",
      job?.step_of && html`<a href="${view.link(runPath(task?.own.run_id ?? ""))}">${clip(job.task, 120)}</a>`,
    ],
    ["Batch", job && html`<a href="${view.link(batchPath(job.batch_id))}">${code(job.batch_id)}</a>`],
    ["Log", code(details?.source && `${details.source}${details.line ? `:${details.line}` : ""}`)],
    ["Job", code(run.job_id)],
  ]);
}
