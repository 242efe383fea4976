import type { Kysely } from "kysely";
import type { Tables } from "../journal/tables.js";
import { accountFallbacks, type FallbackAccount } from "./fallbacks.js";
import { type Group, latestRunIds, listGroups, needsAttention } from "./groups.js";
import { accountRemedies, type RemedyAccount } from "./remedies.js";
import { type Filters, scopeBefore, scopeOf } from "./scope.js";
import { findSignals, isAlarming, type Signal } from "./signals.js";
import { type Result, type RunCounts, tallyRuns } from "./tallies.js";

/** What `unloop review --json` prints. Later versions only add to it. */
export interface Review {
  version: 1;
  period: { from: string; to: string; kind?: string; model?: string };
  /** True when there is a signal other than a question, or a group that is neither resolved nor muted. */
  needsAttention: boolean;
  totals: Record<Result, number>;
  current: RunCounts;
  /** The period of the same length that ended where this one begins. */
  previous: RunCounts;
  groups: Group[];
  signals: Signal[];
  models: ({ model: string } & RunCounts)[];
  kinds: ({ kind: string } & RunCounts)[];
  remedies: RemedyAccount[];
  fallbacks: FallbackAccount[];
}

/** Each group's runs are a query of their own, so a review with countless groups names runs only for the first. */
const GROUPS_WITH_RUNS = 200;

export async function buildReview(db: Kysely<Tables>, filters: Filters, now = Date.now()): Promise<Review> {
  const scope = scopeOf(filters, now);
  const before = scopeBefore(scope, now);
  const [current, previous, groups, remedies, fallbacks] = await Promise.all([
    tallyRuns(db, scope),
    tallyRuns(db, before),
    listGroups(db, { scope, before, now }),
    accountRemedies(db, scope),
    accountFallbacks(db, scope),
  ]);
  for (const group of groups.slice(0, GROUPS_WITH_RUNS)) group.runs = await latestRunIds(db, group.fingerprint, scope);
  const signals = await findSignals(db, scope, current, previous, now);
  const { succeeded, recovered, partial, failed } = current.all;
  const busiest = (tallies: Map<string, RunCounts>) => [...tallies].sort(([, a], [, b]) => b.runs - a.runs);
  const [from = "", to = ""] = [Math.max(0, scope.from), now].map((time) => new Date(time).toISOString());
  return {
    version: 1,
    period: { from, to, kind: scope.kind, model: scope.model },
    needsAttention: signals.some(isAlarming) || groups.some(needsAttention),
    totals: { succeeded, recovered, partial, failed },
    current: current.all,
    previous: previous.all,
    groups,
    signals,
    models: busiest(current.byModel).map(([model, tally]) => ({ model, ...tally })),
    kinds: busiest(current.byKind).map(([kind, tally]) => ({ kind, ...tally })),
    remedies,
    fallbacks,
  };
}

export const lengthOf = ({ period }: Review): number => Date.parse(period.to) - Date.parse(period.from);

/** Faults that a prompt or another model can mend stand apart from those that neither can. */
export const GROUP_SECTIONS: [title: string, holds: (group: Group) => boolean][] = [
  ["Model failures", ({ source }) => source === "model"],
  ["Provider and set-up faults", ({ source }) => source !== "model"],
];
