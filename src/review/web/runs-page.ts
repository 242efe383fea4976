import { html } from "hono/html";
import { counted, whole } from "../../base/format.js";
import { periodName, sentence, span, spend } from "../format.js";
import { filterChoices, type ListedRun, listRuns, RUN_FILTERS } from "../run-list.js";
import { resultOf } from "../tallies.js";
import { filterControls, type Page, pageHeader, searchBox } from "./layout.js";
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
  };
  const scope = { ...view.scope, from: from ?? view.scope.from, to };
  const [found, choices] = await Promise.all([
    listRuns(view.db, scope, query, PAGE_SIZE + 1),
    filterChoices(view.db, scope),
  ]);
  const runs = found.slice(0, PAGE_SIZE);
  const resultTabs = [undefined, ...RUN_FILTERS].map((result): [PageContent, string, boolean] => [
    sentence(result ?? "all"),
    view.with({ result }),
    result === query.result,
  ]);
  const chip = (name: "class" | "group" | "doubt") =>
    query[name] &&
    html` <a class="chip" href="${view.with({ [name]: undefined })}" title="Remove this filter">${name}: ${query[name]} ×</a>`;
  const period =
    from && to ? html`between ${stamp(from)} and ${stamp(to)}` : `in the last ${periodName(view.filters.sinceMs)}`;
  const nothing = emptyState(
    "search",
    "No run matches",
    html`Try a longer period, or <a href="/runs">clear the filters</a>.`,
  );
  const older =
    found.length > PAGE_SIZE &&
    html`<p class="more"><a href="${view.with({ after: runs.at(-1)?.id })}">Older runs</a></p>`;
  const body = [
    pageHeader(
      "Runs",
      html`Ended ${period}${chip("class")}${chip("group")}${chip("doubt")}`,
      filterControls(view, choices),
    ),
    html`<section class="panel"><header>${tabs("Result", resultTabs)}${searchBox(view, "Search labels and ids")}</header>
      ${runs.length ? runTable(view, runs) : nothing}${older}</section>`,
  ];
  return { title: "Runs", section: "Runs", body };
}

export function runTable(view: View, runs: ListedRun[]): Html {
  const remark = ({ cause, recoveries, empty, doubts }: ListedRun): PageContent => {
    if (cause) return html`<span class="cause">${prose(cause)}</span>`;
    if (doubts) return html`<span class="cause">doubted: ${doubts.replaceAll(",", ", ")}</span>`;
    const words = empty ? "empty result" : recoveries ? `${counted(recoveries, "failure")} mended` : "";
    return words && html`<span>${words}</span>`;
  };
  const summary = (run: ListedRun) =>
    html`<a class="title" data-row href="${view.link(runPath(run.id))}">${run.label ?? run.id}</a>
    <div class="meta"><span>${run.kind}</span><span>${run.model}</span>${run.parent_id !== null && html`<span>sub-agent</span>`}${remark(run)}</div>`;
  return table(runs, [
    ["Result", (run) => badge(resultOf(run)), "state"],
    ["Run", summary, "main"],
    ["Turns", ({ turns }) => whole(turns), "figure extra"],
    ["Spend", (run) => spend({ cost: run.cost, tokens: run.input_tokens + run.output_tokens }), "figure extra"],
    ["Took", ({ duration_ms }) => (duration_ms === null ? "–" : span(duration_ms)), "figure extra"],
    ["Ended", ({ ended_at }) => (ended_at === null ? "–" : timeAgo(ended_at, view.now)), "figure when extra"],
  ]);
}
