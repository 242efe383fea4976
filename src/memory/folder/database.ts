import { rmSync } from "node:fs";
import { isDamaged, Sqlite } from "../../journal/sqlite.js";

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

export function removeDatabase(path: string): void {
  for (const suffix of ["", "-wal", "-shm"]) rmSync(`${path}${suffix}`, { force: true });
}

/** Opens a database that holds nothing of its own. A damaged one is replaced. */
export function openRebuildable(path: string, schema: string): Sqlite {
  try {
    return openVersioned(path, 1, schema);
  } catch (error) {
    if (!isDamaged(error)) throw error;
    removeDatabase(path);
    return openVersioned(path, 1, schema);
  }
}
