import { html } from "hono/html";
import { compact, money, percent, whole } from "../../base/format.js";
import { own } from "../../base/json.js";
import { defaultPolicy, REMEDIES } from "../../recovery/policy.js";
import { accountFallbacks, type FallbackAccount } from "../fallbacks.js";
import { periodName, spend } from "../format.js";
import { accountRemedies, type RemedyAccount } from "../remedies.js";
import { filterChoices } from "../run-list.js";
import { shareBar } from "./charts.js";
import { filterControls, type Page, pageHeader } from "./layout.js";
import { type Column, emptyState, type Html, type PageContent, panel, prose, table } from "./parts.js";
import type { View } from "./view.js";

const MEANINGS: Record<string, string> = {
  ...REMEDIES,
  unaided: "None: this run is from another agent's log, and the agent was left to itself.",
  repair: "A slip with one meaning was mended without asking the model.",
  rescue: "A call that was left in the text was read and run.",
};

export const meaningOf = (remedy: string): string => own(MEANINGS, remedy) ?? "";

export async function remediesPage(view: View): Promise<Page> {
  const [accounts, fallbacks, choices] = await Promise.all([
    accountRemedies(view.db, view.scope),
    accountFallbacks(view.db, view.scope),
    filterChoices(view.db, view.scope),
  ]);
  const sections = [...new Set(accounts.map((account) => account.class))].map((name) =>
    panel(
      html`<a class="mono" data-row href="${view.link("/runs", { class: name })}">${name}</a>`,
      remedyTable(accounts.filter((account) => account.class === name)),
      html`<p>${prose(own(defaultPolicy, name)?.seenAs ?? "")}</p>`,
    ),
  );
  const nothing = emptyState(
    "remedy",
    "No remedy was needed",
    "When a run meets a failure, what was tried and whether it worked is counted here.",
  );
  const subtitle = `What was tried in the last ${periodName(view.filters.sinceMs)}, how often it worked, and the extra turns that it cost`;
  const body = [
    pageHeader("Remedies", subtitle, filterControls(view, choices)),
    html`<div class="remedies">${fallbackPanel(view, fallbacks)}${sections.length ? sections : html`<section class="panel">${nothing}</section>`}</div>`,
  ];
  return { title: "Remedies", section: "Remedies", body };
}

export function fallbackPanel(view: View, accounts: FallbackAccount[]): PageContent {
  const summary = ({ class: name, model, successor }: FallbackAccount) =>
    html`<span class="title">${successor} took over from ${model}</span>
    <div class="meta"><a class="mono" href="${view.link("/runs", { class: name, model: undefined })}">${name}</a></div>`;
  const columns: Column<FallbackAccount>[] = [
    ["Change of model", summary, "main"],
    ["", ({ rescued, tried }) => shareBar([["succeeded", rescued]], tried), "trend extra"],
    ["Rescued", ({ rescued, tried }) => html`<strong>${whole(rescued)}</strong> of ${whole(tried)}`, "figure"],
    ["Turns", ({ turns }) => whole(turns), "figure extra"],
    ["Spend", spend, "figure"],
  ];
  const about = html`<p>How often the run then succeeded, and all that the second model used</p>`;
  return accounts.length > 0 && panel("Fallbacks", table(accounts, columns), about);
}

export function remedyTable(accounts: RemedyAccount[]): Html {
  const hasClasses = new Set(accounts.map((account) => account.class)).size > 1;
  const summary = ({ remedy, model, class: name }: RemedyAccount) =>
    html`<span class="mono" title="${meaningOf(remedy)}">${remedy}</span> <span class="quiet">${hasClasses && `for ${name} `}on ${model}</span>`;
  const columns: Column<RemedyAccount>[] = [
    ["Remedy", summary, "main"],
    ["", ({ worked, tried }) => shareBar([["succeeded", worked]], tried), "trend extra"],
    ["Worked", ({ worked, tried }) => html`<strong>${percent(worked, tried)}</strong>`, "figure"],
    ["Tried", ({ tried }) => whole(tried), "figure"],
    ["Turns", ({ turns }) => whole(turns), "figure extra"],
    ["Tokens", ({ tokens }) => compact(tokens), "figure extra"],
    ["Cost", ({ cost }) => (cost === null ? "–" : money(cost)), "figure extra"],
  ];
  return table(accounts, columns);
}
