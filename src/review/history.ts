import { type Kysely, sql } from "kysely";
import type { Tables } from "../journal/tables.js";
import { pastFailuresIn } from "./groups.js";
import { entryOf, figure, inScope, isCounted, type ReviewScope } from "./scope.js";
import { RECOVERED_COUNT, type Result } from "./tallies.js";

/** A period cut into equal stretches, which begin at round times. */
export interface Buckets {
  start: number;
  size: number;
  count: number;
}

export type Bar = Record<Result, number>;

const MINUTES = [1, 2, 5, 10, 15, 30, 60, 120, 240, 360, 720, 1440, 2880, 10_080];

export function bucketsFor({ from }: ReviewScope, now: number, most: number): Buckets {
  const least = (now - from) / most;
  const size = MINUTES.map((minutes) => minutes * 60_000).find((ms) => ms >= least) ?? Math.ceil(least);
  const start = Math.floor(from / size) * size;
  return { start, size, count: Math.floor((now - start) / size) + 1 };
}

const bucketOf = ({ start, size }: Buckets) => sql<number>`floor((ended_at - ${start}) / ${size})`.as("bucket");

const bucketAt = (time: number, { start, size }: Buckets): number => Math.floor((time - start) / size);

export async function outcomesOverTime(
  db: Kysely<Tables>,
  scope: ReviewScope,
  buckets: Buckets,
  fingerprint?: string,
): Promise<Bar[]> {
  const having = (status: string) => figure(`sum(case when status = '${status}' then 1 else 0 end)`);
  const rows = await db
    .selectFrom("runs")
    .select([bucketOf(buckets), figure(RECOVERED_COUNT).as("recovered")])
    .select((["succeeded", "partial", "failed"] as const).map((status) => having(status).as(status)))
    .where(inScope(scope, !fingerprint))
    .where(fingerprint ? sql<boolean>`fingerprint = ${fingerprint}` : isCounted(scope))
    .groupBy("bucket")
    .execute();
  const bars = Array.from({ length: buckets.count }, () => ({ succeeded: 0, recovered: 0, partial: 0, failed: 0 }));
  for (const row of rows) {
    const bar = bars[Math.min(row.bucket, bars.length - 1)] as Bar;
    bar.succeeded += row.succeeded - row.recovered;
    for (const result of ["recovered", "partial", "failed"] as const) bar[result] += row[result];
  }
  for (const { ended_at, status } of fingerprint ? await pastFailuresIn(db, scope, fingerprint) : [])
    (bars[Math.min(bucketAt(ended_at, buckets), bars.length - 1)] as Bar)[status]++;
  return bars;
}

/** For each group, its runs in each bucket. */
export async function groupsOverTime(
  db: Kysely<Tables>,
  scope: ReviewScope,
  buckets: Buckets,
): Promise<Map<string, number[]>> {
  const rows = await db
    .selectFrom("runs")
    .select(["fingerprint", bucketOf(buckets), figure("count(*)").as("count")])
    .where("fingerprint", "is not", null)
    .where(inScope(scope))
    .groupBy(["bucket", "fingerprint"])
    .execute();
  const trends = new Map<string, number[]>();
  const past = (await pastFailuresIn(db, scope)).map((row) => ({
    ...row,
    bucket: bucketAt(row.ended_at, buckets),
    count: 1,
  }));
  for (const { fingerprint, bucket, count } of [...rows, ...past]) {
    const trend = entryOf(trends, fingerprint ?? "", () => Array<number>(buckets.count).fill(0));
    const at = Math.min(bucket, trend.length - 1);
    trend[at] = (trend[at] ?? 0) + count;
  }
  return trends;
}
