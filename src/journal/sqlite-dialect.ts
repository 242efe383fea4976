import { setTimeout as sleep } from "node:timers/promises";
import {
  type CompiledQuery,
  type DatabaseConnection,
  type Dialect,
  type QueryResult,
  type SqliteDatabase,
  SqliteDialect,
  SqliteDriver,
} from "kysely";
import { UsageError } from "../base/errors.js";
import { withAdvice } from "./file-errors.js";
import { BUSY_TIMEOUT_MS, isLocked, Sqlite } from "./sqlite.js";

const MAX_PAUSE_MS = 100;

/** How long writes wait for another process's lock. It can be changed while they wait. */
export class Patience {
  limitMs = BUSY_TIMEOUT_MS;
  onWait?: (waitedMs: number) => void;
}

export function sqliteDialect(path: string, patience: Patience): Dialect {
  const database = new Sqlite(path);
  // SQLite's own wait would block the thread, and with it signals, timers and readers.
  database.exec("PRAGMA busy_timeout = 0");
  const config = { database: forKysely(database) };
  const createDriver = () => new PatientDriver(config.database, path, patience);
  return Object.assign(new SqliteDialect(config), { createDriver });
}

/** Waits for a lock without holding the one connection, so that this process can read meanwhile. */
class PatientDriver extends SqliteDriver {
  /** Shared by all writes, so that once one has given up the others do not each wait as long. */
  private lockedSince: number | undefined;

  constructor(
    private readonly database: SqliteDatabase,
    private readonly path: string,
    private readonly patience: Patience,
  ) {
    super({ database });
  }

  override async acquireConnection(): Promise<DatabaseConnection> {
    const connection = await super.acquireConnection();
    return {
      executeQuery: (query) => this.execute(connection, query),
      streamQuery: (query, size) => connection.streamQuery(query, size),
    };
  }

  /** A full disk ends a transaction by itself, and a failed rollback would then hide that cause. */
  override async rollbackTransaction(connection: DatabaseConnection): Promise<void> {
    if (this.database.inTransaction) await super.rollbackTransaction(connection);
  }

  private async execute<Row>(connection: DatabaseConnection, query: CompiledQuery): Promise<QueryResult<Row>> {
    for (let pauseMs = 1; ; pauseMs = Math.min(MAX_PAUSE_MS, pauseMs * 2)) {
      try {
        const result = await connection.executeQuery<Row>(query);
        if (pauseMs > 1 || query.query.kind !== "SelectQueryNode") this.lockedSince = undefined;
        return result;
      } catch (error) {
        if (!isLocked(error) || this.database.inTransaction) throw withAdvice(error, this.path);
      }
      await this.wait(pauseMs);
    }
  }

  private async wait(pauseMs: number): Promise<void> {
    this.lockedSince ??= performance.now();
    const waitedMs = performance.now() - this.lockedSince;
    if (waitedMs > this.patience.limitMs) {
      const message = `another process keeps ${this.path} locked. If it is suspended, continue or end it`;
      throw new UsageError("locked_journal", message);
    }
    this.patience.onWait?.(waitedMs);
    await this.releaseConnection();
    await sleep(pauseMs);
    await super.acquireConnection();
  }
}

const forKysely = (database: Sqlite): SqliteDatabase => ({
  close: () => database.close(),
  get inTransaction() {
    return database.inTransaction;
  },
  prepare(sql) {
    // A transaction that reads before it writes would fail without waiting if another process wrote in between.
    const { statement, givesRows } = database.prepare(sql === "begin" ? "begin immediate" : sql);
    return {
      reader: givesRows,
      all: (parameters) => statement.all(...parameters),
      run: (parameters) => statement.run(...parameters),
      iterate: (parameters) => statement.iterate(...parameters),
    };
  },
});
