import { Worker } from "node:worker_threads";
import { messageOf } from "../../base/errors.js";
import { packagePath } from "../../base/own-package.js";
import type { Answered } from "../../base/rpc.js";
import { Questions } from "../../base/rpc.js";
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

export interface JournalWork {
  entries: PackedEntry[];
  action?: "metrics" | "close";
}

export type JournalMessage = { warning: string } | Answered<string>;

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
  private readonly questions = new Questions<JournalWork, string>((asked) => this.worker.postMessage(asked));
  /** The timers that every word from the store puts back. */
  private readonly silences = new Set<NodeJS.Timeout>();
  private entries: PackedEntry[] = [];
  private timer: NodeJS.Timeout | undefined;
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
    this.worker.on("message", (message: JournalMessage) => this.take(message));
    this.worker.on("error", (error) => {
      this.crash = error;
      this.questions.failAll(messageOf(error));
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

  private async ask(action?: JournalWork["action"]): Promise<string> {
    const { entries } = this;
    clearTimeout(this.timer);
    [this.entries, this.timer] = [[], undefined];
    try {
      if (this.crash) throw this.crash;
      return await this.questions.ask({ entries, action });
    } finally {
      this.backlog.remove(entries);
    }
  }

  private take(message: JournalMessage): void {
    for (const timer of this.silences) timer.refresh();
    if ("warning" in message) this.warn(message.warning);
    else this.questions.take(message);
  }
}
