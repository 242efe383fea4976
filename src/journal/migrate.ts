import { type Kysely, sql } from "kysely";
import { UsageError } from "../base/errors.js";
import { statements as runs } from "./migrations/001-runs.js";
import { statements as jobs } from "./migrations/002-jobs.js";
import { statements as review } from "./migrations/003-review.js";
import { statements as doubts } from "./migrations/004-doubts.js";
import { statements as media } from "./migrations/005-media-and-fallbacks.js";
import { statements as liveTasks } from "./migrations/007-live-tasks.js";
import { isShared } from "./postgres.js";
import type { Tables } from "./tables.js";

type Statement = string | ((db: Kysely<Tables>) => Promise<void>);

/** In order. A migration that has been released is never edited: a change is a new one. Its SQL suits both databases. */
const MIGRATIONS: [name: string, statements: readonly Statement[]][] = [
  ["001-runs", runs],
  ["002-jobs", jobs],
  ["003-review", review],
  ["004-doubts", doubts],
  ["005-media-and-fallbacks", media],
  ["007-live-tasks", liveTasks],
];

/** Brings a database up to date in one transaction, so that of two processes only one does the work. */
export async function migrate(db: Kysely<Tables>): Promise<void> {
  // A reader of an up-to-date journal needs no lock, and so never waits for a writer.
  if ((await hasMigrationsTable(db)) && !(await missingFrom(db)).length) return;
  await db.transaction().execute(async (transaction) => {
    if (isShared(db)) await sql`select pg_advisory_xact_lock(hashtext('unloop migrations'))`.execute(transaction);
    await sql`create table if not exists migrations (name text primary key)`.execute(transaction);
    for (const [name, statements] of await missingFrom(transaction)) {
      for (const statement of statements)
        await (typeof statement === "string" ? sql.raw(statement).execute(transaction) : statement(transaction));
      await transaction.insertInto("migrations").values({ name }).execute();
    }
  });
}

async function hasMigrationsTable(db: Kysely<Tables>): Promise<boolean> {
  const query = isShared(db)
    ? sql`select 1 where to_regclass('migrations') is not null`
    : sql`select 1 from sqlite_master where name = 'migrations'`;
  return (await query.execute(db)).rows.length > 0;
}

async function missingFrom(db: Kysely<Tables>): Promise<typeof MIGRATIONS> {
  const applied = (await db.selectFrom("migrations").select("name").execute()).map(({ name }) => name);
  const unknown = applied.find((name) => !MIGRATIONS.some(([known]) => known === name));
  if (!unknown) return MIGRATIONS.filter(([known]) => !applied.includes(known));
  throw new UsageError(
    "newer_format",
    `the journal was written by a newer unloop (migration ${unknown}): upgrade unloop`,
  );
}
