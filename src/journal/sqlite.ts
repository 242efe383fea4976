import { closeSync, openSync } from "node:fs";
import { DatabaseSync, type DatabaseSyncInstance } from "@photostructure/sqlite";
import { messageOf } from "../base/errors.js";

type Value = string | number | Uint8Array | null;
type Statement = { statement: ReturnType<DatabaseSyncInstance["prepare"]>; givesRows: boolean };

export const BUSY_TIMEOUT_MS = 30_000;
const MAX_CACHED_STATEMENTS = 200;

// The driver gives no result code with the error of a query that returns rows, so these go by SQLite's messages.
export const isLocked = (error: unknown): boolean => messageOf(error) === "database is locked";
export const isFull = (error: unknown): boolean => messageOf(error) === "database or disk is full";
export const isDamaged = (error: unknown): boolean =>
  /^database disk image is malformed|^malformed database schema|file is not a database$/.test(messageOf(error));

/**
 * The one place that names the SQLite driver. It cuts text at a NUL character, so text from outside is stored as JSON.
 * SQLite gives its WAL and shared-memory files the mode of the database, so all three are private to the user.
 */
export class Sqlite {
  private readonly connection: DatabaseSyncInstance;
  private readonly statements = new Map<string, Statement>();

  /** `readOnly` is for another program's database, which is neither created nor set up. */
  constructor(path: string, { readOnly = false } = {}) {
    if (!readOnly) closeSync(openSync(path, "a", 0o600));
    this.connection = new DatabaseSync(path, { readOnly });
    this.exec(`PRAGMA busy_timeout = ${BUSY_TIMEOUT_MS}`);
    if (readOnly) return;
    switchToWal(this.connection);
    this.exec("PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON");
    // A deleted checkpoint's secrets would otherwise stay in the file's free pages.
    this.exec("PRAGMA secure_delete = ON");
  }

  get inTransaction(): boolean {
    return this.connection.isTransaction;
  }

  exec(sql: string): void {
    this.connection.exec(sql);
  }

  /** Gives the rowid of what it inserted. */
  run(sql: string, ...values: Value[]): number {
    return Number(this.prepare(sql).statement.run(...values).lastInsertRowid);
  }

  get<Row>(sql: string, ...values: Value[]): Row | undefined {
    return this.all<Row>(sql, ...values)[0];
  }

  all<Row>(sql: string, ...values: Value[]): Row[] {
    return this.prepare(sql).statement.all(...values) as Row[];
  }

  /** A transaction that excludes every other writer. The system frees the lock of a process that dies. */
  locked<Result>(work: () => Result): Result {
    this.exec("begin immediate");
    try {
      const result = work();
      this.exec("commit");
      return result;
    } finally {
      if (this.inTransaction) this.exec("rollback");
    }
  }

  close(): void {
    this.connection.close();
  }

  /** `givesRows` tells a query from a change. */
  prepare(sql: string): Statement {
    const known = this.statements.get(sql);
    if (known) return known;
    const statement = this.connection.prepare(sql);
    const prepared = { statement, givesRows: statement.columns().length > 0 };
    if (this.statements.size >= MAX_CACHED_STATEMENTS) this.statements.clear();
    this.statements.set(sql, prepared);
    return prepared;
  }
}

/** When two processes create a database at once, this pragma fails at once and ignores the busy timeout. */
function switchToWal(database: DatabaseSyncInstance): void {
  const deadline = performance.now() + BUSY_TIMEOUT_MS;
  for (;;) {
    try {
      database.exec("PRAGMA journal_mode = WAL");
      return;
    } catch (error) {
      if (!isLocked(error) || performance.now() > deadline) throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 10);
    }
  }
}
