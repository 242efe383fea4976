import type { Kysely } from "kysely";
import type { CheckpointEntry } from "../agent/checkpoint.js";
import type { RunEvent } from "../agent/events.js";
import type { Recorder, RunInfo } from "../agent/recorder.js";
import { UsageError } from "../base/errors.js";
import type { JsonObject } from "../base/json.js";
import type { Call } from "../conversation/messages.js";
import { beginSpans, type TraceOptions } from "../telemetry/spans.js";
import type { CountedOutcome } from "./counters.js";
import { openDatabase } from "./database.js";
import { homeFolder } from "./home.js";
import { changeEntry, mediaRestorer } from "./media.js";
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

/** A run as people read it, with its secrets masked. A picture or a file has the `url` `sha256:HASH` in place of its bytes. */
export interface StoredRun {
  run: RunRow;
  request?: RunInfo["request"];
  /** The latest, which for a run that has been resumed may be that of its pause. */
  outcome?: CountedOutcome & { id: string; pending?: Call[] };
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
    return new JournalLog(this, info, spans);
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
  async readCheckpoint(runId: string): Promise<CheckpointEntry[]> {
    const entries = await this.entries<CheckpointEntry>("checkpoints", runId);
    if (!entries.length) return entries;
    const restore = await mediaRestorer(this.db, runId);
    return entries.map((entry) => changeEntry(entry, restore));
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
