import { clip, listed } from "../base/clip.js";
import { counted } from "../base/format.js";
import { plainLine } from "../base/plain-text.js";
import { detailsOf, type ExtractOptions, extractUnrecorded } from "../memory/extraction/extract-memories.js";
import type { Extraction } from "../memory/extraction/tally.js";
import { type NewJob, payloadOf } from "../queue/job.js";
import type { KindHandler } from "./host.js";
import type { ModelChoice } from "./model-choice.js";
import { storableModel } from "./model-choice.js";

type Switches = "dryRun" | "again" | "skipBroken";
type SharedOptions = "limits" | "policy" | "instructions" | "chunkSize" | "exclude" | "project" | Switches;

export interface ExtractJobSettings extends Pick<ExtractOptions, SharedOptions> {
  model: ModelChoice;
  /** An absolute path. */
  memory: string;
  /** Milliseconds since 1970. */
  since?: number;
}

/** A file's absolute path, or a run in the journal. */
type TranscriptSource = { file: string } | { run: string };

interface ExtractPayload extends ExtractJobSettings {
  /** Each adds what an older release would pass over. 2: settings of the model, such as its key. 3: what to leave out. */
  version: 3;
  source: TranscriptSource;
}

export function extractJob(task: string, source: TranscriptSource, settings: ExtractJobSettings): NewJob {
  const payload: ExtractPayload = { ...settings, version: 3, source, model: storableModel(settings.model) };
  return { kind: "extract", task, payload };
}

export const handle: KindHandler = async (context, host) => {
  const { version, source, model: choice, ...settings } = payloadOf<ExtractPayload>(context, 3);
  const { journal } = context;
  const transcript =
    "file" in source ? source.file : { name: `run:${source.run}`, content: await journal.readRun(source.run) };
  const { model, fallbacks } = await host.modelsFor(choice);
  const wiring = context.agent(model, fallbacks);
  const outcome = await extractUnrecorded({ ...settings, ...wiring, transcript, secrets: journal.secrets });
  const details = detailsOf(outcome);
  for (const warning of details.warnings ?? []) context.warn(warning);
  // A queue's report leaves a diff out, but the diff is all that a dry run is for.
  const preview = settings.dryRun && { dryRun: true, preview: details.diff };
  const summary = `${summarise(outcome.output)}${settings.dryRun ? " (dry run)" : ""}`;
  return { outcome: { ...outcome, output: undefined }, details: { ...details, ...preview, summary } };
};

function summarise({ result, changes, reason, waiting, leftOut, outdated, dropped }: Extraction): string {
  const counts = (["create", "update", "delete"] as const).flatMap((op) => {
    const { length } = changes.filter((change) => change.op === op);
    return length ? `${length} ${op}d` : [];
  });
  const phrases: Partial<Record<Extraction["result"], string>> = {
    nothing_to_remember: `nothing to remember: ${clip(plainLine(reason ?? ""), 200)}`,
    nothing_new: "nothing new",
  };
  const said = phrases[result] ?? (counts.join(", ") || "nothing saved");
  const notes = [
    dropped && `${counted(dropped.length, "refused operation")} dropped`,
    leftOut && `${counted(leftOut, "conversation")} left out`,
    outdated && `a newer statement stands in ${plainLine(listed(outdated))}`,
    waiting && "the last line is still being written",
  ];
  return [said, ...notes.filter(Boolean)].join("; ");
}
