import { join } from "node:path";
import { setImmediate as letOthersRun } from "node:timers/promises";
import { messageOf, UsageError } from "../../base/errors.js";
import { plainLine } from "../../base/plain-text.js";
import type { Sqlite } from "../../journal/sqlite.js";
import { openRebuildable, removeDatabase } from "./database.js";
import { hashOf, idOf, KINDS, type Kind, type Memory, parseMemory, readBytes } from "./memory-file.js";
import { IN_SCOPE, type Match, rank, scopeOf } from "./ranking.js";
import { scan, stampOf } from "./scan.js";
import { PRIVATE_FOLDER } from "./staging.js";
import { indexedText } from "./terms.js";

export type Listed = Pick<Memory, "id" | "kind" | "title" | "project" | "said">;

export interface SearchOptions {
  limit?: number;
  /** Keeps to the memories of these projects, and those that have none. */
  projects?: readonly string[];
}

export interface ListOptions extends SearchOptions {
  kind?: Kind;
  /** By when each was said, or else when its file was changed. The default order is by kind, then by id. */
  newestFirst?: boolean;
}

export interface IndexedText {
  path: string;
  project: string | null;
  /** Of its title and body alone, which a new source or date does not change. */
  textHash: string;
}

/** A file that is left out of lists and searches, and why. */
export interface Unreadable {
  path: string;
  problem: string;
}

const SCHEMA = `
  create table files (
    seq integer primary key autoincrement, path text not null unique, id text not null, stamp text not null,
    hash text, text_hash text, kind text, title text, problem text,
    project text, said text, said_ms real, mtime_ms real
  );
  create index files_by_id on files (id);
  create index files_by_kind on files (kind, id);
  create virtual table terms using fts5 (
    title, body, content = '', contentless_delete = 1,
    tokenize = "porter unicode61 remove_diacritics 2 categories 'L* N* M*'"
  )`;

const LISTED = `select id, kind, title, project, said from files where ${IN_SCOPE}`;
const BY_ID = `${LISTED} and kind = ?2 order by id limit ?3`;
const BY_TIME = `${LISTED} and kind = coalesce(?2, kind) order by coalesce(said_ms, mtime_ms) desc, id limit ?3`;

/** A title that was taken from the body's heading is not repeated. */
const textOf = ({ title, body }: Memory): string =>
  body.split("\n", 1)[0]?.endsWith(`# ${title}`) ? body : `${title}\n${body}`;
const textHashOf = (memory: Memory): string => hashOf(Buffer.from(textOf(memory)));

export function readMemory(root: string, path: string): Memory | undefined {
  try {
    const bytes = readBytes(root, path);
    return bytes ? parseMemory(path, bytes) : undefined;
  } catch (cause) {
    throw new UsageError("unreadable_memory", `cannot read ${path}: ${messageOf(cause)}`, { cause });
  }
}

const FILES_A_TRANSACTION = 500;
/** Up to this many files, looking at every one is quick enough to do before each search. */
const SMALL_FOLDER = 500;

/** What the files say, in a form that can be searched. It holds nothing of its own, and may be deleted at any time. */
export class SearchIndex {
  private readonly database: Sqlite;
  private scanned: { files: number; folders: string[]; stamps: string } | undefined;
  private readonly suspects = new Set<string>();

  constructor(private readonly root: string) {
    removeDatabase(join(root, PRIVATE_FOLDER, "index-1.db"));
    this.database = openRebuildable(join(root, PRIVATE_FOLDER, "index-2.db"), SCHEMA);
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

  byWords(query: string, limit: number, projects?: readonly string[]): Match[] {
    return rank(this.database, query, Math.min(limit, Number.MAX_SAFE_INTEGER), scopeOf(projects));
  }

  /** A match that was edited in place is indexed again, and the search repeated. */
  async unlessStale(search: () => Match[] | Promise<Match[]>): Promise<Match[]> {
    const found = await search();
    const stale = found
      .map(({ path }) => path)
      .filter((path) => this.rowFor(path)?.stamp !== stampOf(this.root, path)?.stamp);
    return stale.length && this.update(stale) ? search() : found;
  }

  /** Changes whenever a file's content does, since a row is then replaced and no `seq` is used twice. */
  version(): string {
    const sql = "select (select count(*) from files) as count, (select max(seq) from files) as last";
    return JSON.stringify(this.database.get(sql));
  }

  texts(): IndexedText[] {
    return this.database.all("select path, project, text_hash as textHash from files where kind is not null");
  }

  /** The texts that these files hold now, by their hash. One that can no longer be read is recorded as unreadable. */
  read(paths: string[]): Map<string, string> {
    this.update(paths);
    const memories = paths.flatMap((path) => (this.rowFor(path)?.hash ? (readMemory(this.root, path) ?? []) : []));
    return new Map(memories.map((memory) => [textHashOf(memory), textOf(memory)]));
  }

  pathOf(id: string): string | undefined {
    return this.database.get<{ path: string }>("select path from files where id = ? order by path", id)?.path;
  }

  list({ kind, limit = Infinity, projects, newestFirst }: ListOptions): Listed[] {
    const most = Math.min(limit, Number.MAX_SAFE_INTEGER);
    return (kind || newestFirst ? [kind] : KINDS)
      .flatMap((each) =>
        this.database.all<Listed>(newestFirst ? BY_TIME : BY_ID, scopeOf(projects), each ?? null, most),
      )
      .slice(0, most)
      .map(({ project, said, ...rest }) => ({ ...rest, ...(project && { project }), ...(said && { said }) }));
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
    type Row = { seq: number; stamp: string; hash: string | null; mtime_ms: number | null };
    return this.database.get<Row>("select seq, stamp, hash, mtime_ms from files where path = ?", path);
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
    const mtime = found?.mtimeMs ?? null;
    let memory: Memory | undefined;
    let problem: string | undefined;
    try {
      const bytes = readBytes(this.root, path);
      if (bytes && row?.hash === hashOf(bytes)) {
        if (stamp !== row.stamp || mtime !== row.mtime_ms)
          database.run("update files set stamp = ?, mtime_ms = ? where seq = ?", stamp, mtime, row.seq);
        return false;
      }
      memory = bytes ? parseMemory(path, bytes) : undefined;
    } catch (error) {
      problem = plainLine(messageOf(error));
    }
    if (row) database.run("delete from files where seq = ?", row.seq);
    if (row?.hash) database.run("delete from terms where rowid = ?", row.seq);
    if (!memory && !problem) return true;
    const { hash, kind, title, project, said } = memory ?? {};
    const saidMs = Date.parse(said ?? "") || null;
    const values = [path, idOf(path), stamp, hash, memory && textHashOf(memory), kind, title, problem, project, said];
    const seq = database.run(
      `insert into files (path, id, stamp, hash, text_hash, kind, title, problem, project, said, said_ms, mtime_ms)
        values (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
      ...[...values, saidMs, mtime].map((value) => value ?? null),
    );
    if (memory) {
      const texts = [memory.title, memory.body].map(indexedText);
      database.run("insert into terms (rowid, title, body) values (?, ?, ?)", seq, ...texts);
    }
    return true;
  }
}
