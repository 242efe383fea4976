import type { RunEvent } from "../../agent/events.js";
import { newRunId } from "../../agent/run-agent.js";
import { clip } from "../../base/clip.js";
import { messageOf } from "../../base/errors.js";
import { asString, type JsonObject } from "../../base/json.js";
import type { ModelResult } from "../../conversation/messages.js";
import { promptIn } from "../../conversation/messages.js";
import { redact } from "../../journal/redact.js";
import type { Failure, Outcome } from "../../recovery/outcome.js";
import { outcomeWithoutRun } from "../../recovery/outcome.js";
import type { ClientRequest } from "../../wires/wire.js";
import type { Observation } from "../observe.js";
import type { GatewaySettings } from "../settings.js";
import { type JournalEntry, pack, type RequestJournal } from "./entry.js";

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
  model = "unknown";
  private hasBegun = false;
  private observations: Observation[] = [];
  private readonly began = performance.now();

  constructor(private readonly options: RecordOptions) {}

  begin(body?: JsonObject, asked?: ClientRequest): void {
    const { settings, wire, path, secrets } = this.options;
    const { id } = this;
    this.hasBegun = true;
    this.model = redact(clip(asString(body?.model) ?? this.model, 200), secrets);
    const label = `${settings.observe ? "observed " : ""}${clip(path, 200)}`;
    const prompt = asked && promptIn(asked.history.messages);
    const request = settings.keepBodies && asked ? { prompt, tools: asked.tools } : undefined;
    if (settings.keepBodies && body) this.details.body = body;
    this.write({
      type: "begin",
      id,
      secrets,
      info: { id, kind: "gateway", provider: wire, model: this.model, label, request },
    });
  }

  /** `latest` is what the upstream really sent, of which the machine may have been shown less. */
  event(given: RunEvent, latest: ModelResult | undefined): void {
    const { settings } = this.options;
    if (given.type === "text" || given.type === "reasoning" || (given.type === "note" && !settings.keepBodies)) return;
    let event: RunEvent = given;
    if (given.type === "reply") {
      const { parts } = latest?.type === "reply" ? latest : given.reply;
      event = { ...given, reply: { ...given.reply, parts: settings.keepBodies ? parts : [] } };
    }
    if (given.type === "failure" && !settings.keepBodies) event = { ...given, failure: withoutDetail(given.failure) };
    this.write({ type: "event", id: this.id, event });
  }

  observed({ outcome, observations }: { outcome: Outcome; observations: Observation[] }): Outcome {
    this.observations = observations;
    if (observations.length) this.details.wouldHaveUsed = observations.map(({ would }) => would).join(", ");
    return outcome;
  }

  /** The outcome of a request that the machine did not see to its end. */
  outcomeOf(status: "succeeded" | "failed" | "cancelled", failure?: Failure): Outcome {
    const durationMs = Math.round(performance.now() - this.began);
    return { ...outcomeWithoutRun(this.id, failure), status, output: undefined, durationMs };
  }

  end(ended: Outcome): void {
    const { settings, secrets, report } = this.options;
    if (!this.hasBegun) this.begin();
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
