import { type Kysely, sql } from "kysely";
import { clip } from "../../base/clip.js";
import { plainLine } from "../../base/plain-text.js";
import type { Journal } from "../../journal/journal.js";
import { deleteRuns } from "../../journal/old-runs.js";
import { isShared } from "../../journal/postgres.js";
import { redactedJson } from "../../journal/redact.js";
import { storeEnding } from "../../journal/run-ending.js";
import type { Tables } from "../../journal/tables.js";
import { modelName } from "../../journal/treatments.js";
import type { LoggedRun } from "./audit-log.js";

export const AUDIT = "audit";
const ROWS_A_STATEMENT = 200;

type Details = Pick<LoggedRun, "source" | "line" | "extent" | "wasted">;

/** Stores the runs that are new, and those of which the log now says more. Gives how many there were of each. */
export function storeRuns({ db, secrets }: Journal, runs: readonly LoggedRun[]) {
  return db.transaction().execute(async (transaction) => {
    // Two audits of one log would each find its runs new. SQLite has only one writer in any case.
    if (isShared(db)) await sql`select pg_advisory_xact_lock(hashtext('unloop audit'))`.execute(transaction);
    const known = await transaction
      .selectFrom("run_bodies")
      .select(["run_id", "details"])
      .where(
        "run_id",
        "in",
        runs.map(({ id }) => id),
      )
      .execute();
    const extents = new Map(known.map(({ run_id, details }) => [run_id, detailsIn(details).extent ?? 0]));
    const counts = { added: 0, updated: 0 };
    for (const run of runs) {
      const extent = extents.get(run.id);
      if (extent !== undefined && extent >= run.extent) continue;
      await storeRun(transaction, run, extent !== undefined, secrets);
      extents.set(run.id, run.extent);
      counts[extent === undefined ? "added" : "updated"]++;
    }
    return counts;
  });
}

const detailsIn = (json: string | null): Partial<Details> => JSON.parse(json ?? "{}");

async function storeRun(db: Kysely<Tables>, run: LoggedRun, isKnown: boolean, secrets: readonly string[]) {
  const { id, source, line, extent, wasted, outcome, prompt, startedAt } = run;
  const names = { kind: AUDIT, model: modelName(run.model), label: clip(plainLine(prompt), 120) };
  if (isKnown) await db.deleteFrom("events").where("run_id", "=", id).execute();
  else {
    const counts = { turns: 0, input_tokens: 0, output_tokens: 0, recoveries: 0 };
    await db
      .insertInto("runs")
      .values({ id, ...names, provider: run.agent, status: outcome.status, started_at: startedAt, ...counts })
      .execute();
  }
  const rows = run.events.map((event, seq) => ({
    run_id: id,
    seq,
    type: event.type,
    data: redactedJson(event, secrets),
  }));
  for (let at = 0; at < rows.length; at += ROWS_A_STATEMENT)
    await db
      .insertInto("events")
      .values(rows.slice(at, at + ROWS_A_STATEMENT))
      .execute();
  await storeEnding(db, { id, ...names, outcome, isEmpty: false, secrets, startedAt, isKnown, loggedEnd: run.endedAt });
  const body = {
    request: JSON.stringify({ prompt, isTask: true, tools: [] }),
    outcome: JSON.stringify({ id, ...outcome }),
    details: JSON.stringify({ source, line, extent, wasted } satisfies Details),
  };
  await db
    .insertInto("run_bodies")
    .values({ run_id: id, ...body })
    .onConflict((conflict) => conflict.column("run_id").doUpdateSet(body))
    .execute();
}

/** Deletes the audited runs whose log `isMeant` picks, and the groups that only they were in. Gives their number. */
export async function forgetRuns(db: Kysely<Tables>, isMeant: (source: string) => boolean): Promise<number> {
  const audited = await db
    .selectFrom("runs")
    .innerJoin("run_bodies", "run_id", "id")
    .select(["id", "fingerprint", "details"])
    .where("kind", "=", AUDIT)
    .execute();
  const runs = audited.filter(({ details }) => isMeant(detailsIn(details).source ?? ""));
  for (let at = 0; at < runs.length; at += ROWS_A_STATEMENT)
    await deleteRuns(db, sql`id in (${sql.join(runs.slice(at, at + ROWS_A_STATEMENT).map(({ id }) => id))})`);
  for (const fingerprint of new Set(runs.flatMap((run) => run.fingerprint ?? []))) {
    const members = db.selectFrom("runs").select("id").where("fingerprint", "=", fingerprint);
    await db
      .deleteFrom("failure_groups")
      .where("fingerprint", "=", fingerprint)
      .where(sql<boolean>`not exists ${members}`)
      .execute();
  }
  return runs.length;
}
