import type { TranscriptEntry, TranscriptPlace } from "./entries.js";
import type { TextFile } from "./lines.js";
import { readFile } from "./read-file.js";

const BYTES_AT_EACH_END = 256 * 1024;

/**
 * What a reader that starts at `place` has to know of the log before it: the first lines, which name the project, and
 * the last ones. The middle of a long log is not read.
 */
export async function leadIn(file: TextFile, path: string, { offset }: TranscriptPlace): Promise<TranscriptEntry[]> {
  async function between(from: number, to: number): Promise<TranscriptEntry[]> {
    const entries: TranscriptEntry[] = [];
    // A start in the middle of a line makes a problem of that line, which is dropped like any other.
    for await (const entry of readFile(file, path, { offset: from, line: 1 })) {
      if (entry.type === "place" && entry.offset >= to) break;
      if (entry.type !== "problem") entries.push(entry);
    }
    return entries;
  }
  if (offset <= 2 * BYTES_AT_EACH_END) return between(0, offset);
  const head = await between(0, BYTES_AT_EACH_END);
  const setting = head.map((entry) => ("parts" in entry ? { ...entry, parts: [] } : entry));
  return [...setting, ...(await between(offset - BYTES_AT_EACH_END, offset))];
}
