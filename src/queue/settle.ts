import { clip } from "../base/clip.js";
import { asObject } from "../base/json.js";
import { plainLine } from "../base/plain-text.js";
import type { Journal } from "../journal/journal.js";
import { redactedJson } from "../journal/redact.js";
import type { JournalLog } from "../journal/run-log.js";
import type { Outcome, RunError } from "../recovery/outcome.js";
import { obstacleIn } from "../recovery/resuming.js";
import { chargeBatch, insertJobs, pauseBatch } from "./batches.js";
import { blockDependants, releaseDependants } from "./graph.js";
import type { BatchSettings, JobResult, NewJob, StoredResult } from "./job.js";
import { type Lease, NO_LEASE, updateHeld } from "./leases.js";
import { standingJobs } from "./reports.js";
import { type JobRow, type JobState, type QueueDb, queueDb, unindexed } from "./tables.js";

const FIRST_RETRY_MS = 2000;
const MAX_RETRY_MS = 10 * 60_000;

/** What becomes of a job whose run has ended. */
export interface Fate {
  state: Exclude<JobState, "running" | "blocked">;
  /** The run can go on from its checkpoint. */
  carriesOn: boolean;
  retryInMs?: number;
  pause?: RunError;
}

/** So many jobs in a row that the machine failed are no longer a matter of one task. */
const ENVIRONMENT_FAILURES_TO_PAUSE = 3;

/** Whether this outcome completes such a row of `environment` failures. */
export async function isEnvironmentBroken(db: QueueDb, job: JobRow, outcome: Outcome): Promise<boolean> {
  const isOfEnvironment = (ended: Pick<Outcome, "status" | "errors">) => obstacleIn(ended)?.class === "environment";
  if (!isOfEnvironment(outcome)) return false;
  const latest = await db
    .selectFrom("jobs")
    .innerJoin("job_bodies", "job_id", "id")
    .select("result")
    .where("batch_id", "=", job.batch_id)
    .where("kind", "=", job.kind)
    .where(unindexed("state"), "in", ["succeeded", "partial", "failed", "dead"])
    .orderBy("ended_at", "desc")
    .limit(ENVIRONMENT_FAILURES_TO_PAUSE - 1)
    .execute();
  const before = latest.filter(({ result }) => result && isOfEnvironment(JSON.parse(result)));
  return before.length + 1 === ENVIRONMENT_FAILURES_TO_PAUSE;
}

/** The one place where an outcome becomes a state. */
export function fateOf(
  outcome: Pick<Outcome, "status" | "errors" | "usage">,
  job: Pick<Lease, "retries" | "cancel_requested">,
  { retries, pauses }: Pick<BatchSettings, "retries" | "pauses">,
  isBroken = false,
): Fate {
  const { status, errors, usage } = outcome;
  const obstacle = obstacleIn(outcome);
  if (status !== "cancelled" && !obstacle)
    return { state: status === "succeeded" && errors.length ? "partial" : status, carriesOn: false };
  if (job.cancel_requested) return { state: "cancelled", carriesOn: false };
  if (!obstacle) return { state: "queued", carriesOn: true };
  const ended: Fate = { state: status, carriesOn: usage.turns > 0 };
  if (obstacle.class === "limit") return ended;
  if (obstacle.class === "environment") return pauses && isBroken ? { ...ended, pause: obstacle } : ended;
  const outage = obstacle.class === "provider_transient" ? obstacle : outageBeside(obstacle, errors);
  if (!outage || (outage !== obstacle && job.retries >= retries))
    return pauses ? { state: "queued", carriesOn: true, pause: obstacle } : { ...ended, state: "failed" };
  if (job.retries >= retries) return { ...ended, state: retries ? "dead" : "failed" };
  const backOff = Math.min(MAX_RETRY_MS, FIRST_RETRY_MS * 4 ** job.retries);
  return { state: "queued", carriesOn: true, retryInMs: Math.max(backOff, outage.retryAfterMs ?? 0) };
}

/** One model needs a person, but another of the run's is only down, and may come back by itself. */
function outageBeside(obstacle: RunError, errors: readonly RunError[]): RunError | undefined {
  const isLastOfModel = (error: RunError) => errors.findLast(({ model }) => model === error.model) === error;
  return errors.find(
    (error) => error.class === "provider_transient" && error.model !== obstacle.model && isLastOfModel(error),
  );
}

/** Charges the batch with what the run has used since it was last charged. */
export async function charge(db: QueueDb, lease: Lease, usage: Outcome["usage"]) {
  const before = await db
    .selectFrom("jobs")
    .select(["tokens", "cost"])
    .where("id", "=", lease.id)
    .executeTakeFirstOrThrow();
  const tokens = Math.max(before.tokens, usage.inputTokens + usage.outputTokens);
  const cost = Math.max(before.cost, usage.cost ?? 0);
  if (tokens > before.tokens || cost > before.cost) await updateHeld(db, lease, { tokens, cost, lost_leases: 0 });
  return chargeBatch(db, lease.batch_id, tokens - before.tokens, cost - before.cost);
}

/** A handler that builds its own outcome cannot make a success of one with errors. */
const truthful = (outcome: Outcome): Outcome =>
  outcome.status === "succeeded" && outcome.errors.length ? { ...outcome, status: "partial" } : outcome;

/** A run that spent a limit may never be given more, so it counts as over. */
export const stepsAfter = ({ steps = [], outcome }: JobResult, { carriesOn, state }: Fate): NewJob[] =>
  state === "cancelled" || (carriesOn && obstacleIn(outcome)?.class !== "limit") ? [] : steps;

/** Stores a run's outcome and the job's state in one transaction, or neither if the lease is lost. */
export async function settleJob(journal: Journal, log: JournalLog, lease: Lease, ended: JobResult, fate: Fate) {
  const outcome = truthful(ended.outcome);
  const { status, errors, recoveries, doubts, usage, fallback } = outcome;
  // The diff is in the run; a report of many jobs has no room for it.
  const { diff, ...details } = asObject(ended.details) ?? {};
  const result = redactedJson({ status, errors, recoveries, doubts, usage, fallback, details }, journal.secrets);
  await log.end(outcome, {
    details: ended.details,
    keepCheckpoint: fate.carriesOn,
    async alongside(transaction) {
      const db = queueDb({ db: transaction });
      await charge(db, lease, usage);
      await moveJob(db, lease, fate, errors.length);
      const notes = fate.state === "succeeded" && ended.handOn ? JSON.stringify(ended.handOn) : null;
      const payload = ended.keptPayload ? redactedJson(ended.keptPayload, journal.secrets) : null;
      const spent = { ...(!fate.carriesOn && { notes }), ...(fate.state === "succeeded" && { payload }) };
      await db
        .updateTable("job_bodies")
        .set({ result, ...spent })
        .where("job_id", "=", lease.id)
        .execute();
      const steps = stepsAfter(ended, fate).map((step) => ({
        ...step,
        stepOf: lease.id,
        singledOutIn: lease.singled_out_in,
      }));
      await insertJobs(db, journal, lease.batch_id, steps, () => lease.position);
      if (lease.step_of && fate.state !== "queued") await restateTask(db, lease.step_of);
      if (fate.state === "succeeded") await dropHandedOn(db, lease.batch_id);
      if (fate.pause) await pauseBatch(db, lease.batch_id, JSON.parse(redactedJson(fate.pause, journal.secrets)));
    },
  });
  return JSON.parse(result) as StoredResult;
}

/** A task whose merge or other later step has failed is `partial` in a report, or `cancelled` with it, and so is its run in the review. */
export async function restateTask(db: QueueDb, id: string): Promise<void> {
  const steps = await db
    .selectFrom("jobs")
    .innerJoin("job_bodies", "job_id", "id")
    .select(["id", "step_of", "kind", "state", "result"])
    .where("step_of", "=", id)
    .orderBy("created_at")
    .execute();
  const failed = standingJobs(steps).find(({ state }) => ["partial", "failed", "dead", "cancelled"].includes(state));
  const status = !failed ? "succeeded" : failed.state === "cancelled" ? "cancelled" : "partial";
  const { errors: [cause] = [] }: Partial<StoredResult> = JSON.parse(failed?.result ?? "{}");
  const task = db.selectFrom("jobs").select("run_id").where("id", "=", id).where(unindexed("state"), "=", "succeeded");
  await db
    .updateTable("runs")
    .set({ status, cause: cause ? clip(plainLine(cause.message), 400) : null })
    .where("id", "in", task)
    .execute();
}

/** What jobs handed on is verbatim, so it goes once the batch has no job left that could need it. */
async function dropHandedOn(db: QueueDb, batch: string): Promise<void> {
  const jobs = db.selectFrom("jobs").select("id").where("batch_id", "=", batch);
  const isLeft = async (query: typeof jobs) => Boolean(await query.limit(1).executeTakeFirst());
  // The first question has an index, and nearly always settles it.
  if (await isLeft(jobs.where("state", "in", ["queued", "running"]))) return;
  if (await isLeft(jobs.where(unindexed("state"), "!=", "succeeded"))) return;
  await db.updateTable("job_bodies").set({ notes: null }).where("job_id", "in", jobs).execute();
}

async function moveJob(db: QueueDb, lease: Lease, { state, retryInMs }: Fate, errors: number): Promise<void> {
  const now = Date.now();
  const retry = retryInMs && { retries: lease.retries + 1, not_before: now + retryInMs };
  const times = state === "queued" ? { queued_at: now, ...retry } : { ended_at: now };
  await updateHeld(db, lease, { state, errors, ...NO_LEASE, ...times, ...(!retry && { singled_out_in: null }) });
  if (state === "succeeded") await releaseDependants(db, lease.id);
  else if (state !== "queued") await blockDependants(db, [lease.id]);
}
