import { html } from "hono/html";
import { counted, whole } from "../../base/format.js";
import { NO_MODEL, type RunRow } from "../../journal/tables.js";
import { periodName, sentence, span, spend } from "../format.js";
import { filterChoices, listRuns, RUN_FILTERS } from "../run-list.js";
import { resultOf } from "../tallies.js";
import { filterChip, filterControls, type Page, pageHeader, searchBox } from "./layout.js";
import { badge, emptyState, type Html, type PageContent, prose, stamp, table, tabs, timeAgo } from "./parts.js";
import { runPath, type View } from "./view.js";

const PAGE_SIZE = 50;

export async function runsPage(view: View): Promise<Page> {
  const [from, to] = [view.number("from"), view.number("to")];
  const query = {
    result: view.choice("result", RUN_FILTERS),
    class: view.parameter("class"),
    group: view.parameter("group"),
    doubt: view.parameter("doubt"),
    text: view.parameter("q"),
    after: view.parameter("after"),
    before: view.parameter("before"),
  };
  const scope = { ...view.scope, from: from ?? view.scope.from, to };
  const [found, choices] = await Promise.all([
    listRuns(view.db, scope, query, PAGE_SIZE + 1),
    filterChoices(view.db, scope),
  ]);
  const runs = query.before ? found.slice(-PAGE_SIZE) : found.slice(0, PAGE_SIZE);
  const resultTabs = [undefined, ...RUN_FILTERS].map((result): [PageContent, string, boolean] => [
    sentence(result ?? "all"),
    view.with({ result }),
    result === query.result,
  ]);
  const chips = ["class", "group", "doubt"].map((name) => filterChip(view, name));
  const period =
    from && to ? html`between ${stamp(from)} and ${stamp(to)}` : `in the last ${periodName(view.filters.sinceMs)}`;
  const nothing = emptyState(
    "search",
    "No run matches",
    html`Try a longer period, or <a href="/runs">clear the filters</a>.`,
  );
  const hasMore = found.length > PAGE_SIZE;
  const [hasNewer, hasOlder] = query.before ? [hasMore, true] : [query.after !== undefined, hasMore];
  const older =
    (hasNewer || hasOlder) &&
    html`<p class="more">${hasNewer && html`<a href="${view.with({ before: runs[0]?.id })}">Newer runs</a>`}
      ${hasOlder && html`<a href="${view.with({ after: runs.at(-1)?.id })}">Older runs</a>`}</p>`;
  const body = [
    pageHeader("Runs", html`Ended ${period}${chips}`, filterControls(view, choices)),
    html`<section class="panel"><header>${tabs("Result", resultTabs)}${searchBox(view, "Search runs")}</header>
      ${runs.length ? runTable(view, runs) : nothing}${older}</section>`,
  ];
  return { title: "Runs", section: "Runs", body };
}

export function runTable(view: View, runs: RunRow[]): Html {
  const remark = ({ cause, recoveries, empty, doubts }: RunRow): PageContent => {
    if (cause) return html`<span class="cause">${prose(cause)}</span>`;
    if (doubts) return html`<span class="cause">doubted: ${doubts.replaceAll(",", ", ")}</span>`;
    const words = empty ? "empty result" : recoveries ? `${counted(recoveries, "failure")} mended` : "";
    return words && html`<span>${words}</span>`;
  };
  const summary = (run: RunRow) =>
    html`<a class="title" data-row href="${view.link(runPath(run.id))}">${run.label ?? run.id}</a>
    <div class="meta"><span>${run.kind}</span>${run.model !== NO_MODEL && html`<span>${run.model}</span>`}${run.parent_id !== null && html`<span>sub-agent</span>`}${remark(run)}</div>`;
  return table(runs, [
    ["Result", (run) => badge(resultOf(run)), "state"],
    ["Run", summary, "main"],
    ["Turns", ({ turns }) => whole(turns), "figure extra"],
    [
      "Spend",
      (run) => (run.model === NO_MODEL ? "–" : spend({ cost: run.cost, tokens: run.input_tokens + run.output_tokens })),
      "figure extra",
    ],
    [
      "Took",
      ({ duration_ms, model }) => (duration_ms === null || model === NO_MODEL ? "–" : span(duration_ms)),
      "figure extra",
    ],
    ["Ended", ({ ended_at }) => (ended_at === null ? "–" : timeAgo(ended_at, view.now)), "figure when extra"],
  ]);
}
