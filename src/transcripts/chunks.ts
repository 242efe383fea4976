/**
 * Divides a transcript into chunks, and leaves out what has been read before.
 *
 * Every message has a digest of itself and all before it, and the ledger holds the digest at which each chunk ended.
 * A conversation is therefore taken up after the last chunk that it still begins with, whether its file was appended
 * to, written anew or saved in another encoding. A bookmark only saves reading a log up to there.
 */

import { createHash } from "node:crypto";
import { clip, clipMiddle } from "../base/clip.js";
import { redact } from "../journal/redact.js";
import type { Conversation, TranscriptEntry, TranscriptPlace, Utterance } from "./entries.js";

/** A message, or a part of a long one, with its secrets masked. */
export interface ChunkPiece extends Pick<Utterance, "role" | "text" | "time"> {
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
  pieces: ChunkPiece[];
}

export const CHUNK_BYTES = { least: 2000, usual: 48_000, most: 200_000 };
/** Fixed, so that a piece has the same digest whatever the size of a chunk. */
const PIECE_LENGTH = 2000;
const TOOL_TEXT_LENGTH = 1500;
const FRAME_BYTES = 64;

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
  from?: Bookmark;
}

export class Chunker {
  private conversation: Conversation = {};
  private index: number;
  private digest: string;
  private pending: (ChunkPiece & { bookmark?: Bookmark })[] = [];
  private pendingBytes = 0;
  /** The last place in the log that has nothing pending before it. */
  bookmark: Bookmark | undefined;

  constructor(private readonly options: ChunkerOptions) {
    this.index = options.from?.index ?? 0;
    this.digest = options.from?.digest ?? digestOf(options.transcript);
  }

  *add(entry: Exclude<TranscriptEntry, { type: "problem" | "half_written_line" }>): Generator<Chunk> {
    if ("parts" in entry)
      return yield* this.addParts(entry.parts, entry.type === "message" ? this.index++ : Math.max(0, this.index - 1));
    if (entry.type === "place") {
      const bookmark = { offset: entry.offset, line: entry.line, index: this.index, digest: this.digest };
      (this.pending.at(-1) ?? this).bookmark = bookmark;
      return;
    }
    yield* this.flush();
    const { id, name, about } = entry;
    this.conversation = { id, name: name && this.label(name), about: about && this.label(about) };
    [this.index, this.digest] = [0, digestOf(id ?? this.options.transcript)];
  }

  *flush(downTo = 0): Generator<Chunk> {
    while (this.pendingBytes > downTo) {
      const taken = takeChunk(this.pending, this.options.size);
      this.pendingBytes -= taken.reduce((sum, piece) => sum + sizeOf(piece), 0);
      this.bookmark = taken.findLast((piece) => piece.bookmark)?.bookmark ?? this.bookmark;
      const pieces = taken.map(({ bookmark, ...piece }) => piece);
      yield { conversation: this.conversation, pieces };
    }
  }

  private label(text: string): string {
    return clip(redact(text, this.options.secrets), 300);
  }

  /** An event's parts are cited with the message before them. */
  private *addParts(parts: Utterance[], index: number): Generator<Chunk> {
    const chained = parts.filter(({ isAdded }) => !isAdded).map(({ role, text, time }) => ({ role, text, time }));
    if (chained.length) this.digest = digestOf(this.digest, chained);
    let part = 0;
    for (const { role, text, time, isAdded, isInjected } of parts) {
      const name = isAdded ? digestOf(this.digest, role, text, time) : `${this.digest}.${part++}`;
      // Masked before it is cut, since half a secret would not be known for one.
      const masked = redact(text, this.options.secrets);
      const shown = role === "tool" || role === "tool_call" ? clipMiddle(masked, TOOL_TEXT_LENGTH) : masked;
      for (const [slice, words] of slicesOf(shown).entries()) {
        const piece = {
          index,
          digest: `${name}.${slice}`,
          role: clip(role, 50),
          text: words,
          time,
          continues: slice > 0,
        };
        if (!isInjected) {
          this.pending.push(piece);
          this.pendingBytes += sizeOf(piece);
        }
        // A chunk of an earlier release may have ended in a piece that is no longer shown.
        if (this.options.endsChunk(piece.digest)) [this.pending, this.pendingBytes] = [[], 0];
        // An earlier extraction may have used larger chunks, so as much as the largest is held back.
        yield* this.flush(CHUNK_BYTES.most);
      }
    }
  }
}
