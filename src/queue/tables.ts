import { type Kysely, sql } from "kysely";
import type { Journal } from "../journal/journal.js";
import { isShared } from "../journal/postgres.js";
import type { Tables } from "../journal/tables.js";

/** `dead` is the dead-letter state: the job's retries are spent, or it keeps taking its worker down. */
export const JOB_STATES = [
  "queued",
  "running",
  "succeeded",
  "partial",
  "failed",
  "dead",
  "blocked",
  "cancelled",
] as const;
export type JobState = (typeof JOB_STATES)[number];

/** The states that only `retry` leads out of. They block dependants. */
export const UNSUCCESSFUL: readonly JobState[] = ["partial", "failed", "dead", "blocked", "cancelled"];

export interface BatchRow {
  id: string;
  created_at: number;
  /** `BatchSettings` as JSON. */
  settings: string;
  /** Why nothing of it may run: a `Failure` as JSON. */
  pause: string | null;
  /** When the process that served it was interrupted, unless another has taken it up since. It holds no job back. */
  stopped_at: number | null;
  deadline: number | null;
  /** After a rate limit, no request is sent before this. */
  hold_until: number;
  tokens: number;
  cost: number;
}

export interface JobRow {
  /** Also the id of its first run. */
  id: string;
  batch_id: string;
  created_at: number;
  position: number;
  kind: string;
  task: string;
  label: string | null;
  step_of: string | null;
  lane: string | null;
  /** The only host that can run it. */
  machine: string | null;
  state: JobState;
  /** Prerequisites that have not succeeded. */
  waiting: number;
  queued_at: number;
  not_before: number;
  ended_at: number | null;
  run_id: string;
  claims: number;
  retries: number;
  /** Owners that vanished since the run last advanced. */
  lost_leases: number;
  lease_token: string | null;
  /** An `Owner` as JSON. */
  lease_owner: string | null;
  lease_until: number | null;
  cancel_requested: number;
  /** How much of the current run's usage the batch has been charged. */
  tokens: number;
  cost: number;
  errors: number;
  /** What it is doing while it runs, or why it could not be started. */
  activity: string | null;
  /** For a job that a person singled out: the batch whose places it shares. A revision's is that of its task. */
  singled_out_in: string | null;
}

/** The large parts of a job, as JSON. The first two are verbatim, and go once they are of no more use. */
export interface JobBodyRow {
  job_id: string;
  payload: string | null;
  notes: string | null;
  result: string | null;
}

type QueueTables = {
  batches: BatchRow;
  jobs: JobRow;
  job_bodies: JobBodyRow;
  job_needs: { job_id: string; needs_id: string };
};

export type QueueDb = Kysely<Tables & QueueTables>;

export const queueDb = ({ db }: Pick<Journal, "db">): QueueDb => db.withTables<QueueTables>();

/** Leases are timed by the database's clock, because machines disagree. */
export const storeTime = (db: QueueDb, laterMs = 0) =>
  isShared(db)
    ? sql<number>`(extract(epoch from clock_timestamp()) * 1000 + ${laterMs})`
    : sql.val(Date.now() + laterMs);

/** Both databases limit the parameters of one statement. */
export function* inChunks<Item>(items: readonly Item[], size = 500): Generator<Item[]> {
  for (let at = 0; at < items.length; at += size) yield items.slice(at, at + size);
}

/** A job's state, for a query that has a better way in. Left to itself, SQLite would visit every job in that state. */
export const unindexed = (column: string) => sql<JobState>`(${sql.ref(column)} || '')`;
