import { existsSync } from "node:fs";
import type { Json } from "../../base/json.js";
import { type Bookmark, type Chunk, Chunker } from "../../transcripts/chunks.js";
import type { TranscriptEntry } from "../../transcripts/entries.js";
import type { TextFile } from "../../transcripts/lines.js";
import { checkedEntries, readFile, withTextFile } from "../../transcripts/read-file.js";
import { readJson } from "../../transcripts/records.js";
import { readTextChat } from "../../transcripts/text-chat.js";
import type { TranscriptCursor } from "./cursor.js";

export interface ReadingOptions {
  /** The file's path, or the name of `content`. */
  name: string;
  content?: unknown;
  cursor: TranscriptCursor;
  size: number;
  secrets: readonly string[];
  signal?: AbortSignal;
  dryRun?: boolean;
  skipBroken?: boolean;
}

/** What is still to be extracted from one transcript: first what was kept, then what is new. */
export class UnreadChunks {
  /** The first part that could not be read, and how many there were. */
  problems: { first: string; count: number } | undefined;
  hasHalfWrittenLine = false;

  constructor(private readonly options: ReadingOptions) {}

  /** Asking for the next chunk says that the one before has been dealt with. Throws if the transcript is unreadable. */
  async *[Symbol.asyncIterator](): AsyncGenerator<Chunk> {
    const { name, content, cursor, size } = this.options;
    const kept = [...cursor.kept(size)];
    yield* kept;
    if (content !== undefined) return yield* this.chunksOf(checkedEntries(entriesOf(content)));
    if (kept.length && cursor.reachedEnd && !existsSync(name)) return;
    yield* withTextFile(name, (file) => this.chunksOfFile(file));
  }

  private async *chunksOfFile(file: TextFile): AsyncGenerator<Chunk> {
    const { name, cursor, dryRun, skipBroken } = this.options;
    const stored = cursor.bookmark;
    const holds = stored && stored.offset <= file.size && stored.mark === (await file.markAt(stored.offset));
    const from = holds ? stored : undefined;
    yield* this.chunksOf(readFile(file, name, from), from, async (bookmark) => {
      // The bookmark stays before a line that could not be read, which is thus reported until it is mended or skipped.
      if (dryRun || (this.problems && !skipBroken)) return;
      cursor.saveBookmark({ ...bookmark, mark: await file.markAt(bookmark.offset) });
    });
  }

  private async *chunksOf(
    entries: AsyncIterable<TranscriptEntry> | TranscriptEntry[],
    from?: Bookmark,
    onPassed?: (bookmark: Bookmark) => Promise<void>,
  ): AsyncGenerator<Chunk> {
    const { name: transcript, cursor, size, secrets, signal } = this.options;
    const chunker = new Chunker({ transcript, size, secrets, from, endsChunk: (digest) => cursor.endsChunk(digest) });
    for await (const entry of entries) {
      signal?.throwIfAborted();
      if (entry.type === "half_written_line") this.hasHalfWrittenLine = true;
      else if (entry.type === "problem") {
        this.problems = { first: this.problems?.first ?? entry.message, count: (this.problems?.count ?? 0) + 1 };
      } else {
        for (const chunk of chunker.add(entry)) {
          yield chunk;
          if (chunker.bookmark) await onPassed?.(chunker.bookmark);
        }
        if (entry.type === "conversation" && entry.id) yield* cursor.kept(size, entry.id);
      }
    }
    yield* chunker.flush();
    if (chunker.bookmark) await onPassed?.(chunker.bookmark);
  }
}

function entriesOf(content: unknown): TranscriptEntry[] | undefined {
  if (typeof content === "string") return readTextChat(content.replace(/\r\n?/g, "\n"));
  return readJson(JSON.parse(JSON.stringify(content)) as Json);
}
