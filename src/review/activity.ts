import type { Kysely } from "kysely";
import type { RunEvent } from "../agent/events.js";
import type { Call } from "../conversation/messages.js";
import { livenessOf } from "../journal/owner.js";
import type { RunRow, Tables } from "../journal/tables.js";
import { pausedRuns, SILENCE_MS, unendedRuns } from "../journal/unfinished.js";
import { activityAfter } from "../queue/activity.js";
import { runningJobs } from "../queue/leases.js";
import { queueDb } from "../queue/tables.js";
import { entryOf, type ReviewScope } from "./scope.js";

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

type Unended = Pick<RunRow, "id" | "job_id" | "owner" | "active_at">;

/** The run of each job whose lease is held. */
const leasedRuns = async (db: Kysely<Tables>): Promise<string[]> =>
  (await runningJobs(queueDb({ db }), undefined)).flatMap(({ lease, isOrphan }) => (isOrphan ? [] : lease.run_id));

/** A job's run is alive while its lease is held. Any other is until its process has gone, or has long been silent. */
function liveness(leasedIds: readonly string[], now: number): (run: Unended) => boolean {
  const leased = new Set(leasedIds);
  const gone = new Map<string, boolean>();
  const hasGone = (owner: string) => entryOf(gone, owner, () => livenessOf(JSON.parse(owner)) === "dead");
  return ({ id, job_id, owner, active_at }) =>
    job_id ? leased.has(id) : (active_at ?? 0) >= now - SILENCE_MS && !(owner && hasGone(owner));
}

export const isAlive = async (db: Kysely<Tables>, run: Unended, now: number): Promise<boolean> =>
  liveness(await leasedRuns(db), now)(run);

/** Running jobs, and the runs that are no job's and no sub-agent. */
export async function countUnderWay(db: Kysely<Tables>, now: number): Promise<number> {
  const runs = await unendedRuns(db)
    .select(["id", "job_id", "owner", "active_at"])
    .where("job_id", "is", null)
    .where("parent_id", "is", null)
    .where("active_at", ">=", now - SILENCE_MS)
    .execute();
  const leased = await leasedRuns(db);
  return runs.filter(liveness(leased, now)).length + leased.length;
}

/** Runs without an ending, most recently heard from first, with what each was last doing. A job's is shown in its batch. */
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
    .where("job_id", "is", null)
    .orderBy("active_at", "desc")
    .limit(MAX_LISTED)
    .execute();
  const isAlive = liveness(await leasedRuns(db), now);
  return rows.map(({ latest, ...run }) => {
    const event: RunEvent | undefined = latest ? JSON.parse(latest) : undefined;
    const doing = event ? (activityAfter(event) ?? "working") : "starting";
    return { ...run, isAlive: isAlive(run), turn: event && "turn" in event ? event.turn : 0, doing };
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
