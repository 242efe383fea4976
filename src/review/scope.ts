import { type RawBuilder, sql } from "kysely";
import { dayOf } from "../journal/run-ending.js";
import { NO_MODEL } from "../journal/tables.js";

/** Which runs are looked at. A run belongs to the period in which it ended. */
export interface ReviewScope {
  from: number;
  /** Absent for the present period, so that a worker whose clock is ahead still has its runs in it. */
  to?: number;
  kind?: string;
  model?: string;
}

export interface Filters extends Pick<ReviewScope, "kind" | "model"> {
  sinceMs: number;
}

export const scopeOf = ({ sinceMs, kind, model }: Filters, now: number): ReviewScope => ({
  from: now - sinceMs,
  kind,
  model,
});

export const scopeBefore = (scope: ReviewScope, now: number): ReviewScope => ({
  ...scope,
  from: scope.from - (now - scope.from),
  to: scope.from,
});

/** For `runs` and `treatments`. The days say nothing new, but lead the database to the indexes that begin with them. */
export function inScope({ from, to, kind, model }: ReviewScope, byDay = true): RawBuilder<boolean> {
  const day = (time: number) => dayOf(Math.max(0, time));
  const conditions = [
    sql`ended_at >= ${from}`,
    to !== undefined && sql`ended_at < ${to}`,
    byDay && sql`ended_day >= ${day(from)}`,
    byDay && to !== undefined && sql`ended_day <= ${day(to)}`,
    kind && sql`kind = ${kind}`,
    model && sql`model = ${model}`,
  ].filter((condition) => typeof condition === "object");
  return sql`${sql.join(conditions, sql` and `)}`;
}

/** A merge or a pull request that asked no model is a step of its task, whose own run has its result. */
const IS_BARE_STEP = `(model = '${NO_MODEL}' and kind in ('merge', 'pull_request'))`;

/** For `runs`. Such steps count as runs only when their kind is asked for. */
export const isCounted = ({ kind }: ReviewScope): RawBuilder<boolean> =>
  sql.raw(kind ? "1 = 1" : `not ${IS_BARE_STEP}`);

/** A sum or a count. The expression is the program's own, never a user's. */
export const figure = (expression: string): RawBuilder<number> => sql.raw(expression);

/** Null means that no price was known, which is not the same as free. */
export const addCosts = (one: number | null, other: number | null): number | null =>
  one === null ? other : one + (other ?? 0);

/** The entry for a key, made on first use. */
export function entryOf<Key, Value>(map: Map<Key, Value>, key: Key, make: () => Value): Value {
  const entry = map.get(key) ?? make();
  map.set(key, entry);
  return entry;
}
