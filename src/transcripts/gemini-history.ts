import { asArray, asObject, asString, isObject, type Json, type JsonObject } from "../base/json.js";
import type { LogRecord } from "./agent-parts.js";
import type { TranscriptEntry } from "./entries.js";
import { field } from "./messages.js";
import { notUnderstood, unread } from "./unread.js";

type Id = Json | undefined;

export const opensGemini = (first: JsonObject): boolean =>
  field(first, "sessionId") !== undefined && field(first, "projectHash") !== undefined;

export const textsIn = (content: Json | undefined): string[] =>
  (Array.isArray(content) ? content : [content]).flatMap((part) =>
    field(asObject(part), "thought") ? [] : (asString(part) ?? asString(field(asObject(part), "text")) ?? []),
  );

const textOf = (message: JsonObject): string => textsIn(field(message, "content")).join("");

/** The program puts its summary in the user's mouth, and then writes this reply to it. */
export const followsSummary = ({ value }: LogRecord): boolean =>
  /^Got it\. Thanks for the (?:additional )?context!$/.test(textOf(value));

/**
 * The messages that the records of a Gemini CLI session come to. A rewind takes messages back. A `$patch` or a `$set`
 * only trims the model's context, and what it trims was still said.
 */
export class GeminiHistory {
  readonly messages: LogRecord[] = [];
  /** What stands for the records that were not understood. */
  readonly others: TranscriptEntry[] = [];
  private readonly places = new Map<Id, number>();
  /** Of every message that was ever written. */
  private readonly texts = new Map<Id, string>();

  constructor(records: LogRecord[]) {
    for (const record of records) this.apply(record);
  }

  private apply(record: LogRecord): void {
    const { value, where } = record;
    const [rewind, patch, changes] = ["$rewindTo", "$patch", "$set"].map((key) => field(value, key));
    const listed = field(asObject(changes) ?? value, "messages");
    if (rewind !== undefined) this.takeFrom(this.places.get(rewind) ?? this.messages.length);
    else if (patch !== undefined) this.dropCopies(asArray(field(asObject(patch), "removeIds")));
    else if (listed !== undefined) this.putAll(listed, record);
    else if (field(value, "id") !== undefined) this.put(record);
    else if (changes === undefined) this.others.push(...unread(value, where));
  }

  private put(record: LogRecord): void {
    const id = field(record.value, "id") ?? record.where;
    const place = this.places.get(id) ?? this.messages.length;
    this.places.set(id, place);
    this.texts.set(id, textOf(record.value));
    this.messages[place] = record;
  }

  private putAll(listed: Json, { where, line }: LogRecord): void {
    if (!Array.isArray(listed)) return void this.others.push(notUnderstood(where));
    const ids = new Set(listed.map((item) => field(asObject(item), "id")));
    const removed = [...this.texts.keys()].filter((id) => !ids.has(id));
    for (const [at, item] of listed.entries()) {
      const place = line ? `${where}, item ${at}` : `item ${at}`;
      if (!isObject(item)) this.others.push(notUnderstood(place));
      else if (!this.texts.has(field(item, "id"))) this.put({ value: item, where: place, line });
    }
    this.dropCopies(removed);
  }

  private takeFrom(place: number): LogRecord[] {
    const taken = this.messages.splice(place);
    for (const { value } of taken) this.places.delete(field(value, "id"));
    return taken;
  }

  /** The messages that a summary or a trim spares are written again under new ids, and then the old ids are removed. */
  private dropCopies(removed: Id[]): void {
    const ids = new Set(removed);
    const texts = new Set(removed.map((id) => this.texts.get(id)));
    // A copy of a reply names no model.
    const isOriginal = ({ value }: LogRecord) => ids.has(field(value, "id")) || field(value, "model") !== undefined;
    if (!ids.size) return;
    const latest = this.takeFrom(this.messages.findLastIndex(isOriginal) + 1);
    if (latest.some(followsSummary)) return;
    for (const record of latest) if (!texts.has(textOf(record.value))) this.put(record);
  }
}
