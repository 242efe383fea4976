import type { Kysely } from "kysely";
import type { Tables, TreatmentRow } from "../journal/tables.js";
import { figure, inScope, type ReviewScope } from "./scope.js";

/** How `successor` has done after `model` failed with one class. The turns and the spend are all that it then used. */
export interface FallbackAccount extends Pick<TreatmentRow, "class" | "model" | "tried" | "turns" | "tokens" | "cost"> {
  successor: string;
  /** How often it kept the run to the end, and the run succeeded. */
  rescued: number;
}

/** The most used first. The scope's model may be either of the two. */
export async function accountFallbacks(
  db: Kysely<Tables>,
  { model, ...scope }: ReviewScope,
): Promise<FallbackAccount[]> {
  const rows = await db
    .selectFrom("treatments")
    .select(["class", "model", "successor"])
    .select((["tried", "rescued", "turns", "tokens"] as const).map((name) => figure(`sum(${name})`).as(name)))
    .select(figure("sum(cost)").$castTo<number | null>().as("cost"))
    .where("successor", "is not", null)
    .where("rescued", "is not", null)
    .where(inScope(scope))
    .groupBy(["class", "model", "successor"])
    .orderBy("class")
    .orderBy("model")
    .orderBy("successor")
    .$narrowType<{ successor: string }>()
    .execute();
  return rows.filter((row) => !model || [row.model, row.successor].includes(model)).sort((a, b) => b.tried - a.tried);
}
