import { html } from "hono/html";
import { clip } from "../../base/clip.js";
import { compact, counted, money, whole } from "../../base/format.js";
import { asString } from "../../base/json.js";
import { plainLine, plainText } from "../../base/plain-text.js";
import type { StoredRun } from "../../journal/journal.js";
import { mediaOf } from "../../journal/media.js";
import type { RunRow } from "../../journal/tables.js";
import { type Family, familyOf } from "../family.js";
import { span, spend } from "../format.js";
import { jobOf } from "../jobs.js";
import { isExportable } from "../replay/export-run.js";
import { resultOf } from "../tallies.js";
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
} from "./parts.js";
import { runTable } from "./runs-page.js";
import { timeline } from "./timeline.js";
import { callBlocks, textBlock } from "./turn-detail.js";
import { groupPath, runPath, type View } from "./view.js";

const SHOWN_DIFF_LINES = 1500;
const RETRY: PageAction = { label: "Retry", icon: "undo", look: "primary" };

export async function runPage(view: View, id: string): Promise<Page> {
  const stored = await view.services.journal.readRun(id);
  const { run, request, outcome, details } = stored;
  const job = await jobOf(view.db, run);
  const family = await familyOf(view.db, run);
  const retry = job?.canRetry && actionButton(`${runPath(run.id)}/retry`, view.link("/live"), RETRY);
  const next =
    job &&
    job.run_id !== run.id &&
    (job.state === "queued" ? " · queued again" : html` · <a href="${view.link(runPath(job.run_id))}">retried</a>`);
  const title = run.label ?? `Run ${run.id}`;
  const download =
    isExportable(stored) &&
    html`<a class="button" href="${runPath(run.id)}/recording" title="For unloop replay">${icon("download")}Export</a>`;
  const output = outcome?.output;
  const shownOutput = output !== undefined && (asString(output) ?? JSON.stringify(output, null, 2));
  const isFull = view.parameter("full") !== undefined;
  const shortening = { isFull, fullLink: view.with({ full: 1 }) };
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
  const body = html`<header class="page detail">
      <div><nav class="crumbs"><a href="${view.link("/runs")}">Runs</a><span class="mono">${run.id}</span></nav>
        <h1>${clip(title, 200)}</h1><p>${badge(resultOf(run))} ${run.kind} run on ${run.model}${successor}${next}</p></div>
      <div class="controls">${download}${retry}</div>
    </header>
    <div class="columns"><div ${run.status === "running" && "data-live"}>
      ${waiting}${causes(view, stored)}${doubts(stored)}${timeline(view, stored, subAgents)}
      ${family.children.length > 0 && panel("Sub-agents", runTable(view, family.children))}
      ${diffPanel(view, asString(details?.diff), isFull)}
      ${shownOutput && panel("Output", block(shownOutput))}
      ${(request?.prompt || media) && panel(request?.isTask ? "Task" : "Prompt", block(request?.prompt, media))}
      ${earlierMedia && panel("Pictures and files in its messages", block(undefined, earlierMedia))}
    </div><aside>${runFacts(view, stored, family)}</aside></div>`;
  return { title, section: "Runs", body };
}

const runLink = (view: View, { id, label }: RunRow): Html =>
  html`<a href="${view.link(runPath(id))}">${clip(label ?? id, 120)}</a>`;

function causes(view: View, { run, outcome }: StoredRun): PageContent {
  const [first, ...later] = run.status === "running" ? [] : (outcome?.errors ?? []);
  if (!first) return "";
  const times = (count: number) => (count > 1 ? `, ${count} times in a row` : "");
  const group = run.fingerprint && html` <a href="${view.link(groupPath(run.fingerprint))}">See its group</a>`;
  return html`<section class="callout ${run.status}">
    <h2>${run.status === "cancelled" ? "Not mended when it was cancelled" : "First cause"}</h2>
    <p class="lead">${prose(first.message)}${times(first.count)}</p>
    ${later.map(({ message, count }) => html`<p>Then: ${prose(message)}${times(count)}</p>`)}
    <p class="quiet">${prose(view.services.adviceFor(first))}${group}</p>
  </section>`;
}

function doubts({ run, outcome }: StoredRun): PageContent {
  if (run.status !== "succeeded" || !outcome?.doubts.length) return "";
  return html`<section class="callout partial">
    <h2>Succeeded, with ${counted(outcome.doubts.length, "doubt")}</h2>
    ${outcome.doubts.map(({ kind, message }) => html`<p>${prose(message)} <span class="quiet">${kind}</span></p>`)}
  </section>`;
}

function runFacts(view: View, { run, outcome, details, events }: StoredRun, { parent }: Family): Html {
  const code = (text: unknown): PageContent =>
    typeof text === "string" && text && html`<span class="mono">${plainLine(text)}</span>`;
  const about = outcome?.usage.estimated ? "about " : "";
  const diffStat = asString(details?.diffStat)?.trim().split("\n").at(-1);
  const takeover = events.findLast((event) => event.type === "model_changed");
  const delegated = outcome?.usage.delegated;
  const handedOut = delegated && {
    cost: delegated.cost ?? null,
    tokens: delegated.inputTokens + delegated.outputTokens,
  };
  return facts([
    ["Started by", parent ? runLink(view, parent) : code(run.parent_id)],
    ["Started", stamp(run.started_at)],
    ["Took", run.duration_ms !== null && span(run.duration_ms)],
    ["Model", `${run.provider}:${run.model}`],
    ["Taken over by", takeover && `${takeover.provider}:${takeover.model}`],
    ["Turns", outcome && whole(run.turns)],
    ["Tokens", outcome && `${about}${compact(run.input_tokens)} in, ${compact(run.output_tokens)} out`],
    ["Cost", outcome && (run.cost === null ? "No price is known" : money(run.cost))],
    ["Sub-agents", handedOut && `${counted(delegated.turns, "turn")} and ${spend(handedOut)} more`],
    ["Mended", run.recoveries > 0 && counted(run.recoveries, "failure")],
    ["Result", run.empty === 1 && "Empty"],
    ["Evidence", asString(details?.evidence)],
    ["Branch", code(details?.branch)],
    ["Changes", diffStat && plainLine(diffStat)],
    ["Job", code(run.job_id)],
  ]);
}

function diffPanel(view: View, diff: string | undefined, isFull: boolean): PageContent {
  if (!diff) return "";
  const lines = plainText(diff).trimEnd().split("\n");
  const shown = isFull ? lines : lines.slice(0, SHOWN_DIFF_LINES).map((line) => clip(line, 1000));
  let isInHunk = false;
  const lookOf = (line: string): string => {
    if (line.startsWith("diff ") || line.startsWith("@@")) isInHunk = line.startsWith("@@");
    if (!isInHunk) return line.startsWith("diff ") ? "file" : "about";
    return { "+": "added", "-": "removed", "@": "hunk" }[line.charAt(0)] ?? "";
  };
  const rest = lines.length - shown.length;
  return panel("Final diff", [
    html`<pre class="diff"><span>${shown.map((line) => html`<span class="${lookOf(line)}">${line}\n</span>`)}</span></pre>`,
    rest > 0 && html`<p class="more"><a href="${view.with({ full: 1 })}">${counted(rest, "more line")}</a></p>`,
  ]);
}
