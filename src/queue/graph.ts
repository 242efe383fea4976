// How one job's state reaches the jobs that need it. Call each of these with the batch's row locked.
import { inChunks, type QueueDb, UNSUCCESSFUL, unindexed } from "./tables.js";

export const dependantsOf = (db: QueueDb, ids: string[]) =>
  db.selectFrom("job_needs").select("job_id").where("needs_id", "in", ids);

export async function releaseDependants(db: QueueDb, id: string): Promise<void> {
  await db
    .updateTable("jobs")
    .set((row) => ({ waiting: row("waiting", "-", 1), queued_at: Date.now() }))
    .where("id", "in", dependantsOf(db, [id]))
    .execute();
}

/** Walks down the graph a level at a time. `change` returns the jobs that it changed, whose dependants come next. */
export async function spread(from: string[], change: (ids: string[]) => Promise<{ id: string }[]>): Promise<void> {
  for (let level = from; level.length; ) {
    const next: string[] = [];
    for (const chunk of inChunks(level)) for (const { id } of await change(chunk)) next.push(id);
    level = next;
  }
}

export const blockDependants = (db: QueueDb, ids: string[]): Promise<void> =>
  spread(ids, (level) =>
    db
      .updateTable("jobs")
      .set({ state: "blocked", ended_at: Date.now(), singled_out_in: null })
      .where("id", "in", dependantsOf(db, level))
      .where(unindexed("state"), "=", "queued")
      .returning("id")
      .execute(),
  );

/** Queues again each blocked dependant that has no other unsuccessful prerequisite. */
export const unblockDependants = (db: QueueDb, ids: string[]): Promise<void> =>
  spread(ids, (level) =>
    db
      .updateTable("jobs")
      .set({ state: "queued", ended_at: null, queued_at: Date.now() })
      .where("id", "in", dependantsOf(db, level))
      .where(unindexed("state"), "=", "blocked")
      .where(({ not, exists, selectFrom }) =>
        not(
          exists(
            selectFrom("job_needs")
              .innerJoin("jobs as needed", "needed.id", "needs_id")
              .select("needed.id")
              .whereRef("job_id", "=", "jobs.id")
              .where(unindexed("needed.state"), "in", UNSUCCESSFUL),
          ),
        ),
      )
      .returning("id")
      .execute(),
  );
