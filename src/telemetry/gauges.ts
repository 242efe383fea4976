import type { Journal } from "../journal/journal.js";
import { countUnended, pausedRuns } from "../journal/unfinished.js";
import { queueDepth } from "../queue/reports.js";

interface GaugeValue {
  name: string;
  help: string;
  label?: string;
  /** By the label's value. */
  values: Record<string, number>;
}

/** What is so at this moment. */
export async function currentState(journal: Journal): Promise<GaugeValue[]> {
  const { db } = journal;
  const { jobs, oldestQueuedMs } = await queueDepth(journal);
  const { running, silent } = await countUnended(db, Date.now());
  const paused = await pausedRuns(db)
    .select(({ fn }) => fn.countAll().as("count"))
    .executeTakeFirstOrThrow();
  const marks = await db
    .selectFrom("failure_groups")
    .select(({ fn }) => ["mark", fn.countAll().as("count")])
    .groupBy("mark")
    .execute();
  const regressed = Number(marks.find(({ mark }) => mark === "regressed")?.count ?? 0);
  return [
    {
      name: "queue_jobs",
      help: "Jobs by their state. The queued ones are the queue's depth.",
      label: "state",
      values: jobs,
    },
    {
      name: "queue_oldest_age_seconds",
      help: "How long the oldest job has waited, of those that need no other job first.",
      values: { age: oldestQueuedMs / 1000 },
    },
    {
      name: "unfinished_runs",
      help: "Runs without an ending. A silent one has not been heard from for 30 minutes, and a paused one waits for approval.",
      label: "state",
      values: { running, silent, paused: Number(paused.count) },
    },
    { name: "regressed_groups", help: "Failure groups that came back after being resolved.", values: { regressed } },
  ];
}
