/** What a command prints: both ends for the model, and the whole in a file. */
import { createHash, randomBytes } from "node:crypto";
import { closeSync, mkdirSync, openSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { messageOf } from "../base/errors.js";

const KEPT_AT_EACH_END = 12_000;
const MAX_LOG_MIB = 16;

export interface CommandResult {
  /** Both streams as they were written, without the middle if there was too much. */
  output: string;
  succeeded: boolean;
  /** Such as "exit code 1" or "timed out after 60 s". */
  ending: string;
  /** What the output does not say: where the rest of it is, or that a background process has ended. */
  notes: string[];
  /** The hosts that the sandbox refused. */
  blocked?: string[];
}

export const aboutBlocked = (hosts: readonly string[]): string =>
  `The sandbox blocked ${hosts.join(", ")}. The user can allow that with ${hosts.map((host) => `--allow-host ${host}`).join(" ")}`;

/** The output of a result, and then each of its notes on a line. */
export function withNotes({ output, notes, blocked }: CommandResult): string {
  const lines = [...notes, ...(blocked?.length ? [aboutBlocked(blocked)] : [])].map((note) => `[${note}]\n`);
  return output + (lines.length && output && !output.endsWith("\n") ? "\n" : "") + lines.join("");
}

/** Keeps both ends of a stream of any length: a command says what it is doing first, and what went wrong last. */
export class HeadAndTail {
  private head = "";
  private tail = "";
  private length = 0;

  add(text: string): void {
    const room = KEPT_AT_EACH_END - this.head.length;
    this.length += text.length;
    this.head += text.slice(0, room);
    this.tail = (this.tail + text.slice(room)).slice(-KEPT_AT_EACH_END);
  }

  hasRoomFor(text: string): boolean {
    return this.length + text.length <= 2 * KEPT_AT_EACH_END;
  }

  text(): string {
    const missing = this.length - this.head.length - this.tail.length;
    const joined = missing ? `${this.head}\n[${missing} characters left out]\n${this.tail}` : this.head + this.tail;
    return joined.replace(/\p{Cs}/gu, "");
  }
}

/**
 * A file of output, in a folder where commands can plant links. So it lies directly in that folder, is created anew,
 * and is written only through its descriptor. A failure to write does not fail the command: `whereabouts` tells of it.
 */
export class Log {
  private path: string;
  private descriptor: number | undefined;
  private room = MAX_LOG_MIB * 2 ** 20;
  private problem: string | undefined;
  private readonly hash = createHash("sha256");

  constructor(folder: string) {
    this.path = join(folder, `output-${randomBytes(4).toString("hex")}.log`);
    this.attempt(() => {
      mkdirSync(folder, { recursive: true });
      this.descriptor = openSync(this.path, "wx", 0o600);
    });
  }

  add(text: string): void {
    const { descriptor } = this;
    if (descriptor === undefined || this.room < 0) return;
    const bytes = Buffer.from(text);
    // Decoding drops a character that the cut has split.
    const fitting = () => new TextDecoder().decode(bytes.subarray(0, this.room), { stream: true });
    const kept = bytes.length > this.room ? `${fitting()}\n[Only the first ${MAX_LOG_MIB} MiB are kept.]\n` : bytes;
    this.room -= bytes.length;
    this.hash.update(kept);
    this.attempt(() => writeFileSync(descriptor, kept));
  }

  close(): void {
    const { descriptor } = this;
    this.descriptor = undefined;
    if (descriptor !== undefined) this.attempt(() => closeSync(descriptor));
  }

  /** Equal output then gives an equal result, which is how a model that repeats itself is noticed. */
  nameAfterContent(): void {
    const path = join(dirname(this.path), `output-${this.hash.digest("hex").slice(0, 12)}.log`);
    this.attempt(() => renameSync(this.path, path));
    this.path = path;
  }

  whereabouts(): string {
    if (this.problem) return `The whole output could not be kept: ${this.problem}`;
    return `${this.room < 0 ? `The first ${MAX_LOG_MIB} MiB of output are` : "The whole output is"} in ${this.path}`;
  }

  private attempt(step: () => void): void {
    try {
      step();
    } catch (error) {
      this.problem ??= messageOf(error);
    }
  }
}
