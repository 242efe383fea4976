import { openSqlite } from "../../journal/sqlite.js";

type Value = string | number | Uint8Array | null;
type Connection = ReturnType<typeof openSqlite>;

/** A synchronous SQLite connection, so that no other work of this process can come between a lock and its release. */
export class Database {
  private readonly connection: Connection;
  private readonly statements = new Map<string, ReturnType<Connection["prepare"]>>();

  /** `schema` runs when the file is new. */
  constructor(path: string, version: number, schema: string) {
    this.connection = openSqlite(path);
    const found = () => this.get<{ user_version: number }>("pragma user_version")?.user_version ?? 0;
    try {
      if (!found()) this.locked(() => found() || this.exec(`${schema}; pragma user_version = ${version}`));
      if (found() > version) throw new Error(`${path} has format ${found()}, and needs a newer unloop`);
    } catch (error) {
      this.close();
      throw error;
    }
  }

  exec(sql: string): void {
    this.connection.exec(sql);
  }

  /** Gives the rowid of what it inserted. */
  run(sql: string, ...values: Value[]): number {
    return Number(this.prepare(sql).run(...values).lastInsertRowid);
  }

  get<Row>(sql: string, ...values: Value[]): Row | undefined {
    return this.all<Row>(sql, ...values)[0];
  }

  all<Row>(sql: string, ...values: Value[]): Row[] {
    return this.prepare(sql).all(...values) as Row[];
  }

  /** A transaction that excludes every other writer. The system frees the lock of a process that dies. */
  locked<Result>(work: () => Result): Result {
    this.exec("begin immediate");
    try {
      const result = work();
      this.exec("commit");
      return result;
    } finally {
      if (this.connection.isTransaction) this.exec("rollback");
    }
  }

  close(): void {
    this.connection.close();
  }

  private prepare(sql: string) {
    const statement = this.statements.get(sql) ?? this.connection.prepare(sql);
    this.statements.set(sql, statement);
    return statement;
  }
}
