import type { Kysely } from "kysely";
import type { RunEvent } from "../agent/events.js";
import type { Call } from "../conversation/messages.js";
import type { RunRow, Tables } from "../journal/tables.js";
import { pausedRuns, SILENCE_MS, unendedRuns } from "../journal/unfinished.js";
import { runningJobs } from "../queue/leases.js";
import { queueDb } from "../queue/tables.js";
import type { ReviewScope } from "./scope.js";

export interface LiveRun extends RunRow {
  turn: number;
  doing: string;
  isAlive: boolean;
}

const MAX_LISTED = 600;

/** Runs whose silence became suspect in the period. A job's run is not among them: its lease tells more. */
export const silentRuns = (db: Kysely<Tables>, { from, kind, model }: ReviewScope, now: number) =>
  unendedRuns(db)
    .where("job_id", "is", null)
    .where("active_at", "<", now - SILENCE_MS)
    .where("active_at", ">=", from - SILENCE_MS)
    .where((is) => is.and({ kind: kind || undefined, model: model || undefined }));

/** Runs without an ending, most recently heard from first, with what each was last doing. */
export async function liveRuns(db: Kysely<Tables>, now: number): Promise<LiveRun[]> {
  const rows = await unendedRuns(db)
    .selectAll()
    .select((outer) =>
      outer
        .selectFrom("events")
        .select("data")
        .whereRef("run_id", "=", "runs.id")
        .where("type", "!=", "recovery")
        .orderBy("seq", "desc")
        .limit(1)
        .as("latest"),
    )
    .orderBy("active_at", "desc")
    .limit(MAX_LISTED)
    .execute();
  const leased = new Set(
    (await runningJobs(queueDb({ db }), undefined)).flatMap(({ lease, isOrphan }) => (isOrphan ? [] : lease.run_id)),
  );
  return rows.map(({ latest, ...run }) => {
    const event: RunEvent | undefined = latest ? JSON.parse(latest) : undefined;
    const isAlive = run.job_id ? leased.has(run.id) : (run.active_at ?? 0) >= now - SILENCE_MS;
    return { ...run, isAlive, turn: event && "turn" in event ? event.turn : 0, doing: doingAfter(event) };
  });
}

export interface WaitingRun extends RunRow {
  pending: Call[];
}

/** The runs that wait for approval, the longest first, whatever the period. */
export async function waitingRuns(db: Kysely<Tables>): Promise<WaitingRun[]> {
  const rows = await pausedRuns(db)
    .innerJoin("run_bodies", "run_id", "id")
    .selectAll("runs")
    .select("outcome")
    .orderBy("ended_at")
    .limit(MAX_LISTED)
    .execute();
  return rows.map(({ outcome, ...run }) => ({ ...run, pending: JSON.parse(outcome ?? "{}").pending ?? [] }));
}

function doingAfter(event: RunEvent | undefined): string {
  if (!event) return "starting";
  if (event.type === "call_started") return `running ${event.call.name}`;
  if (event.type === "failure") return `recovering from ${event.failure.class}`;
  if (event.type === "request") return "waiting for the model";
  return event.type === "reply" ? "checking the reply" : "working";
}
