import type { Journal } from "../journal/journal.js";
import { countUnended } from "../journal/unfinished.js";

interface Reading {
  name: string;
  help: string;
  label?: string;
  /** By the label's value. */
  values: Record<string, number>;
}

/** What is so at this moment. */
export async function currentState({ db }: Journal): Promise<Reading[]> {
  const now = Date.now();
  const { running, silent } = await countUnended(db, now);
  const marks = await db
    .selectFrom("failure_groups")
    .select(({ fn }) => ["mark", fn.countAll().as("count")])
    .groupBy("mark")
    .execute();
  const regressed = Number(marks.find(({ mark }) => mark === "regressed")?.count ?? 0);
  return [
    {
      name: "unfinished_runs",
      help: "Runs without an ending. A silent one has not been heard from for 30 minutes.",
      label: "state",
      values: { running, silent },
    },
    { name: "regressed_groups", help: "Failure groups that came back after being resolved.", values: { regressed } },
  ];
}
