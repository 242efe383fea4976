/**
 * Divides a transcript into chunks, and leaves out what has been read before.
 *
 * Every message has a digest of itself and all before it, and the ledger holds the digest at which each chunk ended.
 * A conversation is therefore taken up after the last chunk that it still begins with, whether its file was appended
 * to, written anew or saved in another encoding. A bookmark only saves reading a log up to there.
 */

import { createHash } from "node:crypto";
import { clip, clipMiddle } from "../base/clip.js";
import { redact, redactEscaped } from "../journal/redact.js";
import type { Conversation, LogLine, TranscriptEntry, TranscriptPlace, Utterance } from "./entries.js";

/** A message, or a part of a long one, with its secrets masked. */
export interface ChunkPiece extends Pick<Utterance, "role" | "speaker" | "text" | "time"> {
  index: number;
  digest: string;
  /** It carries on the text of the piece before. */
  continues?: boolean;
}

export interface Bookmark extends TranscriptPlace {
  index: number;
  digest: string;
}

export interface Chunk {
  conversation: Conversation;
  /** The end of what has been read already, without which a "yes" would mean nothing. */
  before: ChunkPiece[];
  pieces: ChunkPiece[];
  /** It broke before, and later chunks may have been read since. */
  isRetry?: boolean;
}

export const CHUNK_BYTES = { least: 2000, usual: 48_000, most: 200_000 };
/** Fixed, so that a piece has the same digest whatever the size of a chunk. */
const PIECE_LENGTH = 2000;
const TOOL_TEXT_LENGTH = 1500;
const FRAME_BYTES = 64;
const MAX_BEFORE_BYTES = 4000;
/** What these return is memory already, and would be learned again. An MCP client puts a prefix on their names. */
const RECALLING_TOOL = /(?:search|read)_memory$/;

const sizeOf = ({ text }: ChunkPiece): number => Buffer.byteLength(text) + FRAME_BYTES;
const digestOf = (...values: unknown[]): string =>
  createHash("sha256").update(JSON.stringify(values)).digest("base64url").slice(0, 22);

/** Takes up to `size` bytes off the front of `pieces`, and ends between messages if that leaves half of it. */
export function takeChunk<Item extends ChunkPiece>(pieces: Item[], size: number): Item[] {
  let [count, bytes, boundary] = [0, 0, 0];
  for (const piece of pieces) {
    if (!piece.continues && bytes >= size / 2) boundary = count;
    bytes += sizeOf(piece);
    if (count && bytes > size) return pieces.splice(0, boundary || count);
    count++;
  }
  return pieces.splice(0);
}

/** What a chunk of `size` is shown of the `pieces` before it: the last, and the latest of those that are no tool's. */
export function tailOf(pieces: ChunkPiece[], size: number): ChunkPiece[] {
  const tail: ChunkPiece[] = [];
  let room = Math.min(MAX_BEFORE_BYTES, size / 4);
  for (const piece of pieces.toReversed()) {
    if (tail.length && piece.role.startsWith("tool")) continue;
    const share = piece.role.startsWith("tool") ? room / 4 : room;
    if (share < 2 * FRAME_BYTES) break;
    const length = Math.floor((piece.text.length * (share - FRAME_BYTES)) / (sizeOf(piece) - FRAME_BYTES));
    const end = length < piece.text.length && `…${piece.text.slice(-length).replace(/^[\udc00-\udfff]/, "")}`;
    tail.unshift(end ? { ...piece, text: end, continues: false } : piece);
    room -= Math.min(share, sizeOf(piece));
  }
  return tail;
}

function slicesOf(text: string): string[] {
  const slices: string[] = [];
  for (let from = 0; from < text.length; ) {
    const end = from + PIECE_LENGTH - ((text.codePointAt(from + PIECE_LENGTH - 1) ?? 0) > 0xffff ? 1 : 0);
    slices.push(text.slice(from, end));
    from = end;
  }
  return slices;
}

export interface ChunkerOptions {
  transcript: string;
  size: number;
  secrets: readonly string[];
  endsChunk(digest: string): boolean;
  /** One name for a project, whichever of its folders the agent was in. */
  projectAt(folder: string): string;
  from?: Bookmark;
  /** Some of the entries before `from`, the last ones among them. */
  leadIn?: TranscriptEntry[];
}

export class Chunker {
  private conversation: Conversation = {};
  private index: number;
  private digest: string;
  private pending: (ChunkPiece & { bookmark?: Bookmark })[] = [];
  private pendingBytes = 0;
  private before: ChunkPiece[] = [];
  /** How often each added part has come since the digest last moved, so that equal ones are told apart. */
  private readonly repeats = new Map<string, number>();
  private readonly recallingCalls = new Set<string | undefined>();
  /** The last place in the log that has nothing pending before it. */
  bookmark: Bookmark | undefined;

  constructor(private readonly options: ChunkerOptions) {
    const { from, leadIn, ...rest } = options;
    this.index = from?.index ?? 0;
    this.digest = from?.digest ?? digestOf(options.transcript);
    if (!leadIn) return;
    const earlier = new Chunker({ ...rest, endsChunk: () => true });
    for (const entry of leadIn) if ("parts" in entry || entry.type === "conversation") Array.from(earlier.add(entry));
    this.conversation = earlier.conversation;
    this.recallingCalls = earlier.recallingCalls;
    this.before = earlier.before.map((piece) => ({ ...piece, index: piece.index + this.index - earlier.index }));
  }

  *add(entry: Exclude<TranscriptEntry, { type: "problem" | "half_written_line" }>): Generator<Chunk> {
    if ("parts" in entry) {
      this.enter(entry.project);
      return yield* this.addParts(entry, entry.type === "message" ? this.index++ : Math.max(0, this.index - 1));
    }
    if (entry.type === "place") {
      const bookmark = { offset: entry.offset, line: entry.line, index: this.index, digest: this.digest };
      (this.pending.at(-1) ?? this).bookmark = bookmark;
      return;
    }
    yield* this.flush();
    const [name, about, time] = [entry.name, entry.about, entry.time].map((text) => text && this.label(text));
    this.conversation = { id: entry.id, name, about, time };
    this.enter(entry.project);
    this.repeats.clear();
    [this.index, this.digest, this.before] = [0, digestOf(entry.id ?? this.options.transcript), []];
  }

  *flush(downTo = 0): Generator<Chunk> {
    while (this.pendingBytes > downTo) {
      const taken = takeChunk(this.pending, this.options.size);
      this.pendingBytes -= taken.reduce((sum, piece) => sum + sizeOf(piece), 0);
      this.bookmark = taken.findLast((piece) => piece.bookmark)?.bookmark ?? this.bookmark;
      const pieces = taken.map(({ bookmark, ...piece }) => piece);
      const { conversation, before } = this;
      this.pass(pieces);
      yield { conversation, before, pieces };
    }
  }

  private pass(pieces: ChunkPiece[]): void {
    this.before = tailOf([...this.before, ...pieces], this.options.size);
  }

  private enter(folder: string | undefined): void {
    if (!folder || this.conversation.project) return;
    this.conversation = { ...this.conversation, project: this.label(this.options.projectAt(folder)) };
  }

  /** A name for a part that cannot be read, which holds as long as all before it stays the same. */
  digestOfProblem(message: string): string {
    return digestOf(this.digest, message);
  }

  private nameOfAdded(...part: unknown[]): string {
    const name = digestOf(this.digest, ...part);
    const count = this.repeats.get(name) ?? 0;
    this.repeats.set(name, count + 1);
    return count ? `${name}+${count}` : name;
  }

  private label(text: string): string {
    return clip(redact(text, this.options.secrets), 300);
  }

  /** An event's parts are cited with the message before them. */
  private *addParts({ parts, time: lineTime }: LogLine, index: number): Generator<Chunk> {
    const chained = parts.filter(({ isAdded }) => !isAdded).map(({ role, text, time }) => ({ role, text, time }));
    if (chained.length) {
      this.digest = digestOf(this.digest, chained);
      this.repeats.clear();
    }
    let part = 0;
    for (const { role, speaker, text, time, isAdded, isInjected, call, result } of parts) {
      if (call?.id && RECALLING_TOOL.test(call.name)) this.recallingCalls.add(call.id);
      const isShown = !isInjected && !this.recallingCalls.delete(result?.id);
      const name = isAdded ? this.nameOfAdded(role, text, time) : `${this.digest}.${part++}`;
      // Masked before it is cut, since half a secret would not be known for one.
      const { secrets } = this.options;
      const isTools = role === "tool" || role === "tool_call";
      const shown = isTools ? clipMiddle(redactEscaped(text, secrets), TOOL_TEXT_LENGTH) : redact(text, secrets);
      for (const [slice, words] of slicesOf(shown).entries()) {
        const piece = {
          index,
          digest: `${name}.${slice}`,
          role: clip(role, 50),
          speaker: speaker && this.label(speaker),
          text: words,
          time: time ?? (lineTime && this.label(lineTime)),
          continues: slice > 0,
        };
        if (isShown) {
          this.pending.push(piece);
          this.pendingBytes += sizeOf(piece);
        }
        // A chunk of an earlier release may have ended in a piece that is no longer shown.
        if (this.options.endsChunk(piece.digest)) {
          this.pass(this.pending.map(({ bookmark, ...passed }) => passed));
          [this.pending, this.pendingBytes] = [[], 0];
        }
        // An earlier extraction may have used larger chunks, so as much as the largest is held back.
        yield* this.flush(CHUNK_BYTES.most);
      }
    }
  }
}
