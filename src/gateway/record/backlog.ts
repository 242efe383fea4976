import type { PackedEntry } from "./entry.js";

const MAX_BYTES = 128 * 1024 * 1024;
/** About what an entry takes up besides its own bytes, while it waits for the store. */
const BYTES_AN_ENTRY = 2048;

const sizeOf = ({ bytes }: PackedEntry): number => bytes.byteLength + BYTES_AN_ENTRY;

/** Bounds the memory of what the store has yet to take. A request is let in whole, or not at all. */
export class Backlog {
  private bytes = 0;
  private leftOut = 0;
  private readonly begun = new Set<string>();

  constructor(
    private readonly warn: (message: string) => void,
    private readonly maxBytes = MAX_BYTES,
  ) {}

  /** Whether the entry is to be stored. If so, it counts until it is removed. */
  add(entry: PackedEntry): boolean {
    if (entry.type === "begin" && this.hasRoom()) this.begun.add(entry.id);
    if (!this.begun.has(entry.id)) return false;
    if (entry.type === "end") this.begun.delete(entry.id);
    this.bytes += sizeOf(entry);
    return true;
  }

  remove(entries: readonly PackedEntry[]): void {
    for (const entry of entries) this.bytes -= sizeOf(entry);
    if (!this.leftOut || this.bytes > this.maxBytes / 2) return;
    this.warn(`the journal has caught up. Requests that were not recorded: ${this.leftOut}`);
    this.leftOut = 0;
  }

  private hasRoom(): boolean {
    if (!this.leftOut && this.bytes <= this.maxBytes) return true;
    if (!this.leftOut++) this.warn("the journal is too far behind, so requests are not being recorded");
    return false;
  }
}
