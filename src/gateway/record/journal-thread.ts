import { Worker } from "node:worker_threads";
import { packagePath } from "../../agent/own-package.js";
import { messageOf, UsageError } from "../../recovery/usage-error.js";
import { Backlog } from "./backlog.js";
import type { PackedEntry, RequestJournal } from "./entry.js";

export interface StoreOptions {
  /** A `postgres://` URL. Without one, the journal is the SQLite file. */
  store?: string;
  /** How long the gateway's runs are kept. Without it, for ever. */
  retentionMs?: number;
  /** How long the metrics and a shutdown wait for a store that stores nothing and says nothing. */
  patienceMs?: number;
}

export interface Question {
  serial: number;
  entries: PackedEntry[];
  action?: "metrics" | "close";
}

export type Answer = { warning: string } | { serial: number; text?: string; error?: string; code?: string };

const BATCH_MS = 50;
const PATIENCE_MS = 10_000;

/**
 * The journal on a thread of its own. SQLite blocks while it writes, and for as long as another process holds its lock,
 * and no stream should wait for either.
 */
export class JournalThread implements RequestJournal {
  private readonly worker: Worker;
  private readonly ended: Promise<unknown>;
  private readonly backlog: Backlog;
  private readonly waiting = new Map<number, { resolve(text: string): void; reject(error: Error): void }>();
  /** The timers that every word from the store puts back. */
  private readonly silences = new Set<NodeJS.Timeout>();
  private entries: PackedEntry[] = [];
  private timer: NodeJS.Timeout | undefined;
  private serial = 0;
  private counting: Promise<string> | undefined;
  private crash: Error | undefined;

  private constructor(
    private readonly options: StoreOptions,
    private readonly warn: (message: string) => void,
  ) {
    this.backlog = new Backlog(warn);
    this.worker = new Worker(packagePath("dist/gateway/record/journal-worker.js"), {
      workerData: options,
      resourceLimits: { maxYoungGenerationSizeMb: 4 },
    });
    this.ended = new Promise((resolve) => this.worker.on("exit", resolve));
    this.worker.on("message", (answer: Answer) => this.take(answer));
    this.worker.on("error", (error) => {
      this.crash = error;
      for (const serial of this.waiting.keys()) this.take({ serial, error: messageOf(error) });
    });
  }

  /** Resolves once the journal is open. */
  static async open(options: StoreOptions, warn: (message: string) => void): Promise<JournalThread> {
    const thread = new JournalThread(options, warn);
    await thread.ask().catch(async (error: unknown) => {
      await thread.quit();
      throw error;
    });
    return thread;
  }

  write(entry: PackedEntry): void {
    if (!this.backlog.add(entry)) return;
    this.entries.push(entry);
    this.timer ??= setTimeout(() => {
      this.ask().catch((error: unknown) => this.warn(`requests could not be recorded: ${messageOf(error)}`));
    }, BATCH_MS);
  }

  /** Those who ask at one time share an answer, so that questions do not pile up before a frozen store. */
  metrics(): Promise<string> {
    this.counting ??= this.ask("metrics").finally(() => {
      this.counting = undefined;
    });
    return this.unlessSilent(this.counting);
  }

  async close(): Promise<void> {
    await this.unlessSilent(this.ask("close")).catch((error: unknown) =>
      this.warn(`the last requests may not be recorded: ${messageOf(error)}`),
    );
    await this.quit();
  }

  /** The thread ends itself, because terminating it inside a call of SQLite aborts the whole process. */
  private async quit(): Promise<void> {
    this.worker.postMessage("quit");
    await this.ended;
  }

  /** A store that is working through a backlog is waited for. */
  private unlessSilent(answer: Promise<string>): Promise<string> {
    const { patienceMs = PATIENCE_MS } = this.options;
    return new Promise((resolve, reject) => {
      const timer = setTimeout(() => {
        stop();
        reject(new Error(`the store has not answered for ${patienceMs / 1000} s`));
      }, patienceMs);
      const stop = () => {
        clearTimeout(timer);
        this.silences.delete(timer);
      };
      this.silences.add(timer);
      answer.finally(stop).then(resolve, reject);
    });
  }

  private async ask(action?: Question["action"]): Promise<string> {
    const question: Question = { serial: this.serial++, entries: this.entries, action };
    clearTimeout(this.timer);
    [this.entries, this.timer] = [[], undefined];
    try {
      if (this.crash) throw this.crash;
      this.worker.postMessage(question);
      return await new Promise<string>((resolve, reject) => this.waiting.set(question.serial, { resolve, reject }));
    } finally {
      this.backlog.remove(question.entries);
    }
  }

  private take(answer: Answer): void {
    for (const timer of this.silences) timer.refresh();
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
