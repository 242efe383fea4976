import { html } from "hono/html";
import { plainLine } from "../../base/plain-text.js";
import { type IconName, icon } from "./icons.js";
import { emptyState, type Html, type PageContent, tabs } from "./parts.js";
import { DEFAULT_PERIOD, type View } from "./view.js";

const SECTIONS = [
  ["Review", "/", "inbox"],
  ["Runs", "/runs", "list"],
  ["Live", "/live", "pulse"],
  ["Remedies", "/remedies", "remedy"],
] as const;

const KEYS = [
  ["j k", "Next and previous row or turn"],
  ["Enter", "Open it"],
  ["r", "Resolve the group"],
  ["m", "Mute the group"],
  ["u", "Undo that, or reopen the group"],
  ["b", "Go to the first bad turn"],
  ["f", "Write feedback"],
  ["/", "Search"],
  ["1 2 3 4", "Review, runs, live, remedies"],
  ["t", "Light or dark"],
];

const STYLES = ["base", "controls", "shell", "lists", "summary", "run", "diff", "tasks"];
const PERIODS = ["1h", "24h", "7d", "30d"];

export interface Page {
  title: string;
  section: (typeof SECTIONS)[number][0];
  body: PageContent;
  /** The address from which it keeps itself up to date. */
  live?: string | false;
}

const documentOf = (title: string, body: PageContent): Html => html`<!doctype html>
<html lang="en">
<head>
  <meta charset="utf-8">
  <meta name="viewport" content="width=device-width, initial-scale=1">
  <title>${plainLine(title)} · unloop</title>
  <link rel="icon" href="/assets/icon.svg">
  ${STYLES.map((name) => html`<link rel="stylesheet" href="/assets/${name}.css">`)}
  <script src="/assets/theme.js"></script>
  <script type="module" src="/assets/page.js"></script>
</head>
<body>${body}</body>
</html>`;

export function layout(view: View, { title, section, body, live }: Page, running: number): Html {
  const links = SECTIONS.map(
    ([name, path, picture], at) =>
      html`<a href="${view.link(path)}" data-key="${at + 1}" aria-current="${name === section ? "page" : "false"}">
        ${icon(picture)}${name}${name === "Live" && running > 0 && html`<span class="count">${running}</span>`}</a>`,
  );
  const keys = KEYS.map(
    ([names = "", what]) =>
      html`<div><dt>${names.split(" ").map((key) => html`<kbd>${key}</kbd>`)}</dt><dd>${what}</dd></div>`,
  );
  return documentOf(
    title,
    html`<a class="skip" href="#content">Skip to the content</a>
    <aside class="sidebar">
      <a class="brand" href="/">${icon("logo")}<span>unloop</span></a>
      <nav aria-label="Sections">${links}</nav>
      <footer>
        <button popovertarget="keys" data-key="?">${icon("keys")}Shortcuts</button>
        <button id="theme" data-key="t">${icon("theme")}Theme</button>
      </footer>
    </aside>
    <main id="content" ${live && html`data-live="${live}"`}>${body}</main>
    <div id="keys" popover><h2>Keyboard shortcuts</h2><dl>${keys}</dl></div>`,
  );
}

/** A page that stands alone: an error, or the request for a token. */
export const notice = (name: IconName, title: string, help: string, next: PageContent): Html =>
  documentOf(title, html`<main class="alone"><div class="panel">${emptyState(name, title, help)}${next}</div></main>`);

export const pageHeader = (title: PageContent, subtitle: PageContent, controls?: PageContent): Html =>
  html`<header class="page"><div><h1>${title}</h1><p>${subtitle}</p></div><div class="controls">${controls}</div></header>`;

/** A form that changes some of the page's parameters and keeps the rest. */
function parameterForm(view: View, changed: string[], controls: PageContent): Html {
  const kept = [...view.url.searchParams].filter(([name]) => ![...changed, "after", "before"].includes(name));
  return html`<form class="filters" action="${view.url.pathname}">
    ${kept.map(([name, value]) => html`<input type="hidden" name="${name}" value="${value}">`)}${controls}</form>`;
}

export const searchBox = (view: View, label: string): Html =>
  parameterForm(
    view,
    ["q"],
    html`<label class="search">${icon("search")}<input type="search" name="q" value="${view.parameter("q")}"
      placeholder="${label}" aria-label="${label}" data-key="/"></label>`,
  );

export const filterChip = (view: View, name: string): PageContent =>
  view.parameter(name) &&
  html` <a class="chip" href="${view.with({ [name]: undefined })}" title="Remove this filter">${name}: ${view.parameter(name)} ×</a>`;

export function periodTabs(view: View): Html {
  const current = view.parameter("since") ?? DEFAULT_PERIOD;
  const periods = [...new Set([...PERIODS, current])];
  return tabs(
    "Period",
    periods.map((since) => [since, view.with({ since, from: undefined, to: undefined }), since === current]),
  );
}

export function filterControls(view: View, choices: Record<"kind" | "model", string[]>): PageContent {
  const select = (name: "kind" | "model") => {
    const chosen = view.filters[name];
    const values = new Set([...choices[name], ...(chosen ? [chosen] : [])]);
    return html`<select name="${name}" aria-label="Filter by ${name}"><option value="">All ${name}s</option>
      ${[...values].map((value) => html`<option value="${value}" ${value === chosen && "selected"}>${value}</option>`)}</select>`;
  };
  const apply = html`<noscript><button class="button">Apply</button></noscript>`;
  return [parameterForm(view, ["kind", "model"], [select("kind"), select("model"), apply]), periodTabs(view)];
}
