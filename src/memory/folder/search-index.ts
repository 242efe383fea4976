import { rmSync } from "node:fs";
import { setImmediate as letOthersRun } from "node:timers/promises";
import { messageOf } from "../../base/errors.js";
import { plainLine } from "../../base/plain-text.js";
import type { Sqlite } from "../../journal/sqlite.js";
import { openVersioned } from "./database.js";
import { hashOf, idOf, type Kind, type Memory, parseMemory, readBytes } from "./memory-file.js";
import { rank } from "./ranking.js";
import { scan, stampOf } from "./scan.js";
import { indexedText } from "./terms.js";

export type Listed = Pick<Memory, "id" | "kind" | "title">;

/** A file that is left out of lists and searches, and why. */
export interface Unreadable {
  path: string;
  problem: string;
}

const SCHEMA = `
  create table files (
    seq integer primary key autoincrement, path text not null unique, id text not null, stamp text not null,
    hash text, kind text, title text, problem text
  );
  create index files_by_id on files (id);
  create index files_by_kind on files (kind, id);
  create virtual table terms using fts5 (
    title, body, content = '', contentless_delete = 1,
    tokenize = "porter unicode61 remove_diacritics 2 categories 'L* N* M*'"
  )`;

const FILES_A_TRANSACTION = 500;
/** Up to this many files, looking at every one is quick enough to do before each search. */
const SMALL_FOLDER = 500;

/** What the files say, in a form that can be searched. It holds nothing of its own, and may be deleted at any time. */
export class SearchIndex {
  private readonly database: Sqlite;
  private scanned: { files: number; folders: string[]; stamps: string } | undefined;
  private readonly suspects = new Set<string>();

  constructor(
    private readonly root: string,
    path: string,
  ) {
    try {
      this.database = openVersioned(path, 1, SCHEMA);
    } catch (error) {
      if (!/not a database|malformed/.test(messageOf(error))) throw error;
      for (const suffix of ["", "-wal", "-shm"]) rmSync(`${path}${suffix}`, { force: true });
      this.database = openVersioned(path, 1, SCHEMA);
    }
  }

  /** Looks at every file, and reads those that changed. */
  async refresh(): Promise<void> {
    const { files, folders } = scan(this.root);
    const stamps = this.stampsOf(folders);
    const rows = this.database.all<{ path: string; stamp: string }>("select path, stamp from files");
    const known = new Map(rows.map(({ path, stamp }) => [path, stamp]));
    const changed = files.filter((path) => known.get(path) !== stampOf(this.root, path)?.stamp);
    for (const path of files) known.delete(path);
    const work = [...known.keys(), ...changed];
    for (let at = 0; at < work.length; at += FILES_A_TRANSACTION) {
      if (at) await letOthersRun();
      this.update(work.slice(at, at + FILES_A_TRANSACTION));
    }
    this.scanned = { files: files.length, folders, stamps };
  }

  /** As `refresh`, but a large folder is scanned only if a file was added, removed or replaced. */
  async catchUp(): Promise<void> {
    if (this.suspects.size) this.update([...this.suspects]);
    this.suspects.clear();
    if (!this.scanned || this.scanned.files <= SMALL_FOLDER || !this.foldersAreAsScanned()) await this.refresh();
  }

  /** Does `write`, which changes only `paths`, so that it costs no scan. */
  around(paths: readonly string[], write: () => void): void {
    const wasCurrent = this.foldersAreAsScanned();
    write();
    for (const path of paths) this.suspects.add(path);
    if (this.scanned && wasCurrent) this.scanned.stamps = this.stampsOf(this.scanned.folders);
  }

  /** A match that was edited in place is indexed again, and the search repeated. */
  search(query: string, limit: number): string[] {
    const found = rank(this.database, query, limit);
    const stale = found.filter((path) => this.rowFor(path)?.stamp !== stampOf(this.root, path)?.stamp);
    return stale.length && this.update(stale) ? rank(this.database, query, limit) : found;
  }

  pathOf(id: string): string | undefined {
    return this.database.get<{ path: string }>("select path from files where id = ? order by path", id)?.path;
  }

  list(kind: Kind, limit: number): Listed[] {
    const sql = "select id, kind, title from files where kind = ? order by id limit ?";
    return this.database.all<Listed>(sql, kind, limit).map((row) => ({ ...row }));
  }

  unreadable(): Unreadable[] {
    const sql = "select path, problem from files where kind is null order by path";
    return this.database.all<Unreadable>(sql).map((row) => ({ ...row }));
  }

  close(): void {
    this.database.close();
  }

  private stampsOf(folders: string[]): string {
    return folders.map((folder) => stampOf(this.root, folder)?.stamp).join();
  }

  private foldersAreAsScanned(): boolean {
    return this.scanned !== undefined && this.scanned.stamps === this.stampsOf(this.scanned.folders);
  }

  private rowFor(path: string) {
    type Row = { seq: number; stamp: string; hash: string | null };
    return this.database.get<Row>("select seq, stamp, hash from files where path = ?", path);
  }

  /** Says whether the content of any of them had changed. */
  private update(paths: string[]): boolean {
    return this.database.locked(() => paths.filter((path) => this.updateOne(path)).length > 0);
  }

  private updateOne(path: string): boolean {
    const { database } = this;
    const row = this.rowFor(path);
    const found = stampOf(this.root, path);
    // A file that has only just changed could change again under the same stamp, so it is read again next time.
    const stamp = found?.isSettled ? found.stamp : "";
    let memory: Memory | undefined;
    let problem: string | undefined;
    try {
      const bytes = readBytes(this.root, path);
      if (bytes && row?.hash === hashOf(bytes)) {
        if (stamp !== row.stamp) database.run("update files set stamp = ? where seq = ?", stamp, row.seq);
        return false;
      }
      memory = bytes ? parseMemory(path, bytes) : undefined;
    } catch (error) {
      problem = plainLine(messageOf(error));
    }
    if (row) database.run("delete from files where seq = ?", row.seq);
    if (row?.hash) database.run("delete from terms where rowid = ?", row.seq);
    if (!memory && !problem) return true;
    const seq = database.run(
      "insert into files (path, id, stamp, hash, kind, title, problem) values (?, ?, ?, ?, ?, ?, ?)",
      ...[path, idOf(path), stamp, memory?.hash, memory?.kind, memory?.title, problem].map((value) => value ?? null),
    );
    if (memory) {
      const [title, body] = [indexedText(memory.title), indexedText(memory.body)];
      database.run("insert into terms (rowid, title, body) values (?, ?, ?)", seq, title, body);
    }
    return true;
  }
}
