import { join } from "node:path";
import { Kysely } from "kysely";
import { messageOf, UsageError } from "../recovery/usage-error.js";
import { prepareHome } from "./home.js";
import { migrate } from "./migrate.js";
import { sqliteDialect } from "./sqlite.js";
import type { Tables } from "./tables.js";

export const journalPath = (home: string): string => join(home, "journal.db");

/** The journal's database, migrated and ready. */
export async function openDatabase(home: string): Promise<Kysely<Tables>> {
  prepareHome(home);
  let db: Kysely<Tables> | undefined;
  try {
    db = new Kysely<Tables>({ dialect: sqliteDialect(journalPath(home)) });
    await migrate(db);
    return db;
  } catch (cause) {
    await db?.destroy();
    if (cause instanceof UsageError) throw cause;
    throw new UsageError("unusable_journal", `cannot open ${journalPath(home)}: ${messageOf(cause)}`, { cause });
  }
}
