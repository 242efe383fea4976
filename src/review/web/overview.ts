import { html } from "hono/html";
import { compact, counted, money, percent, whole } from "../../base/format.js";
import { changeOfAmount, changeOfShare, periodName, sentence, spend } from "../format.js";
import { bucketsFor, groupsOverTime, outcomesOverTime } from "../history.js";
import { buildReview, type Review } from "../review.js";
import { filterChoices } from "../run-list.js";
import type { Signal } from "../signals.js";
import { RESULTS } from "../tallies.js";
import { legend, outcomeChart, shareBar } from "./charts.js";
import { groupList } from "./group-list.js";
import { icon } from "./icons.js";
import { filterControls, type Page, pageHeader } from "./layout.js";
import { emptyState, type Html, type PageContent, panel, table } from "./parts.js";
import { fallbackPanel } from "./remedies-page.js";
import type { View } from "./view.js";

const SHOWN_MODELS = 20;

export async function overviewPage(view: View): Promise<Page> {
  const { db, scope, now, filters } = view;
  const buckets = bucketsFor(scope, now, 60);
  const [review, choices, bars, trends] = await Promise.all([
    buildReview(db, filters, now),
    filterChoices(db, scope),
    outcomesOverTime(db, scope, buckets),
    groupsOverTime(db, scope, bucketsFor(scope, now, 30)),
  ]);
  const { runs, cancelled, paused, empty } = review.current;
  const period = periodName(filters.sinceMs);
  const others = [
    empty && `${whole(empty)} empty`,
    cancelled && `${whole(cancelled)} more cancelled`,
    paused && `${whole(paused)} more paused`,
  ].filter(Boolean);
  const subtitle = [`${counted(runs, "run")} in the last ${period}`, ...others].join(" · ");
  const chart = outcomeChart(bars, buckets, (from, to) => view.link("/runs", { from, to }));
  const content =
    runs || cancelled || paused || review.groups.length
      ? [
          html`<section class="panel summary" aria-label="Outcomes">${tiles(view, review)}${chart}</section>`,
          signals(view, review.signals),
          groupList(view, review.groups, trends),
          panel("By model", modelTable(view, review), legend()),
          fallbackPanel(view, review.fallbacks),
        ]
      : [
          signals(view, review.signals),
          fallbackPanel(view, review.fallbacks),
          html`<section class="panel">${await noRuns(view, period)}</section>`,
        ];
  return {
    title: "Review",
    section: "Review",
    body: [pageHeader("Review", subtitle, filterControls(view, choices)), content],
  };
}

async function noRuns(view: View, period: string): Promise<Html> {
  if (await view.db.selectFrom("runs").select("id").limit(1).executeTakeFirst())
    return emptyState(
      "inbox",
      `No run ended in the last ${period}`,
      html`Look at <a href="/?since=30d">the last 30 days without filters</a>, or at <a href="/live">what is running now</a>.`,
    );
  return emptyState(
    "inbox",
    "No runs yet",
    html`Try <code>unloop demo</code>, start a task with <code>unloop run</code>, or pass
      <code>journal: await openJournal()</code> to <code>runAgent</code>. Each run appears here when it ends.`,
  );
}

function tiles(view: View, { current, previous }: Review): Html {
  const tile = (
    look: string,
    href: string,
    figure: string,
    note: string,
    change: string | undefined,
    better?: string,
  ) => {
    const mood = !better || !/^[+-]/.test(change ?? "") ? "" : change?.startsWith(better) ? "better" : "worse";
    return html`<a class="tile ${look}" href="${href}"><span class="name">${sentence(look)}</span>
      <strong>${figure}</strong>
      <span class="note"><span>${note}</span>
        ${change && html`<span class="change ${mood}" title="Against the period before">${change}</span>`}</span></a>`;
  };
  const results = RESULTS.map((result) =>
    tile(
      result,
      view.link("/runs", { result }),
      whole(current[result]),
      `${percent(current[result], current.runs)} of ${whole(current.runs)}`,
      changeOfShare(current[result], current.runs, previous[result], previous.runs),
      result === "succeeded" ? "+" : "-",
    ),
  );
  const tokens = compact(current.tokens);
  const unpriced = current.unpriced ? ` · ${whole(current.unpriced)} unpriced` : "";
  const spent =
    current.cost === null
      ? tile("tokens", "#models", tokens, "no price is known", changeOfAmount(current.tokens, previous.tokens))
      : tile(
          "spend",
          "#models",
          money(current.cost),
          `${tokens} tokens${unpriced}`,
          changeOfAmount(current.cost, previous.cost),
        );
  return html`<div class="tiles">${results}${spent}</div>`;
}

function signals(view: View, all: Signal[]): PageContent {
  const target = ({ type, model, kind, doubt }: Signal): string =>
    ({
      doubts: view.link("/runs", { doubt }),
      rising_recoveries: view.link("/remedies", { model }),
      empty_results: view.link("/runs", { kind, result: "empty" }),
      unfinished: view.link("/live"),
      blocked: view.link("/live", { status: "blocked" }),
      unclassified: view.link("/runs", { class: "unclassified" }),
    })[type];
  const lines = all.map(
    (signal) => html`<li><a data-row href="${target(signal)}">${signal.message}${icon("arrow")}</a></li>`,
  );
  return (
    all.length > 0 &&
    html`<section class="signals"><h2>${icon("warning")}Looks fine and is not</h2><ul>${lines}</ul></section>`
  );
}

function modelTable(view: View, { models }: Review): Html {
  const rows = table(models.slice(0, SHOWN_MODELS), [
    ["Model", ({ model }) => html`<a class="title" href="${view.with({ model })}">${model}</a>`, "name"],
    [
      "Outcomes",
      (tally) =>
        shareBar(
          RESULTS.map((result) => [result, tally[result]]),
          tally.runs,
        ),
      "main extra",
    ],
    ["Runs", ({ runs }) => whole(runs), "figure"],
    ["Recovered", ({ recovered, runs }) => percent(recovered, runs), "figure extra"],
    ["Partial", ({ partial, runs }) => percent(partial, runs), "figure extra"],
    ["Failed", ({ failed, runs }) => percent(failed, runs), "figure"],
    ["Spend", spend, "figure"],
  ]);
  const more = models.length - SHOWN_MODELS;
  return html`<div id="models">${rows}${more > 0 && html`<p class="more">And ${counted(more, "more model")}.</p>`}</div>`;
}
