import { join } from "node:path";
import { Kysely } from "kysely";
import { messageOf, UsageError } from "../base/errors.js";
import { describeStore } from "./describe-store.js";
import { withAdvice } from "./file-errors.js";
import { prepareHome } from "./home.js";
import { migrate } from "./migrate.js";
import { postgresDialect } from "./postgres.js";
import { Patience, sqliteDialect } from "./sqlite-dialect.js";
import type { Tables } from "./tables.js";

export const journalPath = (home: string): string => join(home, "journal.db");

/** The journal's database, migrated and ready: the one at `store`, or else a file in `home`. */
export async function openDatabase(home: string, store?: string, patience = new Patience()): Promise<Kysely<Tables>> {
  const place = store ? describeStore(store) : journalPath(home);
  prepareHome(home);
  let db: Kysely<Tables> | undefined;
  try {
    db = new Kysely<Tables>({ dialect: store ? await postgresDialect(store) : sqliteDialect(place, patience) });
    await migrate(db);
    return db;
  } catch (error) {
    await db?.destroy();
    const cause = withAdvice(error, place);
    if (cause instanceof UsageError) throw cause;
    throw new UsageError("unusable_journal", `cannot open ${place}: ${messageOf(cause)}`, { cause });
  }
}
