import type { RunEvent } from "../../agent/events.js";
import type { RunInfo } from "../../agent/recorder.js";
import { Journal } from "../../journal/journal.js";
import type { JournalLog } from "../../journal/run-log.js";
import type { Outcome } from "../../recovery/outcome.js";
import { messageOf } from "../../recovery/usage-error.js";
import { metricsText } from "../../telemetry/metrics.js";

export type Entry =
  /** `secrets` are the request's own keys, to be masked wherever they stand. */
  | { type: "begin"; id: string; info: RunInfo; secrets: string[] }
  | { type: "event"; id: string; event: RunEvent }
  | { type: "end"; id: string; outcome: Outcome; details: object };

/** Where the gateway's requests are recorded. Nothing that goes wrong here may keep a client from its reply. */
export interface RequestJournal {
  write(entry: Entry): void;
  /** Counts every request that has ended so far. */
  metrics(): Promise<string>;
  close(): Promise<void>;
}

export class JournalWriter implements RequestJournal {
  private readonly logs = new Map<string, JournalLog>();
  private readonly endings = new Set<Promise<void>>();

  constructor(
    private readonly journal: Journal,
    private readonly warn: (message: string) => void,
  ) {}

  write(entry: Entry): void {
    const { db, home, secrets } = this.journal;
    const log = this.logs.get(entry.id);
    if (entry.type === "begin") {
      this.logs.set(entry.id, new Journal(db, home, [...entry.secrets, ...secrets]).begin(entry.info));
    } else if (entry.type === "event") {
      log?.event(entry.event);
    } else if (log) {
      this.logs.delete(entry.id);
      const ending = log
        .end(entry.outcome, { details: entry.details })
        .catch((error: unknown) => this.warn(`request ${entry.id} could not be recorded: ${messageOf(error)}`))
        .finally(() => this.endings.delete(ending));
      this.endings.add(ending);
    }
  }

  async settled(): Promise<void> {
    await Promise.all(this.endings);
  }

  async metrics(): Promise<string> {
    await this.settled();
    return metricsText(this.journal);
  }

  async close(): Promise<void> {
    await this.settled();
    await this.journal.close();
  }
}
