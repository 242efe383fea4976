import { existsSync, statSync } from "node:fs";
import type { Json } from "../../base/json.js";
import { type Bookmark, type Chunk, Chunker, type ChunkerOptions } from "../../transcripts/chunks.js";
import type { TranscriptEntry } from "../../transcripts/entries.js";
import { leadIn } from "../../transcripts/lead-in.js";
import type { TextFile } from "../../transcripts/lines.js";
import { checkedEntries, readFile, withTextFile } from "../../transcripts/read-file.js";
import { readJson } from "../../transcripts/records.js";
import { readTextChat } from "../../transcripts/text-chat.js";
import { projectAt } from "../project.js";
import type { TranscriptCursor } from "./cursor.js";
import { excludedBy, type Selection, selects, type Verdict, verdictsOn } from "./selection.js";

export interface ReadingOptions extends Selection {
  /** The file's path, or the name of `content`. */
  name: string;
  content?: unknown;
  /** For a conversation that names none. */
  project?: string;
  cursor: TranscriptCursor;
  size: number;
  secrets: readonly string[];
  signal?: AbortSignal;
  dryRun?: boolean;
  skipBroken?: boolean;
}

type Entries = AsyncIterable<TranscriptEntry> | TranscriptEntry[];

/** What is still to be extracted from one transcript: of each conversation, first what was kept, then what is new. */
export class UnreadChunks {
  /** The first part that could not be read, and how many there were. */
  problems: { first: string; count: number } | undefined;
  hasHalfWrittenLine = false;
  /** Conversations that were not selected, or that their owner marked as not to be remembered. */
  leftOut = 0;
  private verdicts: Verdict[] = [];
  /** A kept chunk that has a conversation's id waits for that conversation, which may have been made private since. */
  private kept: Chunk[] = [];

  constructor(private readonly options: ReadingOptions) {}

  /** Asking for the next chunk says that the one before has been dealt with. Throws if the transcript is unreadable. */
  async *[Symbol.asyncIterator](): AsyncGenerator<Chunk> {
    const { options } = this;
    const { name, content, cursor, size } = options;
    const isSelected = ({ conversation: { about, project } }: Chunk) => !excludedBy(options, name, about, project);
    const kept = [...cursor.kept(size)];
    this.kept = kept.filter(isSelected);
    const isGone = content === undefined && !existsSync(name);
    yield* this.takeKept(({ conversation }) => isGone || !conversation.id);
    if (content !== undefined) {
      const entries = entriesOf(content);
      await this.select(() => entries, Date.now());
      yield* this.chunksOf(entries);
    } else if (!isGone || !kept.length || !cursor.reachedEnd)
      yield* withTextFile(name, (file) => this.chunksOfFile(file));
    yield* this.takeKept(() => true);
  }

  private takeKept(isDue: (chunk: Chunk) => boolean): Chunk[] {
    const due = this.kept.filter(isDue);
    this.kept = this.kept.filter((chunk) => !isDue(chunk));
    return due.map((chunk) => this.placed(chunk));
  }

  private placed(chunk: Chunk): Chunk {
    const { project = this.options.project } = chunk.conversation;
    return { ...chunk, conversation: { ...chunk.conversation, project } };
  }

  /** A conversation's date and projects are known only at its end, so a selection costs a reading of its own. */
  private async select(entries: () => Entries, changedAt: number): Promise<void> {
    const { options } = this;
    if (selects(options)) this.verdicts = await verdictsOn(entries(), options, { name: options.name, changedAt });
    this.leftOut += this.verdicts.filter(({ leftOutBy, hasMessages }) => leftOutBy && hasMessages).length;
  }

  private async *chunksOfFile(file: TextFile): AsyncGenerator<Chunk> {
    const { name, cursor, dryRun, skipBroken } = this.options;
    await this.select(() => readFile(file, name), statSync(name).mtimeMs);
    const stored = cursor.bookmark;
    const holds = stored && stored.offset <= file.size && stored.mark === (await file.markAt(stored.offset));
    // Verdicts are counted from the start of the file.
    const from = holds && !this.leftOut ? stored : undefined;
    if (!this.leftOut) this.verdicts = [];
    const start = from && { from, leadIn: from.offset < file.size ? await leadIn(file, name, from) : undefined };
    yield* this.chunksOf(readFile(file, name, from), start, async (bookmark) => {
      // The bookmark stays before a line that could not be read, which is thus reported until it is mended or skipped.
      if (dryRun || this.leftOut || (this.problems && !skipBroken)) return;
      cursor.saveBookmark({ ...bookmark, mark: await file.markAt(bookmark.offset) });
    });
  }

  private async *chunksOf(
    entries: Entries,
    start?: Pick<ChunkerOptions, "from" | "leadIn">,
    onPassed?: (bookmark: Bookmark) => Promise<void>,
  ): AsyncGenerator<Chunk> {
    const { name: transcript, cursor, size, secrets, signal } = this.options;
    const endsChunk = (digest: string) => cursor.endsChunk(digest);
    const chunker = new Chunker({ transcript, size, secrets, ...start, endsChunk, projectAt });
    let count = 0;
    let isLeftOut = Boolean(this.verdicts[0]?.leftOutBy);
    for await (const entry of entries) {
      signal?.throwIfAborted();
      if (entry.type === "half_written_line") this.hasHalfWrittenLine = true;
      else if (entry.type === "problem") this.report(entry.message, chunker.digestOfProblem(entry.message));
      else if (!isLeftOut || !("parts" in entry)) {
        for (const chunk of chunker.add(entry)) {
          yield this.placed(chunk);
          if (chunker.bookmark) await onPassed?.(chunker.bookmark);
        }
      }
      if (entry.type !== "conversation") continue;
      const isUnselected = Boolean(this.verdicts[++count]?.leftOutBy);
      isLeftOut = isUnselected || Boolean(entry.isPrivate);
      if (entry.isPrivate && !isUnselected) this.leftOut++;
      if (entry.id) yield* this.keptOf(entry.id, isLeftOut, entry.isPrivate);
    }
    for (const chunk of chunker.flush()) yield this.placed(chunk);
    if (chunker.bookmark) await onPassed?.(chunker.bookmark);
  }

  /** One that was skipped counts as a chunk that has been read, since not every transcript has a bookmark to pass it. */
  private report(message: string, digest: string): void {
    const { cursor, skipBroken, dryRun } = this.options;
    if (cursor.endsChunk(digest)) return;
    this.problems = { first: this.problems?.first ?? message, count: (this.problems?.count ?? 0) + 1 };
    if (skipBroken && !dryRun) cursor.markEnd(digest);
  }

  private keptOf(id: string, isLeftOut: boolean, isPrivate = false): Chunk[] {
    const { cursor, size, dryRun } = this.options;
    this.takeKept(({ conversation }) => conversation.id === id);
    if (isPrivate && !dryRun) cursor.dropKept(id);
    return isLeftOut ? [] : [...cursor.kept(size, id)].map((chunk) => this.placed(chunk));
  }
}

function entriesOf(content: unknown): TranscriptEntry[] {
  if (typeof content === "string") return checkedEntries(readTextChat(content.replace(/\r\n?/g, "\n")));
  const value: Json = JSON.parse(JSON.stringify(content));
  return checkedEntries(readJson(value), value);
}
