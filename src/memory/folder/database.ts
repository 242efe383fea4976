import { Sqlite } from "../../journal/sqlite.js";

/**
 * Opens one of a memory folder's databases. `schema` runs when the file is new. It is used synchronously, so that no
 * other work of this process can come between a lock and its release.
 */
export function openVersioned(path: string, version: number, schema: string): Sqlite {
  const database = new Sqlite(path);
  const found = () => database.get<{ user_version: number }>("pragma user_version")?.user_version ?? 0;
  try {
    if (!found()) database.locked(() => found() || database.exec(`${schema}; pragma user_version = ${version}`));
    if (found() > version) throw new Error(`${path} has format ${found()}, and needs a newer unloop`);
    return database;
  } catch (error) {
    database.close();
    throw error;
  }
}
