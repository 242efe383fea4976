import type { Status } from "../recovery/outcome.js";

/** Times are milliseconds since 1970, held as doubles so that both databases give them back as numbers. */
export interface RunRow {
  id: string;
  kind: string;
  label: string | null;
  provider: string;
  model: string;
  job_id: string | null;
  status: Status | "running";
  started_at: number;
  ended_at: number | null;
  duration_ms: number | null;
  turns: number;
  input_tokens: number;
  output_tokens: number;
  cost: number | null;
  recoveries: number;
}

/** The large parts of a run, kept apart so that scanning runs stays quick. Each is redacted JSON. */
export interface RunBodyRow {
  run_id: string;
  request: string | null;
  outcome: string | null;
  details: string | null;
}

export interface EventRow {
  run_id: string;
  seq: number;
  type: string;
  /** Redacted JSON. */
  data: string;
}

export interface CheckpointRow {
  run_id: string;
  seq: number;
  /** Verbatim JSON. */
  data: string;
}

/** A part of unloop with tables of its own adds them with `db.withTables`. */
export interface Tables {
  migrations: { name: string };
  runs: RunRow;
  run_bodies: RunBodyRow;
  events: EventRow;
  checkpoints: CheckpointRow;
}
