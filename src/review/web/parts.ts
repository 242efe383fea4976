/** Small pieces of every page. `html` escapes each value that is put into it, and nothing here marks text as markup. */
import { html } from "hono/html";
import { plainLine } from "../../base/plain-text.js";
import { ago, sentence } from "../format.js";
import { type IconName, icon } from "./icons.js";

export type Html = ReturnType<typeof html>;
export type PageContent = Html | string | number | false | null | undefined | PageContent[];

export const badge = (state: string): Html => html`<span class="badge ${state}">${sentence(state)}</span>`;

/** A message, with its `names` set as code. */
export const prose = (text: string): PageContent =>
  sentence(plainLine(text))
    .split(/`([^`]+)`/)
    .map((piece, at) => (at % 2 ? html`<code>${piece}</code>` : piece));

const STAMPS = { time: [11, 16], day: [5, 10], full: [0, 16] } as const;

/** In UTC, until the page's script puts it into the reader's own time zone. */
export function stamp(time: number | string, form: keyof typeof STAMPS = "full"): Html {
  const iso = new Date(time).toISOString();
  return html`<time datetime="${iso}" data-form="${form}">${iso.slice(...STAMPS[form]).replace("T", " ")}${form === "full" && " UTC"}</time>`;
}

export const timeAgo = (time: number | string, now: number): Html =>
  html`<time datetime="${new Date(time).toISOString()}">${ago(time, now)}</time>`;

/** Its id lets a page that is updated keep the panel, whatever appears above it. */
export const panel = (title: PageContent, body: PageContent, aside?: PageContent): Html =>
  html`<section class="panel" ${typeof title === "string" && html`id="${title.toLowerCase().replace(/\W+/g, "-")}"`}><header><h2>${title}</h2>${aside}</header>${body}</section>`;

export const emptyState = (name: IconName, title: string, help: PageContent): Html =>
  html`<div class="empty">${icon(name)}<h3>${title}</h3><p>${help}</p></div>`;

export const facts = (entries: [name: string, value: PageContent][]): Html =>
  html`<dl class="facts">${entries.map(([name, value]) => (value ? html`<div><dt>${name}</dt><dd>${value}</dd></div>` : ""))}</dl>`;

export const tabs = (label: string, entries: [text: PageContent, href: string, isCurrent: boolean][]): Html =>
  html`<nav class="tabs" aria-label="${label}">${entries.map(
    ([text, href, isCurrent]) => html`<a href="${href}" aria-current="${String(isCurrent)}">${text}</a>`,
  )}</nav>`;

/** `look` holds classes: `figure` aligns to the right, `main` takes the spare width, `extra` goes on a narrow screen. */
export type Column<Row> = [head: PageContent, cell: (row: Row) => PageContent, look?: string];

export const table = <Row>(rows: readonly Row[], columns: Column<Row>[], idOf?: (row: Row) => string): Html =>
  html`<div class="scroll"><table>
    <thead><tr>${columns.map(([head, , look]) => html`<th scope="col" class="${look}">${head}</th>`)}</tr></thead>
    <tbody>${rows.map((row) => html`<tr ${idOf && html`id="${idOf(row)}"`}>${columns.map(([, cell, look]) => html`<td class="${look}">${cell(row)}</td>`)}</tr>`)}</tbody>
  </table></div>`;

export interface PageAction {
  label: string;
  icon: IconName;
  /** The key that presses it. */
  key?: string;
  look?: string;
  fields?: Record<string, string>;
  isDisabled?: boolean;
}

/** A button that changes something, and then returns to `back`. */
export const actionButton = (
  path: string,
  back: string,
  { label, icon: name, key, look, fields, isDisabled }: PageAction,
): Html =>
  html`<form method="post" action="${path}">
    ${Object.entries({ back, ...fields }).map(([field, value]) => html`<input type="hidden" name="${field}" value="${value}">`)}
    <button class="button ${look}" ${isDisabled && "disabled"} data-key="${key}" title="${label}${key && ` (${key})`}">${icon(name)}<span>${label}</span></button>
  </form>`;

/** For what cannot be undone: the button only asks, so a stray click does nothing. */
export function confirmedButton(path: string, back: string, label: string, question: string): Html {
  const id = `ask${path.replace(/\W/g, "-")}`;
  return html`<button class="button" popovertarget="${id}" title="${label}">${icon("stop")}<span>${label}</span></button>
    <div id="${id}" class="question" popover><p>${question}</p><div class="controls">
      <button class="button" popovertarget="${id}" popovertargetaction="hide" autofocus>Leave it</button>
      ${actionButton(path, back, { label: "Yes, cancel", icon: "stop", look: "danger" })}</div></div>`;
}
