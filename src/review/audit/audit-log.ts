import type { RunEvent } from "../../agent/events.js";
import { clipMiddle } from "../../base/clip.js";
import { isTooDeep, parseJson } from "../../base/json.js";
import { redact, redactedContent, redactedJson } from "../../journal/redact.js";
import { readFile, withTextFile } from "../../transcripts/read-file.js";
import { Stretches, type StretchStart, type StretchStep } from "../../transcripts/stretches.js";
import type { Waste } from "./findings.js";
import { BROKE_OFF, type Observed, Observer } from "./observer.js";
import { KnownTools } from "./tools.js";

/** One stretch of a log as a run, with its secrets masked and its long texts shortened. */
export interface LoggedRun extends Pick<Observed, "outcome" | "events"> {
  id: string;
  source: string;
  line?: number;
  agent: string;
  model: string;
  prompt: string;
  startedAt: number;
  endedAt: number;
  wasted: Waste[];
  /** Of two readings of one stretch, the one with the greater extent has seen more of it. */
  extent: number;
}

export interface LogOptions {
  secrets: readonly string[];
  /** Stands for the time of a stretch that has none. */
  modifiedAt: number;
  now: number;
  onProblem(message: string): void;
}

const TEXT_LENGTH = 2000;
/** No call is taken to run, or to wait for approval, for longer than this. */
const STALE_MS = 3_600_000;

/** The runs of one transcript, in order. Throws if it cannot be read at all. */
export async function* auditLog(source: string, options: LogOptions): AsyncGenerator<LoggedRun> {
  const tools = new KnownTools();
  let current: { start: StretchStart; observer: Observer } | undefined;
  for await (const step of stepsIn(source, options)) {
    if (step.type === "start")
      current = { start: step, observer: new Observer(step, tools, step.isFirst ? undefined : current?.observer) };
    else if (step.type === "turn") await current?.observer.see(step.turn);
    else if (current) {
      const { id, line, agent = "transcript", prompt, at } = current.start;
      const isStale = options.now - (step.last.endedAt ?? options.modifiedAt) > STALE_MS;
      const { model = "unknown", outcome, events, wasted } = await current.observer.end(step, isStale);
      // Silence that has turned a run into a failed one is news, though the log has not grown.
      const extent =
        step.extent * 4 + Number(step.isAnswered) * 2 + Number(outcome.errors[0]?.field === BROKE_OFF.field);
      const startedAt = at ?? step.last.endedAt ?? Math.floor(options.modifiedAt);
      const shorten = (text: string) => shortened(text, options.secrets);
      const errors = outcome.errors.map((error) => ({ ...error, detail: error.detail && shorten(error.detail) }));
      const output = typeof outcome.output === "string" ? shorten(outcome.output) : undefined;
      yield {
        ...{ id, source, line, agent, model, wasted, extent },
        ...{ prompt: shorten(prompt), startedAt, endedAt: startedAt + outcome.durationMs },
        outcome: JSON.parse(redactedJson({ ...outcome, errors, output }, options.secrets)),
        events: events.map((event) => shortEvent(event, options.secrets)),
      };
    }
  }
}

async function* stepsIn(source: string, { onProblem }: LogOptions): AsyncGenerator<StretchStep> {
  const stretches = new Stretches(source);
  for await (const entry of withTextFile(source, (file) => readFile(file, source))) {
    if (entry.type === "problem") onProblem(entry.message);
    for (const step of stretches.add(entry)) yield step;
  }
  yield* stretches.end();
}

/** Masked before it is cut, since half a secret would not be known for one. */
const shortened = (text: string, secrets: readonly string[]): string => clipMiddle(redact(text, secrets), TEXT_LENGTH);

function shortEvent(event: RunEvent, secrets: readonly string[]): RunEvent {
  if (event.type === "call_finished")
    return { ...event, result: { ...event.result, content: shortened(event.result.content, secrets) } };
  if (event.type !== "reply") return event;
  const parts = event.reply.parts.map((part) => {
    if (part.type === "text") return { ...part, text: shortened(part.text, secrets) };
    if (part.type !== "call") return part;
    // Masking reads a value better without the escapes of JSON.
    const values = parseJson(part.raw);
    const masked =
      values === undefined || isTooDeep(values) ? redact(part.raw, secrets) : redactedContent(values, secrets);
    return { ...part, raw: clipMiddle(masked, TEXT_LENGTH) };
  });
  return { ...event, reply: { ...event.reply, parts } };
}
