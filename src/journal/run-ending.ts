import { type Kysely, sql } from "kysely";
import type { RunEvent } from "../agent/events.js";
import { clip } from "../base/clip.js";
import { own } from "../base/json.js";
import { plainLine } from "../base/plain-text.js";
import type { RunError, Usage } from "../recovery/outcome.js";
import { defaultPolicy, type PolicyOverrides } from "../recovery/policy.js";
import { type CountedOutcome, countEnding, isInterrupted, standingDoubts } from "./counters.js";
import { fingerprintOf } from "./fingerprint.js";
import { ownUsage } from "./own-usage.js";
import { redact } from "./redact.js";
import { searchText } from "./search-text.js";
import type { Tables } from "./tables.js";
import { isFreeRemedy, NO_REMEDY, TREATMENT_EVENTS, treatmentsOf } from "./treatments.js";

export const dayOf = (time: number): number => Math.floor(time / 86_400_000);

export interface EndedRun {
  id: string;
  kind: string;
  model: string;
  outcome: CountedOutcome;
  isEmpty: boolean;
  label: string | null;
  branch?: string;
  policy?: PolicyOverrides;
  secrets: readonly string[];
  /** When this stretch of the run began, and the turn of its first request. */
  startedAt: number;
  firstTurn?: number;
  /** The id was in the journal already, so it may have an outcome that was counted. */
  isKnown: boolean;
  /** For a run from another agent's log, whose outcome includes any that was stored before the log grew. */
  loggedEnd?: number;
}

/** Stores all that the review and the metrics take from an outcome. Call it before the outcome replaces an older one. */
export async function storeEnding(db: Kysely<Tables>, run: EndedRun): Promise<void> {
  const { id, kind, model } = run;
  const outcome = { ...run.outcome, usage: await usageToCount(db, run) };
  const { status, usage, errors, recoveries } = outcome;
  const now = run.loggedEnd ?? Date.now();
  const ended = { ended_at: now, ended_day: dayOf(now) };
  const isEmpty = run.isEmpty && status === "succeeded";
  const earlier = run.isKnown ? await countedBefore(db, run) : undefined;
  const cause = status === "cancelled" ? undefined : errors[0];
  const message = safe(cause?.message, run) ?? null;
  await db
    .updateTable("runs")
    .set({
      status,
      ...ended,
      active_at: now,
      duration_ms: outcome.durationMs,
      turns: usage.turns,
      input_tokens: usage.inputTokens,
      output_tokens: usage.outputTokens,
      cost: usage.cost ?? null,
      recoveries: recoveries.length,
      empty: Number(isEmpty),
      doubts: standingDoubts(outcome).join() || null,
      owner: null,
      cause: message,
      search_text: searchText(run.label, message, safe(run.branch, run)),
      fingerprint: cause ? await joinGroup(db, cause, run, now) : null,
    })
    .where("id", "=", id)
    .execute();
  const hadRemedies = errors.length > 0 || outcome.fallback || recoveries.some(({ remedy }) => !isFreeRemedy(remedy));
  const treatments = treatmentsOf(outcome, hadRemedies ? await eventsOf(db, id, TREATMENT_EVENTS) : [], model);
  if (run.isKnown) await db.deleteFrom("treatments").where("run_id", "=", id).execute();
  if (treatments.length)
    await db
      .insertInto("treatments")
      .values(treatments.map((treatment) => ({ run_id: id, kind, ...ended, ...treatment })))
      .execute();
  const exhausted = treatments.find(({ remedy }) => remedy === NO_REMEDY)?.class;
  // Last, because every ending needs these rows, and holds them until it commits.
  await countEnding(
    db,
    { kind, outcome, earlier, isEmpty, exhausted, isReread: run.loggedEnd !== undefined },
    Date.now(),
  );
}

/** One sub-agent without a price leaves the outcome without a cost. The run's own is then in its replies. */
async function usageToCount(db: Kysely<Tables>, { id, outcome }: EndedRun): Promise<Usage> {
  const usage = ownUsage(outcome.usage);
  if (!outcome.usage.delegated || usage.cost !== undefined || !usage.turns) return usage;
  const replies = (await eventsOf(db, id, ["reply"])).slice(-usage.turns);
  const costs = replies.flatMap((event) => (event.type === "reply" ? (event.cost ?? []) : []));
  return costs.length < usage.turns ? usage : { ...usage, cost: costs.reduce((sum, cost) => sum + cost) };
}

/** The outcome that this one includes. A run that started over under the same id includes none. */
async function countedBefore(
  db: Kysely<Tables>,
  { id, firstTurn, loggedEnd }: EndedRun,
): Promise<CountedOutcome | undefined> {
  const body = await db
    .selectFrom("run_bodies")
    .innerJoin("runs", "id", "run_id")
    .select(["outcome", "cost"])
    .where("run_id", "=", id)
    .executeTakeFirst();
  if (!body?.outcome) return undefined;
  const stored: CountedOutcome = JSON.parse(body.outcome);
  const earlier = { ...stored, usage: { ...ownUsage(stored.usage), cost: body.cost ?? undefined } };
  if (loggedEnd !== undefined) return earlier;
  const wasInterrupted = isInterrupted(earlier.status);
  if (firstTurn === undefined) return wasInterrupted ? earlier : undefined;
  return firstTurn > (wasInterrupted ? earlier.usage.turns : 1) ? earlier : undefined;
}

async function eventsOf(db: Kysely<Tables>, id: string, types: RunEvent["type"][]): Promise<RunEvent[]> {
  const rows = await db
    .selectFrom("events")
    .select("data")
    .where("run_id", "=", id)
    .where("type", "in", types)
    .orderBy("seq")
    .execute();
  return rows.map(({ data }) => JSON.parse(data));
}

/** Runs from logs arrive in any order. */
const ifLatest = <Value>(column: string) =>
  sql.raw<Value>(
    `case when excluded.last_seen >= failure_groups.last_seen then excluded.${column} else failure_groups.${column} end`,
  );

const safe = (text: string | undefined, { secrets }: EndedRun) => text && clip(plainLine(redact(text, secrets)), 400);

async function joinGroup(db: Kysely<Tables>, cause: RunError, run: EndedRun, now: number): Promise<string> {
  const [message = "", tool, field] = [cause.message, cause.tool, cause.field].map((text) => safe(text, run));
  const fingerprint = fingerprintOf({ class: cause.class, message, tool, field });
  const source = own(run.policy ?? {}, cause.class)?.source ?? own(defaultPolicy, cause.class)?.source ?? "model";
  const latest = { message, repeats: cause.count, last_seen: now };
  // A run that was under way when its group was resolved cannot have had the fix.
  const isBack = sql`failure_groups.mark = 'resolved' and failure_groups.marked_at <= ${run.startedAt}`;
  await db
    .insertInto("failure_groups")
    .values({
      fingerprint,
      class: cause.class,
      source,
      tool,
      field,
      ...latest,
      first_seen: now,
      mark: "open",
      marked_at: now,
    })
    .onConflict((conflict) =>
      conflict.column("fingerprint").doUpdateSet({
        message: ifLatest("message"),
        repeats: ifLatest("repeats"),
        last_seen: ifLatest("last_seen"),
        first_seen: sql`case when excluded.first_seen < failure_groups.first_seen then excluded.first_seen else failure_groups.first_seen end`,
        mark: sql`case when ${isBack} then 'regressed' else failure_groups.mark end`,
        marked_at: sql`case when ${isBack} then excluded.marked_at else failure_groups.marked_at end`,
      }),
    )
    .execute();
  return fingerprint;
}
