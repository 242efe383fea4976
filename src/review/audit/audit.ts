import { existsSync } from "node:fs";
import { stat } from "node:fs/promises";
import { sep } from "node:path";

import type { Journal } from "../../journal/journal.js";
import type { Outcome } from "../../recovery/outcome.js";
import { canonicalPath, findLogs } from "../../transcripts/find-transcripts.js";
import { SUB_AGENT_PATH } from "../../transcripts/layouts.js";
import { NoTranscript, SubAgentLog } from "../../transcripts/no-transcript.js";
import { whyUnreadable } from "../../transcripts/read-file.js";
import { listGroups, needsAttention } from "../groups.js";
import { scopeBefore, scopeOf } from "../scope.js";
import { auditLog, type LoggedRun } from "./audit-log.js";
import { AUDIT, forgetRuns, storeRuns } from "./store.js";

export interface AuditedRun
  extends Pick<LoggedRun, "id" | "source" | "line" | "agent" | "model" | "wasted">,
    Pick<Outcome, "status" | "errors" | "recoveries" | "doubts" | "usage"> {
  endedAt: string;
}

/** What `unloop audit --json` prints. Later versions only add to it. */
export interface Audit {
  version: 1;
  /** True when a run is in a group that is neither resolved nor muted. */
  needsAttention: boolean;
  /** Every run of the period in these logs, whether or not the journal had it. */
  runs: AuditedRun[];
  added: number;
  updated: number;
  /** `passedOver` are no transcripts, or hold no person's message that an agent replied to. `older` were not opened. */
  files: { read: number; passedOver: number; older: number; subAgents: number };
  /** With the first thing that is wrong with each. Whatever else they hold was read. */
  damaged: { source: string; message: string; count: number }[];
}

/** Few enough that another process does not wait long for the journal. */
const RUNS_A_TRANSACTION = 100;

/** Reads the transcripts among `paths`, and adds their runs to the journal. */
export async function audit(journal: Journal, paths: readonly string[], sinceMs?: number): Promise<Audit> {
  const now = Date.now();
  const from = sinceMs === undefined ? -Infinity : now - sinceMs;
  const report: Audit = {
    version: 1,
    needsAttention: false,
    runs: [],
    added: 0,
    updated: 0,
    files: { read: 0, passedOver: 0, older: 0, subAgents: 0 },
    damaged: [],
  };
  const found = new Map<string, { run: AuditedRun; extent: number }>();
  const waiting: LoggedRun[] = [];
  const store = async () => {
    const { added, updated } = await storeRuns(journal, waiting.splice(0));
    [report.added, report.updated] = [report.added + added, report.updated + updated];
  };
  for (const source of findLogs(paths)) {
    for await (const run of runsIn(source, from, journal.secrets, report)) {
      if (run.endedAt < from || (found.get(run.id)?.extent ?? -1) >= run.extent) continue;
      found.set(run.id, { run: summaryOf(run), extent: run.extent });
      if (waiting.push(run) >= RUNS_A_TRANSACTION) await store();
    }
  }
  if (waiting.length) await store();
  report.runs = [...found.values()].map(({ run }) => run);
  return { ...report, needsAttention: await isAnyOpen(journal, found, now - Math.max(0, from)) };
}

/** A file that cannot be read is noted in the report. What the caller throws, such as a journal's error, is not caught. */
async function* runsIn(source: string, from: number, secrets: readonly string[], { files, damaged }: Audit) {
  let damage: Audit["damaged"][number] | undefined;
  let hasRuns = false;
  const onProblem = (message: string) => {
    damage = { source, message: damage?.message ?? message, count: (damage?.count ?? 0) + 1 };
  };
  try {
    const modifiedAt = await lastChangeOf(source);
    if (modifiedAt < from) return void files.older++;
    if (SUB_AGENT_PATH.test(source)) throw new SubAgentLog();
    for await (const run of auditLog(source, { secrets, modifiedAt, now: Date.now(), onProblem })) {
      hasRuns = true;
      yield run;
    }
  } catch (error) {
    if (error instanceof SubAgentLog) return void files.subAgents++;
    if (!(error instanceof NoTranscript)) onProblem(whyUnreadable(error));
  }
  if (damage) damaged.push(damage);
  if (hasRuns) files.read++;
  else if (!damage) files.passedOver++;
}

/** A database's latest changes may all be in its write-ahead log. */
async function lastChangeOf(source: string): Promise<number> {
  const paths = existsSync(`${source}-wal`) ? [source, `${source}-wal`] : [source];
  return Math.max(...(await Promise.all(paths.map(async (path) => (await stat(path)).mtimeMs))));
}

function summaryOf({ id, source, line, agent, model, endedAt, wasted, outcome }: LoggedRun): AuditedRun {
  const { status, errors, recoveries, doubts, usage } = outcome;
  const ended = new Date(endedAt).toISOString();
  return { id, source, line, agent, model, endedAt: ended, status, errors, recoveries, doubts, usage, wasted };
}

async function isAnyOpen({ db }: Journal, runs: ReadonlyMap<string, unknown>, sinceMs: number): Promise<boolean> {
  const now = Date.now();
  const scope = scopeOf({ sinceMs, kind: AUDIT }, now);
  const groups = await listGroups(db, { scope, before: scopeBefore(scope, now), now });
  const open = new Set(groups.filter(needsAttention).map(({ fingerprint }) => fingerprint));
  const members = await db
    .selectFrom("runs")
    .select(["id", "fingerprint"])
    .where("kind", "=", AUDIT)
    .where("fingerprint", "is not", null)
    .execute();
  return members.some(({ id, fingerprint }) => runs.has(id) && open.has(fingerprint ?? ""));
}

/** Takes the runs of the logs at or under `paths` out of the journal, whether or not the logs are still there. */
export function forget({ db }: Journal, paths: readonly string[]): Promise<number> {
  const roots = paths.map(canonicalPath).map((path) => (path.endsWith(sep) ? path : path + sep));
  return forgetRuns(db, (source) => roots.some((root) => (source + sep).startsWith(root)));
}
