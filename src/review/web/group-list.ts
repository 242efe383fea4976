import { html } from "hono/html";
import { counted, whole } from "../../base/format.js";
import { spend } from "../format.js";
import { type Group, needsAttention } from "../groups.js";
import { GROUP_SECTIONS } from "../review.js";
import { sparkline } from "./charts.js";
import { searchBox } from "./layout.js";
import {
  actionButton,
  badge,
  emptyState,
  type Html,
  type PageAction,
  type PageContent,
  prose,
  table,
  tabs,
  timeAgo,
} from "./parts.js";
import { groupPath, type View } from "./view.js";

const SHOWN = 50;

const STATES: Record<string, [label: string, holds: (group: Group) => boolean, none: string]> = {
  open: ["To review", needsAttention, "Nothing to review"],
  resolved: ["Resolved", ({ state }) => state === "resolved", "No resolved group"],
  muted: ["Muted", ({ state }) => state === "muted", "No muted group"],
};

const RESOLVE: PageAction = { label: "Resolve", icon: "check", key: "r", fields: { mark: "resolved" } };
const MUTE: PageAction = { label: "Mute", icon: "mute", key: "m", fields: { mark: "muted" } };
const MUTE_A_WEEK: PageAction = { label: "Mute for 7 days", icon: "mute", fields: { mark: "muted", for: "7d" } };
const REOPEN: PageAction = { label: "Reopen", icon: "undo", key: "u", fields: { mark: "open" } };

export function groupActions(view: View, group: Group, place: "row" | "page"): PageContent {
  const offered = place === "row" ? [RESOLVE, MUTE] : [{ ...RESOLVE, look: "primary" }, MUTE, MUTE_A_WEEK];
  return (needsAttention(group) ? offered : [REOPEN]).map((action) =>
    actionButton(`${groupPath(group.fingerprint)}/mark`, view.with({}), action),
  );
}

export function groupList(view: View, all: Group[], trends: Map<string, number[]>): Html {
  const state = view.choice("state", Object.keys(STATES)) ?? "open";
  const [, holds, none] = STATES[state] as (typeof STATES)[string];
  const text = view.parameter("q")?.toLowerCase() ?? "";
  const found = all.filter((group) =>
    `${group.title} ${group.class} ${group.fingerprint}`.replaceAll("`", "").toLowerCase().includes(text),
  );
  const groups = found.filter(holds);
  const stateTabs = Object.entries(STATES).map(([name, [label, counts]]): [PageContent, string, boolean] => [
    html`${label}<span class="count">${whole(found.filter(counts).length)}</span>`,
    view.with({ state: name === "open" ? undefined : name }),
    name === state,
  ]);
  const sections = GROUP_SECTIONS.map(([title, isIn]) => groupTable(view, title, groups.filter(isIn), trends));
  const nothing = text
    ? emptyState("search", "No group matches", html`<a href="${view.with({ q: undefined })}">Clear the search</a>`)
    : emptyState("check", none, "A partial or failed run is listed here with the others that have its first cause.");
  return html`<section class="panel groups" aria-label="Failure groups">
    <header>${tabs("State", stateTabs)}${searchBox(view, "Search groups")}</header>${groups.length ? sections : nothing}
  </section>`;
}

function groupTable(view: View, title: string, groups: Group[], trends: Map<string, number[]>): PageContent {
  if (!groups.length) return "";
  const summary = (group: Group) =>
    html`<a class="title" data-row href="${view.link(groupPath(group.fingerprint))}">${prose(group.title)}</a>
    <div class="meta">${badge(group.state)}<span class="mono">${group.class}</span>
      <span>${group.models.length > 2 ? counted(group.models.length, "model") : group.models.map(({ model }) => model).join(", ")}</span>
      <span>${timeAgo(group.lastSeen, view.now)}</span></div>`;
  const rows = table(groups.slice(0, SHOWN), [
    [title, summary, "main"],
    ["Trend", (group) => sparkline(trends.get(group.fingerprint) ?? []), "trend extra"],
    ["Runs", (group) => html`<strong>${whole(group.count)}</strong>`, "figure"],
    ["Wasted", (group) => (group.tokens ? spend(group) : "–"), "figure extra"],
    ["", (group) => html`<div class="row-actions">${groupActions(view, group, "row")}</div>`, "actions extra"],
  ]);
  const more = groups.length - SHOWN;
  return [
    rows,
    more > 0 && html`<p class="more">And ${counted(more, "more group")}. Search or filter to reach them.</p>`,
  ];
}
