import { html } from "hono/html";
import { counted, whole } from "../../base/format.js";
import { periodName, spend } from "../format.js";
import { findGroup, type Group, groupOf, listGroups } from "../groups.js";
import { bucketsFor, outcomesOverTime } from "../history.js";
import { accountRemedies } from "../remedies.js";
import { listRuns } from "../run-list.js";
import { scopeBefore } from "../scope.js";
import { firstBadTurn, turnsOf } from "../turns.js";
import { legend, outcomeChart } from "./charts.js";
import { groupActions } from "./group-list.js";
import { icon } from "./icons.js";
import { type Page, periodTabs } from "./layout.js";
import { badge, emptyState, facts, type Html, type PageContent, panel, prose, stamp, timeAgo } from "./parts.js";
import { remedyTable } from "./remedies-page.js";
import { runTable } from "./runs-page.js";
import { turnDetail } from "./turn-detail.js";
import { runPath, type View } from "./view.js";

const SHOWN_RUNS = 6;
const SOURCES = { model: "The model", provider: "The provider", setup: "The set-up" };

export async function groupPage(view: View, given: string): Promise<Page> {
  const { db, scope, now } = view;
  const row = await findGroup(db, given);
  const { fingerprint } = row;
  const buckets = bucketsFor(scope, now, 60);
  const [[group = groupOf(row, scope, now)], bars, runs, remedies] = await Promise.all([
    listGroups(db, { scope, before: scopeBefore(scope, now), now }, fingerprint),
    outcomesOverTime(db, scope, buckets, fingerprint),
    listRuns(db, scope, { group: fingerprint }, SHOWN_RUNS),
    accountRemedies(db, scope, fingerprint),
  ]);
  const period = periodName(view.filters.sinceMs);
  const chart = outcomeChart(bars, buckets, (from, to) => view.link("/runs", { group: fingerprint, from, to }));
  const allRuns = html`<a href="${view.link("/runs", { group: fingerprint })}">All ${whole(group.count)}</a>`;
  const content = runs[0]
    ? [
        panel(`${counted(group.count, "run")} in the last ${period}`, chart, legend(["partial", "failed"])),
        await example(view, runs[0].id),
        remedies.length > 0 && panel("What recovery tried in these runs", remedyTable(remedies)),
        panel("Latest runs", runTable(view, runs), allRuns),
      ]
    : html`<section class="panel">${emptyState("check", `No run in the last ${period}`, "Choose a longer period to see its earlier runs.")}</section>`;
  const advice = view.services.adviceFor({ class: row.class, message: row.message, turn: 0, count: row.repeats });
  const body = html`<header class="page detail">
      <div><nav class="crumbs"><a href="${view.link("/")}">Review</a><span class="mono">${fingerprint}</span></nav>
        <h1>${prose(group.title)}</h1><p>${badge(group.state)} ${prose(advice)}</p></div>
    </header>
    <div class="toolbar"><div class="controls">${groupActions(view, group, "page")}</div>${periodTabs(view)}</div>
    <div class="columns"><div>${content}</div><aside>${groupFacts(view, group)}</aside></div>`;
  return { title: group.title, section: "Review", body };
}

function groupFacts(view: View, group: Group): Html {
  const code = (text: string | null): PageContent => text && html`<span class="mono">${text}</span>`;
  const models = group.models.map(
    ({ model, count }) =>
      html`<div class="split"><a href="${view.with({ model })}">${model}</a><span>${whole(count)}</span></div>`,
  );
  return facts([
    ["Runs", `${whole(group.count)}, and ${whole(group.previousCount)} the period before`],
    ["Carried on since", group.carriedOn > 0 && `${counted(group.carriedOn, "run")}, with no turn wasted`],
    ["Wasted", group.tokens > 0 && spend(group)],
    ["Last seen", timeAgo(group.lastSeen, view.now)],
    ["First seen", timeAgo(group.firstSeen, view.now)],
    ["Muted until", group.mutedUntil && stamp(group.mutedUntil)],
    ["Whose fault", SOURCES[group.source]],
    ["Class", code(group.class)],
    ["Tool", code(group.tool)],
    ["Field", code(group.field)],
    ["Models", models.length > 0 && models],
  ]);
}

async function example(view: View, id: string): Promise<PageContent> {
  const stored = await view.services.journal.readRun(id);
  const turns = turnsOf(stored.events);
  const turn = firstBadTurn(turns, stored.outcome?.errors[0]);
  const open = html`<a class="button" data-key="b" href="${view.link(runPath(id))}">Open the run${icon("arrow")}</a>`;
  return turn && panel(`Where the latest run went wrong: turn ${turn.number}`, turnDetail(turn, { stored }), open);
}
