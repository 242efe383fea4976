import { html } from "hono/html";
import { counted, whole } from "../../base/format.js";
import { spend } from "../format.js";
import { byWaste, type Group, needsAttention } from "../groups.js";
import { GROUP_SECTIONS } from "../review.js";
import { matches, wordsOf } from "../search.js";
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

const SORTS: Record<string, (a: Group, b: Group) => number> = { cost: byWaste, runs: (a, b) => b.count - a.count };

const markButton = (view: View, { fingerprint }: Group, action: PageAction): Html =>
  actionButton(`${groupPath(fingerprint)}/mark`, view.with({}), action);

/** On its own page, a marked group keeps its buttons in their places, so that a second click does not land on Reopen. */
export function groupActions(view: View, group: Group, place: "row" | "page"): PageContent {
  const isOpen = needsAttention(group);
  const marks = place === "row" ? [RESOLVE, MUTE] : [{ ...RESOLVE, look: "primary" }, MUTE, MUTE_A_WEEK];
  const spent = place === "row" ? [] : marks.map((action) => ({ ...action, isDisabled: true }));
  return (isOpen ? marks : [...spent, REOPEN]).map((action) => markButton(view, group, action));
}

/** Puts back the mark that the group has now. The page's script shows it once the row has been given another. */
function undoButton(view: View, group: Group): Html {
  const { state, mutedUntil } = group;
  const left = mutedUntil && { for: `${Math.ceil((Date.parse(mutedUntil) - view.now) / 1000)}s` };
  const fields = { mark: state === "new" || state === "ongoing" ? "open" : state, ...left };
  return html`<div class="undo"><output></output>${markButton(view, group, { label: "Undo", icon: "undo", key: "u", fields })}</div>`;
}

export function groupList(view: View, all: Group[], trends: Map<string, number[]>): Html {
  const state = view.choice("state", Object.keys(STATES)) ?? "open";
  const [, holds, none] = STATES[state] as (typeof STATES)[string];
  const words = wordsOf(view.parameter("q"));
  const found = all.filter(({ title, class: name, fingerprint }) => matches(`${title} ${name} ${fingerprint}`, words));
  const order = SORTS[view.choice("sort", Object.keys(SORTS)) ?? ""];
  const groups = order ? found.filter(holds).sort(order) : found.filter(holds);
  const stateTabs = Object.entries(STATES).map(([name, [label, counts]]): [PageContent, string, boolean] => [
    html`${label}<span class="count">${whole(found.filter(counts).length)}</span>`,
    view.with({ state: name === "open" ? undefined : name }),
    name === state,
  ]);
  const sections = GROUP_SECTIONS.map(([title, isIn]) => groupTable(view, title, groups.filter(isIn), trends));
  const nothing = words.length
    ? emptyState("search", "No group matches", html`<a href="${view.with({ q: undefined })}">Clear the search</a>`)
    : emptyState("check", none, "A partial or failed run is listed here with the others that have its first cause.");
  return html`<section class="panel groups" id="groups" aria-label="Failure groups">
    <header>${tabs("State", stateTabs)}${searchBox(view, "Search groups")}</header>${groups.length ? sections : nothing}
  </section>`;
}

function groupTable(view: View, title: string, groups: Group[], trends: Map<string, number[]>): PageContent {
  if (!groups.length) return "";
  const summary = (group: Group) =>
    html`<a class="title" data-row href="${view.link(groupPath(group.fingerprint))}">${prose(group.title)}</a>
    <div class="meta">${badge(group.state)}<span class="mono">${group.class}</span>
      ${group.models.length > 0 && html`<span>${group.models.length > 2 ? counted(group.models.length, "model") : group.models.map(({ model }) => model).join(", ")}</span>`}
      <span>${timeAgo(group.lastSeen, view.now)}</span></div>${undoButton(view, group)}`;
  const sorting = (label: string, sort: string) => {
    const isCurrent = view.parameter("sort") === sort;
    return html`<a href="${view.with({ sort: isCurrent ? undefined : sort })}#groups" aria-current="${String(isCurrent)}" title="Sort by this">${label}${isCurrent && " ↓"}</a>`;
  };
  const rows = table(groups.slice(0, SHOWN), [
    [title, summary, "main"],
    ["Trend", (group) => sparkline(trends.get(group.fingerprint) ?? []), "trend extra"],
    [sorting("Runs", "runs"), (group) => html`<strong>${whole(group.count)}</strong>`, "figure"],
    [sorting("Wasted", "cost"), (group) => (group.tokens ? spend(group) : "–"), "figure waste"],
    ["", (group) => html`<div class="row-actions">${groupActions(view, group, "row")}</div>`, "actions extra"],
  ]);
  const more = groups.length - SHOWN;
  return [
    rows,
    more > 0 && html`<p class="more">And ${counted(more, "more group")}. Search or filter to reach them.</p>`,
  ];
}
