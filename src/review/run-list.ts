import { type Expression, type Kysely, sql } from "kysely";
import { NO_MODEL, type RunRow, type Tables } from "../journal/tables.js";
import { pastFailuresIn } from "./groups.js";
import { inScope, isCounted, type ReviewScope } from "./scope.js";
import { wordsOf } from "./search.js";

const CONDITIONS = {
  succeeded: "status = 'succeeded' and recoveries = 0",
  recovered: "status = 'succeeded' and recoveries > 0",
  partial: "status = 'partial'",
  failed: "status = 'failed'",
  cancelled: "status = 'cancelled'",
  paused: "status = 'paused'",
  empty: "empty = 1",
  doubted: "doubts is not null",
};

export type RunFilter = keyof typeof CONDITIONS;
export const RUN_FILTERS = Object.keys(CONDITIONS) as RunFilter[];

export interface RunQuery {
  result?: RunFilter;
  /** Runs that met a failure of this class, mended or not. */
  class?: string;
  group?: string;
  /** Runs that succeeded with a doubt of this kind. */
  doubt?: string;
  /** Words of its label, cause or branch, or the start of its id or that of its job or batch. */
  text?: string;
  /** The id of the last run of the page before. */
  after?: string;
  /** The id of the first run of the page after. */
  before?: string;
}

/** Both databases limit the parameters of one statement. */
const MAX_CARRIED_ON = 20_000;

/** Newest first. Pages go by position and not by count, so runs that end meanwhile shift nothing. */
export async function listRuns(
  db: Kysely<Tables>,
  scope: ReviewScope,
  query: RunQuery,
  limit: number,
): Promise<RunRow[]> {
  const { group } = query;
  const carriedOn = group ? (await pastFailuresIn(db, scope, group)).slice(0, MAX_CARRIED_ON).map(({ id }) => id) : [];
  const isListed = sql<boolean>`${inScope(scope, false)} and ${group ? sql`fingerprint = ${group}` : isCounted(scope)}`;
  let runs = db
    .selectFrom("runs")
    .selectAll("runs")
    .where(carriedOn.length ? sql<boolean>`((${isListed}) or id in (${sql.join(carriedOn)}))` : isListed);
  if (query.result) runs = runs.where(sql.raw<boolean>(CONDITIONS[query.result]));
  if (query.doubt) runs = runs.where(sql<boolean>`',' || doubts || ',' like ${`%,${query.doubt},%`}`);
  if (query.class)
    runs = runs.where(
      sql<boolean>`exists (select 1 from treatments where run_id = runs.id and class = ${query.class})`,
    );
  for (const word of wordsOf(query.text)) runs = runs.where(holds(word));
  const { after, before } = query;
  if (after) runs = runs.where(sql<boolean>`(ended_at, id) < (select ended_at, id from runs where id = ${after})`);
  if (before) runs = runs.where(sql<boolean>`(ended_at, id) > (select ended_at, id from runs where id = ${before})`);
  const order = before ? "asc" : "desc";
  const rows = await runs.orderBy("ended_at", order).orderBy("id", order).limit(limit).execute();
  return before ? rows.reverse() : rows;
}

function holds(word: string): Expression<boolean> {
  const escaped = word.replace(/[!%_]/g, "!$&");
  const [anywhere, atStart] = [`%${escaped}%`, `${escaped}%`];
  const ofJobs = /^[\da-f]{4,}$/.test(word)
    ? sql`or job_id in (select id from jobs where id like ${atStart} or batch_id like ${atStart})`
    : sql``;
  // A failed step adds its cause to the run of its task later than the text was made.
  return sql`(coalesce(search_text, lower(label)) like ${anywhere} escape '!' or lower(id) like ${atStart} escape '!'
    or (cause is not null and lower(cause) like ${anywhere} escape '!') ${ofJobs})`;
}

/** The kinds and models that have runs in the period. */
export async function filterChoices(
  db: Kysely<Tables>,
  { from }: ReviewScope,
): Promise<Record<"kind" | "model", string[]>> {
  const rows = await db
    .selectFrom("runs")
    .select(["kind", "model"])
    .where(inScope({ from }))
    .groupBy(["ended_day", "kind", "model"])
    .execute();
  const distinct = (name: "kind" | "model") => [...new Set(rows.map((row) => row[name]))].sort();
  return { kind: distinct("kind"), model: distinct("model").filter((model) => model !== NO_MODEL) };
}
