import type { RunEvent } from "../../agent/events.js";
import type { RunInfo } from "../../agent/recorder.js";
import { UsageError } from "../../base/errors.js";
import type { StoredRun } from "../../journal/journal.js";
import { redactedJson } from "../../journal/redact.js";
import { RECORDING_VERSION, type Recording } from "../../providers/recording.js";
import type { Failure, RunError, Status } from "../../recovery/outcome.js";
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
    status: Status | "running";
    errors: RunError[];
  };
}

export const isExportable = ({ request, events }: StoredRun): boolean =>
  request !== undefined && events.some(({ type }) => type === "reply" || type === "fault");

/** A run's recording. It is masked again, for any secret that has become known since it was stored. */
export function exportRun(stored: StoredRun, secrets: readonly string[]): RunRecording {
  const { run, request, outcome } = stored;
  if (!request || !isExportable(stored))
    throw new UsageError(
      "nothing_to_export",
      `the journal holds no request and replies for run ${run.id}${run.kind === "gateway" ? ". The gateway keeps those of the requests that it checks, with --keep-bodies" : ""}`,
    );
  const events = standingTurns(turnsOf(stored.events)).flatMap((turn) => turn.events);
  const recording: RunRecording = {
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
    },
  };
  return JSON.parse(redactedJson(recording, secrets));
}

function exchangesOf(events: RunEvent[]): RunRecording["exchanges"] {
  let choice: RequestPlan["choice"] = "auto";
  return events.flatMap((event) => {
    if (event.type === "request") choice = event.plan.choice;
    if (event.type !== "reply" && event.type !== "fault") return [];
    return { choice, at: event.at, result: event.type === "reply" ? event.reply : event.fault };
  });
}
