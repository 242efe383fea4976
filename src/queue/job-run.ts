import type { CheckpointEntry } from "../agent/checkpoint.js";
import { leadsToRequest, totalsIn, usageIn } from "../agent/checkpoint.js";
import type { RunEvent } from "../agent/events.js";
import { clip } from "../base/clip.js";
import { messageOf, UsageError } from "../base/errors.js";
import type { JsonObject } from "../base/json.js";
import { plainLine } from "../base/plain-text.js";
import type { Journal } from "../journal/journal.js";
import { keepFailure } from "../journal/past-failures.js";
import { redact } from "../journal/redact.js";
import type { JournalLog } from "../journal/run-log.js";
import { NO_MODEL } from "../journal/tables.js";
import type { Model } from "../providers/model.js";
import { NO_USAGE, outcomeWithoutRun, type Usage } from "../recovery/outcome.js";
import { withDelegated } from "../recovery/spending.js";
import { activityAfter } from "./activity.js";
import { holdBatch, markStopped, mayGoOn, readBatch, settingsOf } from "./batches.js";
import { timeIn } from "./clock.js";
import type { AgentWiring, JobContext, JobHandler, JobResult, StoredResult } from "./job.js";
import { type Lease, LeaseLost, NO_LEASE, updateHeld } from "./leases.js";
import { charge, type Fate, fateOf, isEnvironmentBroken, settleJob, stepsAfter } from "./settle.js";
import { type JobRow, type QueueDb, queueDb } from "./tables.js";
import type { Throttle } from "./throttle.js";

export type JobEvent =
  | { type: "started"; usage: Usage }
  | { type: "doing"; activity: string }
  | { type: "run"; event: RunEvent }
  | { type: "warning"; message: string }
  /** With no `fate`, the job has left this process without a result. */
  | { type: "ended"; fate?: Fate; result?: StoredResult; added?: number };

/** Something that this process lacks, and another may have. The job is not at fault. */
const UNFIT = ["missing_key", "missing_peer", "newer_format", "unknown_kind", "no_sandbox"];

/** One claimed job in this process, from its handler's start to its stored outcome. */
export class JobRun {
  private readonly controller = new AbortController();
  private readonly db: QueueDb;
  private log: JournalLog | undefined;
  private unsavedNotes: object | undefined;
  private usage: Usage = NO_USAGE;
  /** Without what its sub-agents have used. */
  private own: Usage = NO_USAGE;
  private unsavedActivity: string | undefined;
  /** Set when the journal refused a write. The job is then left as its last checkpoint has it. */
  private writeError: unknown;

  constructor(
    private readonly journal: Journal,
    readonly lease: Lease,
    private readonly throttle: Throttle,
    private readonly tell: (event: JobEvent) => void,
  ) {
    this.db = queueDb(journal);
  }

  /** Ends the run as cancelled. Unless the user cancelled the job, it goes back to the queue. */
  stop(): void {
    this.controller.abort();
  }

  /** Stored when the lease is renewed and not as it changes, so that a quick job pays for no further write. */
  async storeActivity(): Promise<void> {
    const { unsavedActivity, lease } = this;
    if (!unsavedActivity) return;
    this.unsavedActivity = undefined;
    await this.db
      .updateTable("jobs")
      .set({ activity: clip(plainLine(redact(unsavedActivity, this.journal.secrets)), 200) })
      .where("id", "=", lease.id)
      .where("lease_token", "=", lease.lease_token)
      .execute();
  }

  /** Rejects when the job could not be given a result. */
  async perform(handler: JobHandler): Promise<void> {
    try {
      const ended = await this.resultOf(handler);
      const { lease, db } = this;
      const job = await db.selectFrom("jobs").selectAll().where("id", "=", lease.id).executeTakeFirstOrThrow();
      const settings = settingsOf(await readBatch(db, lease.batch_id));
      const fate = fateOf(ended.outcome, job, settings, await isEnvironmentBroken(db, job, ended.outcome));
      const result = await settleJob(this.journal, this.begin(), lease, ended, fate);
      this.tell({ type: "ended", fate, result, added: stepsAfter(ended, fate).length });
      await ended.afterwards?.().catch((error: unknown) => this.tell({ type: "warning", message: messageOf(error) }));
    } catch (error) {
      this.log?.abandon();
      this.tell({ type: "ended" });
      if (error instanceof UsageError) await updateHeld(this.db, this.lease, { state: "queued", ...NO_LEASE });
      if (!(error instanceof LeaseLost)) throw error;
      this.tell({ type: "warning", message: `${error.message}, so nothing more of it is stored here` });
    }
  }

  private async resultOf(handler: JobHandler): Promise<JobResult> {
    const context = await this.context();
    this.tell({ type: "started", usage: this.usage });
    const ended = await handler(context).catch((error: unknown): JobResult => {
      if (error instanceof LeaseLost || (error instanceof UsageError && UNFIT.includes(error.code))) throw error;
      const failed = outcomeWithoutRun(this.lease.run_id, { class: "environment", message: messageOf(error) });
      const stopped = this.controller.signal.aborted && { status: "cancelled" as const, errors: [] };
      return { outcome: { ...failed, ...stopped } };
    });
    if (this.writeError) throw this.writeError;
    // A job that failed outside its agent's loop has still paid for the turns in its checkpoint.
    const { outcome } = ended;
    return outcome.usage.requests ? ended : { ...ended, outcome: { ...outcome, usage: this.usage } };
  }

  private async context(): Promise<JobContext> {
    const { db, lease, journal } = this;
    const body = await db.selectFrom("job_bodies").selectAll().where("job_id", "=", lease.id).executeTakeFirstOrThrow();
    const resume = await journal.readCheckpoint(lease.run_id);
    if (!lease.singled_out_in && (await readBatch(db, lease.batch_id)).stopped_at)
      await markStopped(db, lease.batch_id, false);
    // A job that was put back by itself ends with a recovery. Any other that is here again needed a person.
    if (lease.claims > 1 && !lease.retries) await keepFailure(journal.db, lease.run_id);
    this.usage = totalsIn(resume).usage ?? NO_USAGE;
    this.own = resume.findLast((entry) => entry.type === "step")?.state.usage ?? NO_USAGE;
    return {
      job: lease,
      runId: lease.run_id,
      payload: JSON.parse(body.payload ?? "{}"),
      journal,
      signal: this.controller.signal,
      prerequisites: await prerequisitesOf(db, lease),
      notes: body.notes ? JSON.parse(body.notes) : undefined,
      note: (notes) => {
        this.unsavedNotes = notes;
      },
      handedOn: () => handedOnTo(db, lease),
      agent: (model, fallbacks = []) => this.wiring(model, fallbacks, resume),
      confirmLease: () => this.guarded(updateHeld(db, lease)),
      warn: (message) => this.tell({ type: "warning", message }),
      doing: (activity) => {
        this.unsavedActivity = activity;
        this.tell({ type: "doing", activity });
      },
    };
  }

  private wiring(model: Model, fallbacks: readonly Model[], resume: CheckpointEntry[]): AgentWiring {
    const { throttle } = this;
    let asked = throttle;
    const paced = (one: Model, own: Throttle) => own.pace(one, () => (asked = own));
    return {
      id: this.lease.run_id,
      model: paced(model, throttle),
      fallbacks: fallbacks.map((fallback, at) => paced(fallback, throttle.ofFallback(at))),
      signal: this.controller.signal,
      journal: { begin: (info) => this.begin(model).withoutEnding.begin(info) },
      resume,
      onEvent: (event) => {
        // This run will not wait for the model, so the others need not either.
        if (event.type === "failure" && event.remedy === "fallback" && event.failure.kind === "rate_limit")
          asked.release();
        const activity = activityAfter(event);
        if (activity) this.unsavedActivity = "turn" in event ? `${activity}, in turn ${event.turn}` : activity;
        this.tell({ type: "run", event });
      },
      onCheckpoint: (entry) => this.guarded(this.checkpoint(this.begin(model), entry)),
    };
  }

  private begin(model?: Model): JournalLog {
    this.log ??= beginLog(this.journal, this.lease, model);
    return this.log;
  }

  /** The run waits for this, so a batch that is paused or has spent a limit sends no further request. */
  private async checkpoint(log: JournalLog, entry: CheckpointEntry): Promise<void> {
    const { lease, throttle, unsavedNotes } = this;
    this.unsavedNotes = undefined;
    await log.checkpoint(entry, async (transaction) => {
      const db = queueDb({ db: transaction });
      if (unsavedNotes)
        await db
          .updateTable("job_bodies")
          .set({ notes: JSON.stringify(unsavedNotes) })
          .where("job_id", "=", lease.id)
          .execute();
      if (entry.type === "step") this.own = entry.state.usage;
      const usage =
        entry.type === "delegated" ? withDelegated({ usage: this.own, delegated: entry.usage }) : usageIn(entry);
      if (!usage) return;
      this.usage = usage;
      const batch = await charge(db, lease, this.usage);
      const holdMs = throttle.shareHold(batch.hold_until);
      if (holdMs) await holdBatch(db, batch.id, timeIn(holdMs));
      if (leadsToRequest(entry) && !(await mayGoOn(db, batch, lease))) this.stop();
    });
  }

  private async guarded(write: Promise<void>): Promise<void> {
    try {
      await write;
    } catch (error) {
      this.writeError ??= error;
      this.stop();
      throw error;
    }
  }
}

/** The log of a job's current run. It writes nothing once the lease is lost. */
export const beginLog = (journal: Journal, lease: Lease, model?: Model): JournalLog =>
  journal.begin({
    id: lease.run_id,
    jobId: lease.id,
    kind: lease.kind,
    label: lease.label ?? lease.task,
    provider: model?.provider ?? NO_MODEL,
    model: model?.id ?? NO_MODEL,
    fence: (transaction) => updateHeld(queueDb({ db: transaction }), lease),
  });

async function handedOnTo(db: QueueDb, job: JobRow): Promise<JsonObject | undefined> {
  const latest = await db
    .selectFrom("jobs")
    .innerJoin("job_bodies", "job_id", "id")
    .select("notes")
    .where("batch_id", "=", job.batch_id)
    .where("state", "=", "succeeded")
    .where("lane", "=", job.lane)
    .orderBy("ended_at", "desc")
    .limit(1)
    .executeTakeFirst();
  return latest?.notes ? JSON.parse(latest.notes) : undefined;
}

async function prerequisitesOf(db: QueueDb, job: JobRow): Promise<JobContext["prerequisites"]> {
  const rows = await db
    .selectFrom("job_needs")
    .innerJoin("jobs", "jobs.id", "needs_id")
    .innerJoin("job_bodies", "job_bodies.job_id", "needs_id")
    .select(["needs_id", "task", "result"])
    .where("job_needs.job_id", "=", job.id)
    .orderBy("position")
    .execute();
  return rows.map(({ needs_id, task, result }) => ({
    job: needs_id,
    task,
    details: JSON.parse(result ?? "{}").details ?? {},
  }));
}
