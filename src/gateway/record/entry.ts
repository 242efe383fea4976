import { deserialize, serialize } from "node:v8";
import type { RunEvent } from "../../agent/events.js";
import type { RunInfo } from "../../agent/recorder.js";
import type { Outcome } from "../../recovery/outcome.js";

export type JournalEntry =
  /** `secrets` are the request's own keys, to be masked wherever they stand. */
  | { type: "begin"; id: string; info: RunInfo; secrets: string[] }
  | { type: "event"; id: string; event: RunEvent }
  | { type: "end"; id: string; outcome: Outcome; details: object };

/** An entry as bytes, so that its size is known, and a thread can pass it on without building its values again. */
export interface PackedEntry extends Pick<JournalEntry, "type" | "id"> {
  bytes: Uint8Array;
}

export const pack = (entry: JournalEntry): PackedEntry => ({ type: entry.type, id: entry.id, bytes: serialize(entry) });

export const unpack = ({ bytes }: PackedEntry): JournalEntry => deserialize(bytes);

/** Where the gateway's requests are recorded. Nothing that goes wrong here may keep a client from its reply. */
export interface RequestJournal {
  write(entry: PackedEntry): void;
  /** Counts every request that has ended so far. */
  metrics(): Promise<string>;
}
