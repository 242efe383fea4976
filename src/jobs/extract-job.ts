import { clip } from "../base/clip.js";
import { plainLine } from "../base/plain-text.js";
import { detailsOf, type ExtractOptions, extractUnrecorded } from "../memory/extraction/extract-memories.js";
import type { Extraction } from "../memory/extraction/tally.js";
import { type NewJob, payloadOf } from "../queue/job.js";
import type { KindHandler } from "./host.js";
import type { ModelChoice } from "./model-choice.js";
import { storableModel } from "./model-choice.js";

type SharedOptions = "limits" | "policy" | "instructions" | "chunkSize" | "dryRun" | "again" | "skipBroken";

export interface ExtractJobSettings extends Pick<ExtractOptions, SharedOptions> {
  model: ModelChoice;
  /** An absolute path. */
  memory: string;
}

/** A file's absolute path, or a run in the journal. */
type TranscriptSource = { file: string } | { run: string };

interface ExtractPayload extends ExtractJobSettings {
  /** 2 adds settings of the model that an older release would pass over, such as which key its server gets. */
  version: 2;
  source: TranscriptSource;
}

export function extractJob(task: string, source: TranscriptSource, settings: ExtractJobSettings): NewJob {
  const payload: ExtractPayload = { ...settings, version: 2, source, model: storableModel(settings.model) };
  return { kind: "extract", task, payload };
}

export const handle: KindHandler = async (context, host) => {
  const { version, source, model: choice, ...settings } = payloadOf<ExtractPayload>(context, 2);
  const { journal } = context;
  const transcript =
    "file" in source ? source.file : { name: `run:${source.run}`, content: await journal.readRun(source.run) };
  const { model, fallbacks } = await host.modelsFor(choice);
  const wiring = context.agent(model, fallbacks);
  const outcome = await extractUnrecorded({ ...settings, ...wiring, transcript, secrets: journal.secrets });
  const details = detailsOf(outcome);
  // A queue's report leaves a diff out, but the diff is all that a dry run is for.
  const preview = settings.dryRun && { dryRun: true, preview: details.diff };
  const summary = `${summarise(outcome.output)}${settings.dryRun ? " (dry run)" : ""}`;
  return { outcome: { ...outcome, output: undefined }, details: { ...details, ...preview, summary } };
};

function summarise({ result, changes, reason, waiting }: Extraction): string {
  const counts = (["create", "update", "delete"] as const).flatMap((op) => {
    const { length } = changes.filter((change) => change.op === op);
    return length ? `${length} ${op}d` : [];
  });
  const phrases: Partial<Record<Extraction["result"], string>> = {
    nothing_to_remember: `nothing to remember: ${clip(plainLine(reason ?? ""), 200)}`,
    nothing_new: "nothing new",
  };
  const said = phrases[result] ?? (counts.join(", ") || "nothing saved");
  return waiting ? `${said}; the last line is still being written` : said;
}
