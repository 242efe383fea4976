import { closeSync, openSync } from "node:fs";
import { DatabaseSync, type DatabaseSyncInstance } from "@photostructure/sqlite";
import { messageOf } from "../recovery/usage-error.js";

export const BUSY_TIMEOUT_MS = 30_000;

// The driver gives no result code with the error of a query that returns rows, so these go by SQLite's messages.
export const isLocked = (error: unknown): boolean => messageOf(error) === "database is locked";
export const isFull = (error: unknown): boolean => messageOf(error) === "database or disk is full";
export const isDamaged = (error: unknown): boolean =>
  /^database disk image is malformed|^malformed database schema|file is not a database$/.test(messageOf(error));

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
