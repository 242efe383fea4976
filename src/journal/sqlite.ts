import { closeSync, openSync } from "node:fs";
import { DatabaseSync, type DatabaseSyncInstance } from "@photostructure/sqlite";
import { type Dialect, type SqliteDatabase, SqliteDialect, type SqliteStatement } from "kysely";

const BUSY_TIMEOUT_MS = 30_000;
const MAX_CACHED_STATEMENTS = 200;

/**
 * The one place that names the SQLite driver. It cuts text at a NUL character, so text from outside is stored as JSON.
 * SQLite gives its WAL and shared-memory files the mode of the database, so all three are private to the user.
 */
export function openSqlite(path: string): DatabaseSyncInstance {
  closeSync(openSync(path, "a", 0o600));
  const database = new DatabaseSync(path);
  database.exec(`PRAGMA busy_timeout = ${BUSY_TIMEOUT_MS}`);
  switchToWal(database);
  database.exec("PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON");
  // A deleted checkpoint's secrets would otherwise stay in the file's free pages.
  database.exec("PRAGMA secure_delete = ON");
  return database;
}

/** When two processes create a database at once, this pragma fails at once and ignores the busy timeout. */
function switchToWal(database: DatabaseSyncInstance): void {
  const deadline = Date.now() + BUSY_TIMEOUT_MS;
  for (;;) {
    try {
      database.exec("PRAGMA journal_mode = WAL");
      return;
    } catch (error) {
      if (!/locked|busy/i.test(String(error)) || Date.now() > deadline) throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 10);
    }
  }
}

export function sqliteDialect(path: string): Dialect {
  const database = openSqlite(path);
  const statements = new Map<string, SqliteStatement>();
  const adapted: SqliteDatabase = {
    close: () => database.close(),
    prepare(sql) {
      const statement = statements.get(sql) ?? prepare(database, sql);
      if (statements.size >= MAX_CACHED_STATEMENTS) statements.clear();
      statements.set(sql, statement);
      return statement;
    },
  };
  return new SqliteDialect({ database: adapted });
}

function prepare(database: DatabaseSyncInstance, sql: string): SqliteStatement {
  // A transaction that reads before it writes would fail without waiting if another process wrote in between.
  const statement = database.prepare(sql === "begin" ? "begin immediate" : sql);
  return {
    reader: statement.columns().length > 0,
    all: (parameters) => statement.all(...parameters),
    run: (parameters) => statement.run(...parameters),
    iterate: (parameters) => statement.iterate(...parameters),
  };
}
