/**
 * The folder's durable record: every commit, and how far each transcript has been read. Its write lock is the folder's.
 *
 * No file system changes several files at once, so a commit has three steps: its files are staged; its record is
 * stored, in one transaction with the transcript's new place; its files are renamed into place. The second step is the
 * commit. Before it nothing has changed, and after it whoever next opens the folder or takes the lock does the third.
 */

import { join } from "node:path";
import type { Sqlite } from "../../journal/sqlite.js";
import { openVersioned } from "./database.js";
import { type FileChange, netChanges } from "./diff.js";
import { PRIVATE_FOLDER, publish, stage } from "./staging.js";

export interface Author {
  run: string;
  transcript?: string;
  /** The run that this one reverts. */
  undoes?: string;
}

export interface LedgerEntry extends Author {
  at: number;
  isUndone: boolean;
}

const SCHEMA = `
  create table commits (
    seq integer primary key, run text not null, transcript text, undoes text, at real not null,
    published integer not null default 0
  );
  create index commits_by_run on commits (run);
  create index commits_by_undone on commits (undoes) where undoes is not null;
  create index commits_unpublished on commits (seq) where not published;
  create table changes (
    seq integer primary key, commit_seq integer not null references commits, path text not null, before blob, after blob
  );
  create index changes_by_commit on changes (commit_seq);
  create table chunk_ends (digest text primary key, run text not null) without rowid;
  create table kept (
    seq integer primary key, digest text not null unique, transcript text not null, conversation_id text, data text not null
  );
  create index kept_by_conversation on kept (conversation_id);
  create table bookmarks (transcript text primary key, data text, reached_end integer not null default 0)`;

export class Ledger {
  readonly database: Sqlite;

  constructor(private readonly root: string) {
    this.database = openVersioned(join(root, PRIVATE_FOLDER, "ledger.db"), 1, SCHEMA);
    this.database.exec("pragma synchronous = full");
  }

  /** Runs `decide` under the lock, on files that hold every earlier commit, and records its changes for `finish`. */
  record(author: Author, decide: () => FileChange[]): FileChange[] {
    const { database } = this;
    return database.locked(() => {
      this.publishAll();
      const changes = decide();
      if (!changes.length) return changes;
      const commit = database.run(
        "insert into commits (run, transcript, undoes, at) values (?, ?, ?, ?)",
        ...[author.run, author.transcript ?? null, author.undoes ?? null, Date.now()],
      );
      for (const { path, before, after } of changes) {
        const sql = "insert into changes (commit_seq, path, before, after) values (?, ?, ?, ?)";
        database.run(sql, commit, path, before, after);
      }
      // Who could read a deleted file is not recorded, so it comes back to its owner alone.
      stage(this.root, commit, changes, author.undoes ? 0o600 : 0o666);
      return changes;
    });
  }

  /** Puts the files of a recorded commit in place, if there is one that waits. */
  finish(): void {
    if (this.unpublished().length) this.database.locked(() => this.publishAll());
  }

  /** The runs that changed the folder, newest first. */
  entries(): LedgerEntry[] {
    type Row = { run: string; transcript: string | null; undoes: string | null; at: number; undone: number };
    const rows = this.database.all<Row>(
      `select run, transcript, undoes, at, max(seq) as last,
         exists (select 1 from commits as later where later.undoes = commits.run and later.seq > commits.seq) as undone
       from commits group by run order by last desc`,
    );
    return rows.map(({ run, transcript, undoes, at, undone }) => ({
      run,
      transcript: transcript ?? undefined,
      undoes: undoes ?? undefined,
      at,
      isUndone: undone > 0,
    }));
  }

  changesOf(run: string): FileChange[] {
    return netChanges(this.everyChangeOf(run));
  }

  /** In order, so a file that the run changed twice comes twice. */
  everyChangeOf(run: string): FileChange[] {
    const sql = `select path, before, after from changes join commits on commits.seq = commit_seq
      where run = ? order by changes.seq`;
    return this.database.all<FileChange>(sql, run);
  }

  private unpublished(): { seq: number }[] {
    return this.database.all("select seq from commits where not published order by seq");
  }

  private publishAll(): void {
    for (const { seq } of this.unpublished()) {
      const sql = "select path, before, after from changes where commit_seq = ? order by seq";
      publish(this.root, seq, this.database.all<FileChange>(sql, seq));
      this.database.run("update commits set published = 1 where seq = ?", seq);
    }
  }
}
