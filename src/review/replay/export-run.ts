import type { RunEvent } from "../../agent/events.js";
import type { RunInfo } from "../../agent/recorder.js";
import { UsageError } from "../../base/errors.js";
import type { Journal, StoredRun } from "../../journal/journal.js";
import { changeParts, changeRequest, mediaRestorer } from "../../journal/media.js";
import { redactedJson } from "../../journal/redact.js";
import type { RunRow } from "../../journal/tables.js";
import { RECORDING_VERSION, type Recording } from "../../providers/recording.js";
import type { Failure, RunError, Usage } from "../../recovery/outcome.js";
import type { RequestPlan, TimedResult } from "../../recovery/state.js";
import { standingTurns, turnsOf } from "../turns.js";
import { type ReplayStep, stepsOf } from "./steps.js";

export const RUN_VERSION = 1;

/** A recording with all else that the machine took from the world. `at` is milliseconds since the run began. */
export interface RunRecording extends Recording {
  exchanges: (Recording["exchanges"][number] & { at: number })[];
  run: {
    version: number;
    id: string;
    kind: string;
    request: NonNullable<RunInfo["request"]>;
    results: (TimedResult & { at: number })[];
    /** What the caller's own check said of each answer. */
    checks: { at: number; failure?: Failure }[];
    steps: ReplayStep[];
    status: RunRow["status"];
    errors: RunError[];
    /** The ids of the calls as they began, for a run in which one that waited for approval was overtaken. */
    order?: string[];
    /** What its sub-agents used. */
    delegated?: Usage;
    /** For a sub-agent: the run that started it. */
    parent?: string;
  };
}

/** An audited run is only an excerpt of its log. */
export const isExportable = ({ run, request, events }: StoredRun): boolean =>
  run.kind !== "audit" && request !== undefined && events.some(({ type }) => type === "reply" || type === "fault");

/** A run's recording, with its pictures and files. The rest is masked again, for any secret that has since become known. */
export async function exportRun(journal: Journal, id: string): Promise<RunRecording> {
  const stored = await journal.readRun(id);
  const { run, ...recording }: RunRecording = JSON.parse(redactedJson(recordingOf(stored), journal.secrets));
  const restore = await mediaRestorer(journal.db, stored.run.id);
  const results = run.results.map((result) => changeParts(result, restore));
  return { ...recording, run: { ...run, request: changeRequest(run.request, restore), results } };
}

/** Its pictures and files are still only their hashes. */
export function recordingOf(stored: StoredRun): RunRecording {
  const { run, request, outcome } = stored;
  if (run.kind === "audit")
    throw new UsageError(
      "nothing_to_export",
      `run ${run.id} was read from another agent's log, and cannot be replayed`,
    );
  if (!request || !isExportable(stored))
    throw new UsageError(
      "nothing_to_export",
      `the journal holds no request and replies for run ${run.id}${run.kind === "gateway" ? ". The gateway keeps those of the requests that it checks, with --keep-bodies" : ""}`,
    );
  const events = standingTurns(turnsOf(stored.events)).flatMap((turn) => turn.events);
  const order = events.flatMap((event) => (event.type === "call_started" ? event.call.id : []));
  return {
    format: "unloop-recording",
    version: RECORDING_VERSION,
    model: { provider: run.provider, id: run.model, traits: request.traits },
    exchanges: exchangesOf(events),
    run: {
      version: RUN_VERSION,
      id: run.id,
      kind: run.kind,
      request,
      results: events.flatMap((event) => (event.type === "call_finished" ? { ...event.result, at: event.at } : [])),
      checks: events.flatMap((event) => (event.type === "checked" ? { at: event.at, failure: event.failure } : [])),
      steps: stepsOf(events),
      status: run.status,
      errors: outcome?.errors ?? [],
      order: events.some(({ type }) => type === "paused") ? order : undefined,
      delegated: outcome?.usage.delegated,
      parent: run.parent_id ?? undefined,
    },
  };
}

function exchangesOf(events: RunEvent[]): RunRecording["exchanges"] {
  let choice: RequestPlan["choice"] = "auto";
  return events.flatMap((event) => {
    if (event.type === "request") choice = event.plan.choice;
    if (event.type !== "reply" && event.type !== "fault") return [];
    return { choice, at: event.at, result: event.type === "reply" ? event.reply : event.fault };
  });
}
