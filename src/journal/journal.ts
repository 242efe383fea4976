import type { Kysely } from "kysely";
import type { CheckpointEntry } from "../agent/checkpoint.js";
import type { RunEvent } from "../agent/events.js";
import type { Recorder, RunInfo } from "../agent/recorder.js";
import { UsageError } from "../base/errors.js";
import type { JsonObject } from "../base/json.js";
import type { Outcome } from "../recovery/outcome.js";
import { beginSpans, type TraceOptions } from "../telemetry/spans.js";
import { openDatabase } from "./database.js";
import { homeFolder } from "./home.js";
import { environmentSecrets } from "./redact.js";
import { JournalLog, type JournalRunInfo } from "./run-log.js";
import { Patience } from "./sqlite-dialect.js";
import type { RunRow, Tables } from "./tables.js";

export interface JournalOptions {
  /** Defaults to `UNLOOP_HOME`, or the platform's state folder. */
  home?: string;
  /** A `postgres://` URL. Without one, the journal is a SQLite file in `home`. */
  store?: string;
  /** Values to mask wherever they stand, besides the secrets in the environment and whatever looks like one. */
  secrets?: readonly string[];
  /** Runs are traced whenever the process has an OpenTelemetry provider. `false` turns that off. */
  traces?: TraceOptions | false;
}

/** A run as people read it, with its secrets masked. */
export interface StoredRun {
  run: RunRow;
  request?: RunInfo["request"];
  outcome?: Omit<Outcome, "messages">;
  details?: JsonObject;
  events: RunEvent[];
}

/** The record of runs. */
export class Journal implements Recorder {
  constructor(
    readonly db: Kysely<Tables>,
    readonly home: string,
    readonly secrets: readonly string[],
    private readonly traces: JournalOptions["traces"] = {},
    readonly patience = new Patience(),
  ) {}

  begin(info: JournalRunInfo): JournalLog {
    const spans = this.traces ? beginSpans(info, this.traces, this.secrets) : undefined;
    return new JournalLog(this.db, info, this.secrets, spans);
  }

  /** The run whose id is, or alone begins with, `id`. */
  async readRun(id: string): Promise<StoredRun> {
    const found = await this.db.selectFrom("runs").selectAll().where("id", ">=", id).orderBy("id").limit(2).execute();
    const [run, rival] = found.filter((candidate) => id && candidate.id.startsWith(id));
    if (!run) throw new UsageError("unknown_run", `there is no run ${id}`);
    if (rival && run.id !== id)
      throw new UsageError("unknown_run", `${id} could be run ${run.id} or ${rival.id}: give more of the id`);
    const body = await this.db.selectFrom("run_bodies").selectAll().where("run_id", "=", run.id).executeTakeFirst();
    const parse = (json: string | null | undefined) => (json ? JSON.parse(json) : undefined);
    const events = await this.entries<RunEvent>("events", run.id);
    const outcome = body?.outcome ? { doubts: [], ...parse(body.outcome) } : undefined;
    return { run, request: parse(body?.request), outcome, details: parse(body?.details), events };
  }

  /** What `runAgent` takes as `resume`. Empty when the run has not begun, or is over. */
  readCheckpoint(runId: string): Promise<CheckpointEntry[]> {
    return this.entries("checkpoints", runId);
  }

  close(): Promise<void> {
    return this.db.destroy();
  }

  private async entries<Entry>(table: "events" | "checkpoints", runId: string): Promise<Entry[]> {
    const rows = await this.db.selectFrom(table).select("data").where("run_id", "=", runId).orderBy("seq").execute();
    return rows.map(({ data }) => JSON.parse(data));
  }
}

export async function openJournal({
  home = homeFolder(),
  store,
  secrets = [],
  traces,
}: JournalOptions = {}): Promise<Journal> {
  const patience = new Patience();
  const db = await openDatabase(home, store, patience);
  return new Journal(db, home, [...secrets.filter(Boolean), ...environmentSecrets()], traces, patience);
}
