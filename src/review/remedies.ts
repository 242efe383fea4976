import type { Kysely } from "kysely";
import type { Tables, TreatmentRow } from "../journal/tables.js";
import { NO_REMEDY } from "../journal/treatments.js";
import { addCosts, entryOf, figure, inScope, type ReviewScope } from "./scope.js";

/** How one remedy has done against one class of failure on one model. */
export type RemedyAccount = Pick<
  TreatmentRow,
  "class" | "model" | "remedy" | "tried" | "worked" | "turns" | "tokens" | "cost"
>;

/** By class and model, with the most used remedy first. `fingerprint` keeps to the runs of one group. */
export async function accountRemedies(
  db: Kysely<Tables>,
  scope: ReviewScope,
  fingerprint?: string,
): Promise<RemedyAccount[]> {
  const groupRuns = db
    .selectFrom("runs")
    .select("id")
    .where("fingerprint", "=", fingerprint ?? "")
    .where(inScope(scope, false));
  const rows = await db
    .selectFrom("treatments")
    .select(["class", "model", "remedy", figure("sum(cost)").$castTo<number | null>().as("cost")])
    .select((["tried", "worked", "turns", "tokens"] as const).map((name) => figure(`sum(${name})`).as(name)))
    .where("remedy", "!=", NO_REMEDY)
    .where(fingerprint ? (has) => has("run_id", "in", groupRuns) : inScope(scope))
    .groupBy(["ended_day", "class", "model", "remedy"])
    .execute();
  const accounts = new Map<string, RemedyAccount>();
  for (const row of rows) {
    const account = entryOf(accounts, JSON.stringify([row.class, row.model, row.remedy]), () => row);
    if (account === row) continue;
    for (const name of ["tried", "worked", "turns", "tokens"] as const) account[name] += row[name];
    account.cost = addCosts(account.cost, row.cost);
  }
  return [...accounts.values()].sort(
    (a, b) => a.class.localeCompare(b.class) || a.model.localeCompare(b.model) || b.tried - a.tried,
  );
}
