import type { Kysely } from "kysely";
import type { RunRow, Tables } from "../journal/tables.js";

/** The runs that the journal has on either side of one: the run that started it, and its sub-agents. */
export interface Family {
  parent?: RunRow;
  children: RunRow[];
}

export async function familyOf(db: Kysely<Tables>, { id, parent_id }: RunRow): Promise<Family> {
  const runs = db.selectFrom("runs").selectAll();
  return {
    parent: parent_id === null ? undefined : await runs.where("id", "=", parent_id).executeTakeFirst(),
    children: await runs.where("parent_id", "=", id).orderBy("started_at").orderBy("id").execute(),
  };
}
