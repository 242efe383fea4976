import { createHash } from "node:crypto";
import type { FileHandle } from "node:fs/promises";
import { type Encoding, encodingOf, NOT_TEXT, textIn } from "../base/text-file.js";
import type { TranscriptPlace } from "./entries.js";

export interface Line {
  /** Undefined for a line that has a `problem`. */
  text: string | undefined;
  /** Why it cannot be read. A line past the limit is never held in memory. */
  problem?: string;
  number: number;
  /** False for a last line that has no ending yet. */
  isEnded: boolean;
  next: TranscriptPlace;
}

export const START: TranscriptPlace = { offset: 0, line: 1 };
const MAX_LINE_BYTES = 32 * 1024 * 1024;
const BLOCK_BYTES = 256 * 1024;
const MARK_BYTES = 4096;

/** An open text file, up to the size that it had then. Places in it are in bytes, so they hold as it grows. */
export class TextFile {
  private readonly encoding: Encoding;

  constructor(
    private readonly handle: FileHandle,
    readonly size: number,
    private readonly head: Buffer,
  ) {
    this.encoding = encodingOf(head);
  }

  async bytes(from: number, length: number): Promise<Buffer> {
    const buffer = Buffer.allocUnsafe(Math.max(0, Math.min(length, this.size - from)));
    const { bytesRead } = await this.handle.read(buffer, 0, buffer.length, from);
    return buffer.subarray(0, bytesRead);
  }

  /** Tells a file that has grown since `offset` from one that was replaced, by its start and what precedes `offset`. */
  async markAt(offset: number): Promise<string> {
    const length = Math.min(offset, MARK_BYTES);
    const [head, tail] = [await this.bytes(0, length), await this.bytes(offset - length, length)];
    return createHash("sha256").update(head).update(tail).digest("base64url");
  }

  async *lines({ offset, line }: TranscriptPlace): AsyncGenerator<Line> {
    const ending = this.lineEnding();
    let held: Buffer[] = [];
    let length = 0;
    const take = (last: Buffer, next: TranscriptPlace, isEnded: boolean): Line => {
      const fits = length + last.length <= MAX_LINE_BYTES;
      const bytes = fits && (held.length ? Buffer.concat([...held, last]) : last);
      const text = bytes ? textIn(bytes, { encoding: this.encoding, isCut: !isEnded })?.trim() : undefined;
      const problem = text === undefined ? (fits ? NOT_TEXT : "is longer than the limit of 32 MiB") : undefined;
      [held, length] = [[], 0];
      return { text, problem, number: line++, isEnded, next };
    };
    for (
      let block = await this.bytes(offset, BLOCK_BYTES);
      block.length;
      block = await this.bytes(offset, BLOCK_BYTES)
    ) {
      let from = 0;
      for (let at = block.indexOf(ending); at >= 0; at = block.indexOf(ending, at + 1)) {
        // In UTF-16 the same two bytes may also be the halves of two neighbouring characters.
        if (at % ending.length) continue;
        const last = block.subarray(from, at);
        from = at + ending.length;
        yield take(last, { offset: offset + from, line: line + 1 }, true);
      }
      length += block.length - from;
      if (length > MAX_LINE_BYTES) held = [];
      else if (from < block.length) held.push(block.subarray(from));
      offset += block.length;
    }
    if (length) yield take(Buffer.alloc(0), { offset, line }, false);
  }

  private lineEnding(): Buffer {
    const start = textIn(this.head, { isCut: true, isVerbatim: true }) ?? "";
    const code = /\r[^\n]/.test(start) && !start.includes("\n") ? 0x0d : 0x0a;
    return Buffer.from({ "utf-8": [code], "utf-16le": [code, 0], "utf-16be": [0, code] }[this.encoding]);
  }
}
