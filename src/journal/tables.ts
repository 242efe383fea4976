import type { Status } from "../recovery/outcome.js";
import type { PolicyRow } from "../recovery/policy.js";

/** The provider and model of a run that never came to ask one. */
export const NO_MODEL = "none";

/** Times are milliseconds since 1970, held as doubles so that both databases give them back as numbers. */
export interface RunRow {
  id: string;
  kind: string;
  label: string | null;
  provider: string;
  model: string;
  job_id: string | null;
  /** Its outcome's, except that a task's run is `partial` while a later step of that task, such as its merge, has failed. */
  status: Status | "running" | "paused";
  started_at: number;
  /** For a paused run: when it paused. */
  ended_at: number | null;
  duration_ms: number | null;
  /** These four leave out what its sub-agents used, which is in their own rows. */
  turns: number;
  input_tokens: number;
  output_tokens: number;
  cost: number | null;
  recoveries: number;
  /** When the run was last heard from. */
  active_at: number | null;
  /** `ended_at` in whole days. */
  ended_day: number | null;
  /** 1 when there was nothing to give, as for an extraction that found nothing to remember. */
  empty: number | null;
  /** For a run that succeeded with doubts: their kinds, joined by commas. */
  doubts: string | null;
  /** The group of its first cause, when it is partial or failed. */
  fingerprint: string | null;
  /** For a sub-agent: the run and the call that started it. That run may be in another journal, or pruned. */
  parent_id: string | null;
  parent_call_id: string | null;
  /** While it runs: an `Owner` as JSON. */
  owner: string | null;
  /** The message of its first cause. */
  cause: string | null;
  search_text: string | null;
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
  /** Verbatim JSON, less the bytes that are in `media`. */
  data: string;
}

/** Runs with the same first cause. `message` and `repeats` are the latest run's. */
export interface GroupRow {
  fingerprint: string;
  class: string;
  source: PolicyRow["source"];
  tool: string | null;
  field: string | null;
  message: string;
  repeats: number;
  first_seen: number;
  last_seen: number;
  mark: "open" | "resolved" | "regressed" | "muted";
  marked_at: number;
  /** When a mute ends. With none, it lasts. */
  muted_until: number | null;
}

/** What one remedy did for one model and class of failure in one run. The run's facts are repeated so that sums need no join. */
export interface TreatmentRow {
  run_id: string;
  class: string;
  /** `none` for the failure that ended the run. */
  remedy: string;
  kind: string;
  /** The model that failed. */
  model: string;
  ended_at: number;
  ended_day: number;
  tried: number;
  worked: number;
  turns: number;
  tokens: number;
  cost: number | null;
  /** For a fallback: the model that took over. */
  successor: string | null;
  /** How often that model brought the run to success. Null while the run is paused or cancelled, when it still may. */
  rescued: number | null;
}

/** A total that only grows, whatever becomes of the runs behind it. */
export interface CounterRow {
  /** A JSON list: the metric, then its label values. */
  series: string;
  value: number;
  first_seen: number;
}

/** A part of unloop with tables of its own adds them with `db.withTables`. */
export interface Tables {
  migrations: { name: string };
  runs: RunRow;
  run_bodies: RunBodyRow;
  events: EventRow;
  checkpoints: CheckpointRow;
  failure_groups: GroupRow;
  past_failures: { run_id: string; fingerprint: string; status: "partial" | "failed"; ended_at: number };
  treatments: TreatmentRow;
  counters: CounterRow;
  media: { hash: string; bytes: Uint8Array };
  run_media: { run_id: string; hash: string };
}
