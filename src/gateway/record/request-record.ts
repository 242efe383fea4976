import type { RunEvent } from "../../agent/events.js";
import { newRunId } from "../../agent/recorder.js";
import { clip } from "../../base/clip.js";
import { messageOf } from "../../base/errors.js";
import { asString, type JsonObject } from "../../base/json.js";
import type { HandOffOptions } from "../../hand-off/hand-off.js";
import { replayable } from "../../hand-off/hand-off.js";
import { redact } from "../../journal/redact.js";
import type { Failure, Outcome } from "../../recovery/outcome.js";
import { outcomeWithoutRun } from "../../recovery/outcome.js";
import type { GatewaySettings } from "../settings.js";
import { type JournalEntry, pack, type RequestJournal } from "./entry.js";

/** One thing that was wrong with a reply, and what the gateway would have done about it. */
export interface Observation extends Pick<Failure, "class" | "message" | "tool" | "field"> {
  would: string;
}

export interface RecordOptions {
  journal: RequestJournal;
  settings: GatewaySettings;
  wire: string;
  /** Without its query, which may hold a key. */
  path: string;
  secrets: string[];
  /** Gets one line about each request that was not plainly healthy. */
  report(line: string): void;
}

/** `detail` is what the model was told, and may quote its arguments. */
const withoutDetail = <Found extends Failure>({ detail, ...failure }: Found) => failure;

/** One request in the journal. Prompts and replies stay out of it unless the gateway was told to keep them. */
export class RequestRecord {
  readonly id = newRunId();
  readonly details: JsonObject = {};
  private hasBegun = false;
  private observations: Observation[] = [];
  private readonly began = performance.now();
  /** The request, for a record that ends before it has been begun. */
  body: JsonObject | undefined;

  constructor(private readonly options: RecordOptions) {}

  begin(body?: JsonObject, asked?: HandOffOptions): void {
    const { settings, wire, path, secrets } = this.options;
    const { id } = this;
    this.hasBegun = true;
    const model = redact(clip(asked?.model.id ?? asString(body?.model) ?? "unknown", 200), secrets);
    const label = `${settings.observe ? "observed " : ""}${clip(path, 200)}`;
    const request = settings.keepBodies && asked ? { ...replayable(asked), messages: asked.messages } : undefined;
    if (settings.keepBodies && body) this.details.body = body;
    const provider = asked?.model.provider ?? wire;
    this.write({ type: "begin", id, secrets, info: { id, kind: "gateway", provider, model, label, request } });
  }

  event(given: RunEvent): void {
    const { settings } = this.options;
    if (given.type === "text" || given.type === "reasoning" || (given.type === "note" && !settings.keepBodies)) return;
    let event: RunEvent = given;
    if (given.type === "reply" && !settings.keepBodies) event = { ...given, reply: { ...given.reply, parts: [] } };
    if (given.type === "failure" && !settings.keepBodies) event = { ...given, failure: withoutDetail(given.failure) };
    this.write({ type: "event", id: this.id, event });
  }

  observed(observations: Observation[]): void {
    this.observations = observations;
    if (observations.length) this.details.wouldHaveUsed = observations.map(({ would }) => would).join(", ");
  }

  /** The outcome of a request that the machine did not see to its end. */
  outcomeOf(status: "succeeded" | "failed" | "cancelled", failure?: Failure): Outcome {
    const durationMs = Math.round(performance.now() - this.began);
    return { ...outcomeWithoutRun(this.id, failure), status, output: undefined, durationMs };
  }

  end(ended: Outcome): void {
    const { settings, secrets, report } = this.options;
    if (!this.hasBegun) this.begin(this.body);
    const bodiless = settings.keepBodies ? {} : { output: undefined, errors: ended.errors.map(withoutDetail) };
    this.write({
      type: "end",
      id: this.id,
      outcome: { ...ended, ...bodiless, messages: [] },
      details: this.details,
    });
    for (const line of this.lines(ended)) report(redact(`${this.id} ${line}`, secrets));
  }

  /** Packing fails on a reply that nests too deep, which is no reason to keep it from the client. */
  private write(entry: JournalEntry): void {
    try {
      this.options.journal.write(pack(entry));
    } catch (error) {
      this.options.report(`part of request ${this.id} could not be recorded: ${messageOf(error)}`);
    }
  }

  private lines({ status, errors: [cause], recoveries }: Outcome): string[] {
    if (this.observations.length)
      return this.observations.map(({ class: name, message, would }) => `would use ${would}: ${name}: ${message}`);
    if (cause) return [`${status}: ${cause.class}: ${cause.message}`];
    const mended = recoveries.filter(({ worked }) => worked);
    return mended.map(({ class: name, remedy, message }) => `recovered by ${remedy}: ${name}: ${message}`);
  }
}
