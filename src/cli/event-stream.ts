import { appendFileSync } from "node:fs";
import { messageOf, UsageError } from "../base/errors.js";
import { redactedJson } from "../journal/redact.js";
import type { JobEvent } from "../queue/job-run.js";
import type { JobRow } from "../queue/tables.js";
import { printJson, say } from "./output.js";

/** Writes what jobs do as JSON Lines, at the end of a file or, for `-`, to stdout. Secrets are masked. */
export function eventStream(path: string, secrets: readonly string[]): (job: JobRow, event: JobEvent) => void {
  let hasFailed = false;
  return (job, event) => {
    const body = bodyOf(event);
    if (!body || hasFailed) return;
    const subject = {
      time: new Date().toISOString(),
      batch: job.batch_id,
      job: job.id,
      kind: job.kind,
      task: job.task,
      id: job.run_id,
    };
    const line = redactedJson({ ...subject, ...body }, secrets);
    if (path === "-") return printJson(JSON.parse(line));
    try {
      appendFileSync(path, `${line}\n`, { mode: 0o600 });
    } catch (error) {
      // The journal has every event, so the work goes on.
      hasFailed = true;
      say(`No more events are written to ${path}: ${messageOf(error)}`);
    }
  };
}

/** Refuses a file that cannot be written, before any job is added. */
export function eventsFile(path: string): string {
  try {
    if (path !== "-") appendFileSync(path, "", { mode: 0o600 });
    return path;
  } catch (cause) {
    throw new UsageError("unwritable_file", `cannot write events to ${path}: ${messageOf(cause)}`, { cause });
  }
}

function bodyOf(given: JobEvent): object | undefined {
  if (given.type === "ended") return { type: "ended", state: given.fate?.state ?? "queued", ...given.result };
  if (given.type !== "run") return given;
  const { event } = given;
  // A reply holds all of its pieces, and a result's text names its pictures.
  if (event.type === "text" || event.type === "reasoning") return undefined;
  return event.type === "call_finished" ? { ...event, result: { ...event.result, parts: undefined } } : event;
}
