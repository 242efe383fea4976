import { messageOf } from "../../base/errors.js";
import { Journal } from "../../journal/journal.js";
import type { JournalLog } from "../../journal/run-log.js";
import { type PackedEntry, type RequestJournal, unpack } from "./entry.js";

export class JournalWriter implements RequestJournal {
  private readonly logs = new Map<string, JournalLog>();
  private readonly endings = new Set<Promise<void>>();

  constructor(
    private readonly journal: Journal,
    private readonly warn: (message: string) => void,
  ) {}

  /** For a request's end, resolves once the request is stored or has been reported lost. */
  write(packed: PackedEntry): Promise<void> | undefined {
    const { db, home, secrets } = this.journal;
    const entry = unpack(packed);
    const log = this.logs.get(entry.id);
    if (entry.type === "begin")
      this.logs.set(entry.id, new Journal(db, home, [...entry.secrets, ...secrets]).begin(entry.info));
    if (entry.type === "event") log?.event(entry.event);
    if (entry.type !== "end" || !log) return undefined;
    this.logs.delete(entry.id);
    const ending = log
      .end(entry.outcome, { details: entry.details })
      .catch((error: unknown) => this.warn(`request ${entry.id} could not be recorded: ${messageOf(error)}`))
      .finally(() => {
        // Or a log whose writes failed would keep trying for as long as the store is down.
        log.abandon();
        this.endings.delete(ending);
      });
    this.endings.add(ending);
    return ending;
  }

  async settled(): Promise<void> {
    await Promise.all(this.endings);
  }

  async metrics(): Promise<string> {
    await this.settled();
    const { metricsText } = await import("../../telemetry/metrics.js");
    return metricsText(this.journal);
  }

  async close(): Promise<void> {
    await this.settled();
    await this.journal.close();
  }
}
