/** What looks fine and is not: trouble that leaves no failed run behind. */
import { type Kysely, sql } from "kysely";
import { counted, percent } from "../base/format.js";
import { own } from "../base/json.js";
import type { Tables } from "../journal/tables.js";
import { queueDb } from "../queue/tables.js";
import type { DOUBT_KINDS } from "../recovery/outcome.js";
import { silentRuns } from "./activity.js";
import { strandedBatches } from "./jobs.js";
import { figure, inScope, type ReviewScope } from "./scope.js";
import type { Tallies } from "./tallies.js";

export interface Signal {
  type: "doubts" | "rising_recoveries" | "empty_results" | "unfinished" | "blocked" | "unclassified";
  message: string;
  /** The runs or jobs that it is about. */
  count: number;
  model?: string;
  kind?: string;
  /** The kind of doubt that its runs succeeded with. */
  doubt?: string;
}

/** A question is how most chats end, so it is listed and raises no alarm. */
export const isAlarming = ({ doubt }: Signal): boolean => doubt !== "asked";

/** A conversation with nothing to remember is ordinary; this many in a row is not. */
const EMPTY_STREAK = 5;
const NEARLY_ALL = 0.8;
const STREAK_LOOKBACK = 200;
const MIN_CASES = 5;
const MIN_GROWTH = 1.5;
const MIN_Z_SCORE = 2.33;

type Share = [part: number, whole: number];

/** A rise must be large enough to matter, and too large for chance: a one-sided test of two proportions, at 1%. */
export function hasRisen([part, whole]: Share, [earlierPart, earlierWhole]: Share): boolean {
  if (part < MIN_CASES || !earlierWhole) return false;
  const [rate, earlierRate] = [part / whole, earlierPart / earlierWhole];
  const pooled = (part + earlierPart) / (whole + earlierWhole);
  const error = Math.sqrt(pooled * (1 - pooled) * (1 / whole + 1 / earlierWhole));
  return rate >= earlierRate * MIN_GROWTH && rate - earlierRate >= MIN_Z_SCORE * error;
}

export async function findSignals(
  db: Kysely<Tables>,
  scope: ReviewScope,
  current: Tallies,
  previous: Tallies,
  now: number,
) {
  return [
    ...(await doubtedRuns(db, scope)),
    ...(await emptyResults(db, scope, current, previous)),
    ...risingRecoveries(current, previous),
    ...(await unfinished(db, scope, now)),
    ...(await unclassified(db, scope)),
  ];
}

const DOUBTED: Record<(typeof DOUBT_KINDS)[number], string> & Record<string, string> = {
  checks_changed: "with changes to the checks that it needed",
  fewer_tests: "with fewer tests run than before",
  side_dropped: "by keeping only one side of a conflict",
  undelivered: "with work that the commit lacks",
  unfiltered: "with files that missed their git filter",
  submodule_copied: "with a submodule committed as ordinary files",
  unsigned: "with a commit that is not signed",
  failed_call: "after a call that failed",
  admitted: "while saying that something was not done",
  unbacked: "with no call behind a change that was claimed or asked for",
  unrun_call: "with a call left in the last reply",
  announced: "while saying what was to be done next",
  asked: "while asking for something",
};

async function doubtedRuns(db: Kysely<Tables>, scope: ReviewScope): Promise<Signal[]> {
  const rows = await db
    .selectFrom("runs")
    .select(["doubts", figure("count(*)").as("count")])
    .where(inScope(scope))
    .where("doubts", "is not", null)
    .groupBy("doubts")
    .execute();
  const counts = new Map(Object.keys(DOUBTED).map((doubt) => [doubt, 0]));
  for (const { doubts, count } of rows)
    for (const doubt of doubts?.split(",") ?? []) counts.set(doubt, (counts.get(doubt) ?? 0) + count);
  return [...counts].flatMap(([doubt, count]): Signal[] => {
    const message = `${counted(count, "run")} succeeded ${own(DOUBTED, doubt) ?? "with a doubt"} (${doubt})`;
    return count ? [{ type: "doubts", message, count, doubt }] : [];
  });
}

/** A model that is new in this period is held against the ones that it replaced. */
function risingRecoveries(current: Tallies, previous: Tallies): Signal[] {
  return [...current.byModel].flatMap(([model, { recovered, runs }]): Signal[] => {
    const same = previous.byModel.get(model);
    const earlier = same?.runs ? same : previous.all;
    if (!hasRisen([recovered, runs], [earlier.recovered, earlier.runs])) return [];
    const then = `${percent(earlier.recovered, earlier.runs)} ${earlier === same ? "before" : "on the models before it"}`;
    const message = `${percent(recovered, runs)} of ${counted(runs, "run")} on ${model} needed a recovery, up from ${then}`;
    return [{ type: "rising_recoveries", message, count: recovered, model }];
  });
}

async function emptyResults(
  db: Kysely<Tables>,
  scope: ReviewScope,
  current: Tallies,
  previous: Tallies,
): Promise<Signal[]> {
  const signals: Signal[] = [];
  for (const [kind, { empty, runs }] of current.byKind) {
    if (empty < EMPTY_STREAK) continue;
    const streak = await emptyStreak(db, { ...scope, kind });
    const earlier = previous.byKind.get(kind) ?? { empty: 0, runs: 0 };
    const noun = kind === "extract" ? "extraction" : `${kind} run`;
    const signal = { type: "empty_results", count: empty, kind } as const;
    if (streak >= EMPTY_STREAK) {
      const message = `The last ${counted(streak, noun)} that succeeded were all empty (${empty} of ${runs} in the period)`;
      signals.push({ ...signal, message });
    } else if (hasRisen([empty, runs], [earlier.empty, earlier.runs])) {
      const then = percent(earlier.empty, earlier.runs);
      signals.push({
        ...signal,
        message: `${percent(empty, runs)} of ${counted(runs, noun)} were empty, up from ${then}`,
      });
    } else if (empty >= runs * NEARLY_ALL) {
      signals.push({ ...signal, message: `${empty} of ${counted(runs, noun)} were empty` });
    }
  }
  return signals;
}

async function emptyStreak(db: Kysely<Tables>, scope: ReviewScope): Promise<number> {
  const latest = await db
    .selectFrom("runs")
    .select("empty")
    .where(inScope(scope, false))
    .where("status", "=", "succeeded")
    .orderBy("ended_at", "desc")
    .limit(STREAK_LOOKBACK)
    .execute();
  const filled = latest.findIndex(({ empty }) => !empty);
  return filled < 0 ? latest.length : filled;
}

async function unfinished(db: Kysely<Tables>, scope: ReviewScope, now: number): Promise<Signal[]> {
  const count = figure("count(*)").as("count");
  const silent = await silentRuns(db, scope, now).select(count).executeTakeFirstOrThrow();
  const blocked = await queueDb({ db })
    .selectFrom("jobs")
    .select(count)
    .where("state", "=", "blocked")
    .where("step_of", "is", null)
    .where(sql<boolean>`coalesce(ended_at, created_at) >= ${scope.from}`)
    .executeTakeFirstOrThrow();
  const batches = await strandedBatches(db, now);
  const stranded = batches.reduce((sum, { jobs }) => sum + jobs, 0);
  const reasons = [...new Set(batches.map(({ reason }) => reason))].slice(0, 2).join("; ");
  const found: [Signal["type"], number, string][] = [
    [
      "unfinished",
      silent.count,
      `${counted(silent.count, "run")} never finished, with no sign of life for over 30 minutes`,
    ],
    ["unfinished", stranded, `${counted(stranded, "job")} never finished (${reasons}). Carry on with unloop resume`],
    ["blocked", blocked.count, `${counted(blocked.count, "job")} never ran, because a prerequisite did not succeed`],
  ];
  return found.flatMap(([type, cases, message]) => (cases ? { type, message, count: cases } : []));
}

async function unclassified(db: Kysely<Tables>, scope: ReviewScope): Promise<Signal[]> {
  const { count } = await db
    .selectFrom("treatments")
    .select(figure("count(distinct run_id)").as("count"))
    .where(inScope(scope))
    .where("class", "=", "unclassified")
    .executeTakeFirstOrThrow();
  const message = `${counted(count, "run")} met a failure that unloop could not classify`;
  return count ? [{ type: "unclassified", message, count }] : [];
}
