import { Worker } from "node:worker_threads";
import { packagePath } from "../../agent/own-package.js";
import { messageOf, UsageError } from "../../recovery/usage-error.js";
import type { Entry, RequestJournal } from "./journal-writer.js";

export interface Question {
  serial: number;
  entries: Entry[];
  action?: "metrics" | "close";
}

export type Answer = { warning: string } | { serial: number; text?: string; error?: string; code?: string };

const BATCH_MS = 50;
/** Past this many entries that the journal has yet to store, new requests go unrecorded, so that memory stays bounded. */
const MAX_BACKLOG = 100_000;

/**
 * The journal on a thread of its own. SQLite blocks while it writes, and for as long as another process holds its lock,
 * and no stream should wait for either.
 */
export class JournalThread implements RequestJournal {
  private readonly worker = new Worker(packagePath("dist/gateway/record/journal-worker.js"), {
    resourceLimits: { maxYoungGenerationSizeMb: 4 },
  });
  private readonly waiting = new Map<number, { resolve(text: string): void; reject(error: Error): void }>();
  private entries: Entry[] = [];
  private timer: NodeJS.Timeout | undefined;
  private serial = 0;
  private backlog = 0;
  private isDropping = false;
  private crash: Error | undefined;

  private constructor(private readonly warn: (message: string) => void) {
    this.worker.on("message", (answer: Answer) => this.take(answer));
    this.worker.on("error", (error) => {
      this.crash = error;
      for (const serial of this.waiting.keys()) this.take({ serial, error: messageOf(error) });
    });
  }

  /** Resolves once the journal is open. */
  static async open(warn: (message: string) => void): Promise<JournalThread> {
    const thread = new JournalThread(warn);
    await thread.ask().catch(async (error: unknown) => {
      await thread.worker.terminate();
      throw error;
    });
    return thread;
  }

  write(entry: Entry): void {
    if (entry.type === "begin") {
      const isBehind = this.backlog > MAX_BACKLOG;
      if (isBehind && !this.isDropping) this.warn("the journal is too far behind, so requests are not being recorded");
      this.isDropping = isBehind;
      if (isBehind) return;
    }
    this.entries.push(entry);
    this.timer ??= setTimeout(() => {
      this.ask().catch((error: unknown) => this.warn(`requests could not be recorded: ${messageOf(error)}`));
    }, BATCH_MS);
  }

  metrics(): Promise<string> {
    return this.ask("metrics");
  }

  async close(): Promise<void> {
    await this.ask("close").finally(() => this.worker.terminate());
  }

  private async ask(action?: Question["action"]): Promise<string> {
    const question: Question = { serial: this.serial++, entries: this.entries, action };
    const count = this.entries.length;
    clearTimeout(this.timer);
    [this.entries, this.timer] = [[], undefined];
    if (this.crash) throw this.crash;
    this.worker.postMessage(question);
    this.backlog += count;
    return new Promise<string>((resolve, reject) => this.waiting.set(question.serial, { resolve, reject })).finally(
      () => {
        this.backlog -= count;
      },
    );
  }

  private take(answer: Answer): void {
    if ("warning" in answer) {
      this.warn(answer.warning);
      return;
    }
    const { serial, text = "", error, code } = answer;
    const asker = this.waiting.get(serial);
    this.waiting.delete(serial);
    if (error === undefined) asker?.resolve(text);
    else asker?.reject(code ? new UsageError(code, error) : new Error(error));
  }
}
