import type { Kysely } from "kysely";
import { UsageError } from "../base/errors.js";
import { pastFailures } from "../journal/past-failures.js";
import { type GroupRow, NO_MODEL, type Tables } from "../journal/tables.js";
import { addCosts, entryOf, figure, inScope, type ReviewScope } from "./scope.js";

const STATES = ["regressed", "new", "ongoing", "muted", "resolved"] as const;
export type GroupState = (typeof STATES)[number];

/** Partial and failed runs with one first cause. Counts and sums are those of the period. */
export interface Group extends Pick<GroupRow, "fingerprint" | "class" | "source" | "tool" | "field"> {
  title: string;
  state: GroupState;
  count: number;
  previousCount: number;
  /** What its runs spent. */
  cost: number | null;
  tokens: number;
  /** The part of `tokens` that is not in `cost`, because no price is known. */
  unpricedTokens: number;
  /** The part of `count` that was carried on after it had failed. Those runs kept their turns, and so wasted nothing. */
  carriedOn: number;
  models: { model: string; count: number }[];
  firstSeen: string;
  lastSeen: string;
  mutedUntil?: string;
  /** The ids of its latest runs, newest first. */
  runs: string[];
}

const LISTED_RUNS = 20;

export const needsAttention = ({ state }: Pick<Group, "state">): boolean => state !== "muted" && state !== "resolved";

function stateOf({ mark, muted_until, first_seen }: GroupRow, scope: ReviewScope, now: number): GroupState {
  if (mark === "resolved" || mark === "regressed") return mark;
  if (mark === "muted" && (muted_until ?? Infinity) > now) return mark;
  return first_seen >= scope.from ? "new" : "ongoing";
}

/** The group with nothing counted yet. */
export function groupOf(row: GroupRow, scope: ReviewScope, now: number): Group {
  const { fingerprint, class: name, source, tool, field, message, repeats, muted_until } = row;
  const state = stateOf(row, scope, now);
  const title = repeats > 1 ? `${message}, ${repeats} times in a row` : message;
  return {
    ...{ fingerprint, class: name, source, tool, field, title, state },
    ...{ count: 0, previousCount: 0, cost: null, tokens: 0, unpricedTokens: 0, carriedOn: 0, models: [], runs: [] },
    firstSeen: new Date(row.first_seen).toISOString(),
    lastSeen: new Date(row.last_seen).toISOString(),
    mutedUntil: state === "muted" && muted_until ? new Date(muted_until).toISOString() : undefined,
  };
}

export const pastFailuresIn = (db: Kysely<Tables>, scope: ReviewScope, fingerprint?: string) =>
  pastFailures(db)
    .selectAll()
    .where(inScope(scope, false))
    .where((is) => is.and({ fingerprint }))
    .execute();

async function sumFailedRuns(db: Kysely<Tables>, scope: ReviewScope, only: string | undefined) {
  const sums = await db
    .selectFrom("runs")
    .select(["fingerprint", "model"])
    .select([
      figure("count(*)").as("count"),
      figure("sum(cost)").$castTo<number | null>().as("cost"),
      figure("sum(input_tokens + output_tokens)").as("tokens"),
      figure("sum(case when cost is null then input_tokens + output_tokens else 0 end)").as("unpricedTokens"),
    ])
    .where("fingerprint", "is not", null)
    .where(inScope(scope))
    .$if(only !== undefined, (query) => query.where("fingerprint", "=", only ?? ""))
    .groupBy(["ended_day", "fingerprint", "model"])
    .execute();
  const past = { count: 1, carriedOn: 1, cost: null, tokens: 0, unpricedTokens: 0 };
  return [
    ...sums.map((sum) => ({ ...sum, carriedOn: 0 })),
    ...(await pastFailuresIn(db, scope, only)).map((failure) => ({ ...failure, ...past })),
  ];
}

interface Periods {
  scope: ReviewScope;
  before: ReviewScope;
  now: number;
}

/** The groups that have runs in the period: regressed and new ones first, and then by what they wasted. */
export async function listGroups(db: Kysely<Tables>, { scope, before, now }: Periods, only?: string): Promise<Group[]> {
  const rows = await db.selectFrom("failure_groups").selectAll().where("last_seen", ">=", scope.from).execute();
  const groups = new Map(rows.map((row) => [row.fingerprint, groupOf(row, scope, now)]));
  const models = new Map<Group, Map<string, number>>();
  for (const { fingerprint, model, count, cost, tokens, unpricedTokens, carriedOn } of await sumFailedRuns(
    db,
    scope,
    only,
  )) {
    const group = groups.get(fingerprint ?? "");
    if (!group) continue;
    group.count += count;
    group.cost = addCosts(group.cost, cost);
    group.tokens += tokens;
    group.unpricedTokens += unpricedTokens;
    group.carriedOn += carriedOn;
    const counts = entryOf(models, group, () => new Map());
    if (model !== NO_MODEL) counts.set(model, (counts.get(model) ?? 0) + count);
  }
  for (const { fingerprint, count } of await sumFailedRuns(db, before, only)) {
    const group = groups.get(fingerprint ?? "");
    if (group) group.previousCount += count;
  }
  for (const [group, counts] of models)
    group.models = [...counts].map(([model, count]) => ({ model, count })).sort((a, b) => b.count - a.count);
  return [...models.keys()].sort(byUrgency);
}

export const byWaste = (a: Group, b: Group): number => (b.cost ?? 0) - (a.cost ?? 0) || b.tokens - a.tokens;

const byUrgency = (a: Group, b: Group): number =>
  STATES.indexOf(a.state) - STATES.indexOf(b.state) ||
  byWaste(a, b) ||
  b.count - a.count ||
  a.fingerprint.localeCompare(b.fingerprint);

export async function latestRunIds(db: Kysely<Tables>, fingerprint: string, scope: ReviewScope): Promise<string[]> {
  const rows = await db
    .selectFrom("runs")
    .select(["id", "ended_at"])
    .where("fingerprint", "=", fingerprint)
    .where(inScope(scope, false))
    .orderBy("ended_at", "desc")
    .limit(LISTED_RUNS)
    .execute();
  return [...rows, ...(await pastFailuresIn(db, scope, fingerprint))]
    .sort((a, b) => (b.ended_at ?? 0) - (a.ended_at ?? 0))
    .slice(0, LISTED_RUNS)
    .map(({ id }) => id);
}

/** The group whose fingerprint is, or alone begins with, `given`. The version in front may be left out. */
export async function findGroup(db: Kysely<Tables>, given: string): Promise<GroupRow> {
  const start = given.trim().toLowerCase();
  const pattern = start.includes("-") ? `${start}%` : `%-${start}%`;
  const [group, rival] = /^(?:v\d+-)?[\da-f]+$/.test(start)
    ? await db.selectFrom("failure_groups").selectAll().where("fingerprint", "like", pattern).limit(2).execute()
    : [];
  if (!group) throw new UsageError("unknown_group", `there is no group ${given}. unloop review lists them`);
  if (rival)
    throw new UsageError(
      "unknown_group",
      `${given} could be ${group.fingerprint} or ${rival.fingerprint}: give more of it`,
    );
  return group;
}

export const MARKS = ["open", "resolved", "muted"] as const;
export type GroupMark = (typeof MARKS)[number];

/** `forMs` ends a mute after that long. */
export async function markGroups(
  db: Kysely<Tables>,
  fingerprints: string[],
  mark: GroupRow["mark"],
  forMs?: number,
): Promise<void> {
  const now = Date.now();
  await db
    .updateTable("failure_groups")
    .set({ mark, marked_at: now, muted_until: mark === "muted" && forMs ? now + forMs : null })
    .where("fingerprint", "in", fingerprints)
    .execute();
}
