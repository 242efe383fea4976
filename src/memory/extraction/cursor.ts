import type { Sqlite } from "../../journal/sqlite.js";
import { type Bookmark, type Chunk, type ChunkPiece, tailOf, takeChunk } from "../../transcripts/chunks.js";
import type { Conversation } from "../../transcripts/entries.js";

export type MarkedBookmark = Bookmark & { mark: string };

interface KeptPiece extends ChunkPiece {
  conversation: Conversation;
  /** The first piece of a chunk has it. */
  before?: ChunkPiece[];
}

/**
 * How far one transcript has been read, as the folder's ledger has it.
 *
 * A chunk is either done or kept. A kept chunk is one whose extraction was partial or failed: its masked text is stored,
 * and is the first thing that the next extraction reads. So no message is passed over, even if the log is rotated.
 */
export class TranscriptCursor {
  /** With `startsAgain`, only what this run has read counts as read. */
  constructor(
    private readonly database: Sqlite,
    private readonly transcript: string,
    private readonly run: string,
    private readonly startsAgain: boolean,
  ) {}

  endsChunk(digest: string): boolean {
    const end = this.database.get<{ run: string }>("select run from chunk_ends where digest = ?", digest);
    return end !== undefined && (!this.startsAgain || end.run === this.run);
  }

  markEnd(digest: string): void {
    this.database.run("insert or replace into chunk_ends (digest, run) values (?, ?)", digest, this.run);
  }

  isDone({ pieces }: Chunk): boolean {
    const digest = pieces.at(-1)?.digest ?? "";
    return this.endsChunk(digest) && !this.database.get("select 1 from kept where digest = ?", digest);
  }

  /** Call it under the folder's lock, in the transaction that records the chunk's changes. */
  pass({ conversation, before, pieces }: Chunk, state: "done" | "kept"): void {
    const { database, transcript } = this;
    this.markEnd(pieces.at(-1)?.digest ?? "");
    for (const piece of pieces) {
      if (state === "done") database.run("delete from kept where digest = ?", piece.digest);
      else {
        const kept: KeptPiece = { ...piece, conversation, before: piece === pieces[0] ? before : undefined };
        database.run(
          "insert or ignore into kept (digest, transcript, conversation_id, data) values (?, ?, ?, ?)",
          ...[piece.digest, transcript, conversation.id ?? null, JSON.stringify(kept)],
        );
      }
    }
  }

  /** The chunks kept from this transcript or, given a conversation's id, from that conversation in any file. */
  *kept(size: number, conversationId?: string): Generator<Chunk> {
    if (this.startsAgain) return;
    const sql = `select data from kept where ${conversationId ? "conversation_id" : "transcript"} = ? order by seq`;
    const rows = this.database.all<{ data: string }>(sql, conversationId ?? this.transcript);
    const runs: Chunk[] = [];
    for (const { data } of rows) {
      const { conversation, before = [], ...piece }: KeptPiece = JSON.parse(data);
      const last = runs.at(-1);
      const isSame = JSON.stringify(last?.conversation) === JSON.stringify(conversation);
      if (last && isSame && piece.index >= (last.pieces.at(-1)?.index ?? 0)) last.pieces.push(piece);
      else runs.push({ conversation, before, pieces: [piece] });
    }
    for (let { conversation, before, pieces: left } of runs) {
      while (left.length) {
        const pieces = takeChunk(left, size);
        yield { conversation, before: tailOf(before, size), pieces, isRetry: true };
        before = [...before, ...pieces];
      }
    }
  }

  dropKept(conversationId: string): void {
    this.database.run("delete from kept where conversation_id = ?", conversationId);
  }

  get bookmark(): MarkedBookmark | undefined {
    const data = this.startsAgain ? undefined : this.row()?.data;
    return data ? JSON.parse(data) : undefined;
  }

  saveBookmark(bookmark: MarkedBookmark): void {
    const sql = "insert into bookmarks (transcript, data) values (?, ?) on conflict do update set data = excluded.data";
    this.database.run(sql, this.transcript, JSON.stringify(bookmark));
  }

  /** Whether the last extraction left nothing of the file but what it kept. */
  get reachedEnd(): boolean {
    return Boolean(this.row()?.reached_end);
  }

  set reachedEnd(value: boolean) {
    if (value === this.reachedEnd) return;
    const sql = `insert into bookmarks (transcript, reached_end) values (?, ?)
      on conflict do update set reached_end = excluded.reached_end`;
    this.database.run(sql, this.transcript, Number(value));
  }

  private row() {
    type Row = { data: string | null; reached_end: number };
    return this.database.get<Row>("select data, reached_end from bookmarks where transcript = ?", this.transcript);
  }
}
