import { type Kysely, sql } from "kysely";
import { messageOf } from "../../base/errors.js";
import { deleteRuns, wasOverBy } from "../../journal/old-runs.js";
import type { Tables } from "../../journal/tables.js";

const SHORTEST_PAUSE_MS = 100;
const LONGEST_PAUSE_MS = 10 * 60_000;

/** Deletes the gateway's runs that are older than `retentionMs`, now and from time to time. Gives the way to stop. */
export function startRetention(db: Kysely<Tables>, retentionMs: number, warn: (message: string) => void) {
  const stop = new AbortController();
  let timer: NodeJS.Timeout | undefined;
  async function sweep(): Promise<void> {
    const isExpired = sql<boolean>`kind = 'gateway' and ${wasOverBy(Date.now() - retentionMs)}`;
    await deleteRuns(db, isExpired, stop.signal).catch((error: unknown) =>
      warn(`old requests could not be deleted: ${messageOf(error)}`),
    );
    if (stop.signal.aborted) return;
    timer = setTimeout(sweep, Math.min(Math.max(retentionMs, SHORTEST_PAUSE_MS), LONGEST_PAUSE_MS));
  }
  void sweep();
  return () => {
    stop.abort();
    clearTimeout(timer);
  };
}
